/* Finds this process's perf events through /proc, with no allocation and no lock. */
#include "tracefs/perf_release.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "base/text.h"

#define PERF_FILE_NAME "anon_inode:[perf_event]"

static int parse_descriptor(const char *digits)
{
	int fd = 0;
	for (; *digits; digits++)
		fd = fd * 10 + (*digits - '0');
	return fd;
}

static void replace_descriptors(void)
{
	AUTO_CLOSE int directory = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	_Alignas(struct dirent64) char entries[1024];
	for (ssize_t size; (size = getdents64(directory, entries, sizeof(entries))) > 0;) {
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
			char target[sizeof(PERF_FILE_NAME) + 1] = {0};
			if (readlinkat(directory, entry->d_name, target, sizeof(target) - 1) > 0 &&
			    string_equal(target, PERF_FILE_NAME))
				dup2(directory, parse_descriptor(entry->d_name));
			at += entry->d_reclen;
		}
	}
}

/* Steps over the number and the character after it. */
static uintptr_t parse_hex(const char **text)
{
	static const char digits[] = "0123456789abcdef";
	uintptr_t value = 0;
	for (const char *digit; **text && (digit = strchr(digits, *(*text)++));)
		value = value * 16 + (uintptr_t)(digit - digits);
	return value;
}

static void replace_if_ring(const char *maps_line)
{
	if (!string_ends_with(maps_line, " " PERF_FILE_NAME))
		return;
	uintptr_t start = parse_hex(&maps_line), end = parse_hex(&maps_line);
	(void)mmap((void *)start, end - start, PROT_READ | PROT_WRITE,
		   MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void replace_rings(void)
{
	AUTO_CLOSE int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
	char chunk[1024], line[160];
	size_t length = 0;
	for (ssize_t size; (size = read(maps, chunk, sizeof(chunk))) > 0;) {
		for (ssize_t i = 0; i < size; i++) {
			if (chunk[i] == '\n') {
				line[length] = '\0';
				replace_if_ring(line);
				length = 0;
			} else if (length < sizeof(line) - 1) {
				line[length++] = chunk[i];
			}
		}
	}
}

void perf_release_all(void)
{
	replace_descriptors();
	replace_rings();
}
