/* Lays out a plan's values as the fields of one event, and decodes its hits. */
#include "probe/hit_layout.h"

#include "base/cursor.h"
#include "base/memory.h"
#include "probe/kernel_syntax.h"
#include "values/reading.h"

enum {
	NO_FIELD = -1,
	/* Before Linux 5.18 the kernel drops a larger hit, and counts no loss. */
	KERNEL_MAX_HIT_BYTES = 2040,
};

struct field {
	char *key, *type;
	const char *name;
	uint32_t offset, size;
	bool is_signed;
	bool is_dynamic,
		is_relative; /* it says where its bytes are, perhaps counting from itself */
};

struct value_fields {
	const struct fetch *fetch; /* NULL if the site cannot read it */
	size_t count;
	int fields[FETCH_MAX_FIELDS]; /* the first is the value, unless it is a composite */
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
	bool has_composite;
	struct value_style style;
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
static int fill_helper_field(struct hit_layout *layout, struct site_fields *site, const char *type,
			     const char *expression)
{
	for (unsigned number = 0;; number++) {
		AUTO_FREE char *key = xasprintf("__word#%u", number);
		int field = fill_field(layout, site, key, type, expression);
		if (string_equal(site->expressions.items[field], expression))
			return field;
	}
}

static struct value_fields lay_out_value(struct hit_layout *layout, struct site_fields *site,
					 const struct fetch *fetch)
{
	struct fetch_field wanted[FETCH_MAX_FIELDS];
	struct value_fields value = {.fetch = fetch,
				     .count = fetch ? fetch_list_fields(fetch, wanted) : 0};
	for (size_t i = 0; i < value.count; i++)
		value.fields[i] = i || fetch->composite
					  ? fill_helper_field(layout, site, wanted[i].type,
							      wanted[i].expression)
					  : fill_field(layout, site, fetch->name, fetch->type,
						       fetch->expression);
	layout->has_composite |= fetch && fetch->composite;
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
		if (plan->key.is_timed || plan->infers_lines)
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

void hit_layout_set_style(struct hit_layout *layout, struct value_style style)
{
	layout->style = style;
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
	field->is_signed = found->flags & TEP_FIELD_IS_SIGNED;
	field->is_relative = string_starts_with(found->type, "__rel_loc");
	field->is_dynamic = field->is_relative || string_starts_with(found->type, "__data_loc");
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
		field->is_signed = found->flags & TEP_FIELD_IS_SIGNED;
		field->is_dynamic = string_ends_with(field->type, "string");
		if (layout->has_composite && field->offset + field->size > KERNEL_MAX_HIT_BYTES)
			return error_advise(
				error_create(_("its values take more than the %d bytes of a hit"),
					     KERNEL_MAX_HIT_BYTES),
				_("Name members in place of whole structures."));
	}
	return NULL;
}

struct filtered_sites {
	const struct hit_layout *layout;
	const site_number_list *sites;
};

/* Does the kernel compare the field as tui-top does the value? */
static bool is_taken_as_recorded(const struct fetch *fetch, const struct field *field)
{
	if (!fetch->expression || fetch->length)
		return false;
	if (fetch->format == VALUE_STRING)
		return true;
	return fetch_is_number(fetch) && fetch->value_bits == 8 * field->size &&
	       field->is_signed == (fetch->format == VALUE_SIGNED);
}

static bool find_filter_field(const void *context, size_t value, struct filter_field *found)
{
	const struct filtered_sites *filtered = context;
	const struct hit_layout *layout = filtered->layout;
	int index = NO_FIELD;
	vector_for_each (number, filtered->sites) {
		const struct site_fields *site = &layout->sites.items[*number];
		const struct value_fields *fields = &site->values.items[value];
		if (!fields->fetch)
			continue;
		const struct field *field = &layout->fields.items[fields->fields[0]];
		if (!fields->count || !is_taken_as_recorded(fields->fetch, field) ||
		    (index != NO_FIELD && index != fields->fields[0]))
			return false;
		index = fields->fields[0];
		*found = (struct filter_field){
			layout->plan->tracepoint.name ? fields->fetch->expression : field->name,
			fields->fetch->format, (uint8_t)field->size};
	}
	return index != NO_FIELD && !strchr(found->name, '[');
}

char *hit_layout_filter(const struct hit_layout *layout, const site_number_list *sites,
			const site_number_list *wanted)
{
	enum { MAX_LEFT_OUT = 64 };
	const struct condition *condition = layout->plan->condition;
	AUTO_FREE char *test =
		condition ? condition_kernel_filter(condition, find_filter_field,
						    &(struct filtered_sites){layout, wanted})
			  : NULL;
	AUTO_TEXT struct text filter = {0};
	text_append(&filter, test ?: "");
	const size_t *next = wanted->items;
	for (size_t i = 0; sites->count - wanted->count <= MAX_LEFT_OUT && i < sites->count; i++) {
		if (next < wanted->items + wanted->count && *next == sites->items[i])
			next++;
		else
			text_printf(&filter, "%s%s != %zu", filter.count ? " && " : "",
				    layout->fields.items[layout->site_number].name,
				    sites->items[i]);
	}
	return filter.count ? text_take(&filter) : NULL;
}

struct reading {
	const struct hit_layout *layout;
	struct cursor raw;
	bool failed;
};

static struct cursor bytes_at(struct reading *reading, uint64_t offset, uint64_t size)
{
	struct cursor at = cursor_at(reading->raw, offset), bytes = cursor_split(&at, size);
	reading->failed |= at.failed;
	return bytes;
}

static struct cursor field_bytes(struct reading *reading, int index)
{
	const struct field *field = &reading->layout->fields.items[index];
	struct cursor own = bytes_at(reading, field->offset, field->size);
	if (!field->is_dynamic)
		return own;
	uint64_t locator = recorded_number(own), length = locator >> 16;
	uint64_t start =
		(locator & 0xffff) + (field->is_relative ? field->offset + field->size : 0);
	return bytes_at(reading, length ? start : 0, length);
}

/* 0 for NO_FIELD. */
static uint64_t read_field(struct reading *reading, int index)
{
	return index == NO_FIELD ? 0 : recorded_number(field_bytes(reading, index));
}

static struct probe_value read_value(struct reading *reading, const struct value_fields *value,
				     const struct recorded_hit *hit, struct text *text)
{
	struct cursor fields[FETCH_MAX_FIELDS];
	for (size_t i = 0; i < value->count; i++)
		fields[i] = field_bytes(reading, value->fields[i]);
	return fetch_read(reading->failed ? NULL : value->fetch, fields, hit, text);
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
		     const char *thread_name, struct probe_hit *hit)
{
	struct reading reading = {.layout = layout, .raw = cursor_over(raw, size)};
	uint64_t number = read_field(&reading, layout->site_number);
	if (number >= layout->sites.count)
		return false;
	hit->site = &layout->plan->sites.items[number];
	hit->call = read_call(&reading, hit->site, thread);
	struct recorded_hit recorded = {object_identity(hit->site->object)->arch->word_bytes,
					&layout->style, thread_name};
	const struct site_fields *site = &layout->sites.items[number];
	for (size_t i = 0; i < site->values.count; i++)
		hit->values[i] =
			read_value(&reading, &site->values.items[i], &recorded, &layout->texts[i]);
	return !reading.failed;
}

void probe_hit_append_values(const struct probe_hit *hit, const struct probe_plan *plan,
			     struct text *text)
{
	for (size_t i = 0; i < plan->value_names.count; i++) {
		if (!plan_value_is_shown(plan, i))
			continue;
		text_append(text, " ");
		text_append_printable(text, plan->value_names.items[i]);
		text_append(text, "=");
		text_append(text, hit->values[i].text);
	}
}
