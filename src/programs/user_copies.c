/* Walks the folders of --debug-dir, within bounds, since one may be the root of a disk. */
#include "programs/user_copies.h"

#include <fts.h>

#include "base/text.h"
#include "files/descriptor_pool.h"

enum { MAX_LEVELS = 12, MAX_ENTRIES = 200000, MAX_FILES_OPENED = 5000 };

/* A debug file has the same build ID, and a section .text with nothing in it. */
static struct elf_file *open_if_wanted(const char *path, const struct build_id *id)
{
	AUTO_ELF_FILE struct elf_file *file = NULL;
	AUTO_ERROR struct error *err = elf_file_open(NULL, path, 0, &file);
	if (err || !elf_file_section(file, ".text") ||
	    (id->size && !build_id_equal(id, &file->build_id)))
		return NULL;
	return TAKE(file);
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* With no `name`, any file may be it. Without a build ID, two of one name leave it undecided. */
static struct elf_file *search(const char *folder, const char *name, const struct build_id *id)
{
	char *roots[] = {(char *)folder, NULL};
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT,
			     compare_names);
	AUTO_ELF_FILE struct elf_file *found = NULL;
	bool is_decided = false;
	size_t entries = 0, opened = 0;
	for (FTSENT *entry; walk && !is_decided && entries++ < MAX_ENTRIES &&
			    opened < MAX_FILES_OPENED && (entry = fts_read(walk));) {
		if (entry->fts_info == FTS_D && entry->fts_level >= MAX_LEVELS)
			fts_set(walk, entry, FTS_SKIP);
		if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP ||
		    (name && !string_equal(entry->fts_name, name)))
			continue;
		opened++;
		AUTO_ELF_FILE struct elf_file *file = open_if_wanted(entry->fts_path, id);
		is_decided = file && (id->size || found);
		if (file && found)
			elf_file_close(TAKE(found));
		else if (file)
			found = TAKE(file);
	}
	if (walk)
		fts_close(walk);
	return TAKE(found);
}

struct elf_file *user_copy_find(const struct search_options *options,
				const struct mapped_file *wanted, struct notes *notes)
{
	struct elf_file *found = NULL;
	for (int by_name = 1; by_name >= !wanted->build_id.size; by_name--)
		for (size_t i = 0; !found && i < options->debug_dirs.count; i++)
			found = search(options->debug_dirs.items[i],
				       by_name ? path_basename(wanted->path) : NULL,
				       &wanted->build_id);
	if (!found || wanted->build_id.size)
		return found;
	/* The file at the recorded path was turned down already. */
	struct stat original;
	if (stat(wanted->path, &original) == 0 && file_status_equal(&original, &found->status)) {
		elf_file_close(found);
		return NULL;
	}
	notes_add(notes,
		  error_create(
			  _("took %s for %s by its name alone: the profile has no build ID for it"),
			  found->path, wanted->path));
	return found;
}
