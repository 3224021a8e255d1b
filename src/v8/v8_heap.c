/* The layouts of V8's versions, and its plainest objects: maps, arrays of bytes and strings. */
#include "base/memory.h"
#include "v8/v8.h"

static const struct v8_layout layouts[] = {
	{
		/* Node 20 */
		.major = 11,	      .minor = 3,	   .function_shared = 24,
		.shared_name = 16,    .shared_script = 32, .scope_type_shift = 32,
		.function_scope = 2,  .scope_locals = 32,  .bytecode_positions = 32,
		.bytecode_data = 54,  .code_data = 16,	   .code_positions = 24,
		.code_flags = 48,     .code_bytes = 56,	   .stream_header = 16,
		.deopt_literals = 2,  .deopt_id = 5,	   .deopt_shared = 6,
		.deopt_inlinings = 7,
	},
	{
		/* Node 22 */
		.major = 12,	      .minor = 4,	   .function_shared = 32,
		.shared_name = 16,    .shared_script = 32, .scope_type_shift = 32,
		.function_scope = 2,  .scope_locals = 32,  .bytecode_positions = 24,
		.bytecode_data = 64,  .code_data = 8,	   .code_positions = 16,
		.code_flags = 48,     .code_bytes = 52,	   .stream_header = 32,
		.deopt_literals = 2,  .deopt_id = 5,	   .deopt_shared = 6,
		.deopt_inlinings = 7,
	},
	{
		/* Node 24 */
		.major = 13,	      .minor = 6,	    .function_shared = 32,
		.shared_name = 24,    .shared_script = 40,  .function_scope = 4,
		.scope_locals = 48,   .scope_start = 32,    .bytecode_positions = 24,
		.bytecode_data = 64,  .code_data = 8,	    .code_positions = 16,
		.code_flags = 52,     .code_bytes = 56,	    .stream_header = 32,
		.deopt_literals = 3,  .deopt_id = 6,	    .deopt_shared = 7,
		.deopt_inlinings = 8, .wraps_shared = true,
	},
};

static uint32_t read_constant(struct v8 *v8, const char *name)
{
	uint64_t address = runtime_find_symbol(&v8->base, name).address;
	return address ? (uint32_t)process_read_number(&v8->base.memory, address, 4) : 0;
}

static void read_bytecode_sizes(struct v8 *v8)
{
	struct runtime_export table = runtime_find_symbol(
		&v8->base, "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE");
	size_t count = table.size / ARRAY_COUNT(v8->bytecode_sizes);
	for (size_t i = 0;
	     i < ARRAY_COUNT(v8->bytecode_sizes) && count <= sizeof(*v8->bytecode_sizes); i++)
		process_read(&v8->base.memory, table.address + i * count, v8->bytecode_sizes[i],
			     count);
}

enum runtime_start v8_find_layout(struct v8 *v8, struct text *version)
{
	uint32_t major = read_constant(v8, "_ZN2v88internal7Version6major_E");
	uint32_t minor = read_constant(v8, "_ZN2v88internal7Version6minor_E");
	v8->constants = (struct v8_constants){
		.bytecode_type = read_constant(v8, "v8dbg_type_BytecodeArray__BYTECODE_ARRAY_TYPE"),
		.code_type = read_constant(v8, "v8dbg_type_Code__CODE_TYPE"),
		.stream_type =
			read_constant(v8, "v8dbg_type_InstructionStream__INSTRUCTION_STREAM_TYPE"),
		.shared_type = read_constant(
			v8, "v8dbg_type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE"),
		.scope_type = read_constant(v8, "v8dbg_type_ScopeInfo__SCOPE_INFO_TYPE"),
		.script_type = read_constant(v8, "v8dbg_type_Script__SCRIPT_TYPE"),
		.baseline_kind = read_constant(v8, "v8dbg_CodeKindBaseline"),
		.tagged_bytes = read_constant(v8, "v8dbg_TaggedSize"),
	};
	read_bytecode_sizes(v8);
	/* The library's data may not be mapped yet. */
	if (v8->base.memory.errnum)
		return RUNTIME_NOT_READY;
	text_printf(version, "V8 %u.%u%s", major, minor,
		    v8->constants.tagged_bytes == 4 ? " (32-bit pointers)" : "");
	for (size_t i = 0; i < ARRAY_COUNT(layouts); i++)
		if (layouts[i].major == major && layouts[i].minor == minor)
			v8->layout = &layouts[i];
	return v8->layout && v8->constants.tagged_bytes == 8 && v8->constants.stream_type
		       ? RUNTIME_STARTED
		       : RUNTIME_UNSUPPORTED;
}

uint32_t v8_type_of(struct v8 *v8, uint64_t object)
{
	enum { MAP_TYPE = 12 };
	/* An object that has been moved has its new address here, with no tag. */
	uint64_t map = v8_member(v8, object, 0);
	uint16_t type;
	return v8_is_object(map) && process_read(&v8->base.memory, map - 1 + MAP_TYPE, &type,
						 sizeof(type))
		       ? type
		       : UINT32_MAX;
}

uint8_t *v8_read_bytes(struct v8 *v8, uint64_t array, size_t *size)
{
	enum { MAX_ARRAY_BYTES = 1 << 20 };
	uint64_t length = v8_member(v8, array, V8_LENGTH);
	*size = (uint32_t)v8_small_integer(length);
	uint8_t *bytes = *size && !(uint32_t)length
				 ? process_read_copy(&v8->base.memory, array - 1 + V8_ITEMS, *size,
						     MAX_ARRAY_BYTES)
				 : NULL;
	*size = bytes ? *size : 0;
	return bytes;
}

/* Characters that lie together. */
struct string_piece {
	uint64_t address;
	uint32_t length, unit_bytes;
};
typedef VECTOR(struct string_piece) piece_list;

/* A string may be two joined, a part of another, a stand-in for another, or outside the heap. */
static bool find_pieces(struct v8 *v8, uint64_t string, piece_list *pieces)
{
	enum { SEQUENTIAL, JOINED, EXTERNAL, SLICED, THIN = 5, FORM_MASK = 7 };
	enum { IS_ONE_BYTE = 8, IS_UNCACHED = 16, FIRST_OTHER_TYPE = 128, MAX_STEPS = 256 };
	enum { FIRST = 16, SECOND = 24 };
	struct part {
		uint64_t string;
		uint32_t skipped, length;
	};
	AUTO_VECTOR VECTOR(struct part) parts = {0};
	vector_push(&parts, {string, 0, UINT32_MAX});
	for (unsigned steps = 0; parts.count && steps < MAX_STEPS; steps++) {
		struct part part = parts.items[--parts.count];
		uint32_t type = v8_type_of(v8, part.string), form = type & FORM_MASK;
		if (type >= FIRST_OTHER_TYPE || (form == EXTERNAL && type & IS_UNCACHED))
			return false;
		uint32_t length = MIN(v8_member(v8, part.string, V8_LENGTH) >> 32, part.length);
		uint32_t unit_bytes = type & IS_ONE_BYTE ? 1 : 2;
		if (form == SEQUENTIAL || form == EXTERNAL) {
			uint64_t start = form == EXTERNAL ? v8_member(v8, part.string, SECOND)
							  : part.string - 1 + FIRST;
			vector_push(pieces, {start + (uint64_t)part.skipped * unit_bytes, length,
					     unit_bytes});
			continue;
		}
		if (form == JOINED)
			vector_push(&parts, {v8_member(v8, part.string, SECOND), 0, UINT32_MAX});
		else if (form == SLICED)
			part.skipped += v8_small_integer(v8_member(v8, part.string, SECOND));
		else if (form != THIN)
			return false;
		vector_push(&parts, {v8_member(v8, part.string, FIRST), part.skipped, length});
	}
	return !parts.count;
}

char *v8_read_string(struct v8 *v8, uint64_t string)
{
	AUTO_VECTOR piece_list pieces = {0};
	AUTO_TEXT struct text whole = {0};
	if (!find_pieces(v8, string, &pieces))
		return NULL;
	vector_for_each (piece, &pieces) {
		if (whole.count >= RUNTIME_MAX_NAME_BYTES)
			break;
		AUTO_FREE char *text = process_read_text(&v8->base.memory, piece->address,
							 MIN(piece->length, RUNTIME_MAX_NAME_BYTES),
							 piece->unit_bytes);
		if (!text)
			return NULL;
		text_append(&whole, text);
	}
	return text_take(&whole);
}

bool v8_find_newlines(struct v8 *v8, uint64_t string, offset_list *newlines)
{
	enum { CHUNK_UNITS = 1 << 16, MAX_SOURCE_UNITS = 64 << 20, MAX_LINES = 1 << 20 };
	AUTO_VECTOR piece_list pieces = {0};
	if (!find_pieces(v8, string, &pieces))
		return false;
	AUTO_FREE uint8_t *chunk = xmalloc((size_t)2 * CHUNK_UNITS);
	uint32_t offset = 0;
	vector_for_each (piece, &pieces) {
		size_t width = piece->unit_bytes;
		for (uint32_t done = 0, units; done < piece->length;
		     done += units, offset += units) {
			units = MIN(piece->length - done, CHUNK_UNITS);
			if (piece->length > MAX_SOURCE_UNITS - (offset - done) ||
			    newlines->count > MAX_LINES ||
			    !process_read(&v8->base.memory, piece->address + done * width, chunk,
					  units * width))
				return false;
			const uint8_t *end = chunk + units * width;
			for (const uint8_t *at = chunk; (at = memchr(at, '\n', (size_t)(end - at)));
			     at++)
				if (width == 1 || ((at - chunk) % 2 == 0 && !at[1]))
					vector_push(
						newlines,
						offset + (uint32_t)((size_t)(at - chunk) / width));
		}
	}
	return true;
}
