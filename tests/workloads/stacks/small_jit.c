/*
 * Usage: small_jit SECONDS MODE NAME...
 * For each name in turn, lists one and the same piece of generated code under it in
 * /tmp/perf-PID.map, and runs that code. MODE says when the entry is written: "early",
 * "halfway" or "at exit". Or it is "memfd", for code in a file in memory; "fork", for code that a
 * child runs; "unended", for a line with no newline; or "split", for one that is ended halfway.
 * With no name there is no map.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../workload.h"

/* push %rbp; mov %rsp,%rbp; mov $1000000,%eax; 1: dec %eax; jnz 1b; pop %rbp; ret */
static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0xb8, 0x40, 0x42, 0x0f,
				     0x00, 0xff, 0xc8, 0x75, 0xfc, 0x5d, 0xc3};

static void append_to_map(const char *text)
{
	char path[32];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "a");
	if (!map)
		exit(1);
	fputs(text, map);
	fclose(map);
}

static void list_code(void *start, const char *name, const char *end)
{
	char line[256];
	snprintf(line, sizeof(line), "%lx %zx %s%s", (unsigned long)start, sizeof(code), name, end);
	append_to_map(line);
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
		list_code(start, argv[i], argv[2][0] == 'u' || argv[2][0] == 's' ? "" : "\n");
		if (argv[2][0] == 'f' && fork() > 0)
			return wait(NULL) < 0;
		if (argv[2][0] != 'a')
			run_code(start, seconds);
		if (argv[2][0] == 's')
			append_to_map(" and more\n");
	}
	return 0;
}
