/* Lists the values of a tracepoint or a marker, for people to choose from. */
#include "values/event_fields.h"

#include "base/memory.h"
#include "sites/markers.h"
#include "tracefs/tracepoint_format.h"

static struct event_field describe_operand(const struct marker_operand *operand, size_t number)
{
	struct event_field field = {.name = xasprintf("$arg%zu", number)};
	if (operand->is_float)
		field.type = xstrdup(operand->bytes == sizeof(float) ? "float" : "double");
	else
		field.type = xasprintf("%c%u", operand->is_signed ? 's' : 'u', 8 * operand->bytes);
	if (operand->kind == MARKER_UNREADABLE)
		field.refusal = xasprintf(_("in %s, which a probe cannot read"), operand->text);
	return field;
}

void probe_site_event_fields(const struct probe_site *site, event_field_list *fields)
{
	if (site->tracepoint)
		vector_for_each (field, &site->tracepoint->fields)
			vector_push(fields, (struct event_field){.name = xstrdup(field->name),
								 .type = xstrdup(field->type)});
	const struct arch *arch = object_identity(site->object)->arch;
	CLEANUP(marker_operand_list_deinit) marker_operand_list operands = {0};
	if (site->marker && arch)
		marker_operands_parse(arch, site->marker->operands, &operands);
	for (size_t i = 0; i < operands.count; i++)
		vector_push(fields, describe_operand(&operands.items[i], i + 1));
}

void event_field_list_deinit(event_field_list *fields)
{
	vector_for_each (field, fields) {
		free(field->name);
		free(field->type);
		free(field->refusal);
	}
	vector_deinit(fields);
}
