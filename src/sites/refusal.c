/* Tells the addresses of an object that cannot take a probe, and why. */
#include "base/text.h"
#include "sites/code_target.h"
#include "sites/kernel_rules.h"
#include "sites/scope_internal.h"

/* Whatever instruction is there. */
static const char *refuse_place(struct scope_member *member, uint64_t address)
{
	if (!member_is_kernel(member))
		return object_identity(member->object)->kind == OBJECT_FILE
			       ? NULL
			       : _("probes can go only in files, the kernel and its modules");
	if (!member->kernel_rules)
		member->kernel_rules = kernel_rules_create(member->object);
	return kernel_rules_refusal(member->kernel_rules, address);
}

static const char *refuse_code(const struct scope_member *member,
			       const struct instruction *instruction)
{
	bool is_kernel = member_is_kernel(member);
	/* The running kernel may have an indirect call in its place. */
	struct code_target target;
	if (is_kernel && instruction->kind == INSTRUCTION_CALL &&
	    code_target_find(member->object, instruction, &target) && target.symbol &&
	    string_starts_with(target.symbol, "__x86_indirect"))
		return _("a kprobe on an indirect or prefixed call crashes some kernels");
	return instruction_refusal(object_identity(member->object)->arch, is_kernel, instruction);
}

const char *member_refusal(struct scope_member *member, uint64_t address)
{
	const char *refusal = refuse_place(member, address);
	struct disassembler *disassembler = refusal ? NULL : member_disassembler(member);
	struct instruction instruction;
	if (!disassembler || !disassembler_read_one(disassembler, address, &instruction))
		return refusal;
	return refuse_code(member, &instruction);
}

const char *probe_scope_refuse_instruction(struct probe_scope *scope, struct object *object,
					   const struct instruction *instruction)
{
	struct scope_member *member = scope_member_of(scope, object);
	return refuse_place(member, instruction->address) ?: refuse_code(member, instruction);
}

const char *probe_scope_refusal(struct probe_scope *scope, struct object *object, uint64_t address)
{
	return member_refusal(scope_member_of(scope, object), address);
}
