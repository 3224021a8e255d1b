/* Schedules the naming of frames, hottest object first. */
#include "base/clock.h"
#include "base/memory.h"
#include "pipeline/namer_internal.h"

struct namer *namer_create(struct profile *profile, struct object_store *store,
			   const struct namer_options *options)
{
	struct namer *namer = xcalloc(1, sizeof(*namer));
	namer->profile = profile;
	namer->store = store;
	namer->options = *options;
	namer->worker = worker_create("tui-top-dwarf", options->bell);
	return namer;
}

void namer_destroy(struct namer *namer)
{
	if (!namer)
		return;
	if (!worker_destroy_or_leave(namer->worker)) {
		object_store_abandon(namer->store);
		return;
	}
	vector_for_each (named, &namer->by_number)
		if (*named)
			named_object_destroy(*named);
	vector_deinit(&namer->awake);
	vector_deinit(&namer->waiting);
	vector_deinit(&namer->by_number);
	free(namer);
}

static void named_object_read(struct job *job)
{
	dwarf_lookup_run(&((struct named_object *)job)->lookup);
}

static void named_object_take_answers(struct job *job, bool abandoned)
{
	struct named_object *named = (struct named_object *)job;
	const struct dwarf_lookup *lookup = &named->lookup;
	named->namer->reading = NULL;
	named->is_overdue = false;
	named->last_read_ns = clock_now_ns();
	if (abandoned)
		return;
	if (lookup->is_missing)
		vector_deinit(&named->unread);
	if (lookup->is_too_large)
		notes_add(
			named->namer->options.notes,
			error_create(
				_("there is not enough memory for the debug data of %s: it lacks inlined frames and lines"),
				object_identity(lookup->object)->name));
	for (size_t i = 0, first = 0; i < lookup->counts.count;
	     first += lookup->counts.items[i++]) {
		if (!lookup->counts.items[i])
			continue;
		bool is_new;
		uint64_t address = lookup->addresses.items[i];
		frame_id frame = profile_intern_frame(named->names.profile, named->names.id,
						      address, &is_new);
		frame_names_apply(&named->names, frame, address, &lookup->frames.items[first],
				  lookup->counts.items[i]);
	}
	/* A file that arrived during the read is news too: its frames have yet to be renamed. */
	named->namer->version += lookup->frames.count > 0 ||
				 object_generation(named->names.object) != named->generation;
}

static struct named_object *namer_add_object(struct namer *namer, struct object *object)
{
	struct named_object *named = xcalloc(1, sizeof(*named));
	named->job = (struct job){.run = named_object_read, .finish = named_object_take_answers};
	named->namer = namer;
	named->lookup.object = object_hold(object, HOLD_IDENTITY);
	namer->named_count++;
	named->generation = object_generation(object);
	frame_names_init(&named->names, namer->profile, object, namer->options.demangles);
	return named;
}

static void named_object_name_frame(struct named_object *named, frame_id frame, uint64_t address)
{
	frame_names_apply(&named->names, frame, address, NULL, 0);
	enum object_kind kind = object_identity(named->names.object)->kind;
	bool may_have_dwarf = kind == OBJECT_FILE || kind == OBJECT_KERNEL || kind == OBJECT_MODULE;
	if (may_have_dwarf && named->namer->options.reads_dwarf &&
	    (named->namer->reading == named || !named->lookup.is_missing))
		vector_push(&named->unread, address);
}

static struct named_object *namer_object(struct namer *namer, struct object *object)
{
	size_t number = object_identity(object)->number;
	if (number >= namer->by_number.count)
		vector_resize(&namer->by_number, number + 1);
	struct named_object **named = &namer->by_number.items[number];
	if (!*named)
		*named = namer_add_object(namer, object);
	return *named;
}

void namer_mark_machinery(struct namer *namer, struct object *object)
{
	profile_set_object_part(namer->profile, namer_object(namer, object)->names.id,
				PART_MACHINERY);
}

static struct named_object *namer_count_frame(struct namer *namer, struct object *object,
					      bool is_leaf)
{
	/* Being on every stack, as the C library is, must not outrank being where the time goes. */
	enum { LEAF_HEAT = 64 };
	struct named_object *named = namer_object(namer, object);
	if (named->hold != HOLD_TABLES)
		named_object_wake(named);
	named->last_frame = ++namer->frame_count;
	named->heat += is_leaf ? LEAF_HEAT : 1;
	return named;
}

void namer_count_leaf(struct namer *namer, struct object *object)
{
	namer_count_frame(namer, object, true);
}

frame_id namer_frame(struct namer *namer, struct code_location location, bool is_leaf)
{
	struct named_object *named = namer_count_frame(namer, location.object, is_leaf);
	bool is_new;
	frame_id frame =
		profile_intern_frame(namer->profile, named->names.id, location.address, &is_new);
	if (is_new)
		named_object_name_frame(named, frame, location.address);
	return frame;
}

static bool is_more_urgent(const struct named_object *a, const struct named_object *b)
{
	return (COMPARE(a->is_overdue, b->is_overdue) ?: COMPARE(a->heat, b->heat)) > 0;
}

static struct named_object *hottest_unread(const named_object_list *list,
					   struct named_object *hottest)
{
	vector_for_each (named, list)
		if ((*named)->unread.count && (!hottest || is_more_urgent(*named, hottest)))
			hottest = *named;
	return hottest;
}

static struct named_object *namer_next_unread(const struct namer *namer)
{
	return hottest_unread(&namer->waiting, namer->pace == DWARF_PUT_OFF
						       ? NULL
						       : hottest_unread(&namer->awake, NULL));
}

static void namer_read(struct namer *namer, struct named_object *named)
{
	if (!named || namer->reading)
		return;
	vector_deinit(&named->lookup.addresses);
	named->lookup.addresses = named->unread;
	named->unread = (address_list){0};
	namer->reading = named;
	worker_submit(namer->worker, &named->job);
}

static void namer_read_overdue(struct namer *namer)
{
	worker_collect(namer->worker);
	if (namer->reading)
		return;
	namer_let_go(namer);
	struct named_object *next = namer_next_unread(namer);
	if (next && next->is_overdue)
		namer_read(namer, next);
	else
		namer->pace = DWARF_IN_STEP;
}

void namer_put_off_dwarf(struct namer *namer)
{
	namer->pace = DWARF_PUT_OFF;
}

void namer_resume_dwarf(struct namer *namer)
{
	if (namer->pace != DWARF_PUT_OFF)
		return;
	namer->pace = DWARF_CATCHING_UP;
	vector_for_each (named, &namer->awake)
		(*named)->is_overdue = (*named)->unread.count > 0;
}

bool namer_is_behind(const struct namer *namer)
{
	return namer->pace != DWARF_IN_STEP;
}

void namer_catch_up(struct namer *namer)
{
	if (namer->pace == DWARF_CATCHING_UP)
		namer_read_overdue(namer);
	/* A file is read much faster than it was recorded, and so is a backlog of records. */
	enum { WAKINGS_BETWEEN_TIDYINGS = 4 };
	bool has_answers = namer->waiting.count && worker_collect(namer->worker);
	if (!has_answers && namer->wakings_since_tidying < WAKINGS_BETWEEN_TIDYINGS)
		return;
	namer_let_go(namer);
	namer_read(namer, hottest_unread(&namer->waiting, NULL));
}

static void named_object_rename(struct named_object *named)
{
	struct profile *profile = named->names.profile;
	named_object_close_dwarf(named);
	named->unread.count = 0;
	for (frame_id frame = 0; frame < profile_frame_count(profile); frame++) {
		object_id object;
		uint64_t address;
		if (profile_frame_at(profile, frame, &object, &address) &&
		    object == named->names.id)
			named_object_name_frame(named, frame, address);
	}
	named->namer->version++;
}

void namer_refresh(struct namer *namer)
{
	bool downloads = object_store_can_download(namer->store);
	vector_for_each (entry, &namer->awake) {
		struct named_object *named = *entry;
		if (downloads && named->heat != named->requested_heat)
			object_store_request_download(namer->store, named->names.object,
						      named->heat);
		named->requested_heat = named->heat;

		uint32_t generation = object_generation(named->names.object);
		if (generation == named->generation || named == namer->reading)
			continue;
		named->generation = generation;
		named_object_rename(named);
		namer->options.changed(namer->options.context, named->names.object);
	}
	worker_collect(namer->worker);
	namer_let_go(namer);
	if (namer->pace == DWARF_CATCHING_UP)
		namer_read_overdue(namer);
	namer_read(namer, namer_next_unread(namer));
}

void namer_forget_ids(struct namer *namer)
{
	/* Swept frames come back as new, so what is put off would grow without end. */
	namer_resume_dwarf(namer);
	vector_for_each (named, &namer->by_number)
		if (*named)
			frame_names_reset(&(*named)->names);
}

bool namer_is_busy(const struct namer *namer)
{
	return namer->reading || namer->waiting.count || namer_next_unread(namer);
}

uint64_t namer_version(const struct namer *namer)
{
	return namer->version;
}
