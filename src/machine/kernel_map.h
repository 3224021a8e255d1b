/* Which kernel code was where, and when: the kernel, its modules and BPF. One thread calls. */
#pragma once

#include "machine/machine.h"

struct kernel_map;

/*
 * A live map notes which modules are loaded; names wait until an address is asked for.
 * A recorded map takes from the running kernel only what is provably of the same build.
 */
struct kernel_map *kernel_map_create(struct object_store *store, bool live, struct notes *notes);
void kernel_map_destroy(struct kernel_map *map);

/* Takes any record, in time order. */
void kernel_map_apply(struct kernel_map *map, const struct record *record);
/* Polls readable when kernel_map_refresh should be called at once. -1 if it never does. */
int kernel_map_fd(const struct kernel_map *map);
/* Notices modules that came or went. Call it several times a second. */
void kernel_map_refresh(struct kernel_map *map);

/* Always gives an object: one of OBJECT_KERNEL_UNKNOWN if the address cannot be placed. */
struct code_location kernel_map_locate(struct kernel_map *map, uint64_t runtime_address,
				       uint64_t time_ns);
/* What stands for the code of a sample that is in_guest or in_hypervisor. */
struct code_location kernel_map_locate_outside(struct kernel_map *map, const struct sample *sample);
/* Is this sample of the idle loop itself, rather than of an interrupt on an idle CPU? */
bool kernel_map_is_idle(struct kernel_map *map, const struct record *sample);

/*
 * The address that stands for a frame of a kernel chain: inside the call, for a return address,
 * and otherwise the instruction that was sampled or interrupted.
 */
uint64_t kernel_map_frame_address(struct kernel_map *map, struct address_chain chain,
				  uint32_t index);
