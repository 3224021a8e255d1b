/*
 * Usage: small_jit SECONDS MODE NAME...
 * For each name in turn, lists one and the same piece of generated code under it in
 * /tmp/perf-PID.map, and runs that code. MODE says when the entry is written: "early",
 * "halfway" or "at exit"; or is "memfd", for code in a file in memory. With no name there is no
 * map.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workload.h"

/* push %rbp; mov %rsp,%rbp; mov $1000000,%eax; 1: dec %eax; jnz 1b; pop %rbp; ret */
static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0xb8, 0x40, 0x42, 0x0f,
				     0x00, 0xff, 0xc8, 0x75, 0xfc, 0x5d, 0xc3};

static void list_code(void *start, const char *name)
{
	char path[32];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "a");
	if (!map)
		exit(1);
	fprintf(map, "%lx %zx %s\n", (unsigned long)start, sizeof(code), name);
	fclose(map);
}

FRAME static void run_code(void *start, double seconds)
{
	for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
		((void (*)(void))start)();
}

int main(int argc, char **argv)
{
	double seconds = seconds_wanted(argc, argv);
	int file = argv[2][0] == 'm' ? memfd_create("code", 0) : -1;
	if (file >= 0 && ftruncate(file, sizeof(code)) != 0)
		return 1;
	/* At a fixed place, so that a test can write a map for it. */
	void *start = mmap((void *)0x10000000, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			   file >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, file, 0);
	memcpy(start, code, sizeof(code));
	if (argc == 3)
		run_code(start, seconds);
	for (int i = 3; i < argc; i++) {
		if (argv[2][0] == 'h' || argv[2][0] == 'a')
			run_code(start, seconds);
		list_code(start, argv[i]);
		if (argv[2][0] != 'a')
			run_code(start, seconds);
	}
	return 0;
}
