/* Calls libbpf. */
#include "ebpf/ebpf.h"

#include <assert.h>
#include <errno.h>

#ifdef HAVE_BPF
#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/memory.h"
#include "base/vector.h"

struct ebpf {
	struct bpf_object *object;
	VECTOR(struct bpf_link *) links;
};

struct error *ebpf_open(const char *name, const uint8_t *image, size_t image_bytes,
			struct ebpf **ebpf)
{
	/* Left alone, the library writes to stderr, and so over the screen. */
	if (!secure_getenv("TUI_TOP_BPF_LOG"))
		libbpf_set_print(NULL);
	struct bpf_object_open_opts options = {.sz = sizeof(options), .object_name = name};
	struct bpf_object *object = bpf_object__open_mem(image, image_bytes, &options);
	if (!object)
		return error_from_errno(errno, _("cannot load the BPF program %s"), name);
	*ebpf = xcalloc(1, sizeof(**ebpf));
	(*ebpf)->object = object;
	return NULL;
}

void ebpf_destroy(struct ebpf *ebpf)
{
	if (!ebpf)
		return;
	vector_for_each (link, &ebpf->links)
		bpf_link__destroy(*link);
	vector_deinit(&ebpf->links);
	bpf_object__close(ebpf->object);
	free(ebpf);
}

static struct bpf_map *find_map(const struct ebpf *ebpf, const char *name)
{
	struct bpf_map *map = bpf_object__find_map_by_name(ebpf->object, name);
	assert(map);
	return map;
}

static struct bpf_program *find_program(const struct ebpf *ebpf, const char *name)
{
	struct bpf_program *program = bpf_object__find_program_by_name(ebpf->object, name);
	assert(program);
	return program;
}

void ebpf_set_constants(struct ebpf *ebpf, const void *constants, size_t size)
{
	if (bpf_map__set_initial_value(find_map(ebpf, ".rodata"), constants, size) != 0)
		abort();
}

void ebpf_set_map_entries(struct ebpf *ebpf, const char *map, uint32_t max_entries)
{
	bpf_map__set_max_entries(find_map(ebpf, map), max_entries);
}

void ebpf_leave_out_program(struct ebpf *ebpf, const char *program)
{
	bpf_program__set_autoload(find_program(ebpf, program), false);
}

struct error *ebpf_share_maps(struct ebpf *ebpf, const struct ebpf *loaded)
{
	struct bpf_map *map;
	bpf_object__for_each_map (map, ebpf->object) {
		int errnum = -bpf_map__reuse_fd(map, ebpf_map_fd(loaded, bpf_map__name(map)));
		if (errnum)
			return error_from_errno(errnum, _("cannot load the BPF program %s"),
						bpf_object__name(ebpf->object));
	}
	return NULL;
}

struct error *ebpf_load(struct ebpf *ebpf)
{
	int errnum = -bpf_object__load(ebpf->object);
	return errnum ? error_from_errno(errnum, _("cannot load the BPF program %s"),
					 bpf_object__name(ebpf->object))
		      : NULL;
}

int ebpf_program_fd(const struct ebpf *ebpf, const char *program)
{
	return bpf_program__fd(find_program(ebpf, program));
}

int ebpf_map_fd(const struct ebpf *ebpf, const char *map)
{
	return bpf_map__fd(find_map(ebpf, map));
}

struct error *ebpf_attach(struct ebpf *ebpf, const char *program)
{
	struct bpf_link *link = bpf_program__attach(find_program(ebpf, program));
	if (!link)
		return error_from_errno(errno, _("cannot attach the BPF program %s"), program);
	vector_push(&ebpf->links, link);
	return NULL;
}

int ebpf_map_update(int map_fd, const void *key, const void *value)
{
	return -bpf_map_update_elem(map_fd, key, value, BPF_ANY);
}

int ebpf_map_lookup(int map_fd, const void *key, void *value)
{
	return -bpf_map_lookup_elem(map_fd, key, value);
}

int ebpf_map_delete(int map_fd, const void *key)
{
	return -bpf_map_delete_elem(map_fd, key);
}

#else

struct error *ebpf_open(UNUSED const char *name, UNUSED const uint8_t *image,
			UNUSED size_t image_bytes, UNUSED struct ebpf **ebpf)
{
	return error_create(_("this tui-top was built without BPF, which takes libbpf and clang"));
}

void ebpf_destroy(UNUSED struct ebpf *ebpf)
{
}

/* The rest need an object, and there can be none. */

void ebpf_set_constants(UNUSED struct ebpf *ebpf, UNUSED const void *constants, UNUSED size_t size)
{
	abort();
}

void ebpf_set_map_entries(UNUSED struct ebpf *ebpf, UNUSED const char *map,
			  UNUSED uint32_t max_entries)
{
	abort();
}

void ebpf_leave_out_program(UNUSED struct ebpf *ebpf, UNUSED const char *program)
{
	abort();
}

struct error *ebpf_share_maps(UNUSED struct ebpf *ebpf, UNUSED const struct ebpf *loaded)
{
	abort();
}

struct error *ebpf_load(UNUSED struct ebpf *ebpf)
{
	abort();
}

int ebpf_program_fd(UNUSED const struct ebpf *ebpf, UNUSED const char *program)
{
	abort();
}

int ebpf_map_fd(UNUSED const struct ebpf *ebpf, UNUSED const char *map)
{
	abort();
}

struct error *ebpf_attach(UNUSED struct ebpf *ebpf, UNUSED const char *program)
{
	abort();
}

int ebpf_map_update(UNUSED int map_fd, UNUSED const void *key, UNUSED const void *value)
{
	abort();
}

int ebpf_map_lookup(UNUSED int map_fd, UNUSED const void *key, UNUSED void *value)
{
	abort();
}

int ebpf_map_delete(UNUSED int map_fd, UNUSED const void *key)
{
	abort();
}

#endif
