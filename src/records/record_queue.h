/*
 * The bounded queue between the thread that drains the rings and the one that unwinds: one pushes
 * while one pops. As it fills it gives up user stacks first, then samples, and last the records
 * that describe processes. Whatever it gives up whole comes out as a RECORD_LOST.
 */
#pragma once

#include "records/record.h"

struct record_queue;

/* Stacks are given up beyond `stack_limit_bytes`; the queue never holds over 1.5 times that. */
struct record_queue *record_queue_create(size_t stack_limit_bytes);
void record_queue_destroy(struct record_queue *queue);

void record_queue_push(struct record_queue *queue, const struct record *record);
/* Queues the count of what was given up, which otherwise waits for room. Call it at the end. */
void record_queue_settle(struct record_queue *queue, uint64_t time_ns);
/* The record's pointers last until the next pop. */
bool record_queue_pop(struct record_queue *queue, struct record *record);
