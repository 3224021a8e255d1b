/* Parses the header and the feature sections of perf.data. */
#include "perf_data/perf_header.h"

#include "base/memory.h"
#include "base/text.h"
#include "perf_data/perf_events.h"
#include "perf_data/perf_origin.h"

enum {
	PIPE_HEADER_BYTES = 16,
	MAX_SECTION_BYTES = 64 << 20,
	MAX_EVENT_IDS = 1 << 22,
	MAX_BUILD_IDS = 1 << 18,
	MAX_EVENT_NAME_BYTES = 256,
	EVENT_UPDATE_NAME = 2,
	RECORDED_BUILD_ID_BYTES = 20,
	MISC_BUILD_ID_SIZE = 1 << 15,
};

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOST_NAME = 3,
	FEATURE_RELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_CPU_COUNT = 7,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_SAMPLE_TIMES = 21,
	FEATURE_DIRECTORY = 24,
};

#define KERNEL_PATH "[kernel.kallsyms]"

struct file_section {
	uint64_t offset, size;
};

struct file_header {
	char magic[PERF_DATA_MAGIC_BYTES];
	uint64_t size, attr_size;
	struct file_section attrs, data, event_types;
	uint64_t features[4]; /* a bit for each section that follows the data */
};

void perf_header_deinit(struct perf_header *header)
{
	vector_for_each (event, &header->events)
		free(event->name);
	vector_deinit(&header->events);
	u64_map_deinit(&header->event_of_id);
	vector_deinit(&header->sampled);
	free(header->arch_name);
	free(header->host_name);
	free(header->release);
	string_pool_deinit(&header->paths);
	vector_deinit(&header->build_ids);
}

static void add_event(struct perf_header *header, struct cursor attr, struct cursor ids)
{
	if (header->is_settled || header->events.count >= MAX_RECORDED_EVENTS ||
	    attr.left < PERF_ATTR_SIZE_VER0)
		return;
	struct recorded_event event = {0};
	cursor_copy(&attr, &event.attr, MIN(attr.left, sizeof(event.attr)));
	event.layout = record_layout_of_attr(&event.attr, (uint32_t)header->events.count);
	/* perf makes up such records too, whatever the event asked of the kernel. */
	event.layout.has_build_ids = true;
	while (ids.left >= sizeof(uint64_t) && header->event_of_id.count < MAX_EVENT_IDS)
		u64_map_insert(&header->event_of_id, cursor_u64(&ids))->value =
			header->events.count;
	vector_push(&header->events, event);
}

static void name_event(struct perf_header *header, size_t index, const char *name)
{
	if (header->is_settled || !name || !*name || index >= header->events.count)
		return;
	free(header->events.items[index].name);
	header->events.items[index].name = xstrndup(name, strnlen(name, MAX_EVENT_NAME_BYTES));
}

static const char *take_sized_string(struct cursor *cursor)
{
	struct cursor string = cursor_split(cursor, cursor_u32(cursor));
	return cursor_string(&string);
}

static void take_event_names(struct perf_header *header, struct cursor section)
{
	uint32_t count = cursor_u32(&section), attr_bytes = cursor_u32(&section);
	for (uint32_t i = 0; i < count && !section.failed; i++) {
		cursor_bytes(&section, attr_bytes);
		uint32_t id_count = cursor_u32(&section);
		name_event(header, i, take_sized_string(&section));
		cursor_array(&section, id_count, sizeof(uint64_t));
	}
}

static struct build_id *build_id_of_path(struct perf_header *header, const char *path, bool *is_new)
{
	uint32_t number = string_pool_number(&header->paths, path, strlen(path));
	*is_new = number == header->build_ids.count;
	vector_resize(&header->build_ids, header->paths.strings.count);
	return &header->build_ids.items[number];
}

static void take_build_id(struct perf_header *header, uint16_t misc, struct cursor body)
{
	struct build_id id = {0};
	cursor_u32(&body); /* the machine: the host or a guest */
	cursor_copy(&body, id.bytes, RECORDED_BUILD_ID_BYTES);
	uint8_t size = cursor_u8(&body);
	cursor_bytes(&body, 3);
	const char *path = cursor_string(&body);
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (!path || mode > PERF_RECORD_MISC_USER || header->build_ids.count >= MAX_BUILD_IDS)
		return;
	id.size = misc & MISC_BUILD_ID_SIZE ? MIN(size, RECORDED_BUILD_ID_BYTES)
					    : RECORDED_BUILD_ID_BYTES;
	/* The kernel goes by the path of its vmlinux, if perf found one. */
	if (mode == PERF_RECORD_MISC_KERNEL && strstr(path_basename(path), "vmlinux"))
		path = KERNEL_PATH;

	bool is_new;
	struct build_id *known = build_id_of_path(header, path, &is_new);
	if (is_new)
		*known = id;
	/* Two builds at one path, as in containers: the path tells nothing. */
	else if (memcmp(known, &id, sizeof(id)) != 0)
		*known = (struct build_id){0};
}

static void take_build_ids(struct perf_header *header, struct cursor section)
{
	while (section.left) {
		struct perf_event_header entry;
		cursor_copy(&section, &entry, sizeof(entry));
		take_build_id(header, entry.misc,
			      cursor_split(&section, (uint64_t)entry.size - sizeof(entry)));
	}
}

static void take_feature(struct perf_header *header, uint64_t feature, struct cursor section)
{
	if (feature == FEATURE_BUILD_ID) {
		take_build_ids(header, section);
	} else if (feature == FEATURE_ARCH && !header->arch_name) {
		header->arch_name = xstrdup_or_null(take_sized_string(&section));
	} else if (feature == FEATURE_HOST_NAME && !header->host_name) {
		header->host_name = xstrdup_or_null(take_sized_string(&section));
	} else if (feature == FEATURE_RELEASE && !header->release) {
		header->release = xstrdup_or_null(take_sized_string(&section));
	} else if (feature == FEATURE_CPU_COUNT) {
		cursor_u32(&section); /* those that exist, before those online */
		header->cpu_count = cursor_u32(&section);
	} else if (feature == FEATURE_EVENT_NAMES) {
		take_event_names(header, section);
	} else if (feature == FEATURE_SAMPLE_TIMES) {
		header->first_sample_ns = cursor_u64(&section);
		header->last_sample_ns = cursor_u64(&section);
	} else if (feature == FEATURE_DIRECTORY) {
		header->is_directory = true;
	}
}

void perf_header_take_record(struct perf_header *header, const struct perf_event_header *record)
{
	struct cursor body = cursor_at(cursor_over(record, record->size), sizeof(*record));
	if (record->type == PERF_USER_ATTR) {
		struct cursor size = cursor_at(body, offsetof(struct perf_event_attr, size));
		struct cursor attr = cursor_split(&body, cursor_u32(&size));
		add_event(header, attr, body);
	} else if (record->type == PERF_USER_EVENT_TYPE) {
		uint64_t id = cursor_u64(&body);
		perf_events_name_tracepoint(header, id, cursor_string(&body) ?: "");
	} else if (record->type == PERF_USER_BUILD_ID) {
		take_build_id(header, record->misc, body);
	} else if (record->type == PERF_USER_FEATURE) {
		uint64_t feature = cursor_u64(&body);
		take_feature(header, feature, body);
	} else if (record->type == PERF_USER_EVENT_UPDATE &&
		   cursor_u64(&body) == EVENT_UPDATE_NAME) {
		const struct u64_map_entry *event =
			u64_map_find(&header->event_of_id, cursor_u64(&body));
		if (event)
			name_event(header, event->value, cursor_string(&body));
	}
}

/* The caller frees it. NULL if it is too large, or not all in the file. */
static void *read_section(struct perf_input *input, struct file_section section)
{
	if (section.size > MIN(input->size, MAX_SECTION_BYTES))
		return NULL;
	AUTO_FREE void *bytes = xmalloc(section.size + 1);
	return perf_input_read_aside(input, section.offset, bytes, section.size) ? TAKE(bytes)
										 : NULL;
}

static bool read_events(struct perf_header *header, struct perf_input *input,
			const struct file_header *file)
{
	AUTO_FREE void *table = read_section(input, file->attrs);
	if (!table || file->attr_size < PERF_ATTR_SIZE_VER0 + sizeof(struct file_section) ||
	    file->attrs.size / file->attr_size > MAX_RECORDED_EVENTS)
		return false;
	uint64_t id_bytes = 0;
	for (struct cursor entries = cursor_over(table, file->attrs.size); entries.left;) {
		struct file_section section;
		struct cursor attr = cursor_split(&entries, file->attr_size - sizeof(section));
		cursor_copy(&entries, &section, sizeof(section));
		AUTO_FREE void *ids = read_section(input, section);
		id_bytes += section.size;
		if (entries.failed || !ids || id_bytes > MAX_SECTION_BYTES)
			return false;
		add_event(header, attr, cursor_over(ids, section.size));
	}
	return true;
}

/* False if some are missing. */
static bool read_features(struct perf_header *header, struct perf_input *input, uint64_t features)
{
	const uint64_t wanted = 1 << FEATURE_BUILD_ID | 1 << FEATURE_HOST_NAME |
				1 << FEATURE_RELEASE | 1 << FEATURE_ARCH | 1 << FEATURE_CPU_COUNT |
				1 << FEATURE_EVENT_NAMES | 1 << FEATURE_SAMPLE_TIMES |
				1 << FEATURE_DIRECTORY;
	bool is_whole = true;
	for (uint64_t offset = header->data_end; features; features &= features - 1) {
		unsigned feature = (unsigned)__builtin_ctzll(features);
		struct file_section section;
		if (!perf_input_read_aside(input, offset, &section, sizeof(section)))
			return false;
		offset += sizeof(section);
		is_whole &=
			section.size <= input->size && section.offset <= input->size - section.size;
		AUTO_FREE void *bytes = wanted >> feature & 1 ? read_section(input, section) : NULL;
		if (bytes)
			take_feature(header, feature, cursor_over(bytes, section.size));
	}
	return is_whole;
}

bool perf_data_has_magic(const void *bytes, size_t size)
{
	return size >= PERF_DATA_MAGIC_BYTES &&
	       (!memcmp(bytes, "PERFILE2", 8) || !memcmp(bytes, "2ELIFREP", 8) ||
		!memcmp(bytes, "PERFFILE", 8));
}

struct error *perf_header_read(struct perf_header *header, struct perf_input *input)
{
	const uint64_t native_magic = 0x32454c4946524550; /* "PERFILE2" if little-endian */
	struct file_header file = {0};
	if (!perf_input_read(input, 0, &file, PIPE_HEADER_BYTES))
		return error_create(_("it ends inside its header"));
	if (memcmp(file.magic, &native_magic, sizeof(file.magic)) != 0)
		return error_advise(
			error_create(_("it is in the other byte order, or from a perf before 3.3")),
			_("Convert it where it was made: tui-top report perf.data -o profile.pb.gz"));
	header->data_offset = PIPE_HEADER_BYTES;
	header->data_end = UINT64_MAX;
	if (file.size == PIPE_HEADER_BYTES)
		return NULL;

	/* The build IDs come last in such a file, and no sample may be named without them. */
	if (!input->can_seek)
		TRY(perf_input_spool(input, &file, PIPE_HEADER_BYTES));
	if (!perf_input_read(input, 0, &file, sizeof(file)))
		return error_create(_("it ends inside its header"));
	if (file.size < sizeof(file) || file.data.offset > INT64_MAX ||
	    file.data.size > INT64_MAX || !read_events(header, input, &file))
		return error_create(_("its header is damaged or cut short"));
	header->data_offset = file.data.offset;
	if (file.data.size)
		header->data_end = file.data.offset + file.data.size;
	header->is_unfinished = !file.data.size || !read_features(header, input, file.features[0]);
	return NULL;
}

struct error *perf_header_settle(struct perf_header *header)
{
	header->is_settled = true;
	perf_events_settle(header);
	if (!header->sampled.count)
		return error_create(_("it has no events that are sampled"));
	header->arch =
		header->arch_name ? arch_of_uname(header->arch_name) : arch_of_running_kernel();
	header->arch = header->arch ?: &arch_unknown;
	return NULL;
}

const struct record_layout *perf_header_layout(const struct perf_header *header, const void *bytes)
{
	if (!header->events.count)
		return NULL;
	/* perf sees to it that all events have their IDs in one place. Its own records have 0. */
	const struct record_layout *first = &header->events.items[0].layout;
	uint64_t id;
	if (header->events.count == 1 || !record_peek_id(first, bytes, &id) || !id)
		return first;
	const struct u64_map_entry *event = u64_map_find(&header->event_of_id, id);
	if (event)
		return &header->events.items[event->value].layout;
	return ((const struct perf_event_header *)bytes)->type == PERF_RECORD_SAMPLE ? NULL : first;
}

void perf_header_identify(struct perf_header *header, uint64_t modified_ns, struct record *record)
{
	const char *path = record->mmap.path;
	if (string_starts_with(path, KERNEL_PATH))
		path = KERNEL_PATH;
	if (strcmp(path, "[vdso]") == 0 && header->arch->compat && record->mmap.start <= UINT32_MAX)
		path = "[vdso32]";
	/* perf inject --jit makes this one up, and newer ones list no build ID to go by instead. */
	if (record->mmap.inode_generation == 1 &&
	    string_starts_with(path_basename(path), "jitted-"))
		record->mmap.inode_generation = 0;
	uint32_t number;
	if (!record->mmap.build_id.size && string_pool_find(&header->paths, path, &number))
		record->mmap.build_id = header->build_ids.items[number];
	if (strcmp(path, KERNEL_PATH) == 0)
		header->kernel_id = record->mmap.build_id;
	if (strcmp(path, "[vdso]") != 0 || record->mmap.build_id.size)
		return;
	if (!header->has_sought_vdso)
		header->own_vdso_id = perf_origin_vdso_id(header, modified_ns);
	header->has_sought_vdso = true;
	record->mmap.build_id = header->own_vdso_id;
}
