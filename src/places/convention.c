/* Follows the System V ABI for x86-64, AAPCS64, and for words alone the other conventions. */
#include "places/convention.h"

enum { MAX_NESTING = 8, MAX_MEMBERS_SEEN = 256 };

static const struct arch_convention *convention_of(const struct probe_site *site)
{
	const struct arch *arch = object_identity(site->object)->arch;
	return probe_site_is_kernel(site) ? arch->kernel_calls
	       : probe_site_is_go(site)	  ? arch->go_calls
					  : arch->calls;
}

static struct operand register_operand(uint8_t number, uint64_t addend)
{
	return (struct operand){.base = OPERAND_REGISTER, .number = number, .addend = addend};
}

static const char *not_known(void)
{
	return _("passed in a way that only debug data can tell");
}

const char *convention_argument(const struct probe_site *site, uint64_t number,
				struct operand *operand)
{
	const struct arch *arch = object_identity(site->object)->arch;
	const struct arch_convention *convention = convention_of(site);
	if (number <= convention->register_count) {
		*operand = register_operand(convention->registers[number - 1], 0);
		return NULL;
	}
	if (!convention->continues_on_stack)
		return not_known();
	uint64_t words = number - 1 - convention->register_count;
	*operand = register_operand(arch->stack_pointer,
				    convention->stack_offset + words * arch->word_bytes);
	return operand_load(operand);
}

/* Is it all integers and pointers, each at its natural alignment and of a word at most? */
static bool is_plain(struct type type, uint64_t word_bytes, int depth, int *members_left)
{
	for (; type_kind(type) == TYPE_ARRAY && depth < MAX_NESTING; depth++)
		type = type_target(type);
	enum type_kind kind = type_kind(type);
	if (kind == TYPE_INTEGER || kind == TYPE_ENUM || kind == TYPE_POINTER)
		return type_size(type) <= word_bytes;
	AUTO_VECTOR type_member_list members = {0};
	if (depth >= MAX_NESTING || !type_members(type, &members))
		return false;
	vector_for_each (member, &members) {
		uint64_t size = type_is_aggregate(member->type) ? 1 : type_size(member->type) ?: 1;
		if (--*members_left < 0 || (!member->bit_size && member->bit_offset / 8 % size) ||
		    !is_plain(member->type, word_bytes, depth + 1, members_left))
			return false;
	}
	return true;
}

static bool goes_in_integer_registers(const struct passing *passing, struct type type)
{
	int members_left = MAX_MEMBERS_SEEN;
	return is_plain(type, passing->arch->word_bytes, 0, &members_left);
}

static bool is_large(const struct passing *passing, struct type type)
{
	return type_size(type) > 2 * (uint64_t)passing->arch->word_bytes;
}

struct passing passing_start(const struct probe_site *site, struct type prototype)
{
	struct passing passing = {object_identity(site->object)->arch, convention_of(site), 0, 0,
				  false};
	struct type result = type_target(prototype);
	enum arch_structures rule = passing.convention->structures;
	AUTO_VECTOR type_member_list parameters = {0};
	type_parameters(prototype, &parameters);
	bool is_variadic =
		parameters.count && type_kind(vector_last(&parameters).type) == TYPE_VOID;
	if (rule == STRUCTURES_UNKNOWN)
		passing.is_lost = is_variadic || type_is_aggregate(result);
	else if (rule == STRUCTURES_LARGE_ON_STACK && is_large(&passing, result))
		passing.registers_used = 1; /* for where the result goes */
	else if (rule == STRUCTURES_LARGE_ON_STACK && type_is_aggregate(result))
		passing.is_lost = !goes_in_integer_registers(&passing, result);
	return passing;
}

static struct place take_registers(struct passing *passing, uint64_t size)
{
	uint64_t word = passing->arch->word_bytes;
	const uint8_t *registers = passing->convention->registers;
	if (size <= word)
		return place_of_operand(register_operand(registers[passing->registers_used++], 0),
					false);
	struct place place = {0};
	for (uint64_t start = 0; start < size; start += word)
		place.pieces[place.count++] = (struct piece){
			.start = start,
			.size = MIN(word, size - start),
			.operand = register_operand(registers[passing->registers_used++], 0),
		};
	return place;
}

static struct place take_stack(struct passing *passing, uint64_t size)
{
	const struct arch_convention *convention = passing->convention;
	if (!convention->continues_on_stack)
		return place_of_refusal(not_known());
	uint64_t offset = convention->stack_offset + passing->stack_used;
	passing->stack_used += roundup(size, passing->arch->word_bytes);
	return place_of_operand(register_operand(passing->arch->stack_pointer, offset), true);
}

static struct place take_words(struct passing *passing, uint64_t size)
{
	const struct arch_convention *convention = passing->convention;
	uint64_t words = howmany(size, passing->arch->word_bytes);
	if (passing->registers_used + words <= convention->register_count)
		return take_registers(passing, size);
	/* On x86-64 a later argument may still take the register that is left. */
	if (convention->structures == STRUCTURES_LARGE_BY_REFERENCE)
		passing->registers_used = convention->register_count;
	return take_stack(passing, size);
}

static struct place take_reference(struct passing *passing)
{
	struct place place = take_words(passing, passing->arch->word_bytes);
	struct piece *pointer = &place.pieces[0];
	if (!pointer->refusal && pointer->in_memory)
		pointer->refusal = operand_load(&pointer->operand);
	pointer->in_memory = true;
	return place;
}

struct place passing_next(struct passing *passing, struct type type)
{
	enum arch_structures rule = passing->convention->structures;
	uint64_t size = type_size(type);
	passing->is_lost |= !goes_in_integer_registers(passing, type) ||
			    (rule == STRUCTURES_UNKNOWN && type_is_aggregate(type));
	if (passing->is_lost)
		return place_of_refusal(not_known());
	if (!size)
		return place_of_refusal(_("of a type that probes cannot read"));
	if (!is_large(passing, type))
		return take_words(passing, size);
	return rule == STRUCTURES_LARGE_ON_STACK ? take_stack(passing, size)
						 : take_reference(passing);
}
