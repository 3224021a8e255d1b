/* Finds what lies at an address of HotSpot's generated code, on x86-64. */
#include "base/memory.h"
#include "hotspot/hotspot.h"

enum {
	MAX_HEADER_BYTES = 512,
	MAX_BLOB_BYTES = 64 << 20,
	MAX_FRAME_WORDS = 1 << 20,
	MAX_SITES_BYTES = 8 << 20,
	MAX_KNOWN_ADDRESSES = 1 << 18,
	MAX_POINTS = 1 << 14,
	MAX_SEGMENT_HOPS = 4096,
	MAX_CODELETS = 1024,
	MAX_PROLOGUE_BYTES = 128,
};

static uint64_t member(struct cursor header, uint64_t offset, size_t size)
{
	uint64_t value = 0;
	struct cursor at = cursor_at(header, offset);
	cursor_copy(&at, &value, size);
	return value;
}

static void read_sites(struct hotspot *hotspot, struct code_blob *blob, uint64_t start,
		       uint64_t end)
{
	const struct hotspot_layout *layout = &hotspot->layout;
	AUTO_FREE void *bytes =
		process_read_copy(&hotspot->base.memory, start, end - start, MAX_SITES_BYTES);
	struct cursor all = cursor_over(bytes, bytes ? end - start : 0);
	while (layout->site_bytes >= sizeof(struct scope_site) && all.left >= layout->site_bytes) {
		struct cursor site = cursor_split(&all, layout->site_bytes);
		struct scope_site read = {member(site, layout->site_pc, 4),
					  member(site, layout->site_scope, 4)};
		if (read.scope)
			vector_push(&blob->sites, read);
	}
	/* As a rule, few of the sites are ever sampled. */
	blob->entry.bytes += 2 * blob->sites.capacity * sizeof(*blob->sites.items);
}

static bool read_compiled_method(struct hotspot *hotspot, struct code_blob *blob,
				 struct cursor header)
{
	const struct hotspot_layout *layout = &hotspot->layout;
	uint64_t address = blob->entry.address, sites = member(header, layout->nmethod_sites, 4);
	const struct java_method *method =
		hotspot_find_method(hotspot, member(header, layout->nmethod_method, 8));
	checked_entry_watch(&blob->entry, address + layout->nmethod_id,
			    member(header, layout->nmethod_id, 4));
	blob->kind = BLOB_METHOD;
	blob->own_place =
		method ? runtime_object_place(hotspot->base.functions, method->function, 0, 0)
		       : UNKNOWN_PLACE;
	blob->original_pc_offset = member(header, layout->nmethod_original_pc, 4);
	blob->frame_complete = blob->code + (int16_t)member(header, layout->blob_frame_complete, 2);
	if (hotspot->version <= 21) {
		blob->entry_point = member(header, layout->nmethod_entry, 8);
		blob->deopt_handlers[0] = member(header, layout->nmethod_deopt, 8);
		blob->deopt_handlers[1] = member(header, layout->nmethod_handle_deopt, 8);
		blob->scopes = member(header, layout->nmethod_scopes, 8);
		blob->metadata = address + member(header, layout->nmethod_metadata, 4);
		read_sites(hotspot, blob, address + sites,
			   address + member(header, layout->nmethod_sites_end, 4));
	} else {
		uint64_t data = member(header, layout->nmethod_immutable_data, 8);
		blob->entry_point = blob->code + member(header, layout->nmethod_entry_offset, 2);
		blob->deopt_handlers[0] = address + member(header, layout->nmethod_deopt_offset, 4);
		blob->deopt_handlers[1] =
			address + member(header, layout->nmethod_handle_deopt_offset, 4);
		blob->scopes = data + member(header, layout->nmethod_scopes_offset, 4);
		blob->metadata = member(header, layout->blob_mutable_data, 8) +
				 member(header, layout->blob_relocation_bytes, 4);
		read_sites(hotspot, blob, data + sites, blob->scopes);
	}
	return method != NULL;
}

static bool blob_read(void *context, struct checked_entry *entry)
{
	struct hotspot *hotspot = context;
	struct code_blob *blob = (struct code_blob *)entry;
	struct process_memory *memory = &hotspot->base.memory;
	const struct hotspot_layout *layout = &hotspot->layout;
	uint8_t bytes[MAX_HEADER_BYTES] = {0};
	struct cursor header = cursor_over(bytes, MIN(layout->nmethod_bytes, sizeof(bytes)));
	uint64_t is_used = checked_entry_read(
		entry, memory, entry->address - layout->block_bytes + layout->block_is_used);
	char name[64];
	if (!(is_used & 0xff) || !process_read(memory, entry->address, bytes, header.left) ||
	    !process_read_string(memory, member(header, layout->blob_name, 8), name, sizeof(name)))
		return false;
	uint64_t size = member(header, layout->blob_bytes, 4);
	uint64_t frame_words = member(header, layout->blob_frame_words, 4);
	checked_entry_watch(entry, entry->address + layout->blob_bytes, size);
	checked_entry_watch(entry, entry->address + layout->blob_name,
			    member(header, layout->blob_name, 8));
	blob->end = entry->address + MIN(size, MAX_BLOB_BYTES);
	blob->frame_bytes = frame_words <= MAX_FRAME_WORDS ? (uint32_t)frame_words * 8 : 0;
	blob->code = hotspot->version <= 21
			     ? member(header, layout->blob_code, 8)
			     : entry->address + member(header, layout->blob_code_offset, 4);
	if (string_equal(name, "nmethod") || string_equal(name, "native nmethod"))
		return read_compiled_method(hotspot, blob, header);
	blob->kind = string_equal(name, "Interpreter") ? BLOB_INTERPRETER : BLOB_STUB;
	blob->own_place =
		*name ? runtime_object_named_place(hotspot->base.stubs, name) : UNKNOWN_PLACE;
	return true;
}

static void blob_deinit(struct checked_entry *entry)
{
	vector_deinit(&((struct code_blob *)entry)->sites);
	u64_map_deinit(&((struct code_blob *)entry)->points);
}

void hotspot_blobs_init(struct hotspot *hotspot)
{
	hotspot->blobs = (struct checked_cache){.entry_bytes = sizeof(struct code_blob),
						.read = blob_read,
						.deinit = blob_deinit,
						.settled_ns = hotspot_settled_ns};
}

const struct code_heap *hotspot_heap_at(const struct hotspot *hotspot, uint64_t address)
{
	for (size_t i = 0; i < hotspot->heap_count; i++)
		if (address >= hotspot->heaps[i].start && address < hotspot->heaps[i].end)
			return &hotspot->heaps[i];
	return NULL;
}

/* The map has a byte for each segment: how many to go back on the way to its block's first. */
static uint64_t find_blob_start(struct hotspot *hotspot, const struct code_heap *heap,
				uint64_t address)
{
	enum { FREE_SEGMENT = 0xff };
	uint64_t segment = (address - heap->start) >> heap->segment_shift;
	for (unsigned hops = 0; hops < MAX_SEGMENT_HOPS; hops++) {
		uint8_t back;
		if (!process_read(&hotspot->base.memory, heap->segment_map + segment, &back, 1) ||
		    back == FREE_SEGMENT || back > segment)
			break;
		if (!back)
			return heap->start + (segment << heap->segment_shift) +
			       hotspot->layout.block_bytes;
		segment -= back;
	}
	return 0;
}

static struct code_blob *blob_holding(struct hotspot *hotspot, uint64_t start, uint64_t address)
{
	struct code_blob *blob =
		start ? checked_cache_find(&hotspot->blobs, &hotspot->base.memory, start, hotspot)
		      : NULL;
	return blob && address >= blob->code && address < blob->end ? blob : NULL;
}

struct code_blob *hotspot_find_blob(struct hotspot *hotspot, uint64_t address)
{
	const struct code_heap *heap = hotspot_heap_at(hotspot, address);
	if (!heap)
		return NULL;
	if (hotspot->blob_of_address.count > MAX_KNOWN_ADDRESSES)
		u64_map_deinit(&hotspot->blob_of_address);
	/* No segment holds parts of two blobs. */
	struct u64_map_entry *start =
		u64_map_insert(&hotspot->blob_of_address, address >> heap->segment_shift);
	struct code_blob *blob = blob_holding(hotspot, start->value, address);
	if (blob)
		return blob;
	start->value = find_blob_start(hotspot, heap, address);
	return blob_holding(hotspot, start->value, address);
}

/* A scope is the offset of the one that it is inlined in, its method, and its bytecode plus one. */
static uint32_t scope_place(struct hotspot *hotspot, const struct code_blob *blob, uint32_t offset)
{
	struct process_memory *memory = &hotspot->base.memory;
	struct {
		const struct java_method *method;
		uint32_t index;
	} scopes[RUNTIME_MAX_INLINE_DEPTH];
	size_t count = 0;
	for (; offset && count < ARRAY_COUNT(scopes); count++) {
		uint8_t bytes[15] = {0};
		struct cursor stream = cursor_over(bytes, sizeof(bytes));
		if (!process_read(memory, blob->scopes + offset, bytes, sizeof(bytes)))
			return 0;
		offset = hotspot_read_number(hotspot, &stream);
		uint64_t slot =
			blob->metadata + 8 * ((uint64_t)hotspot_read_number(hotspot, &stream) - 1);
		scopes[count].method =
			hotspot_find_method(hotspot, process_read_word(memory, slot));
		scopes[count].index = hotspot_read_number(hotspot, &stream) - 1;
		if (!scopes[count].method)
			return 0;
	}
	uint32_t place = 0;
	while (count-- > 0 && !offset)
		place = hotspot_method_place(hotspot, scopes[count].method, scopes[count].index,
					     place);
	return place;
}

/* Code has a scope only where it can stop. As in the JVM's own profiler, the next one stands in. */
static const struct scope_site *next_site(const struct code_blob *blob, uint64_t offset)
{
	size_t low = 0, high = blob->sites.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (blob->sites.items[middle].offset < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < blob->sites.count ? &blob->sites.items[low] : NULL;
}

/*
 * C2 puts a loop's body after its one site. If a long jump leads back to just before the previous
 * site, with no other on the way, then that is the next to be reached.
 */
static const struct scope_site *site_of_loop(struct hotspot *hotspot, const struct code_blob *blob,
					     uint64_t offset, const struct scope_site *next)
{
	enum { MAX_LOOP_BYTES = 4096, JUMP_BYTES = 5, JUMP = 0xe9, ESCAPE = 0x0f, BRANCHES = 0x80 };
	size_t count = next ? (size_t)(next - blob->sites.items) : blob->sites.count;
	if (!count)
		return next;
	const struct scope_site *previous = &blob->sites.items[count - 1];
	int64_t earliest = count > 1 ? (int64_t)previous[-1].offset : 0;
	uint8_t code[MAX_LOOP_BYTES];
	size_t size = MIN((next ? next->offset : blob->end - blob->code) - offset, sizeof(code));
	if (!process_read(&hotspot->base.memory, blob->code + offset, code, size))
		return next;
	for (size_t at = 0; at + JUMP_BYTES <= size; at++) {
		if (code[at] != JUMP &&
		    !(at && code[at - 1] == ESCAPE && (code[at] & 0xf0) == BRANCHES))
			continue;
		int64_t target = (int64_t)(offset + at + JUMP_BYTES) +
				 (int32_t)member(cursor_over(code, size), at + 1, 4);
		if (target > earliest && target <= previous->offset)
			return previous;
	}
	return next;
}

/* The compilers write `push %rbp; sub $N,%rsp`, or `sub $N,%rsp; mov %rbp,N-8(%rsp)`. */
static enum frame_extent prologue_extent(struct hotspot *hotspot, const struct code_blob *blob,
					 uint64_t address)
{
	uint8_t code[MAX_PROLOGUE_BYTES];
	size_t size = address - blob->entry_point;
	if (address <= blob->entry_point || size > sizeof(code) ||
	    !process_read(&hotspot->base.memory, blob->entry_point, code, size))
		return FRAME_ONLY_RETURN;
	const uint8_t *room =
		memmem(code, size, "\x48\x83\xec", 3) ?: memmem(code, size, "\x48\x81\xec", 3);
	const uint8_t *push = memchr(code, 0x55, room ? (size_t)(room - code) : size);
	if (room)
		return push ? FRAME_WHOLE : FRAME_POINTER_UNSAVED;
	return push ? FRAME_PUSHED_POINTER : FRAME_ONLY_RETURN;
}

/* They leave by `add $N,%rsp; pop %rbp; cmp POLL(%r15),%rsp; ja SLOW; ret`. */
static enum frame_extent epilogue_extent(const uint8_t *at)
{
	enum { POP_RBP = 0x5d, RETURN = 0xc3 };
	bool is_poll = memcmp(at, "\x49\x3b", 2) == 0 && (at[2] == 0xa7 || at[2] == 0x67);
	bool follows_poll =
		memcmp(at - 7, "\x49\x3b\xa7", 3) == 0 || memcmp(at - 4, "\x49\x3b\x67", 3) == 0;
	if (at[0] == POP_RBP)
		return FRAME_PUSHED_POINTER;
	return at[0] == RETURN || is_poll || follows_poll ? FRAME_ONLY_RETURN : FRAME_WHOLE;
}

static struct code_point read_point(struct hotspot *hotspot, const struct code_blob *blob,
				    uint64_t address)
{
	enum { BYTES_BEFORE = 8 };
	uint8_t code[BYTES_BEFORE + 4];
	process_read(&hotspot->base.memory, address - BYTES_BEFORE, code, sizeof(code));
	struct code_point point = {
		.is_return_site = arch_x86_64.ends_with_call(code + BYTES_BEFORE, BYTES_BEFORE)};
	if (blob->kind != BLOB_METHOD)
		return point;
	point.extent = address < blob->frame_complete ? prologue_extent(hotspot, blob, address)
						      : epilogue_extent(code + BYTES_BEFORE);
	const struct scope_site *site = next_site(blob, address - blob->code);
	point.is_return_site |= site && site->offset == address - blob->code;
	if (!point.is_return_site)
		site = site_of_loop(hotspot, blob, address - blob->code, site);
	if (site && (point.is_return_site || point.extent == FRAME_WHOLE))
		point.place = scope_place(hotspot, blob, site->scope) ?: UNKNOWN_PLACE;
	return point;
}

struct code_point hotspot_blob_point(struct hotspot *hotspot, struct code_blob *blob,
				     uint64_t address)
{
	struct code_point point;
	_Static_assert(sizeof(point) == sizeof(uint64_t), "it is kept as a map's value");
	const struct u64_map_entry *known = u64_map_find(&blob->points, address);
	if (known) {
		memcpy(&point, &known->value, sizeof(point));
		return point;
	}
	point = read_point(hotspot, blob, address);
	point.place = point.place ?: blob->own_place;
	if (point.place != UNKNOWN_PLACE && blob->points.count < MAX_POINTS &&
	    hotspot->base.memory.allowance > 0)
		memcpy(&u64_map_insert(&blob->points, address)->value, &point, sizeof(point));
	return point;
}

static void find_method_entries(struct hotspot *hotspot)
{
	/* push %rax; push %rbp; mov %rsp,%rbp */
	static const uint8_t enter[] = {0x50, 0x55, 0x48, 0x8b, 0xec};
	enum { MAX_CODELET_BYTES = 64 << 10 };
	struct process_memory *memory = &hotspot->base.memory;
	const struct hotspot_layout *layout = &hotspot->layout;
	uint64_t queue = process_read_word(memory, layout->interpreter);
	uint64_t codelet = process_read_word(memory, queue + layout->queue_buffer);
	uint64_t end = codelet + process_read_number(memory, queue + layout->queue_end, 4);
	for (uint64_t count = 0, size = 1; count < MAX_CODELETS && size && codelet < end;
	     count++, codelet += size) {
		char description[sizeof("method entry point")];
		size = process_read_number(memory, codelet + layout->codelet_bytes, 4);
		process_read_string(
			memory, process_read_word(memory, codelet + layout->codelet_description),
			description, sizeof(description));
		if (!string_equal(description, "method entry point"))
			continue;
		AUTO_FREE uint8_t *code =
			process_read_copy(memory, codelet, size, MAX_CODELET_BYTES);
		const uint8_t *found = code ? memmem(code, size, enter, sizeof(enter)) : NULL;
		vector_push(&hotspot->method_entries,
			    {codelet, codelet + (found ? found - code + sizeof(enter) : size)});
	}
}

bool hotspot_is_entering_method(struct hotspot *hotspot, uint64_t address)
{
	if (!hotspot->has_method_entries)
		find_method_entries(hotspot);
	hotspot->has_method_entries = true;
	vector_for_each (range, &hotspot->method_entries)
		if (address >= range->start && address < range->end)
			return true;
	return false;
}
