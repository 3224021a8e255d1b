/* Tells enums from flags, and function pointers from other pointers. */
#include "values/meaning.h"

#include "base/memory.h"

enum value_format value_format_of_sign(enum type_sign sign)
{
	return sign == SIGN_SIGNED     ? VALUE_SIGNED
	       : sign == SIGN_UNSIGNED ? VALUE_UNSIGNED
				       : VALUE_HEX;
}

enum value_format type_natural_format(struct type type)
{
	struct type_facts facts = type_facts(type);
	if (facts.kind == TYPE_FLOAT)
		return facts.sign && (facts.bytes == 4 || facts.bytes == 8) ? VALUE_FLOAT
									    : VALUE_HEX;
	return value_format_of_sign(facts.sign);
}

/*
 * Most are single bits, and the rest are made of those or are masks. 1, 2 and perhaps 3 and 4 is
 * how any enum begins, so one that merely counts is not taken for flags.
 */
static bool are_flags(const struct value_meaning *meaning)
{
	uint64_t single_bits = 0, all_bits = 0, greatest = 0;
	size_t single_count = 0, count = 0;
	vector_for_each (enumerator, &meaning->enumerators) {
		bool is_single = __builtin_popcountll(enumerator->bits) == 1;
		single_bits |= is_single ? enumerator->bits : 0;
		uint64_t run = enumerator->bits
				       ? enumerator->bits >> __builtin_ctzll(enumerator->bits)
				       : 0;
		if (run >= 7 && !(run & (run + 1)) && meaning->enumerators.count > 3)
			continue;
		all_bits |= enumerator->bits;
		greatest = MAX(greatest, enumerator->bits);
		single_count += is_single;
		count += enumerator->bits != 0;
	}
	return all_bits == single_bits && 2 * single_count > count && greatest > count &&
	       single_count > 1;
}

static struct value_meaning enum_meaning(struct type type)
{
	struct value_meaning meaning = {0};
	AUTO_VECTOR type_enumerator_list enumerators = {0};
	type_enumerators(type, &enumerators);
	enum value_format format = type_natural_format(type);
	unsigned bits = 8 * (unsigned)MIN(type_size(type), sizeof(uint64_t));
	vector_for_each (each, &enumerators)
		vector_push(&meaning.enumerators,
			    (struct enumerator){xstrdup(each->name),
						value_widen(format, bits, each->bits)});
	meaning.sense = are_flags(&meaning) ? SENSE_FLAGS : SENSE_ENUM;
	return meaning;
}

struct value_meaning type_meaning(struct type type, bool in_kernel)
{
	struct type_facts facts = type_facts(type);
	if (facts.kind == TYPE_ENUM)
		return enum_meaning(type);
	if (facts.kind == TYPE_POINTER && type_kind(facts.target) == TYPE_FUNCTION)
		return (struct value_meaning){.sense = SENSE_CODE_POINTER};
	return (struct value_meaning){.sense = facts.kind == TYPE_POINTER && in_kernel
						       ? SENSE_KERNEL_POINTER
						       : SENSE_NUMBER};
}

bool name_suggests_errno(const char *name)
{
	static const char *const names[] = {"err", "error", "errno", "ret", "retval", "rc"};
	for (size_t i = 0; i < ARRAY_COUNT(names); i++)
		if (string_equal(names[i], name))
			return true;
	return false;
}
