/* Gives a path the calls of a function: a site on each, and one where it comes back. */
#include "base/memory.h"
#include "dwarf/bodies.h"
#include "dwarf/dies.h"
#include "elf/demangle.h"
#include "paths/path_planner.h"
#include "paths/result_flow.h"
#include "places/site_variable.h"
#include "sites/code_target.h"
#include "sites/points.h"

#define THUNK_PREFIX "__x86_indirect_thunk_"

struct found_call {
	const struct instruction *instruction;
	const struct instruction *announcer; /* that takes its site: itself, or the one before */
	struct code_target target;
	char *symbol; /* without @plt; NULL if it has none */
	bool is_indirect, has_entry;
	struct probe_site entry; /* of the callee, if it is in the same object */
};

/* What no line of source asks for; and the kernel's static calls, which it rewrites as it runs. */
static bool is_machinery(const char *symbol)
{
	static const char *const prefixes[] = {
		"__fentry__",	      "mcount",	     "_mcount",		  "__x86_return_thunk",
		"__x86.get_pc_thunk", "__SCT__",     "__cond_resched",	  "__static_call_return0",
		"preempt_schedule",   "__stack_chk", "__asan_",		  "__ubsan_",
		"__sanitizer_",	      "__tsan_",     "runtime.morestack", "runtime.gcWriteBarrier",
	};
	for (size_t i = 0; i < ARRAY_COUNT(prefixes); i++)
		if (string_starts_with(symbol, prefixes[i]))
			return true;
	return false;
}

static bool leaves_function(const struct probe_function *function, const struct found_call *call)
{
	const struct code_target *target = &call->target;
	bool is_call = call->instruction->kind == INSTRUCTION_CALL;
	if (call->is_indirect)
		return is_call;
	if (call->symbol && is_machinery(call->symbol))
		return false;
	if (target->object == function->object && function_holds(function, target->address))
		return is_call && !target->offset && !strstr(call->symbol ?: "", ".part.");
	return is_call || (call->symbol && !target->offset && !call->instruction->is_conditional);
}

/* Through the PLT, a library may be calling itself. */
static const struct probe_function *find_callee(struct path_planner *planner,
						struct found_call *call)
{
	const struct probe_function *callee = NULL;
	if (!call->symbol || call->target.object != planner->object || call->target.offset)
		return NULL;
	if (!string_ends_with(call->target.symbol, "@plt")) {
		AUTO_ERROR struct error *err = probe_scope_nearby_function_at(
			planner->scope, planner->object, call->target.address, NULL, &callee);
		return err ? NULL : callee;
	}
	AUTO_FREE struct symbol *symbols = NULL;
	for (size_t i = object_list_symbols(planner->object, &symbols); i-- > 0;) {
		if (!string_equal(symbols[i].name, call->symbol) || symbols[i].is_indirect)
			continue;
		call->target.address = symbols[i].start;
		AUTO_ERROR struct error *err = probe_scope_nearby_function_at(
			planner->scope, planner->object, symbols[i].start, NULL, &callee);
		return err ? NULL : callee;
	}
	return NULL;
}

static void find_entry(struct path_planner *planner, struct found_call *call)
{
	const struct probe_function *callee = find_callee(planner, call);
	if (!callee)
		return;
	AUTO_VECTOR probe_site_list entries = {0};
	struct probe_point point = {.name = (char *)callee->name, .kind = POINT_CALL};
	AUTO_ERROR struct error *err =
		probe_function_resolve(planner->scope, callee, &point, &entries);
	if (err)
		return;
	/* A caller that has the first part of it inlined calls the rest. */
	call->entry = entries.items[0];
	vector_for_each (entry, &entries)
		if (entry->address == call->target.address)
			call->entry = *entry;
	call->entry.address = call->target.address;
	call->has_entry = true;
}

/* Takes what the argument reads at `origin` to another site. */
static struct error *read_value(struct path_planner *planner, const struct mapped_site *mapped,
				const struct probe_site *origin, const char *name, const char *text)
{
	struct planned_site *site = &planner->plan->sites.items[mapped - planner->map->sites.items];
	CLEANUP(probe_argument_deinit) struct probe_argument argument = {0};
	CLEANUP(fetch_list_deinit) fetch_list fetches = {0};
	TRY(probe_argument_parse(text, &argument));
	argument.name = xstrdup(name);
	TRY(fetch_translate(origin, text[0] == '$' ? FETCH_AT_RETURN : FETCH_AT_SITE, &argument,
			    &fetches));
	return probe_plan_keep_fetch(planner->plan, site, &fetches.items[0]);
}

/* How the caller's unit declares a function of another object: a TYPE, "" for void, or NULL. */
static const char *declared_result(const struct probe_site *caller, const char *name)
{
	Dwarf_Die unit, die, own = caller->body ? caller->body->die : (Dwarf_Die){0};
	if (!name || !own.addr || !dwarf_diecu(&own, &unit, NULL, NULL) || dwarf_child(&unit, &die))
		return NULL;
	do {
		if (dwarf_tag(&die) != DW_TAG_subprogram ||
		    !string_equal(dwarf_diename(&die), name) ||
		    !dwarf_hasattr(&die, DW_AT_prototyped))
			continue;
		Dwarf_Attribute attribute;
		Dwarf_Die type;
		if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_type, &attribute), &type))
			return "";
		dwarf_peel_type(&type, &type);
		uint64_t encoding = die_number(&type, DW_AT_encoding);
		if (encoding == DW_ATE_signed || encoding == DW_ATE_unsigned)
			return dwarf_bytesize(&type) == 4
				       ? encoding == DW_ATE_signed ? "s32" : "u32"
			       : dwarf_bytesize(&type) == 8
				       ? encoding == DW_ATE_signed ? "s64" : "u64"
				       : NULL;
		return encoding == DW_ATE_boolean ? "u8" : encoding == DW_ATE_float ? "" : NULL;
	} while (dwarf_siblingof(&die, &die) == 0);
	return NULL;
}

/* A caller that knows as much keeps its own value there across the call. */
static bool leaves_result_alone(const struct probe_function *callee)
{
	CLEANUP(result_flow_deinit) struct result_flow flow;
	result_flow_init(&flow, callee);
	return flow.returns_nothing;
}

/* Returns false if the callee is known to return nothing. */
static bool plan_return(struct path_planner *planner, const struct followed_function *caller,
			const struct found_call *call, uint32_t index)
{
	uint64_t address = call->instruction->address + call->instruction->size;
	struct mapped_site *site = path_planner_site(planner, caller->mapped, address);
	site->returned_call = index;
	struct type type;
	if (call->has_entry && site_result_type(&call->entry, &type)) {
		AUTO_ERROR struct error *err =
			read_value(planner, site, &call->entry, PATH_RESULT_NAME, "$retval");
		return !err || err->kind != ERROR_NO_RESULT;
	}
	const char *declared = declared_result(&caller->entry, call->symbol);
	if (declared ? !*declared : call->has_entry && leaves_result_alone(call->entry.function))
		return false;
	const struct arch *arch = object_identity(planner->object)->arch;
	AUTO_FREE char *text =
		xasprintf("%%%s%s%s", arch->registers[arch->result_register].probe_name,
			  declared ? ":" : "", declared ?: "");
	planner->map->calls.items[index].is_untyped = !declared;
	error_destroy(read_value(planner, site, &caller->entry, PATH_RESULT_NAME, text));
	return true;
}

/* From "*%rax", "*0x18(%r12)", "rax" or "x3". NULL for an operand of any other form. */
static char *spell_operand(const char *operand)
{
	operand += *operand == '*';
	const char *name = strchr(operand, '%') ? strchr(operand, '%') + 1 : operand;
	bool is_load = strchr(operand, '(');
	if (strpbrk(operand, ",:") || strstr(operand, "ip)"))
		return NULL;
	name += strchr("re", name[0]) && name[0] && !strchr("0123456789", name[1]);
	int length = (int)strcspn(name, ")");
	return is_load ? xasprintf("%+ld(%%%.*s):symbol", strtol(operand, NULL, 0), length, name)
		       : xasprintf("%%%.*s:symbol", length, name);
}

static char *spell_target(const struct found_call *call)
{
	const char *operand =
		call->symbol ? call->symbol + strlen(THUNK_PREFIX) : call->instruction->operands;
	const char *earlier = call->announcer->operands, *written = strrchr(earlier, '%');
	if (call->announcer == call->instruction)
		return spell_operand(operand);
	/* The instruction before may be the one that loads the register. */
	AUTO_FREE char *base = xstrdup(strrchr(operand, '%') ? strrchr(operand, '%') + 1 : operand);
	base[strcspn(base, ")")] = '\0';
	if (!written || !string_equal(written + 1, base))
		return spell_operand(operand);
	if (!string_starts_with(call->announcer->mnemonic, "mov") || strchr(operand, '(') ||
	    !strrchr(earlier, ','))
		return NULL;
	AUTO_FREE char *source = xstrndup(earlier, strrchr(earlier, ',') - earlier);
	return strchr(source, '%') ? spell_operand(source) : NULL;
}

/* Where the call can take no probe, an instruction that can only lead to it does as well. */
static bool find_announcer(struct path_planner *planner, struct found_call *call, bool has_earlier)
{
	call->announcer = call->instruction;
	if (!probe_scope_refusal(planner->scope, planner->object, call->announcer->address))
		return true;
	if (!has_earlier || !call->is_indirect)
		return false;
	call->announcer--;
	return call->announcer->kind == INSTRUCTION_ORDINARY &&
	       !probe_scope_refusal(planner->scope, planner->object, call->announcer->address);
}

static void locate_call(const struct followed_function *caller, uint64_t address,
			struct mapped_call *call)
{
	AUTO_VECTOR site_frame_list frames = {0};
	probe_site_frames(&caller->entry, address, &frames);
	vector_for_each (frame, &frames) {
		call->inlining += frame->is_inlined &&
				  string_equal(frame->file, caller->function->file) &&
				  !string_equal(frame->name, vector_last(&frames).name);
		call->line = frame->line;
	}
}

static char *name_callee(const struct path_planner *planner, const struct found_call *call)
{
	if (call->has_entry)
		return xstrdup(call->entry.function->name);
	if (call->is_indirect)
		return NULL;
	return call->symbol ? demangle(call->symbol, DEMANGLE_SHORT) ?: xstrdup(call->symbol)
			    : xasprintf("[%s+0x%jx]", object_identity(planner->object)->name,
					(uintmax_t)call->target.address);
}

static void plan_call(struct path_planner *planner, const struct followed_function *caller,
		      struct found_call *call)
{
	const struct instruction *instruction = call->instruction;
	uint64_t next = instruction->address + instruction->size;
	bool is_tail = instruction->kind == INSTRUCTION_JUMP;
	if (!is_tail && (!function_holds(caller->function, next) ||
			 probe_scope_refusal(planner->scope, planner->object, next)))
		return;
	if (!call->is_indirect)
		find_entry(planner, call);
	struct mapped_call mapped = {
		.name = name_callee(planner, call),
		.callee = call->has_entry ? path_planner_function(planner, call->entry.function,
								  call->entry.address, false)
					  : PATH_NONE,
		.is_tail = is_tail,
	};
	locate_call(caller, instruction->address, &mapped);
	mapped.inlining = MIN(mapped.inlining, planner->map->depth - caller->level);
	uint32_t index = (uint32_t)planner->map->calls.count;
	vector_push(&planner->map->calls, mapped);
	struct mapped_site *site =
		path_planner_site(planner, caller->mapped, call->announcer->address);
	site->call = index;
	AUTO_FREE char *target = call->is_indirect ? spell_target(call) : NULL;
	if (target)
		error_destroy(read_value(planner, site, &caller->entry, PATH_TARGET_NAME, target));
	bool has_result = is_tail || plan_return(planner, caller, call, index);

	/* The kernel's locks and counters return nothing, and all the rest of it runs them too. */
	uint32_t level = caller->level + mapped.inlining + 1;
	if (call->has_entry && level <= planner->map->depth &&
	    (has_result || planner->plan->kind == PROBE_USER))
		path_planner_follow(planner,
				    (struct followed_function){call->entry.function, call->entry,
							       mapped.callee, level});
}

struct error *path_plan_calls(struct path_planner *planner,
			      const struct followed_function *followed)
{
	CLEANUP(disassembler_destroy_at_exit) struct disassembler *disassembler = NULL;
	TRY(disassembler_create(planner->object, &disassembler));
	vector_for_each (symbol, &followed->function->symbols) {
		AUTO_VECTOR instruction_list code = {0};
		TRY(disassembler_read_range(disassembler, symbol->start,
					    symbol->start + symbol->size, NULL, 0, &code));
		vector_for_each (instruction, &code) {
			if (instruction->kind != INSTRUCTION_CALL &&
			    instruction->kind != INSTRUCTION_JUMP)
				continue;
			struct found_call call = {.instruction = instruction};
			const char *name =
				code_target_find(planner->object, instruction, &call.target)
					? call.target.symbol
					: NULL;
			AUTO_FREE char *bare = name ? xstrndup(name, strcspn(name, "@")) : NULL;
			call.symbol = bare;
			call.is_indirect = !instruction->has_target ||
					   (name && string_starts_with(name, THUNK_PREFIX));
			/* The kernel replaces a call through its table of paravirtual operations.
			 */
			bool is_patched = planner->plan->kind == PROBE_KERNEL &&
					  strstr(instruction->operands, "(%rip)");
			if (!is_patched && leaves_function(followed->function, &call) &&
			    find_announcer(planner, &call, instruction > code.items))
				plan_call(planner, followed, &call);
		}
	}
	return NULL;
}
