/* Tells the addresses of an object that cannot take a probe, and why. */
#include "base/text.h"
#include "sites/code_target.h"
#include "sites/kernel_rules.h"
#include "sites/scope_internal.h"

const char *member_refusal(struct scope_member *member, uint64_t address)
{
	const struct object_identity *identity = object_identity(member->object);
	bool is_kernel = member_is_kernel(member);
	if (!is_kernel && identity->kind != OBJECT_FILE)
		return _("probes can go only in files, the kernel and its modules");
	if (is_kernel) {
		if (!member->kernel_rules)
			member->kernel_rules = kernel_rules_create(member->object);
		const char *refusal = kernel_rules_refusal(member->kernel_rules, address);
		if (refusal)
			return refusal;
	}
	struct disassembler *disassembler = member_disassembler(member);
	struct instruction instruction;
	if (!disassembler || !disassembler_read_one(disassembler, address, &instruction))
		return NULL;
	/* The running kernel may have an indirect call in its place. */
	struct code_target target;
	if (is_kernel && instruction.kind == INSTRUCTION_CALL &&
	    code_target_find(member->object, &instruction, &target) && target.symbol &&
	    string_starts_with(target.symbol, "__x86_indirect"))
		return _("a kprobe on an indirect or prefixed call crashes some kernels");
	return instruction_refusal(identity->arch, is_kernel, &instruction);
}

const char *probe_scope_refusal(struct probe_scope *scope, struct object *object, uint64_t address)
{
	return member_refusal(scope_member_of(scope, object), address);
}
