/* Knows by sight the files that are not read, and what turns each into one that is. */
#include "formats/codecs.h"

#define AT_START(bytes) bytes, sizeof(bytes) - 1, false
#define NEAR_START(text) text, sizeof(text) - 1, true
#define PPROF_CONVERTS "go tool pprof -proto FILE"

enum { NEAR_BYTES = 512 };

static const struct {
	const char *mark;
	size_t size;
	bool may_follow_text;
	const char *cause;
	const char *command; /* NULL if there is none to name */
} formats[] = {
	{AT_START("\xff\xfe"), N_("it is UTF-16 text"), "iconv -f UTF-16 -t UTF-8 FILE"},
	{AT_START("\xfe\xff"), N_("it is UTF-16 text"), "iconv -f UTF-16 -t UTF-8 FILE"},
	{AT_START("\x28\xb5\x2f\xfd"), N_("it is compressed with zstd"), "zstd -dc FILE"},
	{AT_START("\xfd\x37zXZ"), N_("it is compressed with xz"), "xz -dc FILE"},
	{AT_START("BZh91AY"), N_("it is compressed with bzip2"), "bzip2 -dc FILE"},
	{AT_START("PK\3\4"), N_("it is a zip archive"), "unzip -p FILE"},
	{AT_START("PERFILE2"), N_("it is a gzipped perf.data"), "gzip -dc FILE"},
	{AT_START("\x1f\x8b"), N_("it is gzipped twice"), "gzip -dc FILE"},
	{AT_START("--- threadz "), N_("it is a legacy pprof list of threads"), PPROF_CONVERTS},
	{AT_START("--- heapz "), N_("it is a legacy pprof profile of Java"), PPROF_CONVERTS},
	{NEAR_START("\nformat = java"), N_("it is a legacy pprof profile of Java"), PPROF_CONVERTS},
	{NEAR_START(" profile: total "), N_("it is a legacy pprof profile of Go"), PPROF_CONVERTS},
	{AT_START("--- symbol"), N_("it is a symbolized profile of gperftools"),
	 "google-pprof --collapsed FILE"},
	{AT_START("heap_v2/"), N_("it is a heap profile of jemalloc"),
	 "jeprof --collapsed PROGRAM FILE"},
	{AT_START("FLR\0"), N_("it is a recording of Java Flight Recorder"),
	 "jfrconv -o collapsed FILE /dev/stdout"},
	{AT_START("# callgrind format"), N_("it is a profile of callgrind"), NULL},
	{NEAR_START("creator: callgrind"), N_("it is a profile of callgrind"), NULL},
	{NEAR_START("  FUNCTION:NAME\n"), N_("it is the output of DTrace"),
	 "stackcollapse.pl FILE"},
	{AT_START("Attaching "), N_("it is the output of bpftrace"),
	 "stackcollapse-bpftrace.pl FILE"},
	{AT_START("@[\n"), N_("it is the output of bpftrace"), "stackcollapse-bpftrace.pl FILE"},
	{AT_START("# tracer: "), N_("it is a trace of ftrace"), NULL},
	{AT_START("cpus="), N_("it is a trace of ftrace"), NULL},
	{AT_START("gmon"), N_("it is a profile of gprof"), NULL},
	{AT_START("{\""), N_("it is JSON"), NULL},
	{AT_START("{\n"), N_("it is JSON"), NULL},
	{AT_START("[{"), N_("it is JSON"), NULL},
	{AT_START("<?xml"), N_("it is a picture or a page, for a browser"), NULL},
	{AT_START("<svg"), N_("it is a picture or a page, for a browser"), NULL},
	{AT_START("<!DOCTYPE"), N_("it is a picture or a page, for a browser"), NULL},
	{NEAR_START("\n# Event count (approx.): "), N_("it is the text of perf report"),
	 "perf script"},
};

/* A command may be called gmon. */
static bool starts_with_stack(struct span start)
{
	struct span line = start;
	span_take_line(&start, &line);
	uint64_t count;
	struct span last = span_take_last_word(&line);
	return span_find(line, ";") && !memchr(line.start, '\0', span_length(line)) &&
	       span_take_number(&last, 10, &count) && !span_length(last);
}

struct error *other_format_refuse(struct span start)
{
	struct span near = {start.start, start.start + MIN(span_length(start), NEAR_BYTES)};
	for (size_t i = 0; i < ARRAY_COUNT(formats) && !starts_with_stack(start); i++) {
		const char *found =
			memmem(near.start, span_length(near), formats[i].mark, formats[i].size);
		if (!found || (found != near.start && !formats[i].may_follow_text))
			continue;
		struct error *err = error_create("%s", _(formats[i].cause));
		if (formats[i].command)
			return error_advise(err, _("Try: %s | tui-top report -"),
					    formats[i].command);
		return error_advise(
			err,
			_("tui-top reads pprof, perf.data, folded stacks and the text of perf script."));
	}
	return NULL;
}
