/* Lists where distributions and kernel builds put vmlinux and modules. */
#include "kernel/kernel_paths.h"

#include <glob.h>
#include <libgen.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "files/file.h"
#include "kernel/module_list.h"

enum { MAX_WALK_DEPTH = 12, MAX_WALK_ENTRIES = 200000 };

#define AUTO_STRINGS CLEANUP(string_list_deinit)

/* Takes the path. */
static void add_path(string_list *paths, char *path)
{
	vector_for_each (known, paths) {
		if (strcmp(*known, path) == 0) {
			free(path);
			return;
		}
	}
	vector_push(paths, path);
}

static void add_existing(string_list *paths, char *path)
{
	if (access(path, F_OK) == 0)
		add_path(paths, path);
	else
		free(path);
}

/* Adds ROOT + BEFORE + release + AFTER, for each release that is wanted and exists. */
static void add_releases(const struct kernel_places *places, const char *root, const char *before,
			 const char *after, string_list *paths)
{
	if (places->release)
		add_existing(paths, xasprintf("%s%s%s%s", root, before, places->release, after));
	if (!places->any_release)
		return;
	AUTO_FREE char *pattern = xasprintf("%s%s*%s", root, before, after);
	glob_t found = {0};
	if (glob(pattern, 0, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			add_path(paths, xstrdup(found.gl_pathv[i]));
	globfree(&found);
}

static char *directory_of(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);
	return xstrdup(dirname(copy));
}

/* Directories that are laid out like / */
static void list_roots(const struct search_options *options, string_list *roots)
{
	if (options->vmlinux) {
		const char *inside = strstr(options->vmlinux, "/usr/lib/debug/");
		if (inside)
			add_path(roots,
				 xstrndup(options->vmlinux, (size_t)(inside - options->vmlinux)));
	}
	if (options->symfs)
		add_path(roots, xstrdup(options->symfs));
	add_path(roots, xstrdup(""));
}

/* Directories that are laid out like /usr/lib/debug */
static void list_debug_roots(const struct search_options *options, string_list *debug_roots)
{
	vector_for_each (dir, &options->debug_dirs)
		add_path(debug_roots, xstrdup(*dir));
	AUTO_STRINGS string_list roots = {0};
	list_roots(options, &roots);
	vector_for_each (root, &roots)
		add_path(debug_roots, xasprintf("%s/usr/lib/debug", *root));
}

void kernel_paths_of_vmlinux(const struct kernel_places *places, string_list *paths)
{
	AUTO_STRINGS string_list debug_roots = {0}, roots = {0};
	list_debug_roots(places->options, &debug_roots);
	list_roots(places->options, &roots);
	vector_for_each (root, &debug_roots) {
		add_releases(places, *root, "/boot/vmlinux-", "", paths);
		add_releases(places, *root, "/boot/vmlinux-", ".debug", paths);
		add_releases(places, *root, "/lib/modules/", "/vmlinux", paths);
		add_releases(places, *root, "/usr/lib/modules/", "/vmlinux.debug", paths);
		add_existing(paths, xasprintf("%s/vmlinux", *root));
	}
	vector_for_each (root, &roots) {
		add_releases(places, *root, "/lib/modules/", "/build/vmlinux", paths);
		add_releases(places, *root, "/lib/modules/", "/vmlinux", paths);
		add_releases(places, *root, "/boot/vmlinux-", "", paths);
		add_existing(paths, xasprintf("%s/boot/vmlinux", *root));
	}
	if (places->any_release)
		add_existing(paths, xstrdup("./vmlinux"));
	/* So that a failure says where the debug package would have put it. */
	if (places->release)
		add_path(paths, xasprintf("/usr/lib/debug/boot/vmlinux-%s", places->release));
}

static void list_module_trees(const struct kernel_places *places, string_list *trees)
{
	if (places->options->vmlinux) {
		AUTO_FREE char *build = directory_of(places->options->vmlinux);
		AUTO_FREE char *order = xasprintf("%s/modules.order", build);
		if (access(order, F_OK) == 0)
			add_path(trees, TAKE(build));
	}
	AUTO_STRINGS string_list roots = {0};
	list_roots(places->options, &roots);
	vector_for_each (root, &roots)
		add_releases(places, *root, "/lib/modules/", "", trees);
}

/* The modules of a tree, relative to it; only those called `name`, unless that is NULL. */
static bool read_index(const char *tree, const char *name, string_list *found)
{
	AUTO_FREE char *path = xasprintf("%s/modules.dep", tree);
	if (access(path, R_OK) != 0) {
		free(path);
		path = xasprintf("%s/modules.order", tree);
	}
	AUTO_TEXT struct text contents = {0};
	AUTO_ERROR struct error *err = file_read(path, &contents);
	if (err)
		return false;
	char *rest = contents.items;
	for (char *line; (line = strsep(&rest, "\n"));) {
		size_t length = strcspn(line, ":");
		line[length] = '\0';
		/* Since Linux 6.2 a build tree lists x.o for x.ko. */
		AUTO_FREE char *renamed = string_ends_with(line, ".o")
						  ? xasprintf("%.*sko", (int)length - 1, line)
						  : NULL;
		char listed[MODULE_NAME_BYTES];
		module_name_of_path(renamed ?: line, listed);
		if (*listed && (!name || strcmp(listed, name) == 0))
			vector_push(found, xstrdup(renamed ?: line));
	}
	return true;
}

static void add_debug_twins(const struct search_options *options, const char *tree,
			    const char *relative, string_list *paths)
{
	const char *suffix = strstr(relative, ".ko");
	int stem = (int)(suffix ? (size_t)(suffix - relative) : strlen(relative));
	AUTO_STRINGS string_list roots = {0};
	list_debug_roots(options, &roots);
	vector_for_each (root, &roots) {
		static const char *const layouts[][2] = {{"/lib/modules", ".ko"},
							 {"/lib/modules", ".ko.debug"},
							 {"/usr/lib/modules", ".ko.debug"}};
		for (size_t i = 0; i < ARRAY_COUNT(layouts); i++)
			add_existing(paths,
				     xasprintf("%s%s/%s/%.*s%s", *root, layouts[i][0],
					       path_basename(tree), stem, relative, layouts[i][1]));
	}
}

void kernel_paths_of_module(const struct kernel_places *places, const char *name, bool debug_first,
			    string_list *paths)
{
	AUTO_STRINGS string_list trees = {0};
	list_module_trees(places, &trees);
	vector_for_each (tree, &trees) {
		AUTO_STRINGS string_list found = {0};
		read_index(*tree, name, &found);
		vector_for_each (relative, &found) {
			if (debug_first)
				add_debug_twins(places->options, *tree, *relative, paths);
			add_path(paths, xasprintf("%s/%s", *tree, *relative));
			add_debug_twins(places->options, *tree, *relative, paths);
		}
	}
}

struct walk {
	const char *name; /* NULL for every module */
	string_list *paths;
	size_t entries;
};

static bool is_module_file(const char *file)
{
	static const char *const suffixes[] = {".ko", ".ko.xz", ".ko.zst", ".ko.gz", ".ko.debug"};
	for (size_t i = 0; i < ARRAY_COUNT(suffixes); i++)
		if (string_ends_with(file, suffixes[i]))
			return true;
	return false;
}

/* Follows no link to a directory, so "build" and "source" are left out. */
static void walk_directory(struct walk *walk, const char *path, unsigned depth_left,
			   const char *skipped)
{
	AUTO_CLOSEDIR DIR *dir = opendir(path);
	for (const struct dirent *entry;
	     dir && walk->entries++ < MAX_WALK_ENTRIES && (entry = readdir(dir));) {
		if (entry->d_name[0] == '.' || string_equal(entry->d_name, skipped))
			continue;
		AUTO_FREE char *child = xasprintf("%s/%s", path, entry->d_name);
		struct stat status;
		if (is_module_file(entry->d_name)) {
			char name[MODULE_NAME_BYTES];
			module_name_of_path(entry->d_name, name);
			if (!walk->name || strcmp(name, walk->name) == 0)
				add_path(walk->paths, TAKE(child));
		} else if (depth_left > 0 &&
			   (entry->d_type == DT_DIR ||
			    (entry->d_type == DT_UNKNOWN && lstat(child, &status) == 0 &&
			     S_ISDIR(status.st_mode)))) {
			walk_directory(walk, child, depth_left - 1, NULL);
		}
	}
}

void kernel_paths_of_stray_module(const struct kernel_places *places, const char *name,
				  string_list *paths)
{
	struct walk walk = {.name = name, .paths = paths};
	/* Where a driver's developer stands. Only a build ID makes that safe to believe. */
	if (places->any_release)
		walk_directory(&walk, ".", 0, NULL);
	vector_for_each (dir, &places->options->debug_dirs)
		walk_directory(&walk, *dir, MAX_WALK_DEPTH, NULL);

	AUTO_STRINGS string_list trees = {0}, debug_roots = {0};
	list_module_trees(places, &trees);
	bool has_index = false;
	vector_for_each (tree, &trees) {
		AUTO_FREE char *index = xasprintf("%s/modules.dep", *tree);
		bool is_indexed = access(index, R_OK) == 0;
		has_index |= is_indexed;
		walk_directory(&walk, *tree, MAX_WALK_DEPTH, is_indexed ? "kernel" : NULL);
	}

	AUTO_STRINGS string_list debug_trees = {0};
	list_debug_roots(places->options, &debug_roots);
	vector_for_each (root, &debug_roots)
		add_releases(places, *root, "/lib/modules/", "", &debug_trees);
	vector_for_each (tree, &debug_trees)
		walk_directory(&walk, *tree, MAX_WALK_DEPTH, has_index ? "kernel" : NULL);
}

void kernel_paths_of_all_modules(const struct kernel_places *places, string_list *paths)
{
	AUTO_STRINGS string_list trees = {0};
	list_module_trees(places, &trees);
	vector_for_each (tree, &trees) {
		AUTO_STRINGS string_list found = {0};
		bool is_indexed = read_index(*tree, NULL, &found);
		vector_for_each (relative, &found)
			vector_push(paths, xasprintf("%s/%s", *tree, *relative));
		if (is_indexed)
			return;
	}
	kernel_paths_of_stray_module(places, NULL, paths);
}

char *kernel_find_exporting_module(const struct kernel_places *places, const char *symbol)
{
	AUTO_STRINGS string_list trees = {0};
	list_module_trees(places, &trees);
	AUTO_FREE char *opening = xasprintf("\nalias symbol:%s ", symbol);
	vector_for_each (tree, &trees) {
		AUTO_FREE char *path = xasprintf("%s/modules.symbols", *tree);
		AUTO_TEXT struct text contents = {0};
		AUTO_ERROR struct error *err = file_read(path, &contents);
		const char *line = strstr(text_string(&contents), opening);
		if (line) {
			const char *name = line + strlen(opening);
			return xstrndup(name, strcspn(name, "\n"));
		}
	}
	return NULL;
}
