/* Parses jitdump: a header, and then records of code that was loaded or moved. */
#include "programs/jit_dump.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/text.h"

enum {
	MAGIC = 0x4a695444,
	HEADER_BYTES = 40,
	PREFIX_BYTES = 16,
	MAX_RECORDS = 4 * JIT_MAX_ENTRIES
};
enum { CODE_LOAD, CODE_MOVE };

bool path_is_jit_dump(const char *path)
{
	/* Every mapping is asked, and fnmatch is slow. */
	return string_ends_with(path, ".dump") &&
	       fnmatch("jit-[0-9]*.dump", path_basename(path), 0) == 0;
}

static struct cursor read_at(int fd, uint64_t offset, void *buffer, size_t size)
{
	ssize_t got = pread(fd, buffer, size, (off_t)offset);
	return cursor_over(buffer, got > 0 ? (size_t)got : 0);
}

static void read_header(struct jit_dump *dump, int fd)
{
	enum { HAS_ARCH_TIMESTAMPS = 1 };
	uint8_t bytes[HEADER_BYTES];
	struct cursor header = read_at(fd, 0, bytes, sizeof(bytes));
	uint32_t magic = cursor_u32(&header);
	cursor_u32(&header); /* its version */
	uint32_t size = cursor_u32(&header);
	cursor_bytes(&header, 20); /* the machine, the process and a time */
	uint64_t flags = cursor_u64(&header);
	if (header.failed)
		return;
	*dump = (struct jit_dump){.offset = size,
				  .has_own_clock = flags & HAS_ARCH_TIMESTAMPS,
				  .is_damaged = magic != MAGIC || size < HEADER_BYTES};
}

static void add_record(struct jit_map *map, uint32_t type, struct cursor body, uint64_t time_ns)
{
	cursor_bytes(&body, 16); /* the process, the thread, and a first copy of the address */
	uint64_t old_start = type == CODE_MOVE ? cursor_u64(&body) : 0;
	uint64_t start = cursor_u64(&body), size = cursor_u64(&body);
	cursor_u64(&body); /* a serial number */
	if (body.failed)
		return;
	if (type == CODE_LOAD) {
		const char *name = (const char *)body.next;
		jit_map_add(map, start, size, name, strnlen(name, body.left), time_ns);
		return;
	}
	const struct jit_entry *moved = jit_map_find(map, old_start, UINT64_MAX);
	if (moved && moved->start == old_start)
		jit_map_add(map, start, size, moved->name, strlen(moved->name), time_ns);
}

void jit_dump_read(struct jit_dump *dump, int fd, struct jit_map *map, uint64_t since_ns)
{
	struct stat status;
	if (!dump->offset && !dump->is_damaged)
		read_header(dump, fd);
	if (!dump->offset || fstat(fd, &status) != 0)
		return;
	uint8_t bytes[JIT_MAX_LINE_BYTES];
	while (!dump->is_damaged && !map->is_full) {
		struct cursor prefix = read_at(fd, dump->offset, bytes, PREFIX_BYTES);
		uint32_t type = cursor_u32(&prefix), size = cursor_u32(&prefix);
		uint64_t time_ns = cursor_u64(&prefix);
		if (prefix.failed || dump->offset + size > (uint64_t)status.st_size)
			return;
		dump->is_damaged = size < PREFIX_BYTES || ++dump->record_count > MAX_RECORDS;
		if (!dump->is_damaged && (type == CODE_LOAD || type == CODE_MOVE))
			add_record(map, type,
				   read_at(fd, dump->offset + PREFIX_BYTES, bytes,
					   MIN(size - PREFIX_BYTES, sizeof(bytes))),
				   dump->has_own_clock ? since_ns : time_ns);
		dump->offset += size;
	}
}
