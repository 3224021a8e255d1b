/* Tells where a profile, and the names in it, came from. */
#include "cli/session_facts.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cli/console.h"

static char *describe_event(const struct snapshot_totals *totals, event_id id)
{
	const struct profile_event *event = &totals->events[id];
	struct text text = {0};
	text_append(&text, event->name);
	if (!event->has_no_counts)
		text_printf(&text, ", %" PRIu64 " samples", totals->event_samples[id]);
	if (event->frequency_hz)
		text_printf(&text, ", %" PRIu64 " Hz", event->frequency_hz);
	else if (event->period)
		text_printf(&text, ", period %" PRIu64, event->period);
	return text_take(&text);
}

static void read_date(struct profile *profile, void *date_ns)
{
	*(uint64_t *)date_ns = profile_start_date_ns(profile);
}

static void print_date(struct session *session)
{
	uint64_t date_ns = 0;
	engine_with_profile(session->engine, read_date, &date_ns);
	time_t seconds = (time_t)(date_ns / NS_PER_SECOND);
	struct tm date;
	char text[64];
	if (date_ns && gmtime_r(&seconds, &date) && strftime(text, sizeof(text), "%F %T", &date))
		console_print_result("# date: %s UTC", text);
}

static struct snapshot *snapshot_of_all(struct session *session)
{
	return session_snapshot(session,
				&(struct snapshot_query){.event = session->display.query.event});
}

void session_print_header(struct session *session)
{
	const struct engine_options *engine = &session->engine_options;
	CLEANUP(snapshot_destroy_at_exit) struct snapshot *snapshot = snapshot_of_all(session);
	const struct snapshot_totals *totals = snapshot_totals(snapshot);
	console_print_result("# file: %s", engine->input_path);
	vector_for_each (path, &engine->more_input_paths)
		console_print_result("# file: %s", *path);
	struct snapshot_rows hosts = snapshot_rows(snapshot, SORT_BIT(SORT_HOST));
	for (size_t i = 0; i < hosts.count; i++)
		if (hosts.by_total[i]->thread->origin.host)
			console_print_result("# hostname: %s",
					     hosts.by_total[i]->thread->origin.host);
	print_date(session);
	if (totals->now_ns > totals->first_ns)
		console_print_result("# duration: %.3f seconds",
				     (double)(totals->now_ns - totals->first_ns) / NS_PER_SECOND);
	if (session->status.cpu_count)
		console_print_result("# cpus: %" PRIu32, session->status.cpu_count);
	for (event_id id = 0; id < totals->event_count; id++) {
		AUTO_FREE char *event = describe_event(totals, id);
		console_print_result("# event: %s", event);
	}
	console_print_result("#");
}

static void tell_of_object(struct session *session, const struct snapshot_object *object)
{
	CLEANUP(object_report_deinit) struct object_report report = {0};
	if (object->handle)
		object_report(object->handle, &report);
	struct error *note = error_create(_("object %s"), object->path ?: object->name);
	if (object->build_id)
		error_advise(note, _("  build ID %s"), object->build_id);
	if (report.symbols_from)
		error_advise(note, _("  names from %s"), report.symbols_from);
	if (report.debug_from)
		error_advise(note, _("  debug data from %s"), report.debug_from);
	if (report.problem)
		error_advise(note, "  %s", report.problem);
	notes_add(session->notes, note);
}

void session_tell_sources(struct session *session)
{
	CLEANUP(snapshot_destroy_at_exit) struct snapshot *snapshot = snapshot_of_all(session);
	const struct snapshot_totals *totals = snapshot_totals(snapshot);
	for (event_id id = 0; id < totals->event_count; id++) {
		AUTO_FREE char *event = describe_event(totals, id);
		notes_add(session->notes,
			  error_create(_("%s: event %s"), session->status.target_name, event));
	}
	struct snapshot_rows objects = snapshot_objects(snapshot);
	for (size_t i = 0; i < objects.count; i++)
		if (*objects.by_total[i]->object->name)
			tell_of_object(session, objects.by_total[i]->object);
	console_print_notes(session->notes, &session->notes_printed);
}
