/* Lets libunwind read a sample as if it were a stopped process. */
#include "unwind/walk_libunwind.h"

#include <dwarf.h>
#include <libunwind.h>
#include <link.h>

#include "base/memory.h"

/* Exported for remote unwinders, but in no installed header. */
#define dwarf_search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int dwarf_search_unwind_table(unw_addr_space_t space, unw_word_t pc, unw_dyn_info_t *table,
			      unw_proc_info_t *info, int need_unwind_info, void *argument);

/* The linker's name for this program's own ELF header. */
extern const ElfW(Ehdr) __ehdr_start;

enum { BLOCK_BYTES = 256, BLOCK_COUNT = 1024 };

/* libunwind reads unwind data a byte at a time, which a system call each would make crawl. */
struct block {
	struct object *object;
	uint64_t start;
	uint8_t bytes[BLOCK_BYTES];
};

struct libunwind_space {
	unw_addr_space_t space;
	struct walk *walk;
	struct mapping mapping; /* whose unwind data is being read */
	bool left_the_copy, has_guessed;
	struct block blocks[BLOCK_COUNT];
};

static bool space_read(struct libunwind_space *space, uint64_t address, void *buffer, size_t size)
{
	for (uint8_t *next = buffer; size > 0; size--, address++) {
		uint64_t start = address - address % BLOCK_BYTES;
		struct block *block = &space->blocks[hash_u64(start) % BLOCK_COUNT];
		if (block->object != space->mapping.object || block->start != start) {
			*block = (struct block){.start = start};
			if (!object_read(space->mapping.object, start, block->bytes, BLOCK_BYTES))
				return false;
			block->object = space->mapping.object;
		}
		*next++ = block->bytes[address - start];
	}
	return true;
}

/* The address of .eh_frame_hdr in the object, or 0. */
static uint64_t space_find_search_table(struct libunwind_space *space)
{
	uint64_t base;
	ElfW(Ehdr) file;
	ElfW(Phdr) segment;
	if (!object_address_of_offset(space->mapping.object, 0, &base) ||
	    !space_read(space, base, &file, sizeof(file)))
		return 0;
	for (unsigned i = 0; i < file.e_phnum; i++) {
		if (!space_read(space, base + file.e_phoff + i * sizeof(segment), &segment,
				sizeof(segment)))
			break;
		if (segment.p_type == PT_GNU_EH_FRAME)
			return segment.p_vaddr;
	}
	return 0;
}

static int find_proc_info(unw_addr_space_t address_space, unw_word_t pc, unw_proc_info_t *info,
			  int need_unwind_info, void *argument)
{
	struct libunwind_space *space = argument;
	const struct mapping *mapping =
		machine_find_mapping(space->walk->machine, space->walk->process, pc);
	if (!mapping)
		return -UNW_ENOINFO;
	space->mapping = *mapping;

	struct {
		uint8_t version, pointer_encoding, count_encoding, table_encoding;
		uint32_t pointer, count;
	} header;
	uint64_t address = space_find_search_table(space);
	if (!address || !space_read(space, address, &header, sizeof(header)) ||
	    header.count_encoding != DW_EH_PE_udata4 ||
	    header.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return -UNW_ENOINFO;
	unw_dyn_info_t table = {
		.format = UNW_INFO_FORMAT_REMOTE_TABLE,
		.start_ip = mapping->start,
		.end_ip = mapping->end,
		.u.rti.segbase = mapping->bias + address,
		.u.rti.table_data = mapping->bias + address + sizeof(header),
		.u.rti.table_len =
			(unw_word_t)header.count * 2 * sizeof(int32_t) / sizeof(unw_word_t),
	};
	return dwarf_search_unwind_table(address_space, pc, &table, info, need_unwind_info,
					 argument);
}

static int access_memory(UNUSED unw_addr_space_t address_space, unw_word_t address,
			 unw_word_t *value, int write, void *argument)
{
	struct libunwind_space *space = argument;
	const struct walk *walk = space->walk;
	uint64_t word;
	if (write)
		return -UNW_EINVAL;
	if (stack_copy_read(&walk->stack, address, &word)) {
		*value = word;
		return 0;
	}
	/* An epilogue has popped the frame pointer from just below the copy. */
	enum { POPPED_MAX_BYTES = 128 };
	if (walk->stack.start - address <= POPPED_MAX_BYTES &&
	    frame_state_get(&walk->innermost, walk->arch->frame_pointer, &word)) {
		*value = word;
		return 0;
	}
	if (space->mapping.object &&
	    space_read(space, address - space->mapping.bias, value, sizeof(*value)))
		return 0;
	/* It also reads pointers to exception handlers, which only the live process has. */
	space->left_the_copy = address > walk->stack.start;
	*value = 0;
	return space->left_the_copy ? -UNW_EINVAL : 0;
}

/* libunwind numbers the integer registers as DWARF does, and asks for no other but the pc. */
static int access_register(UNUSED unw_addr_space_t address_space, unw_regnum_t number,
			   unw_word_t *value, int write, void *argument)
{
	const struct walk *walk = ((struct libunwind_space *)argument)->walk;
	uint64_t word = walk->innermost.pc;
	if (write || (number < walk->arch->register_count &&
		      !frame_state_get(&walk->innermost, (uint64_t)number, &word)))
		return -UNW_EBADREG;
	*value = word;
	return 0;
}

static void put_unwind_info(UNUSED unw_addr_space_t address_space, UNUSED unw_proc_info_t *info,
			    UNUSED void *argument)
{
}

static int get_dynamic_info(UNUSED unw_addr_space_t address_space, UNUSED unw_word_t *list,
			    UNUSED void *argument)
{
	return -UNW_ENOINFO;
}

/* On aarch64 it asks this, with no check for NULL, once unwind data has failed and it would guess.
 */
static int get_procedure_name(UNUSED unw_addr_space_t address_space, UNUSED unw_word_t address,
			      UNUSED char *name, UNUSED size_t size, UNUSED unw_word_t *offset,
			      void *argument)
{
	((struct libunwind_space *)argument)->has_guessed = true;
	return -UNW_ENOINFO;
}

#define STRIPS_SIGNATURES (UNW_VERSION_MAJOR > 1 || UNW_VERSION_MINOR >= 8)
#if STRIPS_SIGNATURES
static unw_word_t get_signature_bits(UNUSED unw_addr_space_t address_space, void *argument)
{
	return ((struct libunwind_space *)argument)->walk->arch->return_address_tag_bits;
}
#endif

struct libunwind_space *libunwind_space_create(void)
{
	unw_accessors_t accessors = {
		.find_proc_info = find_proc_info,
		.put_unwind_info = put_unwind_info,
		.get_dyn_info_list_addr = get_dynamic_info,
		.access_mem = access_memory,
		.access_reg = access_register,
		.get_proc_name = get_procedure_name,
#if STRIPS_SIGNATURES
		.ptrauth_insn_mask = get_signature_bits,
#endif
	};
	unw_addr_space_t address_space = unw_create_addr_space(&accessors, 0);
	if (!address_space)
		return NULL;
	/* Its cache goes by pc alone, and one space serves every process. */
	unw_set_caching_policy(address_space, UNW_CACHE_NONE);
	struct libunwind_space *space = xcalloc(1, sizeof(*space));
	space->space = address_space;
	return space;
}

void libunwind_space_destroy(struct libunwind_space *space)
{
	if (space)
		unw_destroy_addr_space(space->space);
	free(space);
}

bool libunwind_supports(const struct arch *arch)
{
	return arch->elf_machine == __ehdr_start.e_machine;
}

/* On aarch64 libunwind leaves out a caller whose frame pointer is 0, as that of a root is. */
static bool walk_push_root(struct walk *walk, unw_cursor_t *cursor)
{
	const struct arch *arch = walk->arch;
	enum unwind_end unused;
	struct code_location caller;
	struct rule rule;
	unw_word_t link;
	return arch->perf_link_register != ARCH_NO_REGISTER &&
	       unw_get_reg(cursor, arch->perf_link_register, &link) == 0 &&
	       walk_peek_caller(walk, link, &caller, &rule) && rule.kind == RULE_OUTERMOST &&
	       walk_push(walk, (link & ~arch->return_address_tag_bits) - 1, FRAME_PROVEN, &unused);
}

enum unwind_end walk_by_libunwind(struct walk *walk, struct libunwind_space *space)
{
	enum unwind_end end = UNWIND_NO_DATA;
	unw_cursor_t cursor;
	space->walk = walk;
	space->mapping.object = NULL;
	space->left_the_copy = space->has_guessed = false;
	if (unw_init_remote(&cursor, space->space, space) != 0)
		return end;
	enum frame_evidence evidence = FRAME_EXACT;
	for (uint64_t address = walk->innermost.pc; walk_push(walk, address, evidence, &end);) {
		if (walk->rule.kind == RULE_OUTERMOST)
			return UNWIND_COMPLETE;
		/* Without unwind data libunwind would guess. */
		unw_proc_info_t info;
		unw_word_t pc;
		if (!walk->rule.from_cfi ||
		    unw_get_proc_info_by_ip(space->space, address, &info, space) != 0)
			return UNWIND_NO_DATA;
		if (unw_step(&cursor) <= 0 || space->has_guessed ||
		    unw_get_reg(&cursor, UNW_REG_IP, &pc) != 0) {
			end = space->left_the_copy ? UNWIND_COPY_TOO_SHORT : UNWIND_NO_DATA;
			return walk_push_root(walk, &cursor) || walk_reached_thread_start(walk)
				       ? UNWIND_COMPLETE
				       : end;
		}
		evidence = walk->rule.is_signal_frame ? FRAME_EXACT : FRAME_PROVEN;
		address = (pc & ~walk->arch->return_address_tag_bits) - (evidence != FRAME_EXACT);
	}
	return end;
}
