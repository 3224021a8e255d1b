/* Reads several files, each into a profile of its own, and adds each to the sum before the next. */
#include <poll.h>

#include "base/clock.h"
#include "engine/engine_internal.h"
#include "profile/profile_internal.h"

enum { NAMES_POLL_MS = 100 };

/* What is merged keeps its names for good, so they must all be in. */
static void engine_settle_names(struct engine *engine)
{
	for (uint64_t version = UINT64_MAX; !engine_is_stopping(engine);) {
		bool was_downloading = object_store_download_progress(engine->store).waiting;
		pipeline_refresh_names(engine->pipeline);
		bool is_busy = was_downloading || namer_is_busy(engine->pipeline->namer) ||
			       object_store_download_progress(engine->store).waiting;
		if (!is_busy && version == namer_version(engine->pipeline->namer))
			return;
		version = namer_version(engine->pipeline->namer);
		poll(&(struct pollfd){engine->wake_bell, POLLIN, 0}, 1,
		     is_busy ? NAMES_POLL_MS : 0);
		bell_silence(engine->wake_bell);
	}
}

static struct error *engine_add_file(struct engine *engine, struct profile_merger *merger,
				     const char *path, bool is_first)
{
	if (!is_first) {
		cleanup_close(&engine->input_fd);
		TRY(engine_open_input(engine, path));
	}
	TRY(engine_load_file(engine));
	if (engine->pipeline) {
		engine_settle_names(engine);
		engine_note_missing_files(engine);
	}
	if (engine_is_stopping(engine))
		return error_with_kind(error_create(_("interrupted")), ERROR_CANCELLED);
	const char *name = engine->status.target_name;
	/* A saved sum that is read alone is still told apart by the files that went into it. */
	const struct profile *part = engine->profile;
	bool keeps_its_files = !engine->options->more_input_paths.count && part->threads.count &&
			       part->threads.items[0].origin.file;
	struct error *err = profile_merger_add(merger, part, keeps_its_files ? NULL : name);
	return err ? error_wrap(err, _("cannot read %s"), name) : NULL;
}

struct error *engine_load_sum(struct engine *engine)
{
	const struct engine_options *options = engine->options;
	struct profile *sum = engine->profile;
	struct profile_merger *merger =
		profile_merger_create(sum, options->sum_detail, engine->notes);
	struct error *err = NULL;
	for (size_t i = 0; !err && i <= options->more_input_paths.count; i++) {
		engine->profile = profile_create();
		profile_set_ceiling(engine->profile, PROFILE_FILE_CEILING_BYTES);
		err = engine_add_file(
			engine, merger,
			i ? options->more_input_paths.items[i - 1] : options->input_path, !i);
		pipeline_destroy(TAKE(engine->pipeline));
		profile_destroy(engine->profile);
	}
	profile_merger_finish(merger);
	engine->profile = sum;
	engine->status.cpu_count = 0;
	engine->status.reading_dwarf = false;
	return err;
}
