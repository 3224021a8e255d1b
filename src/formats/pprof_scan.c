/*
 * Walks the outermost layer of a pprof message. protobuf-c would unpack it all at once, into many
 * times its size, so it is given one sample, location or function at a time.
 */
#include "base/memory.h"
#include "formats/pprof_reader.h"

enum {
	MAX_MESSAGE_BYTES = 4 << 20,
	MAX_STRINGS = 4 * LOAD_MAX_NAMES,
	MESSAGES_BETWEEN_PROGRESS = 4096,
	ARENA_BYTES = 64 * 1024,
	/* Fields that pprof itself has, or may soon have. */
	LAST_STANDARD_FIELD = 31,
};

struct wire_field {
	uint64_t number;
	ProtobufCWireType type;
	uint64_t value;
	struct cursor bytes;
};

/* False if it is not protobuf. If it only runs past the end, the cursor has failed. */
static bool wire_next(struct cursor *cursor, struct wire_field *field)
{
	uint64_t tag = cursor_varint(cursor);
	*field = (struct wire_field){.number = tag >> 3, .type = tag & 7};
	if (field->type == PROTOBUF_C_WIRE_TYPE_VARINT)
		field->value = cursor_varint(cursor);
	else if (field->type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
		field->bytes = cursor_split(cursor, cursor_varint(cursor));
	else if (field->type == PROTOBUF_C_WIRE_TYPE_64BIT)
		field->value = cursor_u64(cursor);
	else if (field->type == PROTOBUF_C_WIRE_TYPE_32BIT)
		field->value = cursor_u32(cursor);
	else
		return false;
	bool holds_bytes = field->number <= FIELD_STRING || field->number == FIELD_PERIOD_TYPE;
	return cursor->failed ||
	       (field->number &&
		(!holds_bytes || field->type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED));
}

/* A blank line is also the tag that pprof mostly starts with, so one byte tells nothing. */
bool pprof_recognize(const uint8_t *bytes, size_t size)
{
	bool has_binary = false;
	for (size_t i = 0; i < size; i++)
		has_binary |= bytes[i] < '\t';
	size_t whole_fields = 0;
	for (struct cursor cursor = cursor_over(bytes, size); cursor.left;) {
		struct wire_field field;
		if (!wire_next(&cursor, &field))
			return false;
		if (cursor.failed)
			break;
		if (field.number > LAST_STANDARD_FIELD && field.number < FIELD_RECORDING)
			return false;
		whole_fields++;
	}
	return has_binary && whole_fields > 0;
}

struct error *pprof_damaged(void)
{
	return error_create(_("its pprof data is damaged"));
}

const char *pprof_string(struct pprof_reader *reader, int64_t index)
{
	if ((uint64_t)index < reader->string_offsets.count)
		return reader->string_bytes.items + reader->string_offsets.items[index];
	reader->is_damaged = true;
	return "";
}

static struct error *table_too_long(void)
{
	return error_create(_("one of its tables is longer than the limit of %d"), LOAD_MAX_NAMES);
}

struct error *pprof_scan(struct pprof_reader *reader)
{
	size_t lengths[FIELD_STRING] = {0};
	for (struct cursor cursor = reader->file; cursor.left;) {
		struct wire_field field;
		if (!wire_next(&cursor, &field))
			return pprof_damaged();
		if (cursor.failed)
			return error_create(_("it is cut short"));
		if (field.number > FIELD_SAMPLE && field.number < FIELD_STRING &&
		    ++lengths[field.number] > LOAD_MAX_NAMES)
			return table_too_long();
		if (field.number == FIELD_DATE)
			reader->date_ns = field.value;
		else if (field.number == FIELD_DURATION)
			reader->duration_ns = field.value;
		else if (field.number == FIELD_PERIOD)
			reader->period = field.value;
		else if (field.number == FIELD_DEFAULT_SAMPLE_TYPE)
			reader->default_sample_type = field.value;
		if (field.number != FIELD_STRING)
			continue;
		if (reader->string_offsets.count == MAX_STRINGS)
			return error_create(_("it has more strings than the limit of %d"),
					    MAX_STRINGS);
		vector_push(&reader->string_offsets, (uint32_t)reader->string_bytes.count);
		text_append_bytes(&reader->string_bytes, (const char *)field.bytes.next,
				  MIN(field.bytes.left, PROFILE_MAX_NAME_BYTES + 1));
		text_append_bytes(&reader->string_bytes, "", 1);
	}
	return *pprof_string(reader, 0) || reader->is_damaged ? pprof_damaged() : NULL;
}

/* Serves the many small allocations of one message from one block. */
struct arena {
	uint64_t block[ARENA_BYTES / sizeof(uint64_t)];
	size_t used_words;
	VECTOR(void *) overflow;
};

static void *arena_allocate(void *context, size_t bytes)
{
	struct arena *arena = context;
	size_t words = bytes / sizeof(uint64_t) + 1;
	if (words > ARRAY_COUNT(arena->block) - arena->used_words) {
		vector_push(&arena->overflow, xmalloc(bytes));
		return vector_last(&arena->overflow);
	}
	arena->used_words += words;
	return &arena->block[arena->used_words - words];
}

static void arena_keep(UNUSED void *context, UNUSED void *memory)
{
}

static void arena_clear(struct arena *arena)
{
	vector_for_each (memory, &arena->overflow)
		free(*memory);
	vector_deinit(&arena->overflow);
	arena->used_words = 0;
}

struct error *pprof_for_each(struct pprof_reader *reader, enum pprof_field number,
			     pprof_visitor *visit, void *context)
{
	const ProtobufCMessageDescriptor *type =
		protobuf_c_message_descriptor_get_field(&pprof__profile__descriptor, number)
			->descriptor;
	AUTO_FREE struct arena *arena = xcalloc(1, sizeof(*arena));
	ProtobufCAllocator allocator = {arena_allocate, arena_keep, arena};
	size_t visited = 0;
	for (struct cursor cursor = reader->file; cursor.left;) {
		struct wire_field field;
		wire_next(&cursor, &field);
		if (field.number != number || field.type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
			continue;
		if (field.bytes.left > MAX_MESSAGE_BYTES)
			return error_create(
				_("one of its entries is larger than the limit of %d MiB"),
				MAX_MESSAGE_BYTES >> 20);
		if (++visited > LOAD_MAX_NAMES && number != FIELD_SAMPLE)
			return table_too_long();
		const ProtobufCMessage *message = protobuf_c_message_unpack(
			type, &allocator, field.bytes.left, field.bytes.next);
		struct error *err = message ? visit(reader, message, context) : pprof_damaged();
		arena_clear(arena);
		if (err || reader->is_damaged)
			return err ?: pprof_damaged();
		if (visited % MESSAGES_BETWEEN_PROGRESS == 0)
			TRY(input_stream_check_progress(reader->input));
	}
	return NULL;
}
