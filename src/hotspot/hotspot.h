/* What the parts of the reader of HotSpot share. */
#pragma once

#include "runtime_base/checked_cache.h"
#include "runtime_base/runtime.h"

enum { HOTSPOT_MAX_HEAPS = 8 };

/* From the JVM's own table of its structures: offsets, sizes, and addresses of static members. */
struct hotspot_layout {
	uint64_t major_version, heaps, interpreter, call_stub_return, counters, counters_end;
	uint64_t array_length, array_data;
	uint64_t heap_memory, heap_segment_map, heap_segment_shift, space_start, space_end;
	uint64_t block_bytes, block_is_used;
	uint64_t queue_buffer, queue_end, codelet_bytes, codelet_description;
	uint64_t blob_name, blob_bytes, blob_frame_words, blob_frame_complete;
	uint64_t nmethod_bytes, nmethod_method, nmethod_id, nmethod_original_pc, nmethod_sites;
	uint64_t site_bytes, site_pc, site_scope;
	uint64_t method_constant_part, method_bytes, method_pool, method_flags, method_code_bytes,
		method_name;
	uint64_t pool_bytes, pool_holder, pool_source_file, class_name, symbol_length, symbol_text;
	/* Up to 21. */
	uint64_t blob_code, nmethod_entry, nmethod_scopes, nmethod_metadata, nmethod_sites_end,
		nmethod_deopt, nmethod_handle_deopt;
	/* From 25. */
	uint64_t blob_code_offset, blob_mutable_data, blob_relocation_bytes, nmethod_entry_offset,
		nmethod_immutable_data, nmethod_scopes_offset, nmethod_deopt_offset,
		nmethod_handle_deopt_offset;
};

struct address_range {
	uint64_t start, end;
};

struct hotspot {
	struct runtime base;
	struct hotspot_layout layout;
	uint32_t version;
	uint64_t call_stub_return; /* where Java returns to the JVM */
	struct code_heap {
		uint64_t start, end, segment_map;
		uint8_t segment_shift;
	} heaps[HOTSPOT_MAX_HEAPS];
	size_t heap_count;

	/* Of classes that were unloaded. The address is 0 if the JVM keeps no counters. */
	uint64_t unloaded_address, unloaded_count, unloaded_ns;

	struct checked_cache methods, blobs;
	struct u64_map blob_of_address; /* as it last was */
	/* The interpreter's code for entering a method, up to where the frame pointer is set. */
	VECTOR(struct address_range) method_entries;
	bool has_method_entries;
};

extern const struct runtime_kind hotspot_kind;

enum runtime_start hotspot_find_layout(struct hotspot *hotspot, struct text *version);

struct java_method {
	struct checked_entry entry;
	uint32_t function;
	uint64_t code; /* its bytecodes */
	uint32_t code_bytes;
	VECTOR(struct java_line { uint32_t index, line; }) lines;
};

/* For both caches: when it was last noticed that classes had been unloaded. */
uint64_t hotspot_settled_ns(void *context);
void hotspot_methods_init(struct hotspot *hotspot);
/* NULL if no method can be made out there. */
const struct java_method *hotspot_find_method(struct hotspot *hotspot, uint64_t address);
/* The place of a bytecode. Any index outside the method gives its first line. */
uint32_t hotspot_method_place(struct hotspot *hotspot, const struct java_method *method,
			      uint64_t index, uint32_t inlined_at);
/* A number of HotSpot's compressed streams. */
uint32_t hotspot_read_number(const struct hotspot *hotspot, struct cursor *stream);

enum blob_kind { BLOB_STUB, BLOB_INTERPRETER, BLOB_METHOD };

/* One piece of generated code. */
struct code_blob {
	struct checked_entry entry;
	enum blob_kind kind;
	uint64_t code, end;
	uint32_t frame_bytes; /* with the return address; 0 if it has no fixed size */
	uint32_t own_place;   /* among the stubs, or of a method's first line */

	/* Of a compiled method. */
	uint64_t entry_point, frame_complete, deopt_handlers[2], scopes, metadata;
	uint32_t original_pc_offset;
	VECTOR(struct scope_site { uint32_t offset, scope; }) sites;
	struct u64_map points; /* struct code_point, by address */
};

/* How much of its frame a compiled method has, at an instruction. */
enum frame_extent { FRAME_WHOLE, FRAME_ONLY_RETURN, FRAME_PUSHED_POINTER, FRAME_POINTER_UNSAVED };

struct code_point {
	uint32_t place;
	uint8_t extent;
	bool is_return_site;
};

void hotspot_blobs_init(struct hotspot *hotspot);
const struct code_heap *hotspot_heap_at(const struct hotspot *hotspot, uint64_t address);
/* NULL if no code lies there. */
struct code_blob *hotspot_find_blob(struct hotspot *hotspot, uint64_t address);
struct code_point hotspot_blob_point(struct hotspot *hotspot, struct code_blob *blob,
				     uint64_t address);
bool hotspot_is_entering_method(struct hotspot *hotspot, uint64_t address);
