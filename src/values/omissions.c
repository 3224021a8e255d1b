/* Keeps the first reason for each variable that was left out. */
#include "values/omissions.h"

#include "base/memory.h"
#include "values/reading.h"

/* Well within the kernel's limits on the fields of an event, its definition and its size. */
enum { OPTIONAL_MAX_FIELDS = 64, OPTIONAL_MAX_BYTES = 1536 };

static bool has_string(const string_list *list, const char *string)
{
	vector_for_each (item, list)
		if (string_equal(*item, string))
			return true;
	return false;
}

static bool fits(const struct fetch *fetch, const fetch_list *taken)
{
	struct fetch_field fields[FETCH_MAX_FIELDS];
	size_t field_count = fetch_list_fields(fetch, fields),
	       bytes = fetch->composite->recorded_bytes;
	vector_for_each (other, taken) {
		field_count += fetch_list_fields(other, fields);
		bytes += other->composite ? other->composite->recorded_bytes : sizeof(uint64_t);
	}
	return field_count <= OPTIONAL_MAX_FIELDS && bytes <= OPTIONAL_MAX_BYTES;
}

static char *reason_to_omit(const struct fetch *fetch, struct value_room room)
{
	if (fetch->refusal)
		return xstrdup(fetch->refusal);
	AUTO_ERROR struct error *err = room.is_lasting ? fetch_check_lasting(fetch) : NULL;
	if (err)
		return xasprintf(_("%s, which only --trace reads"), err->message);
	if (fetch->composite && (!room.has_room_for_name || !fits(fetch, room.taken)))
		return xstrdup(_("no room is left in the probe"));
	return NULL;
}

bool omissions_take(struct omissions *omissions, const struct fetch *fetch, struct value_room room)
{
	AUTO_FREE char *reason = fetch->is_optional ? reason_to_omit(fetch, room) : NULL;
	if (!reason)
		return false;
	if (!has_string(&omissions->names, fetch->name)) {
		vector_push(&omissions->names, xstrdup(fetch->name));
		vector_push(&omissions->reasons, TAKE(reason));
	}
	return true;
}

void omissions_warn(const struct omissions *omissions, const string_list *read_names,
		    string_list *warnings)
{
	AUTO_TEXT struct text list = {0};
	CLEANUP(string_list_deinit) string_list told = {0};
	vector_for_each (reason, &omissions->reasons) {
		if (has_string(&told, *reason))
			continue;
		vector_push(&told, xstrdup(*reason));
		AUTO_TEXT struct text names = {0};
		for (size_t i = 0; i < omissions->names.count; i++)
			if (string_equal(omissions->reasons.items[i], *reason) &&
			    !has_string(read_names, omissions->names.items[i]))
				text_printf(&names, "%s%s", names.count ? ", " : "",
					    omissions->names.items[i]);
		if (names.count)
			text_printf(&list, "%s%s (%s)", list.count ? "; " : "", text_string(&names),
				    *reason);
	}
	if (list.count)
		vector_push(warnings, xasprintf(_("left out: %s"), text_string(&list)));
}

void omissions_deinit(struct omissions *omissions)
{
	string_list_deinit(&omissions->names);
	string_list_deinit(&omissions->reasons);
}
