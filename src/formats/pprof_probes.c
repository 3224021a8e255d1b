/* Writes and reads what the probes of a recording found. */
#include "base/memory.h"
#include "formats/pprof_reader.h"

/* Of a file that is read. Text is counted at each use, since each is a copy. */
enum { MAX_PROBES = 4096, MAX_FINDINGS_BYTES = 256 << 20, MAX_STEP_LEVEL = 64 };

struct probe_writer {
	const struct pprof_sink *sink;
	VECTOR(void *) blocks;
};

static void *allocate(struct probe_writer *writer, size_t count, size_t size)
{
	vector_push(&writer->blocks, xcalloc(count, size));
	return vector_last(&writer->blocks);
}

/* Gives a repeated field a message for each of so many items. */
#define WRITE_EACH(writer, message, field, items, count, write_one)                                \
	do {                                                                                       \
		(message)->n_##field = (count);                                                    \
		(message)->field = allocate(writer, count, sizeof(void *));                        \
		for (size_t i_ = 0; i_ < (count); i_++) {                                          \
			(message)->field[i_] = allocate(writer, 1, sizeof(**(message)->field));    \
			write_one(writer, &(items)[i_], (message)->field[i_]);                     \
		}                                                                                  \
	} while (0)

static int64_t write_text(struct probe_writer *writer, const char *text)
{
	return writer->sink->add_string(writer->sink->context, text);
}

static size_t write_texts(struct probe_writer *writer, const string_list *texts, int64_t **field)
{
	*field = allocate(writer, texts->count, sizeof(**field));
	for (size_t i = 0; i < texts->count; i++)
		(*field)[i] = write_text(writer, texts->items[i]);
	return texts->count;
}

static void write_count(struct probe_writer *writer, const struct value_count *count,
			Pprof__ValueCount *stored)
{
	pprof__value_count__init(stored);
	stored->text = write_text(writer, count->text);
	stored->count = count->count;
}

static void write_value(struct probe_writer *writer, const struct value_report *value,
			Pprof__ProbeValue *stored)
{
	pprof__probe_value__init(stored);
	stored->name = write_text(writer, value->name);
	stored->least = write_text(writer, value->least);
	stored->greatest = write_text(writer, value->greatest);
	stored->distinct = value->distinct_count;
	stored->counts_are_lower_bounds = value->counts_are_lower_bounds;
	WRITE_EACH(writer, stored, common, value->common, value->common_count, write_count);
}

static void write_hit(struct probe_writer *writer, const struct hit_report *hit, Pprof__Hit *stored)
{
	pprof__hit__init(stored);
	stored->time_ns = hit->time_ns;
	stored->duration_ns = hit->duration_ns;
	stored->tid = hit->tid;
	stored->thread = write_text(writer, hit->thread_name);
	stored->values = write_text(writer, hit->values);
	stored->n_stack = write_texts(writer, &hit->stack, &stored->stack);
}

static void write_step(struct probe_writer *writer, const struct taken_step *step,
		       Pprof__Step *stored)
{
	pprof__step__init(stored);
	stored->is_call = step->kind == PATH_CALL;
	stored->is_gap = step->kind == PATH_GAP;
	stored->level = step->level;
	stored->function = write_text(writer, step->function);
	stored->relative_line = step->relative_line;
	stored->line = step->line;
	stored->text = write_text(writer, step->text);
	stored->varies = step->varies;
}

static void write_path(struct probe_writer *writer, const struct path_report *path,
		       Pprof__Path *stored)
{
	pprof__path__init(stored);
	stored->count = path->count;
	stored->values = write_text(writer, path->values);
	stored->origin = path->origin < path->steps.count ? path->origin + 1 : 0;
	stored->lost_hits = path->lost_hits;
	WRITE_EACH(writer, stored, steps, path->steps.items, path->steps.count, write_step);
}

static void write_line(UNUSED struct probe_writer *writer, const struct line_count *line,
		       Pprof__LineCount *stored)
{
	pprof__line_count__init(stored);
	stored->line = line->number;
	stored->count = line->count;
	stored->quality = line->quality;
}

/* The plain numbers: X(field of the message, member of the report) */
#define PROBE_NUMBERS(X)                                                                           \
	X(is_timed, key.is_timed)                                                                  \
	X(is_path, key.is_path)                                                                    \
	X(counts_lines, key.counts_lines)                                                          \
	X(line, key.line)                                                                          \
	X(depth, depth)                                                                            \
	X(sites, site_count)                                                                       \
	X(wanted_sites, wanted_site_count)                                                         \
	X(hits, tally.hits)                                                                        \
	X(ungrouped_paths, tally.ungrouped_paths)                                                  \
	X(calls, tally.timing.calls)                                                               \
	X(tail_calls, tally.timing.tail_calls)                                                     \
	X(followed_calls, tally.timing.followed_calls)                                             \
	X(total_ns, tally.timing.total_ns)                                                         \
	X(p50_ns, tally.timing.p50_ns)                                                             \
	X(p90_ns, tally.timing.p90_ns)                                                             \
	X(p99_ns, tally.timing.p99_ns)                                                             \
	X(max_ns, tally.timing.max_ns)                                                             \
	X(lost_hits, coverage.lost_hits)                                                           \
	X(armed_ns, coverage.armed_ns)                                                             \
	X(rested_ns, coverage.rested_ns)                                                           \
	X(suspended_ns, coverage.suspended_ns)                                                     \
	X(open_calls, coverage.pairing.open_calls)                                                 \
	X(abandoned_calls, coverage.pairing.abandoned)                                             \
	X(unpaired_exits, coverage.pairing.unpaired_exits)
#define WRITE_NUMBER(field, member) stored->field = report->member;
#define READ_NUMBER(field, member) report->member = stored->field;

static void write_probe(struct probe_writer *writer, const struct probe_report *report,
			Pprof__Probe *stored)
{
	const struct tally_report *tally = &report->tally;
	PROBE_NUMBERS(WRITE_NUMBER)
	stored->label = write_text(writer, report->label);
	stored->object = write_text(writer, report->object_name);
	stored->condition = write_text(writer, report->condition);
	stored->n_arguments = write_texts(writer, &report->arguments, &stored->arguments);
	stored->n_problems = write_texts(writer, &report->problems, &stored->problems);
	stored->n_octaves = tally->timing.calls ? TIMING_OCTAVES : 0;
	stored->octaves = (uint64_t *)tally->timing.octaves;
	WRITE_EACH(writer, stored, values, tally->values.items, tally->values.count, write_value);
	WRITE_EACH(writer, stored, latest, tally->latest.items, tally->latest.count, write_hit);
	WRITE_EACH(writer, stored, slowest, tally->slowest.items, tally->slowest.count, write_hit);
	WRITE_EACH(writer, stored, paths, tally->paths.items, tally->paths.count, write_path);
	WRITE_EACH(writer, stored, lines, tally->lines.items, tally->lines.count, write_line);
}

void pprof_write_probes(const struct profile *profile, const struct pprof_sink *sink)
{
	vector_for_each (report, &profile->probe_reports) {
		struct probe_writer writer = {.sink = sink};
		Pprof__Probe stored = PPROF__PROBE__INIT;
		write_probe(&writer, report, &stored);
		Pprof__Profile part = PPROF__PROFILE__INIT;
		part.n_probes = 1;
		part.probes = (Pprof__Probe *[]){&stored};
		sink->add_part(sink->context, &part);
		vector_for_each (block, &writer.blocks)
			free(*block);
		vector_deinit(&writer.blocks);
	}
}

struct probe_reader {
	struct pprof_reader *file;
	size_t bytes;
};

/* With room for the structure that holds it. Past the limit it is empty. */
static char *read_text(struct probe_reader *reader, int64_t index)
{
	const char *text = pprof_string(reader->file, index);
	reader->bytes += sizeof(struct taken_step) + strlen(text);
	return string_printable(reader->bytes > MAX_FINDINGS_BYTES ? "" : text);
}

static char *read_optional_text(struct probe_reader *reader, int64_t index)
{
	return index ? read_text(reader, index) : NULL;
}

static string_list read_texts(struct probe_reader *reader, const int64_t *indexes, size_t count)
{
	string_list texts = {0};
	for (size_t i = 0; i < count; i++)
		vector_push(&texts, read_text(reader, indexes[i]));
	return texts;
}

static struct value_report read_value(struct probe_reader *reader, const Pprof__ProbeValue *stored)
{
	struct value_report value = {
		.name = read_text(reader, stored->name),
		.least = read_optional_text(reader, stored->least),
		.greatest = stored->least ? read_text(reader, stored->greatest) : NULL,
		.common_count = MIN(stored->n_common, VALUE_REPORT_MAX_COMMON),
		.distinct_count = stored->distinct,
		.counts_are_lower_bounds = stored->counts_are_lower_bounds,
	};
	for (size_t i = 0; i < value.common_count; i++)
		value.common[i] = (struct value_count){read_text(reader, stored->common[i]->text),
						       stored->common[i]->count};
	return value;
}

static struct hit_report read_hit(struct probe_reader *reader, const Pprof__Hit *stored)
{
	return (struct hit_report){
		.time_ns = stored->time_ns,
		.duration_ns = stored->duration_ns,
		.tid = stored->tid,
		.thread_name = read_text(reader, stored->thread),
		.values = read_text(reader, stored->values),
		.stack = read_texts(reader, stored->stack, stored->n_stack),
	};
}

static struct taken_step read_step(struct probe_reader *reader, const Pprof__Step *stored)
{
	return (struct taken_step){
		.kind = stored->is_call	 ? PATH_CALL
			: stored->is_gap ? PATH_GAP
					 : PATH_LINE,
		.level = MIN(stored->level, MAX_STEP_LEVEL),
		.function = read_text(reader, stored->function),
		.relative_line = stored->relative_line,
		.line = stored->line,
		.text = read_optional_text(reader, stored->text),
		.varies = stored->varies,
	};
}

static struct path_report read_path(struct probe_reader *reader, const Pprof__Path *stored)
{
	struct path_report path = {
		.count = stored->count,
		.values = read_text(reader, stored->values),
		.origin =
			stored->origin - 1 < stored->n_steps ? stored->origin - 1 : PATH_NO_ORIGIN,
		.lost_hits = stored->lost_hits,
	};
	for (size_t i = 0; i < stored->n_steps; i++)
		vector_push(&path.steps, read_step(reader, stored->steps[i]));
	return path;
}

static struct line_count read_line(struct probe_reader *reader, const Pprof__LineCount *stored)
{
	reader->bytes += sizeof(struct line_count);
	return (struct line_count){.number = stored->line,
				   .quality = stored->quality <= COUNT_AT_MOST ? stored->quality
									       : COUNT_INFERRED,
				   .count = stored->count};
}

static void read_probe(struct probe_reader *reader, const Pprof__Probe *stored,
		       struct probe_report *report)
{
	struct tally_report *tally = &report->tally;
	PROBE_NUMBERS(READ_NUMBER)
	report->state = PROBE_SAVED;
	report->label = read_text(reader, stored->label);
	report->object_name = read_text(reader, stored->object);
	report->condition = read_optional_text(reader, stored->condition);
	report->arguments = read_texts(reader, stored->arguments, stored->n_arguments);
	report->problems = read_texts(reader, stored->problems, stored->n_problems);
	for (size_t i = 0; i < MIN(stored->n_octaves, TIMING_OCTAVES); i++)
		tally->timing.octaves[i] = stored->octaves[i];
	for (size_t i = 0; i < stored->n_values; i++)
		vector_push(&tally->values, read_value(reader, stored->values[i]));
	for (size_t i = 0; i < stored->n_latest; i++)
		vector_push(&tally->latest, read_hit(reader, stored->latest[i]));
	for (size_t i = 0; i < stored->n_slowest; i++)
		vector_push(&tally->slowest, read_hit(reader, stored->slowest[i]));
	for (size_t i = 0; i < stored->n_paths; i++)
		vector_push(&tally->paths, read_path(reader, stored->paths[i]));
	for (size_t i = 0; i < stored->n_lines; i++)
		vector_push(&tally->lines, read_line(reader, stored->lines[i]));
}

static struct error *visit_probe(struct pprof_reader *file, const void *message, void *context)
{
	struct probe_reader *reader = context;
	probe_report_list *reports = &file->profile->probe_reports;
	if (reports->count == MAX_PROBES)
		return error_create(_("it has more probes than the limit of %d"), MAX_PROBES);
	vector_push(reports, (struct probe_report){0});
	read_probe(reader, message, &vector_last(reports));
	if (reader->bytes > MAX_FINDINGS_BYTES)
		return error_create(_("its probes' findings are larger than the limit of %d MiB"),
				    MAX_FINDINGS_BYTES >> 20);
	return NULL;
}

struct error *pprof_read_probes(struct pprof_reader *reader)
{
	if (!reader->is_own)
		return NULL;
	return pprof_for_each(reader, FIELD_PROBE, visit_probe, &(struct probe_reader){reader, 0});
}
