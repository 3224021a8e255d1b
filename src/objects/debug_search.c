/* Looks for debug files where distributions, perf and debuginfod keep them. */
#include "objects/debug_search.h"

#include <errno.h>
#include <zlib.h>

#include "base/memory.h"
#include "objects/debuginfod_client.h"
#include "objects/downloads.h"
#include "objects/store_internal.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"
enum { CHECKSUM_MAX_FILE_BYTES = 1 << 30, CHECKSUM_CHUNK_BYTES = 128 << 10 };

/* Where a path leads, and with whose rights. */
enum view { OURS, OF_PROCESS };

struct finder {
	struct object *object;
	const struct debug_search *search;
	const struct build_id *id;
	char *directory;  /* of the object, without the last slash; NULL if it has no path */
	bool takes_trust; /* a candidate needs no proof if there is no build ID */
	struct elf_file *found;
	struct error *refusal; /* why the first file that exists was turned down */
	struct text places;
};

static bool has_what_is_needed(const struct elf_file *file, enum debug_need need)
{
	switch (need) {
	case NEED_SYMBOLS:
		return elf_file_section_of_type(file, SHT_SYMTAB);
	case NEED_DWARF:
		return elf_file_has_dwarf(file);
	case NEED_DEBUG_FRAME:
		return elf_file_section(file, ".debug_frame");
	case NEED_CODE:
		return elf_file_section(file, ".text");
	case NEED_SUPPLEMENT:
		return elf_file_has_dwarf(file) || elf_file_section(file, ".debug_str");
	}
	return false;
}

static bool checksum_matches(const struct elf_file *file, uint32_t wanted)
{
	AUTO_FREE uint8_t *chunk = xmalloc(CHECKSUM_CHUNK_BYTES);
	uLong checksum = crc32(0, NULL, 0);
	if (file->status.st_size > CHECKSUM_MAX_FILE_BYTES)
		return false;
	for (off_t offset = 0; offset < file->status.st_size;) {
		ssize_t got = pread(file->fd, chunk, CHECKSUM_CHUNK_BYTES, offset);
		if (got <= 0)
			return false;
		checksum = crc32(checksum, chunk, got);
		offset += got;
	}
	return checksum == wanted;
}

static bool is_same_build(const struct finder *finder, const struct elf_file *file)
{
	if (finder->id->size)
		return build_id_equal(finder->id, &file->build_id);
	return finder->takes_trust ||
	       (finder->search->link_name && checksum_matches(file, finder->search->link_checksum));
}

PRINTF_LIKE(3) static bool try_file(struct finder *finder, enum view view, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *path = xvasprintf(format, arguments);
	va_end(arguments);

	AUTO_ELF_FILE struct elf_file *file = NULL;
	AUTO_ERROR struct error *err =
		elf_file_open(view == OF_PROCESS ? finder->object->access : NULL, path, 0, &file);
	if (!err && !has_what_is_needed(file, finder->search->need))
		return false;
	if (!err && !is_same_build(finder, file))
		err = error_create(_("%s belongs to another build"), path);
	if (!err)
		finder->found = TAKE(file);
	else if (!finder->refusal && err->errnum != ENOENT && err->errnum != ENOTDIR)
		finder->refusal = TAKE(err);
	return finder->found != NULL;
}

static void note_place(struct finder *finder, const char *place)
{
	text_printf(&finder->places, "%s%s", finder->places.count ? ", " : "", place);
}

static const char *link_name_of(const struct finder *finder)
{
	const char *name = finder->search->link_name;
	return name && *name && !strchr(name, '/') ? name : NULL;
}

static bool try_debug_directory(struct finder *finder, enum view view, const char *root)
{
	struct build_id_text id = build_id_format(finder->id);
	const char *suffix = finder->search->need == NEED_CODE ? "" : ".debug";
	const char *link = link_name_of(finder), *path = finder->object->identity.path;
	if (finder->id->size &&
	    try_file(finder, view, "%s/.build-id/%.2s/%s%s", root, id.hex, id.hex + 2, suffix))
		return true;
	if (!finder->directory)
		return false;
	return (link && try_file(finder, view, "%s%s/%s", root, finder->directory, link)) ||
	       (finder->id->size && (try_file(finder, view, "%s%s.debug", root, path) ||
				     try_file(finder, view, "%s%s", root, path)));
}

/* A directory that the user names may also hold the files side by side. */
static bool try_user_directory(struct finder *finder, const char *root)
{
	const char *link = link_name_of(finder), *name = finder->object->identity.name;
	note_place(finder, root);
	vector_for_each (path, &finder->search->untrusted_paths)
		if (try_file(finder, OURS, "%s/%s", root, path_basename(*path)))
			return true;
	return try_debug_directory(finder, OURS, root) ||
	       (link && try_file(finder, OURS, "%s/%s", root, link)) ||
	       (finder->id->size && finder->directory &&
		(try_file(finder, OURS, "%s/%s.debug", root, name) ||
		 try_file(finder, OURS, "%s/%s", root, name)));
}

/* A tree of files: the process's, ours, or the one under --symfs. */
static bool try_tree(struct finder *finder, enum view view, const char *root)
{
	vector_for_each (path, &finder->search->untrusted_paths)
		if ((view == OF_PROCESS || *root) && try_file(finder, view, "%s%s", root, *path))
			return true;
	const char *link = link_name_of(finder);
	if (link && finder->directory && (view == OF_PROCESS || *root)) {
		AUTO_FREE char *directory = xasprintf("%s%s", root, finder->directory);
		note_place(finder, *directory ? directory : "/");
		if (try_file(finder, view, "%s/%s", directory, link) ||
		    try_file(finder, view, "%s/.debug/%s", directory, link))
			return true;
	}
	if (*root && finder->directory && finder->id->size &&
	    try_file(finder, view, "%s%s", root, finder->object->identity.path))
		return true;
	AUTO_FREE char *debug_directory = xasprintf("%s" SYSTEM_DEBUG_DIRECTORY, root);
	if (view == OF_PROCESS || *root)
		note_place(finder, debug_directory);
	return try_debug_directory(finder, view, debug_directory);
}

static bool try_caches(struct finder *finder)
{
	static const char *const perf_names[] = {"debug", "elf", "vdso"};
	struct build_id_text id = build_id_format(finder->id);
	const char *home = getenv("HOME"), *perf_cache = getenv("PERF_BUILDID_DIR");
	AUTO_FREE char *directory = perf_cache ? xstrdup(perf_cache)
				    : home     ? xasprintf("%s/.debug", home)
					       : NULL;
	for (size_t i = 0; directory && i < ARRAY_COUNT(perf_names); i++)
		if (try_file(finder, OURS, "%s/.build-id/%.2s/%s/%s", directory, id.hex, id.hex + 2,
			     perf_names[i]))
			return true;
	if (!object_store_can_download(finder->object->store))
		return false;
	AUTO_FREE char *cached = debuginfod_cache_path(finder->id, finder->search->need == NEED_CODE
									   ? FETCH_EXECUTABLE
									   : FETCH_DEBUG_FILE);
	/* An empty file there records that the server had none. */
	struct stat status;
	return cached && stat(cached, &status) == 0 && status.st_size > 0 &&
	       try_file(finder, OURS, "%s", cached);
}

static bool try_everywhere(struct finder *finder)
{
	const struct search_options *options = object_store_options(finder->object->store);
	finder->takes_trust = true;
	vector_for_each (path, &finder->search->paths) {
		note_place(finder, *path);
		if (try_file(finder, OURS, "%s", *path))
			return true;
	}
	finder->takes_trust = false;
	vector_for_each (root, &options->debug_dirs)
		if (try_user_directory(finder, *root))
			return true;
	return (options->symfs && try_tree(finder, OURS, options->symfs)) ||
	       try_tree(finder, OF_PROCESS, "") ||
	       (file_access_has_own_root(finder->object->access) && try_tree(finder, OURS, "")) ||
	       (finder->id->size && try_caches(finder));
}

static struct error *explain_failure(const struct finder *finder)
{
	const char *name = finder->object->identity.name, *places = text_string(&finder->places);
	struct error *err =
		finder->id->size ? error_create(_("found no debug file for %s (build ID %s) in %s"),
						name, build_id_format(finder->id).hex, places)
				 : error_create(_("found no debug file for %s (no build ID) in %s"),
						name, places);
	if (finder->refusal)
		error_advise(err, _("One file was not used: %s."), finder->refusal->message);
	return err;
}

/* A process chooses its path, and must not steer a search with our rights out of its directory. */
static char *directory_of(const struct object *object)
{
	const char *path = object->identity.path;
	if (!path || path[0] != '/' || strstr(path, "/../"))
		return NULL;
	return xstrndup(path, path_basename(path) - path - 1);
}

static void adopt_architecture(struct object *object, const struct elf_file *file)
{
	const struct arch *arch = arch_of_elf_machine(file->header.e_machine);
	if (object->identity.arch || !arch)
		return;
	object->identity.big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
	object->identity.arch = arch;
}

struct error *debug_search_run(struct object *object, const struct debug_search *search,
			       struct elf_file **file)
{
	struct finder finder = {
		.object = object,
		.search = search,
		.id = search->build_id ? search->build_id : &object->identity.build_id,
		.directory = search->build_id ? NULL : directory_of(object),
	};
	struct error *err = try_everywhere(&finder) ? NULL : explain_failure(&finder);
	if (!err) {
		*file = finder.found;
		adopt_architecture(object, finder.found);
	}
	free(finder.directory);
	error_destroy(finder.refusal);
	text_deinit(&finder.places);
	return err;
}

struct error *debug_search_supplement(struct object *object, const struct elf_file *source,
				      struct build_id *id, struct elf_file **found)
{
	*id = (struct build_id){0};
	*found = NULL;
	AUTO_FREE char *name = NULL;
	TRY(elf_file_supplement(source, &name, id));
	if (!name)
		return NULL;

	int directory_length =
		name[0] == '/' ? 0 : (int)(path_basename(source->path) - source->path);
	AUTO_FREE char *path = xasprintf("%.*s%s", directory_length, source->path, name);
	struct debug_search search = {
		.need = NEED_SUPPLEMENT,
		.build_id = id,
		.untrusted_paths = {.items = &path, .count = 1},
	};
	struct error *err = debug_search_run(object, &search, found);
	return err ? error_wrap(err, _("%s needs the supplement %s"), source->path, name) : NULL;
}

struct error *debug_search_advise_download(struct object *object, struct error *err)
{
	if (object->identity.build_id.size)
		downloads_advise(object->store->downloads, object, err);
	return err;
}
