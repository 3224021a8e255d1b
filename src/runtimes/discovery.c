/* Looks for runtimes among the files that a process maps. */
#include "runtimes/discovery.h"

#include <fnmatch.h>

#include "base/memory.h"
#include "objects/store_internal.h"

enum { MAX_KNOWN_FILES = 4096, MAX_UNUSED_OBJECTS = 64, MAX_CANDIDATES = 16 };

static void forget_exports(struct discovery *discovery)
{
	vector_for_each (entry, &discovery->exports) {
		runtime_exports_deinit(entry->pointer);
		free(entry->pointer);
	}
	u64_map_deinit(&discovery->exports);
}

static void shared_objects_destroy(struct shared_objects *shared)
{
	object_release(shared->functions, HOLD_IDENTITY);
	object_release(shared->stubs, HOLD_IDENTITY);
	free(shared);
}

void discovery_deinit(struct discovery *discovery)
{
	forget_exports(discovery);
	vector_for_each (shared, &discovery->shared)
		shared_objects_destroy(*shared);
	vector_deinit(&discovery->shared);
}

bool path_may_be_runtime(const char *path)
{
	static const char *const starts[] = {"python", "libpython", "libjvm.", "node", "libnode."};
	const char *name = path_basename(path);
	for (size_t i = 0; i < ARRAY_COUNT(starts); i++)
		if (name[0] == starts[i][0] && string_starts_with(name, starts[i]))
			return true;
	return false;
}

static const struct runtime_exports *exports_of(struct discovery *discovery, struct object *object)
{
	const struct object_identity *identity = object_identity(object);
	uint64_t key = hash_combine(hash_bytes(identity->build_id.bytes, identity->build_id.size),
				    identity->build_id.size ? 0 : object_epoch(object));
	struct runtime_exports *exports = u64_map_pointer(&discovery->exports, key);
	if (exports)
		return exports;
	if (discovery->exports.count >= MAX_KNOWN_FILES)
		forget_exports(discovery);
	exports = u64_map_insert(&discovery->exports, key)->pointer = xcalloc(1, sizeof(*exports));
	runtime_exports_read(exports, object);
	return exports;
}

const struct mapping *discovery_find(struct discovery *discovery, struct machine *machine,
				     struct process *process,
				     const struct runtime_exports **exports)
{
	uint64_t start;
	size_t candidates = 0;
	const char *path;
	for (size_t i = 0;
	     candidates < MAX_CANDIDATES && (path = process_mapped_path(process, i, &start)); i++) {
		/* The program lies below its libraries, and may hold a runtime under any name. */
		bool is_file = path[0] == '/' && path[1] != '/';
		if (!is_file || (candidates && !path_may_be_runtime(path)))
			continue;
		const struct mapping *mapping = machine_find_mapping(machine, process, start);
		if (!mapping || object_identity(mapping->object)->kind != OBJECT_FILE ||
		    !object_identity(mapping->object)->arch)
			continue;
		candidates++;
		*exports = exports_of(discovery, mapping->object);
		if (!(*exports)->kind)
			continue;
		/* V8 maps a part of its file a second time, near the code that it generates. */
		const struct mapping *largest = mapping;
		for (const char *other; (other = process_mapped_path(process, ++i, &start));) {
			const struct mapping *again =
				string_equal(other, path)
					? machine_find_mapping(machine, process, start)
					: NULL;
			if (again && again->object == mapping->object &&
			    again->end - again->start > largest->end - largest->start)
				largest = again;
		}
		return largest;
	}
	return NULL;
}

struct shared_objects *discovery_share_objects(struct discovery *discovery,
					       struct object_store *store,
					       const struct runtime_kind *kind, pid_t tid)
{
	struct file_access *access = access_table_for_process(&store->accesses, tid, NULL);
	if (!access)
		return NULL;
	size_t unused = 0;
	for (size_t i = discovery->shared.count; i-- > 0;) {
		struct shared_objects *shared = discovery->shared.items[i];
		if (shared->kind == kind && shared->access == access) {
			shared->users++;
			return shared;
		}
		if (!shared->users && ++unused > MAX_UNUSED_OBJECTS) {
			shared_objects_destroy(shared);
			vector_remove(&discovery->shared, i);
		}
	}
	struct shared_objects *shared = xcalloc(1, sizeof(*shared));
	*shared = (struct shared_objects){.kind = kind, .access = access, .users = 1};
	shared->functions = runtime_object_create(store, kind->object_name, kind->unknown_name,
						  kind->role, access);
	if (kind->stubs_name)
		shared->stubs = runtime_object_create(store, kind->stubs_name, kind->stubs_name,
						      ROLE_STUBS, access);
	vector_push(&discovery->shared, shared);
	return shared;
}

bool process_maps(const struct process *process, const char *pattern)
{
	uint64_t start;
	const char *path;
	for (size_t i = 0; (path = process_mapped_path(process, i, &start)); i++)
		if (fnmatch(pattern, path_basename(path), 0) == 0)
			return true;
	return false;
}

struct error *explain_unnamed_code(const struct process *process)
{
	static const struct {
		const char *file, *name, *remedy;
	} runtimes[] = {
		{"libjvm.so", "Java", "jcmd PID Compiler.perfmap"},
		{"libcoreclr.so", ".NET", "DOTNET_PerfMapEnabled=1"},
		{"libnode.so*", "Node", "node --perf-basic-prof"},
		{"node", "Node", "node --perf-basic-prof"},
		{"nodejs", "Node", "node --perf-basic-prof"},
		{"deno", "Deno", "deno --v8-flags=--perf-basic-prof"},
		{"chrom*", "Chromium", "--no-sandbox --js-flags=--perf-basic-prof"},
		{"beam.smp", "Erlang", "erl +JPperf true"},
		{"*ruby*", "Ruby", "ruby --yjit-perf"},
		{"opcache.so", "PHP", "php -d opcache.jit_debug=0x10"},
		{"libjulia*", "Julia", "ENABLE_JITPROFILING=1"},
		{"mono*", "Mono", "mono --jitmap"},
		{"*luajit*", "LuaJIT", "make XCFLAGS=-DLUAJIT_USE_PERFTOOLS"},
		{"wasmtime", "Wasmtime", "wasmtime --profile=perfmap"},
		{"qemu-*", "QEMU", "qemu -perfmap"},
	};
	for (size_t i = 0; i < ARRAY_COUNT(runtimes); i++)
		if (process_maps(process, runtimes[i].file))
			return error_advise(
				error_create(
					_("code that %s generated has no names, and is one row"),
					runtimes[i].name),
				_("Have it write them to a file, with: %s"), runtimes[i].remedy);
	return error_advise(
		error_create(_("code that was generated at run time has no names, and is one row")),
		_("Have its runtime write /tmp/perf-PID.map or a jitdump file."));
}
