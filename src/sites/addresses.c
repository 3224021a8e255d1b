/* From an address or an offset to its instruction, and from there to its lines. */
#include "base/memory.h"
#include "kernel/kernel.h"
#include "sites/placement.h"
#include "sites/process_objects.h"

char *name_for_address(const struct object *object, uint64_t address)
{
	const char *name = object_identity(object)->name;
	int bracketed = *name == '[' && string_ends_with(name, "]");
	return xasprintf("[%.*s+0x%jx]", (int)strlen(name) - 2 * bracketed, name + bracketed,
			 (uintmax_t)address);
}

/* The screen drops the brackets of "[kernel]" and "[ext4]" inside its own. */
static bool is_named(const struct scope_member *member, const struct typed_address *typed)
{
	const struct object_identity *identity = object_identity(member->object);
	AUTO_FREE char *name = xstrndup(typed->object, typed->object_length);
	AUTO_FREE char *bracketed = xasprintf("[%s]", name);
	return string_equal(identity->name, name) || string_equal(identity->name, bracketed) ||
	       string_equal(identity->path, name);
}

static struct error *find_in_named_object(struct probe_scope *scope,
					  const struct typed_address *typed,
					  struct scope_address *found)
{
	vector_for_each (member, &scope->members) {
		if (is_named(*member, typed)) {
			*found = (struct scope_address){*member, typed->address};
			return NULL;
		}
	}
	return error_advise(error_create(_("%.*s is not among the objects looked in"),
					 (int)typed->object_length, typed->object),
			    _("Name its file with -x, or a process that maps it with -p."));
}

static struct error *find_in_kernel(struct probe_scope *scope, uint64_t address,
				    struct scope_address *found)
{
	struct symbol symbol;
	vector_for_each (member, &scope->members) {
		found->member = *member;
		if (kernel_object_address((*member)->object, address, &found->address) &&
		    object_find_symbol((*member)->object, found->address, &symbol))
			return NULL;
	}
	struct scope_member *first = found->member = scope->members.items[0];
	if (kernel_object_is_running(first->object))
		return error_advise(
			error_create(_("no code of the running kernel is known at that address")),
			_("Addresses change with each boot, and only root sees them. FUNC+0xOFFSET always holds."));
	if (member_index(first, true) && !kernel_module_name(first->object) &&
	    debug_file_object_address(first->debug_file, address, &found->address))
		return NULL;
	found->address = address;
	return NULL;
}

static struct error *find_in_process(struct probe_scope *scope, uint64_t address,
				     struct scope_address *found)
{
	AUTO_FREE char *path = NULL;
	uint64_t offset;
	TRY(process_find_code(scope->pid, address, &path, &offset));
	TRY(find_in_named_object(scope, &(struct typed_address){path, strlen(path), 0}, found));
	if (!object_address_of_offset(found->member->object, offset, &found->address))
		return error_create(_("cannot read the code of %s"), path);
	return NULL;
}

struct error *scope_find_address(struct probe_scope *scope, const struct typed_address *typed,
				 struct scope_address *found)
{
	if (typed->object || !scope->members.count)
		return find_in_named_object(scope, typed, found);
	*found = (struct scope_address){scope->members.items[0], typed->address};
	if (member_is_kernel(found->member))
		return find_in_kernel(scope, typed->address, found);
	if (scope->pid)
		return find_in_process(scope, typed->address, found);
	uint64_t offset;
	if (object_offset_of_address(found->member->object, typed->address, &offset))
		return NULL;
	return error_advise(
		error_create(_("%s has nothing at that address"),
			     object_identity(found->member->object)->name),
		_("Give it as objdump prints it. For an address in a running process, use -p without -x."));
}

struct error *scope_function_at_address(struct probe_scope *scope,
					const struct typed_address *typed,
					struct scope_function **function, uint64_t *address)
{
	struct scope_address found;
	struct symbol symbol;
	TRY(scope_find_address(scope, typed, &found));
	member_index(found.member, true);
	if (!object_find_symbol(found.member->object, found.address, &symbol))
		return error_create(
			_("no symbol or unwind data of %s covers 0x%jx, so its instructions cannot be told apart"),
			object_identity(found.member->object)->name, (uintmax_t)found.address);
	*function = member_function_of_symbol(found.member, &symbol);
	*address = found.address;
	return NULL;
}

struct error *member_check_offset(struct scope_member *member, const struct symbol *symbol,
				  uint64_t offset)
{
	if (offset >= symbol->size)
		return error_create(
			_("the offset is past the end of the function, which has %ju bytes"),
			(uintmax_t)symbol->size);
	struct disassembler *disassembler = member_disassembler(member);
	if (!disassembler)
		return error_create(
			_("the offset cannot be checked, as the code cannot be decoded"));
	AUTO_VECTOR instruction_list code = {0};
	struct error *unread = disassembler_read_range(
		disassembler, symbol->start, symbol->start + symbol->size, NULL, 0, &code);
	if (unread)
		return error_advise(
			unread,
			_("Without the code, a probe can go on a function's entry, its return or a tracepoint. The kernel's code comes from /proc/kcore, as root, or from its vmlinux with -k."));
	const struct instruction *found = instruction_list_find(&code, symbol->start + offset);
	if (!found || found->kind == INSTRUCTION_UNDECODABLE)
		return error_create(
			_("the offset is at or past an instruction that cannot be decoded"));
	uint64_t start = found->address - symbol->start;
	if (start == offset)
		return NULL;
	return error_advise(error_create(_("the offset is inside an instruction")),
			    _("It starts at +%ju and has %u bytes."), (uintmax_t)start,
			    found->size);
}

/* The kernel knows no sizes: what an oops gives is the distance to the next symbol. */
struct error *member_check_size(struct scope_member *member, const struct symbol *symbol,
				uint64_t size)
{
	enum { MAX_PADDING_BYTES = 4096 }; /* a module's last function reaches to the page's end */
	const struct symbol *symbols;
	size_t count = size ? member_symbols(member, &symbols) : 0;
	uint64_t most = symbol->size + MAX_PADDING_BYTES;
	for (size_t i = 0; i < count; i++)
		if (symbols[i].start > symbol->start)
			most = MIN(most, MAX(symbols[i].start - symbol->start, symbol->size));
	if (!size || (size >= symbol->size && size <= most))
		return NULL;
	return error_advise(
		error_create(_("the function has 0x%jx bytes in this build, not 0x%jx"),
			     (uintmax_t)symbol->size, (uintmax_t)size),
		_("Name the build that printed it with -k, -m or -x, or leave out /0x%jx to use this one."),
		(uintmax_t)size);
}

/* Lines of the DWARF's file only: a function may take others by #include. */
static uint32_t line_in_copy(const struct source_function *source, struct body *copy,
			     uint64_t in_dwarf)
{
	struct line_row row = {0};
	unit_find_row(copy->routine->unit, in_dwarf, &row);
	struct source_place place = {.file = row.file, .line = row.line};
	for (struct body *body = routine_body_at(copy->routine, in_dwarf); body->caller;
	     body = body->caller)
		place = body_call_place(body);
	return unit_path_is(copy->routine->unit, place.file, source->file) ? place.line : 0;
}

struct probe_site function_site_at(struct scope_function *function, uint64_t address)
{
	const struct source_function *source = function->function.source;
	struct body *holder = NULL;
	uint64_t in_dwarf;
	if (source && debug_file_dwarf_address(function->member->debug_file, address, &in_dwarf))
		vector_for_each (copy, &source->copies)
			if (!holder && !(*copy)->caller && body_holds(*copy, in_dwarf))
				holder = *copy;
	struct probe_site site = site_create(function, holder, address);
	uint64_t offset = address - site.symbol.start;
	site.is_entry = offset == 0 || offset == site.symbol.local_entry_offset;
	if (site.is_entry)
		site.line = function->function.declared_line;
	else if (holder)
		site.line = line_in_copy(source, holder, in_dwarf);
	return site;
}

struct probe_site member_site_at(struct scope_member *member, uint64_t address)
{
	struct symbol symbol;
	if (!object_find_symbol(member->object, address, &symbol))
		symbol = (struct symbol){.start = address};
	return function_site_at(member_function_of_symbol(member, &symbol), address);
}

struct probe_site probe_scope_site_at(struct probe_scope *scope, struct object *object,
				      uint64_t address)
{
	return member_site_at(scope_member_of(scope, object), address);
}

bool probe_point_is_instruction(const struct probe_point *point)
{
	struct typed_address typed;
	return point->kind == POINT_OFFSET
		       ? point->size || name_read_address(point->name, &typed)
		       : point->kind == POINT_ENTRY && name_read_address(point->name, &typed);
}

static struct error *locate_in(struct scope_function *function, const struct symbol *symbol,
			       const struct probe_point *point, uint64_t offset,
			       struct probe_site *site)
{
	TRY(member_check_size(function->member, symbol, point->size));
	/* A call that never returns may be the last instruction. Its return address is the end. */
	if (offset && offset == symbol->size)
		offset--;
	else if (offset)
		TRY(member_check_offset(function->member, symbol, offset));
	*site = function_site_at(function, symbol->start + offset);
	return NULL;
}

struct error *probe_scope_locate(struct probe_scope *scope, const struct probe_point *point,
				 struct probe_site *site)
{
	struct typed_address typed;
	if (name_read_address(point->name, &typed)) {
		struct scope_function *function;
		uint64_t address;
		TRY(scope_function_at_address(scope, &typed, &function, &address));
		const struct symbol *symbol = function->function.symbols.items;
		return locate_in(function, symbol, point, address + point->offset - symbol->start,
				 site);
	}
	AUTO_VECTOR probe_function_list functions = {0};
	AUTO_ERROR struct error *failure = NULL;
	size_t found = 0;
	TRY(probe_scope_find_functions(scope, point->name, point->file, &functions));
	vector_for_each (function, &functions) {
		struct scope_function *own = scope_function_of(*function);
		vector_for_each (symbol, &(*function)->symbols) {
			if (!function_counts_offsets_from(own, symbol, point))
				continue;
			struct probe_site other;
			AUTO_ERROR struct error *err =
				locate_in(own, symbol, point, point->offset, found ? &other : site);
			found += !err;
			if (!failure)
				failure = TAKE(err);
		}
	}
	if (found > 1)
		return error_advise(error_create(_("%zu functions of that name fit"), found),
				    _("Choose one with FUNC@FILE+OFFSET."));
	if (found)
		return NULL;
	return failure ? TAKE(failure)
		       : error_create(_("%s exists only inlined, so it has no offsets"),
				      point->name);
}

void probe_site_frames(const struct probe_site *site, uint64_t address, site_frame_list *frames)
{
	if (!site->body || !debug_file_dwarf_address(site->debug_file, address, &address))
		return;
	struct line_row row = {0};
	unit_find_row(site->body->routine->unit, address, &row);
	struct source_place place = {.file = row.file, .line = row.line};
	for (struct body *body = routine_body_at(site->body->routine, address); body;
	     body = body->caller) {
		vector_push(frames,
			    (struct site_frame){body_name(body) ? body_name(body) : "?", place.file,
						place.line, body->caller != NULL});
		place = body_call_place(body);
	}
}

char *probe_site_describe_call_before(const struct probe_site *site)
{
	struct disassembler *disassembler =
		member_disassembler(scope_function_of(site->function)->member);
	AUTO_VECTOR instruction_list code = {0};
	AUTO_ERROR struct error *err =
		disassembler && site->symbol.size
			? disassembler_read_range(disassembler, site->symbol.start, site->address,
						  NULL, 0, &code)
			: NULL;
	if (!code.count || vector_last(&code).kind != INSTRUCTION_CALL)
		return NULL;
	AUTO_VECTOR site_frame_list here = {0}, before = {0};
	probe_site_frames(site, site->address, &here);
	probe_site_frames(site, vector_last(&code).address, &before);
	const struct site_frame *call = before.items;
	if (!here.count || !before.count || !call->file ||
	    (call->file == here.items[0].file && call->line == here.items[0].line))
		return NULL;
	return xasprintf(
		_("as a return address in a stack trace, it stands for the call before it: in %s at %s:%u (+0x%jx)"),
		call->name, path_basename(call->file), call->line,
		(uintmax_t)(vector_last(&code).address - site->symbol.start));
}
