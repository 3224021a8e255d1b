/*
 * Generates code, and describes it in jit-PID.dump in the current directory. Usage: dumping_jit
 * SECONDS "first" runs for that long and then again after a move; "second" then takes its old
 * address.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../workload.h"

/* push %rbp; mov %rsp,%rbp; mov $1000000,%eax; 1: dec %eax; jnz 1b; pop %rbp; ret */
static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0xb8, 0x40, 0x42, 0x0f,
				     0x00, 0xff, 0xc8, 0x75, 0xfc, 0x5d, 0xc3};
static FILE *dump;

/* A move has no name, and a load no old address. */
static void describe(char *start, const char *name, const char *old_start)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	uint64_t size = name ? 56 + strlen(name) + 1 + sizeof(code) : 64, pid = (uint64_t)getpid();
	const uint64_t head[] = {size << 32 | !name, now.tv_sec * 1000000000ULL + now.tv_nsec,
				 pid << 32 | pid, (uintptr_t)start};
	const uint64_t place[] = {(uintptr_t)old_start, (uintptr_t)start, sizeof(code), 0};
	fwrite(head, sizeof(head), 1, dump);
	fwrite(place + !!name, sizeof(*place), 4 - !!name, dump);
	if (name) {
		fwrite(name, strlen(name) + 1, 1, dump);
		fwrite(code, sizeof(code), 1, dump);
	}
	fflush(dump);
	memcpy(start, code, sizeof(code));
}

FRAME static void run_code(char *start, double seconds)
{
	for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
		((void (*)(void))start)();
}

int main(int argc, char **argv)
{
	double seconds = seconds_wanted(argc, argv);
	char path[32];
	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	dump = fopen(path, "w+");
	const uint32_t header[10] = {0x4a695444, 1, sizeof(header), 62, 0, (uint32_t)getpid()};
	if (!dump || !fwrite(header, sizeof(header), 1, dump) ||
	    mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		return 1;
	char *start = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	describe(start, "first", NULL);
	puts("ready");
	fflush(stdout);
	run_code(start, seconds);
	describe(start + 64, NULL, start);
	describe(start, "second", NULL);
	run_code(start + 64, seconds);
	run_code(start, seconds);
	return 0;
}
