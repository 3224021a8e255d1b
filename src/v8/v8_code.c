/* Finds what lies at an address of V8's generated code, on x86-64. */
#include "base/clock.h"
#include "base/memory.h"
#include "v8/v8.h"

enum {
	STREAM_CODE = 8,
	CODE_STREAM = 32,
	CODE_KIND_MASK = 15,
	CODE_ALIGNMENT = 32,
	PAGE_BYTES = 4096,
	MAX_CODE_BYTES = 2 << 20,
	MAX_INLININGS = 4096,
	MAX_KNOWN_ADDRESSES = 1 << 18,
	MAX_KNOWN_BYTES = 1 << 12,
};
/* WebAssembly has no such header, and looking for one costs much. */
#define NO_CODE_NS (200 * NS_PER_MS)

static uint32_t line_in(struct v8 *v8, uint64_t shared, uint32_t offset_plus_one)
{
	const struct js_function *function = offset_plus_one ? v8_find_function(v8, shared) : NULL;
	return function ? v8_line_of(v8, function, offset_plus_one - 1) : 0;
}

static bool read_optimised(struct v8 *v8, struct js_code *code, uint64_t data, uint64_t table)
{
	const struct v8_layout *layout = v8->layout;
	AUTO_VECTOR VECTOR(uint64_t) shared = {0};
	uint64_t own = v8_item(v8, data, layout->deopt_shared);
	vector_push(&shared, layout->wraps_shared ? v8_member(v8, own, 8) : own);
	vector_push(&code->inlinings, {0});
	code->entry.identity =
		1ULL << 32 |
		(uint32_t)checked_entry_read(&code->entry, &v8->base.memory,
					     data - 1 + V8_ITEMS + 8ULL * layout->deopt_id + 4);

	size_t size;
	uint64_t literals = v8_item(v8, data, layout->deopt_literals);
	AUTO_FREE uint8_t *bytes =
		v8_read_bytes(v8, v8_item(v8, data, layout->deopt_inlinings), &size);
	for (struct cursor calls = cursor_over(bytes, size);
	     calls.left >= 16 && shared.count < MAX_INLININGS;) {
		struct js_position call = v8_decode_position(cursor_u64(&calls));
		int32_t literal = (int32_t)cursor_u64(&calls);
		/* A call is listed after the one that it lies in. */
		if (call.inlining >= shared.count)
			return false;
		vector_push(&code->inlinings,
			    {.call_line = line_in(v8, shared.items[call.inlining], call.line),
			     .caller = call.inlining});
		vector_push(&shared, literal < 0 ? shared.items[0]
						 : v8_item(v8, literals, (uint64_t)literal));
	}
	for (size_t i = 0; i < shared.count; i++) {
		const struct js_function *function = v8_find_function(v8, shared.items[i]);
		if (!function && i == 0)
			return false;
		code->inlinings.items[i].function =
			function ? function->function : UNKNOWN_FUNCTION;
		code->inlinings.items[i].first_line = function ? function->first_line : 0;
	}
	v8_read_positions(v8, table, &code->positions);
	vector_for_each (position, &code->positions) {
		if (position->inlining >= shared.count)
			return false;
		position->line = line_in(v8, shared.items[position->inlining], position->line);
	}
	return true;
}

/* The table has the length of the prologue, and then of the machine code for each bytecode. */
static void read_baseline(struct v8 *v8, struct js_code *code, uint64_t table)
{
	enum { WIDE_PREFIX, EXTRA_WIDE_PREFIX, MAX_BYTECODE_BYTES = 1 << 20 };
	size_t size, length = (uint32_t)v8_small_integer(v8_member(v8, code->bytecode, V8_LENGTH));
	AUTO_FREE uint8_t *bytes = v8_read_bytes(v8, table, &size);
	AUTO_FREE uint8_t *bytecodes =
		process_read_copy(&v8->base.memory, code->bytecode - 1 + v8->layout->bytecode_data,
				  length, MAX_BYTECODE_BYTES);
	struct cursor lengths = cursor_over(bytes, size);
	uint64_t start = cursor_varint(&lengths);
	for (uint32_t at = 0, step = 1; bytecodes && step && at < length && lengths.left;
	     at += step) {
		vector_push(&code->positions, {.offset = (int32_t)start, .line = at});
		start += cursor_varint(&lengths);
		unsigned width = bytecodes[at] <= EXTRA_WIDE_PREFIX ? bytecodes[at] + 1U : 0;
		step = v8->bytecode_sizes[width][bytecodes[at + !!width]];
		step += step && width;
	}
	if (lengths.left)
		code->positions.count = 0;
}

static bool code_read(void *context, struct checked_entry *entry)
{
	static const uint8_t enter[] = {0x55, 0x48, 0x89, 0xe5}; /* push %rbp; mov %rsp,%rbp */
	struct v8 *v8 = context;
	struct js_code *code = (struct js_code *)entry;
	struct process_memory *memory = &v8->base.memory;
	const struct v8_layout *layout = v8->layout;
	uint64_t stream = entry->address + 1,
		 map = checked_entry_read(entry, memory, entry->address);
	uint64_t object = checked_entry_read(entry, memory, entry->address + STREAM_CODE);
	if (v8_type_of(v8, stream) != v8->constants.stream_type ||
	    v8_type_of(v8, object) != v8->constants.code_type ||
	    v8_member(v8, object, CODE_STREAM) != stream)
		return false;
	v8->stream_map = map;
	code->start = entry->address + layout->stream_header;
	code->end = code->start +
		    (uint32_t)checked_entry_read(entry, memory, object - 1 + layout->code_bytes);
	uint64_t data = checked_entry_read(entry, memory, object - 1 + layout->code_data);
	uint64_t table = v8_member(v8, object, layout->code_positions);
	uint32_t kind = v8_member(v8, object, layout->code_flags) & CODE_KIND_MASK;

	/* Code that is entered in the middle of a loop takes over a frame, and builds none. */
	uint8_t head[128];
	size_t size = MIN(code->end - code->start, sizeof(head));
	process_read(memory, code->start, head, size);
	const uint8_t *push = memmem(head, size, enter, sizeof(enter));
	code->frame_start = push ? code->start + (uint64_t)(push - head) : 0;

	bool is_whole = true;
	if (kind == v8->constants.baseline_kind) {
		code->tier = TIER_BASELINE;
		code->bytecode = entry->identity = data;
		read_baseline(v8, code, table);
	} else if (kind > v8->constants.baseline_kind) {
		code->tier = TIER_OPTIMISED;
		is_whole = read_optimised(v8, code, data, table);
	}
	entry->bytes += 2 * code->positions.capacity * sizeof(*code->positions.items) +
			code->inlinings.capacity * sizeof(*code->inlinings.items);
	return is_whole;
}

static void code_deinit(struct checked_entry *entry)
{
	struct js_code *code = (struct js_code *)entry;
	vector_deinit(&code->positions);
	vector_deinit(&code->inlinings);
	u64_map_deinit(&code->bytes_before);
}

void v8_codes_init(struct v8 *v8)
{
	v8->codes = (struct checked_cache){
		.entry_bytes = sizeof(struct js_code), .read = code_read, .deinit = code_deinit};
}

static bool starts_code(struct v8 *v8, const uint64_t *words, uint64_t address)
{
	enum { LEAST_ADDRESS = 1 << 16, ADDRESS_BITS = 48 };
	if (v8->stream_map)
		return words[0] == v8->stream_map;
	return words[0] % 8 == 1 && words[1] % 8 == 1 && words[0] > LEAST_ADDRESS &&
	       !((words[0] | words[1]) >> ADDRESS_BITS) &&
	       v8_type_of(v8, address + 1) == v8->constants.stream_type;
}

/* Looks back from the address for the nearest header. 0 if there is none. */
static uint64_t find_code_start(struct v8 *v8, uint64_t address)
{
	uint64_t words[PAGE_BYTES / 8], page = address - address % PAGE_BYTES;
	size_t first =
		(CODE_ALIGNMENT - v8->layout->stream_header % CODE_ALIGNMENT) % CODE_ALIGNMENT;
	for (; address - page < MAX_CODE_BYTES &&
	       process_read(&v8->base.memory, page, words, sizeof(words));
	     page -= PAGE_BYTES)
		for (size_t i = PAGE_BYTES / CODE_ALIGNMENT; i-- > 0;) {
			size_t offset = first + i * CODE_ALIGNMENT;
			if (page + offset < address &&
			    starts_code(v8, &words[offset / 8], page + offset))
				return page + offset;
		}
	return 0;
}

static struct js_code *code_holding(struct v8 *v8, uint64_t start, uint64_t address)
{
	struct js_code *code =
		start ? checked_cache_find(&v8->codes, &v8->base.memory, start, v8) : NULL;
	return code && address >= code->start && address < code->end ? code : NULL;
}

struct js_code *v8_find_code(struct v8 *v8, uint64_t address)
{
	if (v8->code_of_address.count > MAX_KNOWN_ADDRESSES) {
		u64_map_deinit(&v8->code_of_address);
		u64_map_deinit(&v8->no_code_until);
	}
	struct u64_map_entry *start =
		u64_map_insert(&v8->code_of_address, address / CODE_ALIGNMENT);
	struct js_code *code = code_holding(v8, start->value, address);
	const struct u64_map_entry *none =
		code ? NULL : u64_map_find(&v8->no_code_until, address / PAGE_BYTES);
	if (code || (none && v8->base.memory.sample_ns < none->value))
		return code;
	start->value = find_code_start(v8, address);
	if (!start->value)
		u64_map_insert(&v8->no_code_until, address / PAGE_BYTES)->value =
			v8->base.memory.sample_ns + NO_CODE_NS;
	return code_holding(v8, start->value, address);
}

static uint32_t inlined_place(struct v8 *v8, const struct js_code *code, uint32_t inlining,
			      uint32_t line)
{
	struct {
		const struct js_inlining *inlining;
		uint32_t line;
	} chain[RUNTIME_MAX_INLINE_DEPTH];
	size_t count = 0;
	for (bool has_caller = true; has_caller; count++) {
		if (count == ARRAY_COUNT(chain))
			return UNKNOWN_PLACE;
		chain[count].inlining = &code->inlinings.items[inlining];
		chain[count].line = line ?: chain[count].inlining->first_line;
		has_caller = inlining != 0;
		line = chain[count].inlining->call_line;
		inlining = chain[count].inlining->caller;
	}
	uint32_t place = 0;
	while (count-- > 0)
		place = runtime_object_place(v8->base.functions, chain[count].inlining->function,
					     chain[count].line, place);
	return place;
}

uint32_t v8_code_place(struct v8 *v8, struct js_code *code, uint64_t address)
{
	struct js_position *position =
		v8_find_position(&code->positions, (int64_t)(address - code->start));
	if (code->tier == TIER_BASELINE)
		return v8_bytecode_place(v8, code->bytecode, position ? position->line : UINT32_MAX)
			       ?: UNKNOWN_PLACE;
	if (!position)
		return inlined_place(v8, code, 0, 0);
	if (!position->place)
		position->place = inlined_place(v8, code, position->inlining, position->line);
	return position->place;
}

uint64_t v8_code_bytes_before(struct v8 *v8, struct js_code *code, uint64_t address)
{
	if (code->bytes_before.count > MAX_KNOWN_BYTES)
		u64_map_deinit(&code->bytes_before);
	struct u64_map_entry *known = u64_map_insert(&code->bytes_before, address);
	if (!known->value)
		known->value = process_read_word(&v8->base.memory, address - 8);
	return known->value;
}
