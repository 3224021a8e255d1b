/* Reads the table in which a JVM describes its own structures, for its debuggers. */
#include "base/memory.h"
#include "hotspot/hotspot.h"

enum { MAX_ENTRIES = 4096, MAX_ENTRY_BYTES = 128, NAME_BYTES = 64 };
enum since { ALWAYS, UP_TO_21, FROM_25 };

/* A type's size is listed with no member. */
#define MEMBER(type, member, field, ...)                                                           \
	{                                                                                          \
		type, member, offsetof(struct hotspot_layout, field), __VA_ARGS__                  \
	}
static const struct wanted {
	const char *type, *member;
	size_t field;
	enum since since;
} wanted[] = {
	MEMBER("Abstract_VM_Version", "_vm_major_version", major_version, ALWAYS),
	MEMBER("CodeCache", "_heaps", heaps, ALWAYS),
	MEMBER("AbstractInterpreter", "_code", interpreter, ALWAYS),
	MEMBER("StubRoutines", "_call_stub_return_address", call_stub_return, ALWAYS),
	MEMBER("PerfMemory", "_start", counters, ALWAYS),
	MEMBER("PerfMemory", "_top", counters_end, ALWAYS),
	MEMBER("GrowableArrayBase", "_len", array_length, ALWAYS),
	MEMBER("GrowableArray<int>", "_data", array_data, ALWAYS),
	MEMBER("CodeHeap", "_memory", heap_memory, ALWAYS),
	MEMBER("CodeHeap", "_segmap", heap_segment_map, ALWAYS),
	MEMBER("CodeHeap", "_log2_segment_size", heap_segment_shift, ALWAYS),
	MEMBER("VirtualSpace", "_low_boundary", space_start, ALWAYS),
	MEMBER("VirtualSpace", "_high_boundary", space_end, ALWAYS),
	MEMBER("HeapBlock", "", block_bytes, ALWAYS),
	MEMBER("HeapBlock::Header", "_used", block_is_used, ALWAYS),
	MEMBER("StubQueue", "_stub_buffer", queue_buffer, ALWAYS),
	MEMBER("StubQueue", "_queue_end", queue_end, ALWAYS),
	MEMBER("InterpreterCodelet", "_size", codelet_bytes, ALWAYS),
	MEMBER("InterpreterCodelet", "_description", codelet_description, ALWAYS),
	MEMBER("CodeBlob", "_name", blob_name, ALWAYS),
	MEMBER("CodeBlob", "_size", blob_bytes, ALWAYS),
	MEMBER("CodeBlob", "_frame_size", blob_frame_words, ALWAYS),
	MEMBER("CodeBlob", "_frame_complete_offset", blob_frame_complete, ALWAYS),
	MEMBER("nmethod", "", nmethod_bytes, ALWAYS),
	MEMBER("nmethod", "_compile_id", nmethod_id, ALWAYS),
	MEMBER("nmethod", "_orig_pc_offset", nmethod_original_pc, ALWAYS),
	MEMBER("nmethod", "_scopes_pcs_offset", nmethod_sites, ALWAYS),
	MEMBER("PcDesc", "", site_bytes, ALWAYS),
	MEMBER("PcDesc", "_pc_offset", site_pc, ALWAYS),
	MEMBER("PcDesc", "_scope_decode_offset", site_scope, ALWAYS),
	MEMBER("Method", "_constMethod", method_constant_part, ALWAYS),
	MEMBER("ConstMethod", "", method_bytes, ALWAYS),
	MEMBER("ConstMethod", "_constants", method_pool, ALWAYS),
	MEMBER("ConstMethod", "_flags", method_flags, UP_TO_21),
	MEMBER("ConstMethod", "_flags._flags", method_flags, ALWAYS),
	MEMBER("ConstMethod", "_code_size", method_code_bytes, ALWAYS),
	MEMBER("ConstMethod", "_name_index", method_name, ALWAYS),
	MEMBER("ConstantPool", "", pool_bytes, ALWAYS),
	MEMBER("ConstantPool", "_pool_holder", pool_holder, ALWAYS),
	MEMBER("ConstantPool", "_source_file_name_index", pool_source_file, ALWAYS),
	MEMBER("Klass", "_name", class_name, ALWAYS),
	MEMBER("Symbol", "_length", symbol_length, ALWAYS),
	MEMBER("Symbol", "_body", symbol_text, ALWAYS),

	MEMBER("CodeBlob", "_code_begin", blob_code, UP_TO_21),
	MEMBER("CompiledMethod", "_method", nmethod_method, UP_TO_21),
	MEMBER("CompiledMethod", "_scopes_data_begin", nmethod_scopes, UP_TO_21),
	MEMBER("CompiledMethod", "_deopt_handler_begin", nmethod_deopt, UP_TO_21),
	MEMBER("CompiledMethod", "_deopt_mh_handler_begin", nmethod_handle_deopt, UP_TO_21),
	MEMBER("nmethod", "_verified_entry_point", nmethod_entry, UP_TO_21),
	MEMBER("nmethod", "_metadata_offset", nmethod_metadata, UP_TO_21),
	MEMBER("nmethod", "_dependencies_offset", nmethod_sites_end, UP_TO_21),

	MEMBER("CodeBlob", "_code_offset", blob_code_offset, FROM_25),
	MEMBER("CodeBlob", "_mutable_data", blob_mutable_data, FROM_25),
	MEMBER("CodeBlob", "_relocation_size", blob_relocation_bytes, FROM_25),
	MEMBER("nmethod", "_method", nmethod_method, FROM_25),
	MEMBER("nmethod", "_verified_entry_offset", nmethod_entry_offset, FROM_25),
	MEMBER("nmethod", "_immutable_data", nmethod_immutable_data, FROM_25),
	MEMBER("nmethod", "_scopes_data_offset", nmethod_scopes_offset, FROM_25),
	MEMBER("nmethod", "_deopt_handler_offset", nmethod_deopt_offset, FROM_25),
	MEMBER("nmethod", "_deopt_mh_handler_offset", nmethod_handle_deopt_offset, FROM_25),
};

#define NOT_LISTED UINT64_MAX

static uint64_t *field_of(struct hotspot_layout *layout, const struct wanted *member)
{
	return (uint64_t *)((char *)layout + member->field);
}

static uint64_t read_export(struct runtime *runtime, const char *table, const char *suffix)
{
	AUTO_FREE char *name = xasprintf("gHotSpotVM%s%s", table, suffix);
	return process_read_word(&runtime->memory, runtime_find_symbol(runtime, name).address);
}

static uint64_t entry_word(struct cursor entry, uint64_t offset)
{
	struct cursor at = cursor_at(entry, offset);
	return cursor_u64(&at);
}

static bool type_is_wanted(const char *type)
{
	for (size_t i = 0; i < ARRAY_COUNT(wanted); i++)
		if (string_equal(wanted[i].type, type))
			return true;
	return false;
}

/* `table` is "Struct" for the list of members, or "Type" for that of sizes. */
static void read_table(struct hotspot *hotspot, const char *table)
{
	struct runtime *runtime = &hotspot->base;
	bool has_members = string_equal(table, "Struct");
	uint64_t address = read_export(runtime, table, "s");
	uint64_t stride = read_export(runtime, table, "EntryArrayStride");
	uint64_t type_at = read_export(runtime, table, "EntryTypeNameOffset");
	uint64_t value_at =
		read_export(runtime, table, has_members ? "EntryOffsetOffset" : "EntrySizeOffset");
	uint64_t member_at = read_export(runtime, "Struct", "EntryFieldNameOffset");
	uint64_t address_at = read_export(runtime, "Struct", "EntryAddressOffset");
	char type[NAME_BYTES], member[NAME_BYTES] = "";
	uint8_t bytes[MAX_ENTRY_BYTES];
	uint64_t last_type = 0;
	for (size_t i = 0; i < MAX_ENTRIES && stride <= sizeof(bytes); i++, address += stride) {
		process_read(&runtime->memory, address, bytes, stride);
		struct cursor entry = cursor_over(bytes, stride);
		uint64_t type_name = entry_word(entry, type_at);
		if (!type_name ||
		    (type_name != last_type &&
		     !process_read_string(&runtime->memory, type_name, type, sizeof(type))))
			return;
		last_type = type_name;
		if (!type_is_wanted(type) ||
		    (has_members &&
		     !process_read_string(&runtime->memory, entry_word(entry, member_at), member,
					  sizeof(member))))
			continue;
		uint64_t value = has_members ? entry_word(entry, address_at) : 0;
		for (size_t j = 0; j < ARRAY_COUNT(wanted); j++)
			if (string_equal(wanted[j].type, type) &&
			    string_equal(wanted[j].member, member))
				*field_of(&hotspot->layout, &wanted[j]) =
					value ?: entry_word(entry, value_at);
	}
}

static bool read_heaps(struct hotspot *hotspot)
{
	struct process_memory *memory = &hotspot->base.memory;
	const struct hotspot_layout *layout = &hotspot->layout;
	uint64_t list = process_read_word(memory, layout->heaps);
	uint64_t items = process_read_word(memory, list + layout->array_data);
	hotspot->heap_count =
		MIN(process_read_number(memory, list + layout->array_length, 4), HOTSPOT_MAX_HEAPS);
	for (size_t i = 0; i < hotspot->heap_count; i++) {
		uint64_t heap = process_read_word(memory, items + 8 * i);
		hotspot->heaps[i] = (struct code_heap){
			process_read_word(memory, heap + layout->heap_memory + layout->space_start),
			process_read_word(memory, heap + layout->heap_memory + layout->space_end),
			process_read_word(memory,
					  heap + layout->heap_segment_map + layout->space_start),
			process_read_number(memory, heap + layout->heap_segment_shift, 4) % 32};
	}
	return hotspot->heap_count > 0;
}

/* A counter is a header, whose last member says how far on the value lies, and then its name. */
static void find_unloaded_count(struct hotspot *hotspot)
{
	static const char name[] = "java.cls.unloadedClasses";
	enum { HEADER_BYTES = 20, MAX_COUNTERS_BYTES = 2 << 20 };
	struct process_memory *memory = &hotspot->base.memory;
	uint64_t start = process_read_word(memory, hotspot->layout.counters);
	uint64_t size = process_read_word(memory, hotspot->layout.counters_end) - start;
	AUTO_FREE char *counters = process_read_copy(memory, start, size, MAX_COUNTERS_BYTES);
	const char *found = counters ? memmem(counters, size, name, sizeof(name)) : NULL;
	if (!found)
		return;
	uint64_t at = start + (uint64_t)(found - counters);
	hotspot->unloaded_address = at - HEADER_BYTES + process_read_number(memory, at - 4, 4);
	hotspot->unloaded_count = process_read_word(memory, hotspot->unloaded_address);
}

enum runtime_start hotspot_find_layout(struct hotspot *hotspot, struct text *version)
{
	struct process_memory *memory = &hotspot->base.memory;
	struct hotspot_layout *layout = &hotspot->layout;
	/* The library's constructors fill in the tables, and the sizes last. */
	if (!hotspot->version) {
		memset(layout, 0xff, sizeof(*layout));
		read_table(hotspot, "Type");
		if (layout->nmethod_bytes == NOT_LISTED)
			return RUNTIME_NOT_READY;
		read_table(hotspot, "Struct");
		hotspot->version = (uint32_t)process_read_number(memory, layout->major_version, 4);
	}
	if (!hotspot->version)
		return RUNTIME_NOT_READY;
	text_printf(version, "%u", hotspot->version);
	if (hotspot->version != 17 && hotspot->version != 21 && hotspot->version != 25)
		return RUNTIME_UNSUPPORTED;
	for (size_t i = 0; i < ARRAY_COUNT(wanted); i++)
		if (*field_of(layout, &wanted[i]) == NOT_LISTED &&
		    wanted[i].since != (hotspot->version <= 21 ? FROM_25 : UP_TO_21))
			return RUNTIME_UNSUPPORTED;
	/* This stub is generated once the heaps for code are there. */
	hotspot->call_stub_return = process_read_word(memory, layout->call_stub_return);
	if (!hotspot->call_stub_return || !read_heaps(hotspot))
		return RUNTIME_NOT_READY;
	find_unloaded_count(hotspot);
	return RUNTIME_STARTED;
}
