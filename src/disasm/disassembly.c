/* Decodes machine code with capstone, which is loaded on first use. */
#include "disasm/disassembly.h"

#include <dlfcn.h>
#include <inttypes.h>

#include "base/memory.h"
#include "base/thread.h"
#include "disasm/instruction_set.h"

#define SPELL(number) #number
#define CAPSTONE_LIBRARY(major) "libcapstone.so." SPELL(major)

static const struct instruction_set *const instruction_sets[] = {
	&instruction_set_x86_64,
	&instruction_set_i386,
	&instruction_set_aarch64,
	&instruction_set_ppc64,
};

/* Relocating the library's tables takes milliseconds and megabytes that most runs never need. */
static struct {
	/* Held for every call too: capstone fills static tables on first use, with no lock. */
	pthread_mutex_t lock;
	bool is_loaded;
	__typeof__(cs_open) *open;
	__typeof__(cs_close) *close;
	__typeof__(cs_option) *option;
	__typeof__(cs_malloc) *allocate;
	__typeof__(cs_free) *release;
	__typeof__(cs_disasm_iter) *decode;
} capstone = {.lock = PTHREAD_MUTEX_INITIALIZER};

struct disassembler {
	struct object *object;
	const struct instruction_set *set;
	bool big_endian;
	csh handle;
	cs_insn *decoded;
};

static struct error *capstone_load(void)
{
	if (capstone.is_loaded)
		return NULL;
	void *library = dlopen(CAPSTONE_LIBRARY(CS_API_MAJOR), RTLD_NOW | RTLD_LOCAL);
	if (library) {
		capstone.open = dlsym(library, "cs_open");
		capstone.close = dlsym(library, "cs_close");
		capstone.option = dlsym(library, "cs_option");
		capstone.allocate = dlsym(library, "cs_malloc");
		capstone.release = dlsym(library, "cs_free");
		capstone.decode = dlsym(library, "cs_disasm_iter");
	}
	capstone.is_loaded = capstone.open && capstone.close && capstone.option &&
			     capstone.allocate && capstone.release && capstone.decode;
	if (capstone.is_loaded)
		return NULL;
	return error_advise(error_create(_("cannot load the disassembler: %s"), dlerror()),
			    _("Install capstone (on Debian, the package libcapstone%d)."),
			    CS_API_MAJOR);
}

struct error *disassembler_create_for(const struct arch *arch, bool big_endian,
				      struct disassembler **disassembler)
{
	const struct instruction_set *set = NULL;
	for (size_t i = 0; i < ARRAY_COUNT(instruction_sets); i++)
		if (instruction_sets[i]->arch == arch)
			set = instruction_sets[i];
	if (!set)
		return error_create(_("cannot decode the code: its architecture is not known"));

	LOCK_SCOPE(&capstone.lock);
	TRY(capstone_load());
	big_endian = big_endian && set->follows_byte_order;
	csh handle;
	if (capstone.open(set->capstone_arch,
			  set->capstone_mode | (big_endian ? CS_MODE_BIG_ENDIAN : 0), &handle))
		return error_create(_("cannot decode the code: capstone was built without %s"),
				    arch->name);
	if (set->capstone_arch == CS_ARCH_X86)
		capstone.option(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);

	*disassembler = xmalloc(sizeof(**disassembler));
	**disassembler = (struct disassembler){
		.set = set,
		.big_endian = big_endian,
		.handle = handle,
		.decoded = capstone.allocate(handle),
	};
	return NULL;
}

struct error *disassembler_create(struct object *object, struct disassembler **disassembler)
{
	const struct object_identity *identity = object_identity(object);
	TRY(disassembler_create_for(identity->arch, identity->big_endian, disassembler));
	(*disassembler)->object = object;
	return NULL;
}

void disassembler_destroy(struct disassembler *disassembler)
{
	if (!disassembler)
		return;
	LOCK_SCOPE(&capstone.lock);
	capstone.release(disassembler->decoded, 1);
	capstone.close(&disassembler->handle);
	free(disassembler);
}

static void set_bytes(struct instruction *instruction, const uint8_t *bytes, size_t size)
{
	instruction->size = size;
	memcpy(instruction->bytes, bytes, size);
}

static void copy_cut(char *destination, size_t capacity, const char *text)
{
	size_t length = strnlen(text, capacity - 1);
	memcpy(destination, text, length);
	destination[length] = '\0';
}

void disassembler_decode(struct disassembler *disassembler, const uint8_t *bytes, size_t size,
			 uint64_t address, struct instruction *instruction)
{
	const struct instruction_set *set = disassembler->set;
	cs_insn *decoded = disassembler->decoded;
	*instruction = (struct instruction){.address = address};
	size = MIN(size, INSTRUCTION_MAX_BYTES);
	size_t length = set->measure(bytes, size, disassembler->big_endian);

	const uint8_t *next = bytes;
	size_t left = size;
	LOCK_SCOPE(&capstone.lock);
	bool is_named = capstone.decode(disassembler->handle, &next, &left, &address, decoded);
	/* Where capstone gets the length of a new encoding wrong, its text is wrong too. */
	if (is_named && (!length || length == decoded->size)) {
		set_bytes(instruction, bytes, decoded->size);
		copy_cut(instruction->mnemonic, sizeof(instruction->mnemonic), decoded->mnemonic);
		copy_cut(instruction->operands, sizeof(instruction->operands), decoded->op_str);
	} else if (length) {
		set_bytes(instruction, bytes, length);
		instruction->kind = INSTRUCTION_OPAQUE;
	} else {
		set_bytes(instruction, bytes, MIN(size, set->unit_bytes));
		instruction->kind = INSTRUCTION_UNDECODABLE;
		return;
	}
	set->classify(instruction, disassembler->big_endian);
}

bool disassembler_read_one(struct disassembler *disassembler, uint64_t address,
			   struct instruction *instruction)
{
	uint8_t bytes[INSTRUCTION_MAX_BYTES];
	size_t size = object_read(disassembler->object, address, bytes, sizeof(bytes));
	if (size)
		disassembler_decode(disassembler, bytes, size, address, instruction);
	return size > 0;
}

static void append_undecodable(instruction_list *list, uint64_t address, const uint8_t *bytes,
			       size_t size)
{
	const size_t row_bytes = 8;
	for (size_t done = 0; done < size; done += row_bytes) {
		struct instruction row = {.address = address + done,
					  .kind = INSTRUCTION_UNDECODABLE};
		set_bytes(&row, bytes + done, MIN(row_bytes, size - done));
		vector_push(list, row);
	}
}

struct error *disassembler_read_range(struct disassembler *disassembler, uint64_t start,
				      uint64_t end, const uint64_t *boundaries,
				      size_t boundary_count, instruction_list *list)
{
	const char *name = object_identity(disassembler->object)->name;
	if (end <= start)
		return NULL;
	if (end - start > DISASSEMBLY_MAX_BYTES)
		return error_create(
			_("cannot decode the code at %#" PRIx64 " in %s: it is larger than %d MiB"),
			start, name, DISASSEMBLY_MAX_BYTES >> 20);
	size_t size = end - start;
	AUTO_FREE uint8_t *bytes = xmalloc(size);
	if (object_read(disassembler->object, start, bytes, size) < size)
		return error_create(_("cannot read the code at %#" PRIx64 " in %s"), start, name);

	size_t boundary = 0;
	for (size_t offset = 0; offset < size;) {
		struct instruction instruction;
		disassembler_decode(disassembler, bytes + offset, size - offset, start + offset,
				    &instruction);
		if (instruction.kind != INSTRUCTION_UNDECODABLE) {
			vector_push(list, instruction);
			offset += instruction.size;
			continue;
		}
		while (boundary < boundary_count && boundaries[boundary] <= start + offset)
			boundary++;
		size_t resume =
			boundary < boundary_count ? MIN(boundaries[boundary] - start, size) : size;
		append_undecodable(list, start + offset, bytes + offset, resume - offset);
		offset = resume;
	}
	return NULL;
}

static int compare_address_to_instruction(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key;
	const struct instruction *instruction = item;
	if (address < instruction->address)
		return -1;
	return address - instruction->address >= instruction->size;
}

const struct instruction *instruction_list_find(const instruction_list *list, uint64_t address)
{
	if (!list->count)
		return NULL;
	return bsearch(&address, list->items, list->count, sizeof(*list->items),
		       compare_address_to_instruction);
}
