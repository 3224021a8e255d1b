/* `tui-top doctor`: what works on this box, and how to get the rest. It changes nothing. */
#include <errno.h>

#include "base/hash.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "events/access.h"
#include "files/file.h"
#include "files/process_directory.h"
#include "kernel/kallsyms.h"
#include "kernel/kernel.h"
#include "kernel/kernel_layout.h"
#include "machine/address_space.h"
#include "objects/debug_file.h"
#include "sites/without_dwarf.h"
#include "tracefs/mount.h"
#include "tracefs/probe_events.h"
#include "types/btf_types.h"

/* Scripts look for these, so they are not translated. */
#define MARK_WORKS "ok"
#define MARK_PARTLY "partly"
#define MARK_MISSING "missing"
enum { MARK_COLUMNS = 9 };

/* Each line of `lines`, under the subject. */
static void print_detail(const char *lines)
{
	CLEANUP(string_list_deinit) string_list split = {0};
	string_list_split(&split, lines ? lines : "", "\n");
	vector_for_each (line, &split) {
		AUTO_FREE char *printable = string_printable(*line);
		printf("%*s  %s\n", MARK_COLUMNS, "", printable);
	}
}

static void print_subject(const char *mark, const char *subject)
{
	AUTO_FREE char *printable = string_printable(subject);
	printf("%-*s%s\n", MARK_COLUMNS, mark, printable);
}

/* A path in a problem may hold a newline, which must not start a line of its own. */
static void print_problem(const char *problem, const char *remedy)
{
	AUTO_FREE char *one_line = string_printable(problem ? problem : "");
	print_detail(one_line);
	print_detail(remedy);
}

/* Takes the problem, which is NULL if the thing works. Returns whether it does. */
static bool print_check(const char *subject, struct error *problem)
{
	bool works = !problem;
	print_subject(works ? MARK_WORKS : MARK_MISSING, subject);
	if (problem)
		print_problem(problem->message, problem->remedy);
	error_destroy(problem);
	return works;
}

static void check_sampling(void)
{
	static const char *const subjects[PERF_RIGHTS] = {
		[PERF_RIGHT_OWN_PROCESSES] = N_("Permission to sample your own processes"),
		[PERF_RIGHT_KERNEL] = N_("Permission to sample the kernel"),
		[PERF_RIGHT_WHOLE_BOX] = N_("Permission to sample the whole box"),
	};
	struct perf_access access = perf_access_probe();
	for (enum perf_right right = 0; right < PERF_RIGHTS; right++)
		print_check(_(subjects[right]), perf_access_explain(&access, right));

	struct error *problem = NULL;
	if (access.refusal[PERF_RIGHT_OWN_PROCESSES])
		problem = error_create(_("this cannot be tried without permission to sample"));
	else if (!perf_access_has_pmu())
		problem = error_advise(
			error_create(_("cycles cannot be counted here, so cpu-clock is used, which "
				       "cannot see code that runs with interrupts off")),
			_("In a virtual machine, have the hypervisor pass the counters through "
			  "(QEMU: -cpu host)."));
	print_check(_("Hardware counters (PMU)"), problem);
}

static struct error *check_kallsyms(const struct search_options *search)
{
	struct kallsyms *kallsyms =
		kallsyms_create(search->kallsyms ? search->kallsyms : "/proc/kallsyms");
	struct error *problem = NULL;
	if (!kallsyms_text_address(kallsyms))
		problem = kallsyms_problem(kallsyms) ? error_copy(kallsyms_problem(kallsyms))
						     : kernel_explain_hidden_addresses();
	kallsyms_destroy(kallsyms);
	return problem;
}

static void check_kernel(struct object_store *store)
{
	print_check(_("Kernel symbols"), check_kallsyms(object_store_options(store)));

	struct object *kernel;
	CLEANUP(debug_file_close_at_exit) struct debug_file *file = NULL;
	struct error *problem = kernel_open(store, &kernel);
	if (!problem) {
		print_check(_("BTF, for parameters without debug data"), btf_types_check(kernel));
		problem = debug_file_open_for_lines(kernel, &file);
		problem = problem ? without_dwarf_advise(kernel, problem) : NULL;
	}
	if (print_check(_("Kernel debug data"), problem))
		print_problem(debug_file_path(file), NULL);
}

static void check_tracing(void)
{
	AUTO_FREE char *directory = NULL;
	bool has_tracefs =
		print_check(_("tracefs, for tracepoints and probes"), tracefs_locate(&directory));
	print_detail(directory);
	static const char *const subjects[PROBE_KIND_COUNT] = {
		[PROBE_KERNEL] = N_("kprobes, for probes in the kernel"),
		[PROBE_USER] = N_("uprobes, for probes in programs"),
	};
	for (enum probe_kind kind = 0; kind < PROBE_KIND_COUNT; kind++)
		print_check(_(subjects[kind]), has_tracefs ? probe_events_check(kind)
							   : error_create(_("these need tracefs")));
}

static void check_debuginfod(const struct object_store *store)
{
	if (print_check(_("debuginfod, for debug files and sources"),
			object_store_check_downloads(store)))
		print_detail(getenv(DEBUGINFOD_URLS_VARIABLE));
}

PRINTF_LIKE(1) static void print_source(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *line = xvasprintf(format, arguments);
	va_end(arguments);
	print_problem(line, NULL);
}

static void check_object(struct object *object)
{
	const struct object_identity *identity = object_identity(object);
	/* Only reading the DWARF shows whether it is whole. The report then tells. */
	CLEANUP(debug_file_close_at_exit) struct debug_file *file = NULL;
	error_destroy(debug_file_open_for_lines(object, &file));
	CLEANUP(object_report_deinit) struct object_report report;
	object_report(object, &report);

	print_subject(!report.problem	    ? MARK_WORKS
		      : report.symbols_from ? MARK_PARTLY
					    : MARK_MISSING,
		      identity->path ? identity->path : identity->name);
	if (report.symbols_from)
		print_source(_("Names: %s"), report.symbols_from);
	if (report.debug_from)
		print_source(_("DWARF: %s"), report.debug_from);
	AUTO_FREE char *possible = report.problem && !file && identity->kind == OBJECT_FILE
					   ? without_dwarf_describe(object)
					   : NULL;
	print_problem(report.problem, possible);
	print_detail(report.remedy);
}

static struct error *check_process(struct object_store *store, pid_t pid)
{
	AUTO_FREE char *path = process_file_path(pid, "maps");
	AUTO_TEXT struct text maps = {0};
	AUTO_ERROR struct error *err = file_read(path, &maps);
	if (err && err->errnum == ENOENT)
		return error_create(_("there is no process %d"), pid);
	if (err)
		return error_advise(TAKE(err), _("Run tui-top as root, or as the process's user."));
	CLEANUP(address_space_deinit) struct address_space space = {0};
	if (maps.count)
		address_space_parse_maps(&space, maps.items);

	/* By way of the machine, so that these are the very objects that a profile would have. */
	struct machine *machine = machine_create(store, arch_of_running_kernel(), true);
	struct record sample = {.type = RECORD_SAMPLE, .pid = pid, .tid = pid};
	const struct thread *thread = machine_thread(machine, &sample);
	AUTO_FREE char *name = string_printable(thread->name);
	putchar('\n');
	printf(_("The code of process %d (%s):\n"), pid, name);
	CLEANUP(u64_map_deinit) struct u64_map seen = {0};
	vector_for_each (region, &space.regions) {
		if (string_equal(region->origin->path, "[vsyscall]"))
			continue;
		const struct mapping *mapping =
			machine_find_mapping(machine, thread->process, region->mapping.start);
		if (mapping && !u64_map_insert(&seen, (uintptr_t)mapping->object)->value++)
			check_object(mapping->object);
	}
	if (!seen.count)
		print_detail(_("It has no user code: it is a kernel thread, or has exited."));
	machine_destroy(machine);
	return NULL;
}

struct error *command_doctor(struct options *options, UNUSED int *exit_status)
{
	CLEANUP(object_store_destroy_at_exit)
	struct object_store *store = object_store_create(&options->engine.search, NULL);
	check_sampling();
	check_kernel(store);
	check_tracing();
	check_debuginfod(store);
	vector_for_each (pid, &options->engine.target.pids)
		TRY(check_process(store, *pid));
	return NULL;
}
