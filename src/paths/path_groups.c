/* Two paths are equal if they have the same steps and the same errors: a size may differ. */
#include "paths/path_groups.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"

static uint64_t hash_if_error(const char *text)
{
	return text && text[0] == '-' ? hash_string(text) : 0;
}

static uint64_t hash_path(const struct path_report *path, const char *values)
{
	const char *result = strstr(values, " retval=");
	uint64_t hash = hash_combine(path->lost_hits, path->origin);
	if (result && result[strlen(" retval=")] == '-')
		hash = hash_combine(hash, hash_bytes(result, 1 + strcspn(result + 1, " ")));
	vector_for_each (step, &path->steps) {
		hash = hash_combine(hash, hash_string(step->function));
		hash = hash_combine(hash, (uint64_t)step->level << 32 | step->line);
		hash = hash_combine(hash, step->kind == PATH_CALL ? hash_if_error(step->text) : 0);
	}
	return hash;
}

void path_groups_add(struct path_groups *groups, const struct path_report *path, const char *values)
{
	uint64_t hash = hash_path(path, values);
	for (size_t i = 0; i < groups->paths.count; i++) {
		struct path_report *group = &groups->paths.items[i];
		if (groups->hashes.items[i] != hash || group->steps.count != path->steps.count)
			continue;
		group->count++;
		for (size_t step = 0; step < path->steps.count; step++)
			group->steps.items[step].varies |= !string_equal(
				group->steps.items[step].text, path->steps.items[step].text);
		return;
	}
	if (groups->paths.count == PATH_MAX_GROUPS) {
		groups->ungrouped++;
		return;
	}
	vector_push(&groups->hashes, hash);
	vector_push(&groups->paths, path_report_copy(path));
	vector_last(&groups->paths).count = 1;
	vector_last(&groups->paths).values = xstrdup(values);
}

void path_groups_report(const struct path_groups *groups, struct tally_report *report)
{
	report->ungrouped_paths = groups->ungrouped;
	vector_for_each (path, &groups->paths) {
		size_t place = report->paths.count;
		vector_resize(&report->paths, place + 1);
		for (; place && report->paths.items[place - 1].count < path->count; place--)
			report->paths.items[place] = report->paths.items[place - 1];
		report->paths.items[place] = path_report_copy(path);
	}
}

void path_groups_deinit(struct path_groups *groups)
{
	vector_for_each (path, &groups->paths)
		path_report_deinit(path);
	vector_deinit(&groups->paths);
	vector_deinit(&groups->hashes);
}
