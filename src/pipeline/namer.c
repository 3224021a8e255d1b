/* Schedules the naming of frames, hottest object first. */
#include "pipeline/namer.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/worker.h"
#include "pipeline/dwarf_lookup.h"
#include "pipeline/frame_names.h"

/* An open debug file is large. One that no new frame has needed for this long is closed. */
#define DWARF_IDLE_NS (60 * NS_PER_SECOND)
enum { MAX_OPEN_DEBUG_FILES = 32 };
/* A box that builds or deploys has new programs without end. Past so many, the stalest rests. */
enum { MAX_AWAKE_OBJECTS = 512 };

struct named_object {
	struct job job;
	struct namer *namer;
	struct frame_names names;
	uint32_t generation;
	uint64_t heat, requested_heat;
	uint64_t last_frame; /* the namer's count of frames when it last had one */
	bool is_awake;
	address_list unread; /* of frames that are named by symbol alone */
	uint64_t last_read_ns;
	struct dwarf_lookup lookup; /* the worker's while this is the namer's `reading` */
};

struct namer {
	struct profile *profile;
	struct object_store *store;
	struct namer_options options;
	struct worker *worker;
	VECTOR(struct named_object *) by_number; /* with gaps */
	VECTOR(struct named_object *) awake;
	uint64_t frame_count;
	struct named_object *reading;
	uint64_t version;
};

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

static void named_object_close_dwarf(struct named_object *named)
{
	dwarf_lookup_close(&named->lookup);
	frame_names_reset(&named->names);
}

void namer_destroy(struct namer *namer)
{
	if (!namer || !worker_destroy_or_leave(namer->worker))
		return;
	vector_for_each (named, &namer->by_number) {
		if (!*named)
			continue;
		named_object_close_dwarf(*named);
		vector_deinit(&(*named)->unread);
		free(*named);
	}
	vector_deinit(&namer->awake);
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
	named->last_read_ns = clock_now_ns();
	if (abandoned)
		return;
	if (lookup->is_missing)
		vector_deinit(&named->unread);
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
	named->lookup.object = object;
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

frame_id namer_frame(struct namer *namer, struct code_location location, bool is_leaf)
{
	/* Being on every stack, as the C library is, must not outrank being where the time goes. */
	enum { LEAF_HEAT = 64 };
	size_t number = object_identity(location.object)->number;
	if (number >= namer->by_number.count)
		vector_resize(&namer->by_number, number + 1);
	struct named_object **named = &namer->by_number.items[number];
	if (!*named)
		*named = namer_add_object(namer, location.object);
	if (!(*named)->is_awake)
		vector_push(&namer->awake, *named);
	(*named)->is_awake = true;
	(*named)->last_frame = ++namer->frame_count;
	(*named)->heat += is_leaf ? LEAF_HEAT : 1;

	bool is_new;
	frame_id frame =
		profile_intern_frame(namer->profile, (*named)->names.id, location.address, &is_new);
	if (is_new)
		named_object_name_frame(*named, frame, location.address);
	return frame;
}

static void namer_close_spare_dwarf(struct namer *namer)
{
	struct named_object *stalest = NULL;
	size_t open_count = 0;
	vector_for_each (named, &namer->awake) {
		if (*named == namer->reading || !(*named)->lookup.file)
			continue;
		open_count++;
		if (!stalest || (*named)->last_read_ns < stalest->last_read_ns)
			stalest = *named;
	}
	if (stalest && (open_count >= MAX_OPEN_DEBUG_FILES ||
			clock_now_ns() - stalest->last_read_ns > DWARF_IDLE_NS))
		named_object_close_dwarf(stalest);
}

void namer_collect(struct namer *namer)
{
	worker_collect(namer->worker);
	if (namer->reading)
		return;
	struct named_object *hottest = NULL;
	vector_for_each (named, &namer->awake)
		if ((*named)->unread.count && (!hottest || (*named)->heat > hottest->heat))
			hottest = *named;
	if (hottest) {
		vector_deinit(&hottest->lookup.addresses);
		hottest->lookup.addresses = hottest->unread;
		hottest->unread = (address_list){0};
		namer->reading = hottest;
		worker_submit(namer->worker, &hottest->job);
	}
	namer_close_spare_dwarf(namer);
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

/* Returns the object that it put to rest, or NULL. */
static struct object *namer_rest_stalest(struct namer *namer)
{
	struct named_object **stalest = NULL;
	if (namer->awake.count <= MAX_AWAKE_OBJECTS)
		return NULL;
	vector_for_each (named, &namer->awake)
		if (*named != namer->reading && !(*named)->unread.count &&
		    (!stalest || (*named)->last_frame < (*stalest)->last_frame))
			stalest = named;
	if (!stalest)
		return NULL;
	struct named_object *named = *stalest;
	*stalest = namer->awake.items[--namer->awake.count];
	named->is_awake = false;
	named_object_close_dwarf(named);
	vector_deinit(&named->unread);
	object_rest(named->names.object);
	return named->names.object;
}

void namer_refresh(struct namer *namer, void (*changed)(void *context, struct object *object),
		   void *context)
{
	bool downloads = object_store_can_download(namer->store);
	/* An object at rest would miss its download. */
	bool may_rest = !object_store_download_progress(namer->store).waiting;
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
		changed(context, named->names.object);
	}
	for (struct object *rested; may_rest && (rested = namer_rest_stalest(namer));)
		changed(context, rested);
	namer_collect(namer);
}

void namer_forget_ids(struct namer *namer)
{
	vector_for_each (named, &namer->awake)
		frame_names_reset(&(*named)->names);
}

bool namer_is_busy(const struct namer *namer)
{
	vector_for_each (named, &namer->awake)
		if ((*named)->unread.count)
			return true;
	return namer->reading != NULL;
}

uint64_t namer_version(const struct namer *namer)
{
	return namer->version;
}
