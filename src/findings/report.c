/* Copies and frees reports. */
#include "findings/report.h"

#include "base/memory.h"

static string_list copy_strings(const string_list *strings)
{
	string_list copy = {0};
	vector_for_each (string, strings)
		vector_push(&copy, xstrdup(*string));
	return copy;
}

void value_report_deinit(struct value_report *report)
{
	free(report->name);
	free(report->least);
	free(report->greatest);
	for (size_t i = 0; i < report->common_count; i++)
		free(report->common[i].text);
}

static struct value_report value_report_copy(const struct value_report *report)
{
	struct value_report copy = *report;
	copy.name = xstrdup(report->name);
	copy.least = xstrdup_or_null(report->least);
	copy.greatest = xstrdup_or_null(report->greatest);
	for (size_t i = 0; i < report->common_count; i++)
		copy.common[i].text = xstrdup(report->common[i].text);
	return copy;
}

void hit_report_deinit(struct hit_report *report)
{
	free(report->thread_name);
	free(report->values);
	string_list_deinit(&report->stack);
}

struct hit_report hit_report_copy(const struct hit_report *report)
{
	struct hit_report copy = *report;
	copy.thread_name = xstrdup(report->thread_name);
	copy.values = xstrdup(report->values);
	copy.stack = copy_strings(&report->stack);
	return copy;
}

void path_report_deinit(struct path_report *report)
{
	vector_for_each (step, &report->steps) {
		free(step->function);
		free(step->text);
	}
	vector_deinit(&report->steps);
	free(report->values);
}

struct path_report path_report_copy(const struct path_report *report)
{
	struct path_report copy = {.count = report->count,
				   .values = xstrdup_or_null(report->values),
				   .origin = report->origin,
				   .lost_hits = report->lost_hits};
	vector_for_each (step, &report->steps) {
		vector_push(&copy.steps, *step);
		vector_last(&copy.steps).function = xstrdup(step->function);
		vector_last(&copy.steps).text = xstrdup_or_null(step->text);
	}
	return copy;
}

void tally_report_deinit(struct tally_report *report)
{
	vector_for_each (hit, &report->latest)
		hit_report_deinit(hit);
	vector_deinit(&report->latest);
	vector_for_each (hit, &report->slowest)
		hit_report_deinit(hit);
	vector_deinit(&report->slowest);
	vector_for_each (value, &report->values)
		value_report_deinit(value);
	vector_deinit(&report->values);
	vector_for_each (path, &report->paths)
		path_report_deinit(path);
	vector_deinit(&report->paths);
	vector_deinit(&report->lines);
}

static struct tally_report tally_report_copy(const struct tally_report *report)
{
	struct tally_report copy = {.hits = report->hits,
				    .hits_per_second = report->hits_per_second,
				    .timing = report->timing,
				    .ungrouped_paths = report->ungrouped_paths};
	vector_for_each (hit, &report->latest)
		vector_push(&copy.latest, hit_report_copy(hit));
	vector_for_each (hit, &report->slowest)
		vector_push(&copy.slowest, hit_report_copy(hit));
	vector_for_each (value, &report->values)
		vector_push(&copy.values, value_report_copy(value));
	vector_for_each (path, &report->paths)
		vector_push(&copy.paths, path_report_copy(path));
	vector_for_each (line, &report->lines)
		vector_push(&copy.lines, *line);
	return copy;
}

void probe_report_deinit(struct probe_report *report)
{
	object_release(report->key.object, HOLD_IDENTITY);
	free(report->label);
	free(report->object_name);
	free(report->condition);
	string_list_deinit(&report->arguments);
	string_list_deinit(&report->problems);
	tally_report_deinit(&report->tally);
}

struct probe_report probe_report_copy(const struct probe_report *report)
{
	struct probe_report copy = *report;
	object_hold(report->key.object, HOLD_IDENTITY);
	copy.label = xstrdup(report->label);
	copy.object_name = xstrdup(report->object_name);
	copy.condition = xstrdup_or_null(report->condition);
	copy.arguments = copy_strings(&report->arguments);
	copy.problems = copy_strings(&report->problems);
	copy.tally = tally_report_copy(&report->tally);
	return copy;
}

void probe_report_list_deinit(probe_report_list *reports)
{
	vector_for_each (report, reports)
		probe_report_deinit(report);
	vector_deinit(reports);
}

char *taken_step_label(const struct taken_step *step)
{
	if (step->kind == PATH_LINE)
		return xasprintf("%s:%u", step->function, step->relative_line);
	return step->kind == PATH_CALL ? xasprintf("%s()", step->function) : xstrdup("...");
}

const char *count_quality_sign(enum count_quality quality)
{
	static const char *const signs[] = {[COUNT_EXACT] = "",
					    [COUNT_INFERRED] = "~",
					    [COUNT_AT_LEAST] = ">=",
					    [COUNT_AT_MOST] = "<="};
	return signs[quality];
}

double coverage_armed_percent(const struct coverage_report *coverage)
{
	double armed = (double)coverage->armed_ns, whole = armed + (double)coverage->rested_ns;
	return whole ? 100 * armed / whole : 100;
}

size_t path_report_margin(const struct path_report *path)
{
	size_t margin = SIZE_MAX;
	vector_for_each (step, &path->steps)
		if (step->kind == PATH_LINE && step->text && step->text[0] == ' ')
			margin = MIN(margin, strspn(step->text, " "));
	return margin;
}

uint64_t timing_report_range(const struct timing_report *timing, unsigned *first, unsigned *last)
{
	uint64_t tallest = 0;
	*first = TIMING_OCTAVES;
	*last = 0;
	for (unsigned octave = 0; octave < TIMING_OCTAVES; octave++) {
		if (!timing->octaves[octave])
			continue;
		*first = MIN(*first, octave);
		*last = octave;
		tallest = MAX(tallest, timing->octaves[octave]);
	}
	return tallest;
}
