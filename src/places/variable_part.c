/* Walks a variable's type and its place side by side. */
#include "places/variable_part.h"

#include <dwarf.h>

#include "base/text.h"
#include "places/translation.h"
#include "sites/suggestions.h"

struct variable_part variable_part_of_nothing(const struct probe_site *site)
{
	return (struct variable_part){
		.site = site, .arch = object_identity(site->object)->arch, .is_at_site = true};
}

void variable_part_select(struct variable_part *part, const struct site_variable *variable)
{
	part->variable_name = variable->name;
	part->in_dwarf = variable->in_dwarf;
	part->place = variable->place;
	part->type = variable->type;
}

void variable_part_select_raw(struct variable_part *part, struct operand operand, bool in_memory)
{
	part->place = place_of_operand(operand, in_memory);
	part->type = (struct type){0};
	part->untyped_bytes = part->arch->word_bytes;
	part->untyped_sign = SIGN_UNKNOWN;
	part->is_untyped_float = false;
}

uint64_t variable_part_size(const struct variable_part *part)
{
	return part->untyped_bytes ?: type_size(part->type);
}

static struct error *refuse_virtual_base(void)
{
	return error_create(_("reached through a virtual base, which a probe cannot follow"));
}

struct error *variable_part_address(const struct variable_part *part, struct operand *address)
{
	struct piece piece = place_find(&part->place, part->bit_offset / 8, 1);
	if (!piece.refusal && (!piece.in_memory || piece.size))
		piece.refusal = _("not in memory as a whole");
	if (piece.refusal)
		return error_create("%s", piece.refusal);
	*address = piece.operand;
	address->addend += part->bit_offset / 8;
	return part->is_in_virtual_base ? refuse_virtual_base() : NULL;
}

/* The pointer is gone, but the compiler says which variable it would point into. */
static bool follow_implicit_pointer(struct variable_part *part, const struct piece *piece)
{
	const Dwarf_Op *op = piece->expression.ops;
	struct site_variable target;
	if (piece->expression.count != 1 ||
	    (op->atom != DW_OP_implicit_pointer && op->atom != DW_OP_GNU_implicit_pointer) ||
	    (int64_t)op->number2 < 0 ||
	    !site_implicit_target(part->site, &part->in_dwarf, op, &target))
		return false;
	target.type = type_target(part->type);
	variable_part_select(part, &target);
	part->bit_offset = 8 * op->number2;
	return true;
}

struct error *variable_part_follow(struct variable_part *part)
{
	uint64_t start = part->bit_offset / 8;
	struct piece piece = place_find(&part->place, start, part->arch->word_bytes);
	struct operand pointer = piece.operand;
	if (part->is_in_virtual_base)
		return refuse_virtual_base();
	if (start == piece.start && follow_implicit_pointer(part, &piece))
		return NULL;
	if (!piece.refusal && piece.is_computed) {
		piece.refusal = _("at a computed address, which a probe cannot follow");
	} else if (!piece.refusal && piece.in_memory) {
		pointer.addend += start - piece.start;
		piece.refusal = operand_load(&pointer);
	} else if (!piece.refusal && start != piece.start) {
		piece.refusal = translation_too_complex();
	}
	if (!piece.refusal && part->pointer_count == OPERAND_MAX_LOADS)
		piece.refusal = _("behind too many pointers");
	if (piece.refusal)
		return error_create("%s", piece.refusal);

	part->pointers[part->pointer_count++] = pointer;
	part->place = place_of_operand(pointer, true);
	part->bit_offset = 0;
	part->type = type_target(part->type);
	return NULL;
}

static const char *without_prefix(const char *name)
{
	const char *underscore = strchr(name, '_');
	return underscore && underscore > name ? underscore + 1 : name;
}

/* The kernel has macros such as sk_state, for __sk_common.skc_state, which no debug data tells of.
 */
static void advise_nested_member(struct error *err, const char *name,
				 const type_member_list *members)
{
	vector_for_each (holder, members) {
		AUTO_VECTOR type_member_list inner = {0};
		type_members(holder->type, &inner);
		vector_for_each (member, &inner) {
			if (string_equal(without_prefix(member->name), without_prefix(name))) {
				error_advise(err, _("If it is a macro, it may stand for %s.%s."),
					     holder->name, member->name);
				return;
			}
		}
	}
}

static struct error *explain_missing_member(struct type type, const char *name,
					    const type_member_list *members)
{
	enum { MOST_NAMED = 12 };
	AUTO_FREE char *shown = type_name(type);
	struct error *err = error_create(_("%s has no member %s"), shown, name);
	AUTO_TEXT struct text names = {0};
	struct suggestions suggestions = {.typed = name};
	for (size_t i = 0; i < members->count; i++) {
		suggestions_offer(&suggestions, members->items[i].name, NULL);
		if (i <= MOST_NAMED)
			text_printf(&names, "%s%s", i ? ", " : "",
				    i < MOST_NAMED ? members->items[i].name : "...");
	}
	suggestions_advise(&suggestions, err);
	advise_nested_member(err, name, members);
	return names.count ? error_advise(err, _("Its members: %s"), text_string(&names)) : err;
}

static struct error *enter_virtual_base(struct variable_part *part,
					const struct type_member *member)
{
	enum { VIRTUAL_BASES_LIKELY_BYTES = 256 };
	struct operand distance;
	TRY(variable_part_address(part, &distance));
	if (member->vtable_slot == MEMBER_IN_NESTED_VIRTUAL_BASE)
		return refuse_virtual_base();
	distance.addend += member->vtable_pointer_offset;
	const char *refusal = operand_load(&distance);
	distance.addend -= member->vtable_slot;
	refusal = refusal ?: operand_load(&distance);
	if (refusal)
		return error_create("%s", refusal);

	/* Virtual bases come last in the whole object, which is at least as large as this type. */
	uint64_t before =
		member->vtable_pointer_offset + member->bit_offset / 8 + VIRTUAL_BASES_LIKELY_BYTES;
	part->is_in_virtual_base = true;
	part->base_distance = distance;
	part->least_likely_distance = MAX(variable_part_size(part), before) - before;
	return NULL;
}

/* As in Go and in debuggers, . and -> both go through a pointer. */
static struct error *select_member(struct variable_part *part, const char *name)
{
	if (type_kind(part->type) == TYPE_REFERENCE && type_is_indirect(type_target(part->type)))
		TRY(variable_part_follow(part));
	if (type_is_indirect(part->type))
		TRY(variable_part_follow(part));

	AUTO_VECTOR type_member_list members = {0};
	if (!type_members(part->type, &members)) {
		AUTO_FREE char *shown = type_name(part->type);
		struct error *err = error_create(_("no members of %s are known here"), shown);
		if (type_facts(part->type).is_only_declared)
			error_advise(err,
				     _("The debug data has no definition of it, or several that "
				       "differ. +OFFSET(POINTER) reads its bytes."));
		return err;
	}
	vector_for_each (member, &members) {
		if (!string_equal(member->name, name))
			continue;
		if (member->vtable_slot)
			TRY(enter_virtual_base(part, member));
		part->bit_offset += member->bit_offset;
		part->bit_size = member->bit_size;
		part->type = member->type;
		return NULL;
	}
	return explain_missing_member(part->type, name, &members);
}

static struct error *select_element(struct variable_part *part, int64_t index)
{
	if (type_kind(part->type) == TYPE_REFERENCE)
		TRY(variable_part_follow(part));
	struct type_facts facts = type_facts(part->type);
	if (facts.kind == TYPE_ARRAY) {
		/* Old code declares a flexible array with one element. */
		if (index < 0 || (facts.length > 1 && (uint64_t)index >= facts.length))
			return error_create(_("index %lld is outside the array"), (long long)index);
		part->type = facts.target;
	} else if (type_is_indirect(part->type)) {
		TRY(variable_part_follow(part));
	} else {
		AUTO_FREE char *shown = type_name(part->type);
		return error_create(_("%s is neither an array nor a pointer"), shown);
	}
	if (!index)
		return NULL;

	uint64_t size = variable_part_size(part), offset = (uint64_t)index * size;
	if (!size)
		return error_create(_("the size of its elements is not known"));
	/* A pointer may be indexed backward, which an offset within the place cannot hold. */
	struct piece *first = &part->place.pieces[0];
	if (!first->size && first->in_memory)
		first->operand.addend += offset;
	else
		part->bit_offset += 8 * offset;
	return NULL;
}

/* Any word will do as the address, whatever its type. */
static struct error *select_offset(struct variable_part *part, int64_t offset)
{
	if (type_kind(part->type) != TYPE_ARRAY) {
		if (part->bit_size || variable_part_size(part) != part->arch->word_bytes)
			return error_create(_("neither a pointer nor an array"));
		TRY(variable_part_follow(part));
	}
	struct operand address;
	TRY(variable_part_address(part, &address));
	address.addend += (uint64_t)offset;
	part->bit_offset = 0;
	variable_part_select_raw(part, address, true);
	return NULL;
}

static struct error *select_target(struct variable_part *part)
{
	bool points_at_void = type_kind(part->type) == TYPE_POINTER &&
			      type_kind(type_target(part->type)) == TYPE_VOID;
	return part->untyped_bytes || points_at_void ? select_offset(part, 0)
						     : select_element(part, 0);
}

struct error *variable_part_step(struct variable_part *part, const struct probe_step *step)
{
	part->is_part = true;
	part->is_result = false;
	if (step->kind == STEP_OFFSET)
		return select_offset(part, step->index);
	if (step->kind == STEP_STAR)
		return select_target(part);
	if (part->untyped_bytes)
		return error_advise(error_create(_("its type is not known")),
				    _("+OFFSET(ARG) reads the memory that it points at."));
	return step->kind == STEP_INDEX ? select_element(part, step->index)
					: select_member(part, step->member);
}
