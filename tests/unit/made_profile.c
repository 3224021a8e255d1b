/* Builds small profiles from text. */
#include "made_profile.h"

#include <ctype.h>

#include "base/vector.h"

struct profile *made_profile(void)
{
	struct profile *profile = profile_create();
	profile_add_event(profile, &(struct profile_event){.name = "cpu-clock",
							   .frequency_hz = 1000,
							   .measures_cpu_time = true});
	profile_add_object(profile, &(struct profile_object){.name = "app", .path = "/bin/app"});
	profile_add_object(profile, &(struct profile_object){.name = "lib.so"});
	profile_add_object(profile, &(struct profile_object){CODE_KERNEL, .name = "[kernel]"});
	return profile;
}

static frame_id made_frame(struct profile *profile, char letter, unsigned digit)
{
	char name[] = {letter, '\0'};
	struct profile_function function = {
		.object = isupper(letter) ? MADE_KERNEL
			  : letter < 'n'  ? MADE_PROGRAM
					  : MADE_LIBRARY,
		.name = name,
		.start = (uint64_t)letter * 16,
	};
	bool is_new;
	frame_id frame =
		profile_intern_frame(profile, function.object, function.start + digit, &is_new);
	if (is_new) {
		struct frame_line line = {profile_intern_function(profile, &function), "made.c",
					  100 + digit};
		profile_name_frame(profile, frame, &line, 1);
	}
	return frame;
}

stack_id made_stack(struct profile *profile, const char *letters, enum stack_end end)
{
	AUTO_VECTOR VECTOR(frame_id) frames = {0};
	for (size_t i = strlen(letters); i-- > 0;) {
		unsigned digit = isdigit(letters[i]) ? (unsigned)(letters[i--] - '0') : 0;
		vector_push(&frames, made_frame(profile, letters[i], digit));
	}
	return profile_intern_stack(profile, frames.items, frames.count, end);
}

void made_samples(struct profile *profile, const char *letters, uint64_t count, uint64_t time_ns)
{
	struct profile_sample sample = {
		.time_ns = time_ns,
		.stack = made_stack(profile, letters, STACK_COMPLETE),
		.thread =
			profile_intern_thread(profile, &(struct profile_thread){1, 1, "app", NULL}),
		.count = count,
		.weight = count * 10,
	};
	profile_add_sample(profile, &sample);
}

const struct snapshot_row *row_named(const struct snapshot *snapshot, const char *name)
{
	struct snapshot_rows rows = snapshot_functions(snapshot);
	for (size_t i = 0; i < rows.count; i++)
		if (strcmp(rows.by_total[i]->function->name, name) == 0)
			return rows.by_total[i];
	return NULL;
}

const struct call_node *node_at(const struct call_node *root, const char *letters)
{
	for (; root && *letters; letters++) {
		const struct call_node *parent = TAKE(root);
		for (size_t i = 0; i < call_node_child_count(parent); i++)
			if (call_node_child(parent, i)->function->name[0] == *letters)
				root = call_node_child(parent, i);
	}
	return root;
}
