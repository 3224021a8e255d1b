/* Preloaded, empties the file $CUT_FILE when a line table is about to be read. */
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

typedef int line_reader(void *unit, void *lines, size_t *count);
line_reader dwarf_getsrclines;

int dwarf_getsrclines(void *unit, void *lines, size_t *count)
{
	const char *path = getenv("CUT_FILE");
	if (!path || truncate(path, 0) != 0)
		abort();
	return ((line_reader *)dlsym(RTLD_NEXT, "dwarf_getsrclines"))(unit, lines, count);
}
