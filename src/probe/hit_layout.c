/* Lays out a plan's values as the fields of one event, and decodes its hits. */
#include "probe/hit_layout.h"

#include "base/cursor.h"
#include "base/memory.h"
#include "probe/kernel_syntax.h"
#include "values/place.h"

enum {
	NO_FIELD = -1,
	UNMAPPED_EDGE_BYTES = 4096, /* null, with a member's offset; or the kernel's error codes */
	SHOWN_STRING_MAX_BYTES = 256,
};

struct field {
	char *key, *type;
	const char *name;
	uint32_t offset, size;
	/* Of a tracepoint: it is its bytes, or says where they are, perhaps counting from itself.
	 */
	bool is_in_place, is_dynamic, is_relative;
};

struct value_fields {
	const struct fetch *fetch; /* NULL if the site cannot read it */
	int value, length;
	int pointers[OPERAND_MAX_LOADS];
};

struct site_fields {
	string_list expressions; /* by field; NULL, or past the end, for a filler */
	VECTOR(struct value_fields) values;
};

struct hit_layout {
	const struct probe_plan *plan;
	VECTOR(struct field) fields;
	string_list names;
	VECTOR(struct site_fields) sites;
	int site_number, stack_pointer, goroutine, stack_top;
	struct text texts[PLAN_MAX_VALUES];
};

static int fill_field(struct hit_layout *layout, struct site_fields *site, const char *key,
		      const char *type, const char *expression)
{
	size_t index = 0;
	while (index < layout->fields.count &&
	       !(string_equal(layout->fields.items[index].key, key) &&
		 string_equal(layout->fields.items[index].type, type)))
		index++;
	if (index == layout->fields.count)
		vector_push(&layout->fields,
			    (struct field){.key = xstrdup(key),
					   .type = xstrdup(type),
					   .name = kernel_syntax_field_name(key, &layout->names)});
	if (site->expressions.count <= index)
		vector_resize(&site->expressions, index + 1);
	if (!site->expressions.items[index])
		site->expressions.items[index] = xstrdup(expression);
	return (int)index;
}

/* A field of our own, which values that need the same word share. No variable has a # in its name.
 */
static int fill_helper_field(struct hit_layout *layout, struct site_fields *site,
			     const char *expression)
{
	for (unsigned number = 0;; number++) {
		AUTO_FREE char *key = xasprintf("__word#%u", number);
		int field = fill_field(layout, site, key, "x64", expression);
		if (string_equal(site->expressions.items[field], expression))
			return field;
	}
}

static struct value_fields lay_out_value(struct hit_layout *layout, struct site_fields *site,
					 const struct fetch *fetch)
{
	struct value_fields value = {.fetch = fetch, .length = NO_FIELD};
	if (!fetch)
		return value;
	value.value = fill_field(layout, site, fetch->name, fetch->type, fetch->expression);
	if (fetch->length)
		value.length = fill_helper_field(layout, site, fetch->length);
	for (size_t i = 0; i < fetch->pointers.count; i++)
		value.pointers[i] = fill_helper_field(layout, site, fetch->pointers.items[i]);
	return value;
}

/*
 * A goroutine changes threads, and its stack moves as it grows. What lasts is its g, and the
 * distance from the top of its stack, which is the second word of g.
 */
static void lay_out_call(struct hit_layout *layout, struct site_fields *fields,
			 const struct planned_site *site)
{
	const struct arch *arch = object_identity(site->object)->arch;
	AUTO_FREE char *sp = xasprintf("%%%s", arch->registers[arch->stack_pointer].probe_name);
	layout->stack_pointer = fill_field(layout, fields, "__sp#", "x64", sp);
	if (!site->in_goroutine || arch->goroutine_register == ARCH_NO_REGISTER)
		return;
	AUTO_FREE char *g = xasprintf("%%%s", arch->registers[arch->goroutine_register].probe_name);
	AUTO_FREE char *top = xasprintf("+%u(%s)", arch->word_bytes, g);
	layout->goroutine = fill_field(layout, fields, "__g#", "x64", g);
	layout->stack_top = fill_field(layout, fields, "__stack_top#", "x64", top);
}

struct hit_layout *hit_layout_create(const struct probe_plan *plan)
{
	struct hit_layout *layout = xcalloc(1, sizeof(*layout));
	layout->plan = plan;
	layout->site_number = layout->stack_pointer = NO_FIELD;
	layout->goroutine = layout->stack_top = NO_FIELD;
	vector_resize(&layout->sites, plan->sites.count);
	for (size_t i = 0; i < plan->sites.count; i++) {
		const struct planned_site *site = &plan->sites.items[i];
		struct site_fields *fields = &layout->sites.items[i];
		vector_for_each (name, &plan->value_names)
			vector_push(&fields->values,
				    lay_out_value(layout, fields, planned_site_fetch(site, *name)));
		if (plan->key.is_timed)
			lay_out_call(layout, fields, site);
		AUTO_FREE char *number = xasprintf("\\%zu", i);
		if (plan->sites.count > 1)
			layout->site_number = fill_field(layout, fields, "__site#", "u32", number);
	}
	return layout;
}

void hit_layout_destroy(struct hit_layout *layout)
{
	if (!layout)
		return;
	vector_for_each (field, &layout->fields) {
		free(field->key);
		free(field->type);
	}
	vector_deinit(&layout->fields);
	vector_for_each (site, &layout->sites) {
		string_list_deinit(&site->expressions);
		vector_deinit(&site->values);
	}
	vector_deinit(&layout->sites);
	string_list_deinit(&layout->names);
	for (size_t i = 0; i < PLAN_MAX_VALUES; i++)
		text_deinit(&layout->texts[i]);
	free(layout);
}

void hit_layout_format(const struct hit_layout *layout, size_t site, struct text *definition)
{
	const string_list *expressions = &layout->sites.items[site].expressions;
	for (size_t i = 0; i < layout->fields.count; i++) {
		const struct field *field = &layout->fields.items[i];
		bool needs_memory = strstr(field->type, "string") || strchr(field->type, '[');
		const char *expression = i < expressions->count ? expressions->items[i] : NULL;
		const char *filler = needs_memory ? "+0(\\0)" : "\\0";
		text_printf(definition, " %s=%s:%s", field->name, expression ?: filler,
			    field->type);
	}
}

/* The field's expression is the name that the tracepoint has for it, and perhaps an index. */
static struct error *bind_tracepoint_field(struct field *field, const char *expression,
					   struct tep_event *event)
{
	const char *index = strchr(expression, '[');
	AUTO_FREE char *name = xstrndup(expression, strcspn(expression, "["));
	const struct tep_format_field *found = tep_find_field(event, name);
	if (!found)
		return error_create(_("the kernel's event %s has no field %s"), event->name, name);
	field->size = index ? found->elementsize : (uint32_t)found->size;
	field->offset =
		(uint32_t)found->offset + (index ? strtoul(index + 1, NULL, 10) * field->size : 0);
	field->is_relative = string_starts_with(found->type, "__rel_loc");
	field->is_dynamic = field->is_relative || string_starts_with(found->type, "__data_loc");
	field->is_in_place = !field->is_dynamic;
	return NULL;
}

struct error *hit_layout_bind(struct hit_layout *layout, struct tep_event *event)
{
	if (layout->plan->tracepoint.name) {
		for (size_t i = 0; i < layout->fields.count; i++)
			TRY(bind_tracepoint_field(&layout->fields.items[i],
						  layout->sites.items[0].expressions.items[i],
						  event));
		return NULL;
	}
	vector_for_each (field, &layout->fields) {
		const struct tep_format_field *found = tep_find_field(event, field->name);
		if (!found)
			return error_create(_("the kernel's event %s has no field %s"), event->name,
					    field->name);
		field->offset = (uint32_t)found->offset;
		field->size = (uint32_t)found->size;
	}
	return NULL;
}

struct reading {
	const struct hit_layout *layout;
	struct cursor raw;
	bool failed;
};

static uint64_t read_at(struct reading *reading, uint64_t offset, unsigned bytes)
{
	struct cursor at = cursor_at(reading->raw, offset);
	uint64_t number = bytes == 1   ? cursor_u8(&at)
			  : bytes == 2 ? cursor_u16(&at)
				       : cursor_word(&at, bytes);
	reading->failed |= at.failed;
	return number;
}

/* 0 for NO_FIELD. */
static uint64_t read_field(struct reading *reading, int index)
{
	if (index == NO_FIELD)
		return 0;
	const struct field *field = &reading->layout->fields.items[index];
	return read_at(reading, field->offset, field->size);
}

static uint64_t widen(const struct fetch *fetch, uint64_t bits)
{
	unsigned unused = 64 - fetch->value_bits;
	if (fetch->format == VALUE_SIGNED)
		return (uint64_t)((int64_t)(bits << unused) >> unused);
	if (fetch->format == VALUE_FLOAT && fetch->value_bits == 32)
		return value_bits_of_float((uint32_t)bits);
	return bits << unused >> unused;
}

static void append_quoted(struct text *text, const char *bytes, size_t length, bool is_cut)
{
	AUTO_TEXT struct text escaped = {0};
	for (size_t i = 0; i < MIN(length, SHOWN_STRING_MAX_BYTES); i++) {
		if (bytes[i] == '"' || bytes[i] == '\\' || !bytes[i])
			text_append(&escaped, "\\");
		if (bytes[i])
			text_append_bytes(&escaped, &bytes[i], 1);
		else
			text_append(&escaped, "x00");
	}
	text_append(text, "\"");
	text_append_printable(text, text_string(&escaped));
	text_append(text, is_cut || length > SHOWN_STRING_MAX_BYTES ? "\"..." : "\"");
}

/* The bytes of a field that says where they are, and how many. */
static uint64_t locate_bytes(struct reading *reading, int index, uint64_t *start)
{
	const struct field *field = &reading->layout->fields.items[index];
	uint64_t locator = read_field(reading, index);
	*start = (locator & 0xffff) + (field->is_relative ? field->offset + field->size : 0);
	return locator >> 16;
}

static void read_string(struct reading *reading, const struct value_fields *fields,
			uint64_t word_mask, struct text *text)
{
	uint64_t start = reading->layout->fields.items[fields->value].offset, length, wanted = 0;
	if (fields->length != NO_FIELD) {
		wanted = read_field(reading, fields->length) & word_mask;
		length = MIN(wanted, fields->fetch->array_count);
	} else if (reading->layout->fields.items[fields->value].is_in_place) {
		length = reading->layout->fields.items[fields->value].size;
	} else {
		length = locate_bytes(reading, fields->value, &start); /* with the NUL */
		if (!length--) {
			text_append(text, "<fault>");
			return;
		}
	}
	struct cursor at = cursor_at(reading->raw, start);
	const char *bytes = cursor_bytes(&at, length);
	reading->failed |= at.failed;
	if (bytes)
		append_quoted(text, bytes,
			      fields->length == NO_FIELD ? strnlen(bytes, length) : length,
			      wanted > length);
}

static void read_array(struct reading *reading, const struct value_fields *fields,
		       struct text *text)
{
	const struct fetch *fetch = fields->fetch;
	const struct field *field = &reading->layout->fields.items[fields->value];
	uint64_t start = field->offset;
	uint64_t count =
		(field->is_dynamic ? locate_bytes(reading, fields->value, &start) : field->size) /
		fetch->bytes;
	text_append(text, "{");
	for (unsigned i = 0; i < MIN(count, fetch->array_count); i++) {
		text_append(text, i ? "," : "");
		uint64_t bits = read_at(reading, start + i * fetch->bytes, fetch->bytes);
		value_append_number(text, fetch->format, widen(fetch, bits));
	}
	text_append(text, count > fetch->array_count ? ",...}" : "}");
}

/* After a failed load the kernel leaves 0, or an earlier hit's bytes, and does not say so. */
static bool followed_null(struct reading *reading, const struct value_fields *fields,
			  uint64_t word_mask)
{
	for (size_t i = 0; i < fields->fetch->pointers.count; i++) {
		uint64_t pointer = read_field(reading, fields->pointers[i]) & word_mask;
		if (pointer < UNMAPPED_EDGE_BYTES || pointer > word_mask - UNMAPPED_EDGE_BYTES)
			return true;
	}
	return false;
}

static struct probe_value read_value(struct reading *reading, const struct value_fields *fields,
				     uint64_t word_mask, struct text *text)
{
	const struct fetch *fetch = fields->fetch;
	struct probe_value value = {0};
	text_clear(text);
	if (!fetch) {
		text_append(text, "<unavailable>");
	} else if (followed_null(reading, fields, word_mask)) {
		text_append(text, "<fault>");
	} else if (fetch->format == VALUE_STRING) {
		read_string(reading, fields, word_mask, text);
	} else if (fetch->array_count) {
		read_array(reading, fields, text);
	} else {
		value.is_number = true;
		value.format = fetch->format;
		value.bits = widen(fetch, read_field(reading, fields->value));
		value_append_number(text, value.format, value.bits);
	}
	value.text = text_string(text);
	return value;
}

static struct call_key read_call(struct reading *reading, const struct planned_site *site,
				 uint64_t thread)
{
	const struct hit_layout *layout = reading->layout;
	const struct arch *arch = object_identity(site->object)->arch;
	uint64_t sp = read_field(reading, layout->stack_pointer);
	if (site->after_return && arch->perf_link_register == ARCH_NO_REGISTER)
		sp -= arch->word_bytes; /* the return address has been popped */
	uint64_t goroutine = read_field(reading, layout->goroutine);
	return (struct call_key){goroutine ?: thread, read_field(reading, layout->stack_top) - sp};
}

bool hit_layout_read(struct hit_layout *layout, const uint8_t *raw, size_t size, uint64_t thread,
		     struct probe_hit *hit)
{
	struct reading reading = {.layout = layout, .raw = cursor_over(raw, size)};
	uint64_t number = read_field(&reading, layout->site_number);
	if (number >= layout->sites.count)
		return false;
	hit->site = &layout->plan->sites.items[number];
	hit->call = read_call(&reading, hit->site, thread);
	uint64_t word_mask =
		UINT64_MAX >> (64 - 8 * object_identity(hit->site->object)->arch->word_bytes);
	const struct site_fields *site = &layout->sites.items[number];
	for (size_t i = 0; i < site->values.count; i++)
		hit->values[i] =
			read_value(&reading, &site->values.items[i], word_mask, &layout->texts[i]);
	return !reading.failed;
}

void probe_hit_append_values(const struct probe_hit *hit, const struct probe_plan *plan,
			     struct text *text)
{
	for (size_t i = 0; i < plan->value_names.count; i++) {
		text_append(text, " ");
		text_append_printable(text, plan->value_names.items[i]);
		text_append(text, "=");
		text_append(text, hit->values[i].text);
	}
}
