/* Threads, scoped locks, and a bell that one thread rings to end another's poll(). */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "base/cleanup.h"

/* Starts a thread that leaves every asynchronous signal to the main thread. Aborts on failure. */
pthread_t thread_start(const char *name, void *(*run)(void *), void *argument);

/* Joins it if it ends within a moment that a user would not mind. */
bool thread_join_briefly(pthread_t thread);

static inline pthread_mutex_t *mutex_acquire(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	return mutex;
}
DEFINE_CLEANUP(pthread_mutex_t, pthread_mutex_unlock)

/* Holds the mutex until the end of the scope. */
#define LOCK_SCOPE(mutex)                                                                          \
	__attribute__((unused)) CLEANUP(pthread_mutex_unlock_at_exit) pthread_mutex_t *held_ =     \
		mutex_acquire(mutex)

/* A descriptor that polls readable from a ring until it is silenced. Close it when done. */
int bell_create(void);
/* Safe in a signal handler. */
void bell_ring(int bell);
/* Returns whether it had been rung. */
bool bell_silence(int bell);
