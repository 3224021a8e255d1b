/* Chooses the kernel's type for a value, and the load that reads exactly its bytes. */
#include "values/fetch_value.h"

#include "base/memory.h"
#include "places/operand_text.h"
#include "places/translation.h"
#include "values/composite_build.h"
#include "values/meaning.h"

enum { KERNEL_MAX_ARRAY_COUNT = 64 };

static const char format_letters[] = {
	[VALUE_SIGNED] = 's', [VALUE_UNSIGNED] = 'u', [VALUE_HEX] = 'x', [VALUE_FLOAT] = 'x'};

static bool is_big_endian(const struct variable_part *part)
{
	return object_identity(part->site->object)->big_endian;
}

/* Where a number lies in what the kernel fetches: `shift` bits up in a container of `bytes`. */
struct container {
	struct operand operand;
	unsigned bytes, shift;
};

static unsigned bytes_to_hold(uint64_t bits)
{
	return bits <= 8 ? 1 : bits <= 16 ? 2 : bits <= 32 ? 4 : 8;
}

static struct error *find_container(const struct variable_part *part, unsigned bits,
				    struct container *container)
{
	uint64_t start = part->bit_offset / 8, shift = part->bit_offset % 8;
	struct piece piece = place_find(&part->place, start, (shift + bits + 7) / 8);
	if (piece.refusal)
		return error_create("%s", piece.refusal);
	container->operand = piece.operand;
	unsigned room = 64;
	if (piece.in_memory) {
		container->operand.addend += start - piece.start;
		const char *refusal = operand_load(&container->operand);
		if (refusal)
			return error_create("%s", refusal);
	} else {
		shift += 8 * MIN(start - piece.start, 8);
		if (piece.operand.base != OPERAND_CONSTANT || piece.operand.load_count)
			room = 8U * part->arch->word_bytes;
	}
	/* Where part of a big-endian register lies depends on more than the DWARF says. */
	bool is_part_of_register =
		!piece.in_memory && (shift || part->bit_size || (!piece.size && part->is_part));
	if (shift + bits > room || (is_part_of_register && is_big_endian(part)))
		return error_create(_("split over several places"));
	container->bytes = bytes_to_hold(shift + bits);
	container->shift =
		is_big_endian(part) ? 8 * container->bytes - shift - bits : (unsigned)shift;
	return NULL;
}

static bool needs_composite(const struct variable_part *part, unsigned bits)
{
	uint64_t start = part->bit_offset / 8, size = (part->bit_offset % 8 + bits + 7) / 8;
	struct piece piece = place_find(&part->place, start, 1);
	if (piece.refusal)
		return false;
	return part->is_in_virtual_base || piece.is_computed ||
	       (!piece.in_memory && operand_needs_arithmetic(&piece.operand)) ||
	       (piece.size && start + size > piece.start + piece.size);
}

static struct error *fetch_number(const struct variable_part *part, unsigned bits,
				  struct fetch *fetch)
{
	fetch->value_bits = bits;
	fetch->bytes = bytes_to_hold(bits);
	if (needs_composite(part, bits))
		return composite_of_number(part, bits, fetch->format, &fetch->composite);
	struct container container = {0};
	TRY(find_container(part, bits, &container));
	fetch->bytes = container.bytes;
	if (bits == 8 * container.bytes)
		fetch->type = xasprintf("%c%u", format_letters[fetch->format], bits);
	else
		fetch->type = xasprintf("b%u@%u/%u", bits, container.shift, 8 * container.bytes);
	return operand_format(part, &container.operand, &fetch->expression);
}

/* For a string or an array: the selected aggregate itself, or what a pointer points at. */
static struct error *fetch_memory(struct variable_part *part, struct fetch *fetch)
{
	if (!type_is_aggregate(part->type) && !variable_part_is_raw_memory(part)) {
		uint64_t size = variable_part_size(part);
		if (part->bit_size || (size && size != part->arch->word_bytes))
			return error_create(_("neither a pointer nor an array"));
		TRY(variable_part_follow(part));
	}
	struct operand address;
	TRY(variable_part_address(part, &address));
	const char *refusal = operand_load(&address);
	if (refusal)
		return error_create("%s", refusal);
	return operand_format(part, &address, &fetch->expression);
}

static bool is_counted_string(struct type type)
{
	return type_counted_string(type).bytes;
}

static struct error *fetch_counted_string(struct variable_part *part, struct fetch *fetch)
{
	struct counted_string members = type_counted_string(part->type);
	struct variable_part length = *part;
	CLEANUP(fetch_deinit) struct fetch counted = {0};
	TRY(variable_part_step(&length, &(struct probe_step){STEP_DOT, (char *)members.length, 0}));
	TRY(fetch_number(&length, 8U * part->arch->word_bytes, &counted));
	if (counted.composite)
		return error_create("%s", translation_too_complex());
	fetch->length = TAKE(counted.expression);
	fetch->format = VALUE_STRING;
	fetch->bytes = 1;
	fetch->array_count = KERNEL_MAX_ARRAY_COUNT;
	fetch->type = xasprintf("x8[%d]", KERNEL_MAX_ARRAY_COUNT);
	TRY(variable_part_step(part, &(struct probe_step){STEP_DOT, (char *)members.bytes, 0}));
	TRY(fetch_memory(part, fetch));
	part->pointer_count -= part->pointer_count > 0; /* an empty string's pointer may be null */
	return NULL;
}

static struct error *fetch_string(struct variable_part *part, const char *type, struct fetch *fetch)
{
	if (is_counted_string(part->type))
		return fetch_counted_string(part, fetch);
	if (type_is_aggregate(part->type) && type_kind(part->type) != TYPE_ARRAY)
		return error_create(_("neither a pointer nor an array"));
	fetch->format = VALUE_STRING;
	fetch->type = xstrdup(type);
	return fetch_memory(part, fetch);
}

static bool is_string(const struct variable_part *part)
{
	struct operand address;
	if (type_kind(part->type) != TYPE_ARRAY || !type_is_plain_char(type_target(part->type)))
		return is_counted_string(part->type);
	AUTO_ERROR struct error *scattered = variable_part_address(part, &address);
	return !scattered;
}

static enum value_format natural_format(const struct variable_part *part)
{
	if (!part->untyped_bytes)
		return type_natural_format(part->type);
	if (part->is_untyped_float)
		return part->untyped_bytes >= sizeof(float) ? VALUE_FLOAT : VALUE_HEX;
	return value_format_of_sign(part->untyped_sign);
}

static struct error *fetch_by_own_type(struct variable_part *part, struct fetch *fetch)
{
	if (is_string(part))
		return fetch_string(part, "string", fetch);
	if (type_is_aggregate(part->type))
		return composite_of_aggregate(part, true, &fetch->composite);
	uint64_t size = variable_part_size(part);
	if (!size || size > 8 || size != bytes_to_hold(8 * size) || part->bit_size > 64)
		return error_create(_("of a type that probes cannot read"));
	fetch->format = natural_format(part);
	fetch->meaning = type_meaning(part->type, probe_site_is_kernel(part->site));
	return fetch_number(part, part->bit_size ?: 8 * size, fetch);
}

static struct error *fetch_symbol(struct variable_part *part, struct fetch *fetch)
{
	uint8_t word_bytes = part->arch->word_bytes;
	if (part->bit_size ||
	    (variable_part_size(part) != word_bytes && !variable_part_is_raw_memory(part)))
		return error_create(_("not of the size of an address"));
	fetch->format = VALUE_HEX;
	fetch->meaning.sense = SENSE_SYMBOL;
	TRY(fetch_number(part, 8U * word_bytes, fetch));
	if (probe_site_is_kernel(part->site) && fetch->type && fetch->type[0] == 'x') {
		free(fetch->type);
		fetch->type = xstrdup("symbol");
	}
	return NULL;
}

/* s, u or x, then perhaps a width, then perhaps [COUNT]. */
static bool parse_number_type(const char *type, struct fetch *fetch, unsigned long *bits)
{
	const char *letter = memchr(format_letters, type[0], VALUE_HEX + 1);
	if (!letter)
		return false;
	fetch->format = (enum value_format)(letter - format_letters);
	char *rest;
	*bits = strtoul(type + 1, &rest, 10);
	if (type[1] && *bits != 8 && *bits != 16 && *bits != 32 && *bits != 64)
		return false;
	if (*rest != '[')
		return !*rest;
	unsigned long count = strtoul(rest + 1, &rest, 10);
	fetch->array_count = count;
	return count >= 1 && count <= KERNEL_MAX_ARRAY_COUNT && string_equal(rest, "]");
}

static struct error *fetch_by_given_type(struct variable_part *part, const char *type,
					 struct fetch *fetch)
{
	if (string_equal(type, "string") || string_equal(type, "ustring"))
		return fetch_string(part, type, fetch);
	if (string_equal(type, "symbol"))
		return fetch_symbol(part, fetch);
	unsigned long bits;
	if (!parse_number_type(type, fetch, &bits))
		return error_advise(error_usage(_("%s is not a type"), type),
				    _("The types are u, s and x with 8, 16, 32 or 64, arrays such "
				      "as x8[16] of up to 64, string, ustring and symbol."));
	if (fetch->array_count) {
		fetch->bytes = bits / 8;
		fetch->value_bits = bits;
		fetch->type = xasprintf("%c%lu[%u]", type[0], bits, fetch->array_count);
		return fetch_memory(part, fetch);
	}
	uint64_t own_bits = part->bit_size ?: 8 * variable_part_size(part);
	if (bits && variable_part_is_raw_memory(part))
		own_bits = bits;
	if (!own_bits || (!bits && (own_bits > 64 || type_is_aggregate(part->type))))
		return error_create(_("of a type that probes cannot read"));
	/* Bits beyond the variable's own would be its neighbour's, or stale. */
	return fetch_number(part, bits ? MIN(bits, own_bits) : own_bits, fetch);
}

struct error *fetch_value(struct variable_part *part, const char *type, struct fetch *fetch)
{
	if (type_kind(part->type) == TYPE_REFERENCE)
		TRY(variable_part_follow(part));
	TRY(type ? fetch_by_given_type(part, type, fetch) : fetch_by_own_type(part, fetch));

	for (size_t i = 0; i < part->pointer_count; i++) {
		struct operand pointer = part->pointers[i];
		if (operand_is_address(&pointer))
			continue;
		char *expression = NULL;
		pointer.addend = 0;
		TRY(operand_format(part, &pointer, &expression));
		vector_push(&fetch->pointers, expression);
	}
	return NULL;
}

struct error *fetch_check_value(struct variable_part *part)
{
	CLEANUP(fetch_deinit) struct fetch fetch = {0};
	if (type_kind(part->type) == TYPE_REFERENCE)
		TRY(variable_part_follow(part));
	if (type_is_aggregate(part->type) && !is_string(part))
		return composite_of_aggregate(part, false, &fetch.composite);
	return fetch_value(part, NULL, &fetch);
}
