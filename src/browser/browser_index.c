/* Gathers function names for the finder, and ranks them against what is typed. */
#include "browser/browser_index.h"

#include "base/memory.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "kernel/kernel.h"
#include "sites/markers.h"
#include "sites/points.h"
#include "tracefs/tracepoint_format.h"

struct entry {
	struct function_match match;
	uint64_t characters; /* a bit for each that the name has: most names fail on this alone */
};

/* Lists the objects to go through, or the names in one of them. */
struct batch {
	struct browser_task task;
	struct object *object;
	bool with_inlined, with_tracepoints;
	string_list events; /* the object's markers; with no object, tracepoints */
	object_list objects;
	function_name_list names;
	struct string_pool strings; /* copies, so that the object's tables need not stay */
};

struct function_index {
	struct browser *browser;
	bool is_live;
	VECTOR(struct entry) entries;
	struct string_pool strings;
	struct hash_index sampled; /* of the entries that came from the snapshot */
	object_list objects;	   /* the hottest first */
	size_t step;		   /* symbols of each object, then inlined functions of a few */
	struct batch *batch;	   /* NULL once all are read */
	VECTOR(struct batch *) finished; /* for their strings */
};

static char fold(char character)
{
	return character >= 'A' && character <= 'Z' ? (char)(character - 'A' + 'a') : character;
}

static uint64_t character_set(const char *text)
{
	uint64_t set = 0;
	for (; *text; text++)
		if (*text != ' ')
			set |= UINT64_C(1) << (fold(*text) & 63);
	return set;
}

static bool starts_word(const char *name, size_t at)
{
	return at == 0 || strchr("_:./(*< ", name[at - 1]) ||
	       (fold(name[at]) != name[at] && fold(name[at - 1]) == name[at - 1]);
}

enum {
	SCORE_BASE = 1000,
	SCORE_ADJACENT = 16,
	SCORE_WORD_START = 12,
	SCORE_AT_START = 14, /* of the name, or of its last part */
	SCORE_AT_END = 8,
	SCORE_WHOLE_NAME = 400,
	SCORE_GAP = -8,
	SCORE_SAMPLED = 20,
	MAX_STARTS = 8,
};

/* Takes each character of the pattern as early as it can, from `start` on. */
static int score_from(const char *pattern, const char *name, size_t start, bool *picked)
{
	int score = SCORE_BASE + (start == 0 || strchr(":.", name[start - 1]) ? SCORE_AT_START : 0);
	size_t at = start;
	for (; *pattern; pattern++) {
		if (*pattern == ' ')
			continue;
		size_t wanted = at;
		while (name[at] && fold(name[at]) != fold(*pattern))
			at++;
		if (!name[at])
			return -1;
		if (at != start)
			score += at == wanted ? SCORE_ADJACENT : SCORE_GAP;
		score += starts_word(name, at) ? SCORE_WORD_START : 0;
		if (picked)
			picked[at] = true;
		at++;
	}
	return MAX(0, score + (name[at] ? 0 : SCORE_AT_END));
}

int fuzzy_score(const char *pattern, const char *name, bool *picked)
{
	pattern += strspn(pattern, " ");
	if (!*pattern)
		return SCORE_BASE;
	int best = -1, starts = 0;
	size_t best_start = 0;
	for (size_t at = 0; name[at] && starts < MAX_STARTS; at++) {
		/* After the first chance, only a word or a run of characters can do better. */
		if (fold(name[at]) != fold(*pattern) ||
		    (starts && !starts_word(name, at) && fold(name[at + 1]) != fold(pattern[1])))
			continue;
		starts++;
		int score = score_from(pattern, name, at, NULL);
		if (score < 0)
			break;
		if (score > best) {
			best = score;
			best_start = at;
		}
	}
	if (best >= 0 && picked)
		score_from(pattern, name, best_start, picked);
	return best >= 0 && strcmp(pattern, name) == 0 ? best + SCORE_WHOLE_NAME : best;
}

static void add_object(object_list *objects, struct object *object)
{
	vector_for_each (known, objects)
		if (*known == object)
			return;
	vector_push(objects, object_hold(object, HOLD_IDENTITY));
}

static void add_loaded_modules(struct object_store *store, object_list *objects)
{
	string_list names = {0};
	kernel_list_loaded_modules(&names);
	vector_for_each (name, &names) {
		struct object *module;
		AUTO_ERROR struct error *err = kernel_open_module(store, *name, &module);
		if (!err)
			add_object(objects, module);
	}
	string_list_deinit(&names);
}

static void list_objects(struct batch *batch)
{
	CLEANUP(object_list_release) object_list objects = {0};
	browser_list_objects(batch->task.browser, &objects);
	vector_for_each (object, &objects) {
		enum object_kind kind = object_identity(*object)->kind;
		if (kind == OBJECT_FILE || kind == OBJECT_VDSO || kind == OBJECT_MODULE ||
		    kind == OBJECT_KERNEL)
			add_object(&batch->objects, *object);
		if (kind == OBJECT_KERNEL && kernel_object_is_running(*object))
			add_loaded_modules(object_store_of(*object), &batch->objects);
	}
}

static void batch_load(struct browser_task *task)
{
	struct batch *batch = (struct batch *)task;
	if (!batch->object) {
		list_objects(batch);
		if (batch->with_tracepoints)
			error_destroy(tracepoints_list(&batch->events));
		return;
	}
	object_list_functions(batch->object, batch->with_inlined, &batch->names, &batch->strings);
	CLEANUP(marker_list_deinit) marker_list markers = {0};
	if (!batch->with_inlined)
		markers_read(batch->object, &markers);
	vector_for_each (marker, &markers)
		if (marker == markers.items || !string_equal(marker->name, marker[-1].name))
			vector_push(&batch->events, xstrdup(marker->name));
}

static void batch_deinit(struct browser_task *task)
{
	struct batch *batch = (struct batch *)task;
	object_release(batch->object, HOLD_IDENTITY);
	object_list_release(&batch->objects);
	string_pool_deinit(&batch->strings);
	string_list_deinit(&batch->events);
	vector_deinit(&batch->names);
}

/* One at a time, so that closing the finder ends the work. */
static void request_batch(struct function_index *index, struct object *object, bool with_inlined)
{
	index->batch = xcalloc(1, sizeof(*index->batch));
	index->batch->object = object_hold(object, HOLD_IDENTITY);
	index->batch->with_inlined = with_inlined;
	index->batch->with_tracepoints = index->is_live;
	browser_submit_aside(index->browser, &index->batch->task, batch_load, batch_deinit);
}

static void add_sampled(struct function_index *index, const struct snapshot *snapshot)
{
	struct snapshot_rows rows = snapshot_objects(snapshot);
	for (size_t i = 0; i < rows.count; i++) {
		const struct snapshot_object *object = rows.by_self[i]->object;
		if (object && object->handle && object->kind != CODE_JIT)
			add_object(&index->objects, object->handle);
	}
	rows = snapshot_functions(snapshot);
	for (size_t i = 0; i < rows.count; i++) {
		const struct snapshot_function *function = rows.by_total[i]->function;
		if (function->is_marker)
			continue;
		struct function_match match = {
			.name = string_pool_intern(&index->strings, function->name),
			.object_name = string_pool_intern(&index->strings, function->object->name),
			.object = function->object->handle,
			.is_inlined = function->is_inlined,
			.sampled_function = function->id,
			.share = snapshot_share(snapshot, rows.by_total[i]->total),
		};
		hash_index_add(&index->sampled, hash_string(match.name), index->entries.count);
		vector_push(&index->entries, (struct entry){match, character_set(match.name)});
	}
}

struct function_index *function_index_create(struct browser *browser,
					     const struct snapshot *snapshot, bool is_live)
{
	struct function_index *index = xcalloc(1, sizeof(*index));
	index->browser = browser;
	index->is_live = is_live;
	if (snapshot)
		add_sampled(index, snapshot);
	request_batch(index, NULL, false);
	return index;
}

void function_index_destroy(struct function_index *index)
{
	if (!index)
		return;
	browser_release(index->batch);
	vector_deinit(&index->entries);
	object_list_release(&index->objects);
	vector_for_each (batch, &index->finished)
		browser_release(*batch);
	vector_deinit(&index->finished);
	string_pool_deinit(&index->strings);
	hash_index_deinit(&index->sampled);
	free(index);
}

static bool is_sampled(const struct function_index *index, const struct function_name *name)
{
	hash_index_for_each (probe, &index->sampled, hash_string(name->name)) {
		const struct function_match *known = &index->entries.items[probe.item].match;
		if (known->object == name->object && strcmp(known->name, name->name) == 0)
			return true;
	}
	return false;
}

bool function_index_update(struct function_index *index)
{
	struct batch *batch = index->batch;
	if (!batch || !batch->task.is_done)
		return false;
	vector_for_each (object, &batch->objects)
		add_object(&index->objects, *object);
	vector_for_each (name, &batch->names) {
		if (is_sampled(index, name))
			continue;
		struct function_match match = {
			.name = name->name,
			.object_name = object_identity(name->object)->name,
			.object = name->object,
			.is_inlined = name->only_inlined,
			.object_rank = (index->step - 1) % index->objects.count,
		};
		vector_push(&index->entries, (struct entry){match, character_set(match.name)});
	}
	vector_for_each (event, &batch->events) {
		struct function_match match = {
			.kind = batch->object ? MATCH_MARKER : MATCH_TRACEPOINT,
			.name = *event,
			.object_name =
				batch->object ? object_identity(batch->object)->name : "[kernel]",
			.object = batch->object,
		};
		vector_push(&index->entries, (struct entry){match, character_set(match.name)});
	}
	vector_deinit(&batch->names);
	vector_push(&index->finished, TAKE(index->batch));

	size_t count = index->objects.count, step = index->step++;
	if (step < count + MIN(count, INDEX_INLINED_OBJECTS) &&
	    index->entries.count < INDEX_MAX_NAMES)
		request_batch(index, index->objects.items[step % count], step >= count);
	return true;
}

bool function_index_is_complete(const struct function_index *index)
{
	return !index->batch;
}

static int compare_matches(const void *left, const void *right)
{
	const struct function_match *a = left, *b = right;
	if (a->score != b->score)
		return COMPARE(b->score, a->score);
	if (a->share != b->share)
		return COMPARE(b->share, a->share);
	int by_length = COMPARE(strlen(a->name), strlen(b->name));
	if (by_length)
		return by_length;
	int by_name = strcmp(a->name, b->name);
	return by_name ? by_name : COMPARE(a->object_rank, b->object_rank);
}

static void keep_best(function_match_list *matches)
{
	vector_sort(matches, compare_matches);
	matches->count = MIN(matches->count, INDEX_MAX_MATCHES);
}

static void add_instruction(function_match_list *matches, const char *name, struct object *object)
{
	vector_for_each (known, matches)
		if (known->object == object)
			return;
	vector_push(matches, {.kind = MATCH_INSTRUCTION,
			      .name = name,
			      .object = object,
			      .object_name = object ? object_identity(object)->name : ""});
}

/* "work" is listed for "work.isra.0" and "work.cold" too. */
static bool is_listed_for(const struct function_match *match, const char *symbol)
{
	return match->object && match->kind == MATCH_FUNCTION && !match->is_inlined &&
	       string_starts_with(symbol, match->name) && strchr(".", symbol[strlen(match->name)]);
}

static void match_instruction(struct function_index *index, const char *pattern,
			      function_match_list *matches)
{
	CLEANUP(probe_point_deinit) struct probe_point point = {0};
	AUTO_ERROR struct error *err = probe_point_parse(pattern, &point);
	struct typed_address typed;
	bool is_address = !err && name_read_address(point.name, &typed);
	if (err || (point.kind != POINT_OFFSET && !is_address))
		return;
	AUTO_FREE char *spelled = point.size ? probe_point_format(&point) : xstrdup(pattern);
	const char *name = string_pool_intern(&index->strings, spelled);
	if (!is_address) {
		vector_for_each (entry, &index->entries)
			if (is_listed_for(&entry->match, point.name))
				add_instruction(matches, name, entry->match.object);
	} else if (typed.object) {
		vector_for_each (object, &index->objects) {
			AUTO_FREE char *inside = name_for_address(*object, typed.address);
			if (strncmp(inside, point.name, typed.object_length + strlen("[+")) == 0)
				add_instruction(matches, name, *object);
		}
	} else if (index->is_live) {
		add_instruction(matches, name, NULL);
	}
}

size_t function_index_search(struct function_index *index, const char *pattern,
			     function_match_list *matches)
{
	matches->count = 0;
	match_instruction(index, pattern, matches);
	if (matches->count)
		return matches->count;
	uint64_t wanted = character_set(pattern);
	size_t count = 0;
	struct function_match worst = {0}; /* of the best so far, once there are enough */
	vector_for_each (entry, &index->entries) {
		if ((entry->characters & wanted) != wanted)
			continue;
		struct function_match match = entry->match;
		match.score = fuzzy_score(pattern, match.name, NULL);
		if (match.score < 0)
			continue;
		count++;
		match.score += match.sampled_function ? SCORE_SAMPLED : 0;
		if (worst.name && compare_matches(&match, &worst) > 0)
			continue;
		vector_push(matches, match);
		if (matches->count == 2 * (size_t)INDEX_MAX_MATCHES) {
			keep_best(matches);
			worst = vector_last(matches);
		}
	}
	keep_best(matches);
	return count;
}
