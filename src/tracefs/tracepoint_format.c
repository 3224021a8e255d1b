/* Turns libtraceevent's view of a tracepoint into plain fields, and lists the tracepoints. */
#include "tracefs/tracepoint_format.h"

#include "base/memory.h"
#include "base/text.h"
#include "files/file.h"
#include "tracefs/mount.h"
#include "tracefs/probe_group.h"
#include "tracefs/tracepoint.h"

DEFINE_CLEANUP(struct tep_handle, tep_free)

static const char *after_prefix(const char *text, const char *prefix)
{
	return string_starts_with(text, prefix) ? text + strlen(prefix) : text;
}

/* The kernel calls every argument of a system call an unsigned word. Only its type's name tells. */
static void narrow_argument(struct tracepoint_field *field)
{
	static const struct {
		const char *names;
		uint8_t bits;
		bool is_signed;
	} types[] = {
		{"|int|__s32|pid_t|clockid_t|timer_t|key_t|key_serial_t|mqd_t|rwf_t|", 32, true},
		{"|unsigned int|unsigned|u32|__u32|uid_t|gid_t|qid_t|", 32, false},
		{"|umode_t|", 16, false},
		{"|long|off_t|loff_t|ssize_t|", 64, true},
	};
	AUTO_FREE char *name = xasprintf("|%s|", after_prefix(field->type, "const "));
	for (size_t i = 0; i < ARRAY_COUNT(types); i++) {
		if (strstr(types[i].names, name)) {
			field->value_bits = MIN(field->value_bits, types[i].bits);
			field->is_signed = types[i].is_signed;
		}
	}
}

static bool is_number_size(uint32_t bytes)
{
	return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
}

static struct tracepoint_field convert_field(const struct tep_format_field *known)
{
	const char *type = after_prefix(after_prefix(known->type, "__data_loc "), "__rel_loc ");
	bool is_dynamic = type != known->type, is_array = known->flags & TEP_FIELD_IS_ARRAY;
	struct tracepoint_field field = {
		.name = xstrdup(known->name),
		.type = xstrdup(type),
		.bytes = is_array || is_dynamic ? known->elementsize : (uint32_t)known->size,
		.is_signed = known->flags & TEP_FIELD_IS_SIGNED,
	};
	/* What is no number, such as a structure, is shown as its bytes. */
	if (!is_number_size(field.bytes) || (is_dynamic && !is_array)) {
		field.bytes = 1;
		is_array = true;
	}
	if (is_array && !is_dynamic)
		field.count = (uint32_t)known->size / field.bytes;
	field.value_bits = (uint8_t)(8 * field.bytes);
	if (string_starts_with(after_prefix(type, "const "), "char["))
		field.shape = FIELD_STRING;
	else if (is_array)
		field.shape = FIELD_ARRAY;
	else if (known->flags & TEP_FIELD_IS_POINTER)
		field.shape = FIELD_POINTER;
	return field;
}

struct error *tracepoint_format_load(const char *name, struct tracepoint_format **result)
{
	size_t system_length = strcspn(name, ":");
	AUTO_FREE char *system = xstrndup(name, system_length);
	name += system_length + (name[system_length] != '\0');
	CLEANUP(tep_free_at_exit) struct tep_handle *formats = tep_alloc();
	struct tep_event *event;
	TRY(tracepoint_load(formats, system, name, &event));

	struct tracepoint_format *format = *result = xcalloc(1, sizeof(*format));
	format->system = TAKE(system);
	format->name = xstrdup(name);
	format->id = (uint64_t)event->id;
	for (const struct tep_format_field *known = event->format.fields; known;
	     known = known->next) {
		/* An array of no length takes the rest of the record, which says nothing of its
		 * size. */
		if (!known->size)
			continue;
		vector_push(&format->fields, convert_field(known));
		if (string_equal(format->system, "syscalls"))
			narrow_argument(&vector_last(&format->fields));
	}
	return NULL;
}

void tracepoint_format_destroy(struct tracepoint_format *format)
{
	vector_for_each (field, &format->fields) {
		free(field->name);
		free(field->type);
	}
	vector_deinit(&format->fields);
	free(format->system);
	free(format->name);
	free(format);
}

struct error *tracepoints_list(string_list *names)
{
	AUTO_FREE char *directory = NULL;
	TRY(tracefs_locate(&directory));
	AUTO_FREE char *path = xasprintf("%s/available_events", directory);
	AUTO_TEXT struct text all = {0};
	TRY(file_read(path, &all));
	CLEANUP(string_list_deinit) string_list lines = {0};
	string_list_split(&lines, text_string(&all), "\n");
	vector_for_each (line, &lines) {
		AUTO_FREE char *system = xstrndup(*line, strcspn(*line, ":"));
		if (!probe_group_is_temporary(system))
			vector_push(names, TAKE(*line));
	}
	return NULL;
}
