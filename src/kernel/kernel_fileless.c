/* Objects for kernel code that has no file: what the kernel generates, and what cannot be placed.
 */
#include "base/memory.h"
#include "base/thread.h"
#include "files/file.h"
#include "kernel/kernel_store.h"

enum { FUNCTION_OFFSET_BITS = 32 };

/* Function N starts at N << FUNCTION_OFFSET_BITS. */
struct fileless_object {
	struct object object;
	VECTOR(struct symbol) functions;
	struct hash_index index;
	struct error *problem;
};

static bool find_symbol(struct object *object, uint64_t address, struct symbol *symbol)
{
	const struct fileless_object *fileless = (struct fileless_object *)object;
	uint64_t number = address >> FUNCTION_OFFSET_BITS;
	if (number >= fileless->functions.count)
		return false;
	*symbol = fileless->functions.items[number];
	return address - symbol->start < symbol->size;
}

static size_t list_symbols(struct object *object, UNUSED bool with_aliases, struct symbol **symbols)
{
	const struct fileless_object *fileless = (struct fileless_object *)object;
	*symbols =
		xmemdup(fileless->functions.items, fileless->functions.count * sizeof(**symbols));
	return fileless->functions.count;
}

static void report(struct object *object, struct object_report *report)
{
	const struct error *problem = ((struct fileless_object *)object)->problem;
	if (problem) {
		report->problem = xstrdup(problem->message);
		report->remedy = xstrdup_or_null(problem->remedy);
	} else {
		report->symbols_from = xstrdup(_("the kernel, which generated this code"));
	}
}

static void deinit(struct object *object)
{
	struct fileless_object *fileless = (struct fileless_object *)object;
	vector_for_each (function, &fileless->functions)
		free((char *)function->name);
	vector_deinit(&fileless->functions);
	hash_index_deinit(&fileless->index);
	if (fileless->problem)
		error_destroy(fileless->problem);
}

static const struct object_ops fileless_ops = {
	.deinit = deinit,
	.report = report,
	.find_symbol = find_symbol,
	.list_symbols = list_symbols,
};

static struct fileless_object *fileless_create(enum object_kind kind, const char *name)
{
	struct fileless_object *fileless = xcalloc(1, sizeof(*fileless));
	fileless->object.identity = (struct object_identity){.kind = kind, .name = xstrdup(name)};
	fileless->object.ops = &fileless_ops;
	vector_reserve(&fileless->functions, 1);
	return fileless;
}

static uint64_t intern_function(struct fileless_object *fileless, const char *name, uint64_t size)
{
	uint64_t hash = hash_string(name);
	hash_index_for_each (probe, &fileless->index, hash) {
		struct symbol *known = &fileless->functions.items[probe.item];
		if (strcmp(known->name, name) == 0) {
			known->size = MAX(known->size, size);
			return known->start;
		}
	}
	uint64_t start = (uint64_t)fileless->functions.count << FUNCTION_OFFSET_BITS;
	hash_index_add(&fileless->index, hash, (uint32_t)fileless->functions.count);
	vector_push(&fileless->functions,
		    (struct symbol){.name = xstrdup(name), .start = start, .size = size});
	return start;
}

static struct object *get_generated(struct object_store *store, bool is_bpf)
{
	struct kernel_store *objects = kernel_store_of(store);
	LOCK_SCOPE(&objects->lock);
	struct object **slot = &objects->generated[is_bpf];
	if (!*slot) {
		*slot = &fileless_create(OBJECT_BPF, is_bpf ? "[bpf]" : "[trampolines]")->object;
		object_store_add(store, *slot);
	}
	return *slot;
}

struct object *kernel_add_generated_code(struct object_store *store, bool is_bpf, const char *name,
					 uint64_t size, uint64_t *address)
{
	struct object *object = get_generated(store, is_bpf);
	LOCK_SCOPE(&object->lock);
	*address = intern_function((struct fileless_object *)object, name, size);
	return object;
}

static struct error *explain(enum kernel_unknown which)
{
	switch (which) {
	case KERNEL_UNKNOWN_MODULE:
		return error_create(_("this code was in a module or a BPF program that was gone "
				      "before it could be read"));
	case KERNEL_GUEST:
		return error_advise(error_create(_("this time went to a virtual machine")),
				    _("Run tui-top inside it to see its functions."));
	case KERNEL_HYPERVISOR:
		return error_create(_("this time went to the hypervisor, whose code is hidden"));
	case KERNEL_HIDDEN:
		return kernel_explain_hidden_addresses();
	case KERNEL_HIDDEN_IN_RECORDING:
		return error_advise(
			error_create(_("kernel functions have no names: their addresses "
				       "were hidden from the recording")),
			_("Record as root, with kernel.kptr_restrict below 2."));
	default:
		return error_create(_("this code is outside every known part of the kernel"));
	}
}

/* Scripts see these names, so they are not translated. */
static const char *function_name(enum kernel_unknown which)
{
	if (which == KERNEL_UNKNOWN_MODULE)
		return "[unknown module]";
	if (which == KERNEL_GUEST || which == KERNEL_HYPERVISOR)
		return which == KERNEL_GUEST ? "[virtual machine]" : "[hypervisor]";
	if (which == KERNEL_UNKNOWN_CODE)
		return "[unknown kernel code]";
	if (which == KERNEL_HIDDEN && file_read_number("/proc/sys/kernel/kptr_restrict", 0) == 0)
		return "[hidden by perf_event_paranoid]";
	return "[hidden by kptr_restrict]";
}

struct object *kernel_get_unknown(struct object_store *store, enum kernel_unknown which)
{
	struct kernel_store *objects = kernel_store_of(store);
	LOCK_SCOPE(&objects->lock);
	if (!objects->unknown[which]) {
		bool is_hidden = which == KERNEL_HIDDEN || which == KERNEL_HIDDEN_IN_RECORDING;
		const char *name = function_name(which);
		struct fileless_object *fileless =
			fileless_create(OBJECT_KERNEL_UNKNOWN, is_hidden ? "[kernel]" : name);
		intern_function(fileless, name, 1);
		fileless->problem = explain(which);
		object_store_add(store, &fileless->object);
		objects->unknown[which] = &fileless->object;
	}
	return objects->unknown[which];
}
