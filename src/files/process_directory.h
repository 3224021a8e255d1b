/* Where /proc shows what a process's threads share: its maps, memory, program and root. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/*
 * The path of `name` there, which the caller frees. /proc/PID shows none of these once the first
 * thread has exited, so it is then under another thread.
 */
char *process_file_path(pid_t pid, const char *name);
/* All of the bytes, or false. It opens the memory each time, so it is for rare reads. */
bool process_read_once(pid_t pid, uint64_t address, void *buffer, size_t size);
