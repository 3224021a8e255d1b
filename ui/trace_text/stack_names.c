/* Runs a pipeline whose profile holds only names. */
#include "trace_text/stack_names.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "pipeline/hit_stacks.h"

enum { MAX_FRAMES = 1024 };

struct stack_names {
	int bell;
	struct pipeline *pipeline;
	unnamed_stacks unnamed;
};

struct stack_names *stack_names_create(struct object_store *store, struct notes *notes,
				       bool demangles, enum frame_choice frames)
{
	struct stack_names *names = xcalloc(1, sizeof(*names));
	names->bell = bell_create();
	names->pipeline = pipeline_create(&(struct pipeline_setup){
		.is_live = true,
		.call_graph = CALL_GRAPH_DWARF,
		.max_frames = MAX_FRAMES,
		.no_times = true,
		.no_cpus = true,
		.no_demangle = !demangles,
		.profile = profile_create(),
		.store = store,
		.notes = notes,
		.arch = arch_of_running_kernel(),
		.bell = names->bell,
	});
	names->pipeline->hit_frames = frames;
	return names;
}

struct program_post *stack_names_go_live(struct stack_names *names)
{
	struct program_post *post = runtimes_go_live(names->pipeline->runtimes);
	runtimes_expect_tracepoints(names->pipeline->runtimes);
	return post;
}

void stack_names_destroy(struct stack_names *names)
{
	if (!names)
		return;
	struct profile *profile = names->pipeline->profile;
	pipeline_name_hit_stacks(names->pipeline, &names->unnamed, true);
	pipeline_destroy(names->pipeline);
	profile_destroy(profile);
	close(names->bell);
	free(names);
}

void stack_names_take_record(struct stack_names *names, const struct record *record)
{
	pipeline_take(names->pipeline, record);
}

void stack_names_take_stack(struct stack_names *names, struct hit_stack *stack)
{
	pipeline_take_hit_stack(names->pipeline, stack, 0, &names->unnamed);
}

bool stack_names_advance(struct stack_names *names)
{
	kernel_map_refresh(names->pipeline->kernel_map);
	pipeline_refresh_names(names->pipeline);
	pipeline_name_hit_stacks(names->pipeline, &names->unnamed, false);
	pipeline_advance(names->pipeline, 0);
	return names->unnamed.count;
}
