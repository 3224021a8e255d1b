/* Reads compressed bytes of a file as a stream. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/cleanup.h"
#include "files/decompressor.h"

/* By its first bytes. */
enum compression compression_of_file(int fd);
/* The most that so many bytes are allowed to inflate to. */
uint64_t inflated_size_limit(uint64_t stored_bytes);

struct inflater;

/* Borrows the descriptor. */
struct inflater *inflater_create(enum compression compression, int fd, uint64_t offset,
				 uint64_t size);
void inflater_destroy(struct inflater *inflater);
DEFINE_CLEANUP(struct inflater, inflater_destroy)

/* Fills the buffer, or less of it at the end. -1 if the data is damaged or cut short. */
ssize_t inflater_read(struct inflater *inflater, void *buffer, size_t size);
