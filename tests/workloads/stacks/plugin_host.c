/*
 * Usage: plugin_host SECONDS LIBRARY...
 * Runs each library in turn, and prints where it was loaded. "memory:PATH" loads a copy that
 * exists only in memory, and "truncate:PATH" empties the file afterwards.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "../workload.h"

static const char *copy_into_memory(const char *path)
{
	static char link[32];
	int copy = memfd_create("plugin", 0);
	if (sendfile(copy, open(path, O_RDONLY), NULL, INT_MAX) <= 0)
		exit(1);
	snprintf(link, sizeof(link), "/proc/self/fd/%d", copy);
	return link;
}

int main(int argc, char **argv)
{
	for (int i = 2; i < argc; i++) {
		const char *path = strchr(argv[i], '/');
		void *library = dlopen(argv[i][0] == 'm' ? copy_into_memory(path) : path, RTLD_NOW);
		if (!library)
			return 1;
		void (*run_plugin)(void) = (void (*)(void))dlsym(library, "run_plugin");
		printf("loaded at %p\n", (void *)run_plugin);
		for (double end = cpu_seconds() + seconds_wanted(argc, argv); cpu_seconds() < end;)
			run_plugin();
		dlclose(library);
		if (argv[i][0] == 't' && truncate(path, 0) != 0)
			return 1;
	}
	return 0;
}
