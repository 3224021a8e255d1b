# The project's files, in alphabetical order. A test holds these lists against the tree.

product_sources = \
	arch/aarch64.c \
	arch/arch.c \
	arch/arch.h \
	arch/i386.c \
	arch/ppc64.c \
	arch/x86.c \
	arch/x86.h \
	arch/x86_64.c \
	src/base/cleanup.h \
	src/base/clock.h \
	src/base/cursor.h \
	src/base/error.c \
	src/base/error.h \
	src/base/file.c \
	src/base/file.h \
	src/base/hash.c \
	src/base/hash.h \
	src/base/i18n.h \
	src/base/macros.h \
	src/base/memory.c \
	src/base/memory.h \
	src/base/notes.c \
	src/base/notes.h \
	src/base/string_pool.c \
	src/base/string_pool.h \
	src/base/text.c \
	src/base/text.h \
	src/base/thread.c \
	src/base/thread.h \
	src/base/vector.c \
	src/base/vector.h \
	src/base/worker.c \
	src/base/worker.h \
	src/dwarf/file_checksum.c \
	src/dwarf/file_checksum.h \
	src/dwarf/inlines.h \
	src/dwarf/types.h \
	src/dwarf/variables.h \
	src/engine/engine.h \
	src/formats/load.h \
	src/formats/save.h \
	src/machine/kernel_map.h \
	src/machine/machine.h \
	src/objects/debug_file.h \
	src/objects/debug_search.h \
	src/objects/demangle.h \
	src/objects/elf_file.h \
	src/objects/elf_symbols.h \
	src/objects/go_table.h \
	src/objects/kernel.h \
	src/objects/object.h \
	src/objects/object_internal.h \
	src/objects/object_store.h \
	src/objects/safe_open.h \
	src/objects/source_file.c \
	src/objects/source_file.h \
	src/objects/source_file_internal.h \
	src/objects/source_search.c \
	src/objects/symbol_table.h \
	src/probe/disassembly.c \
	src/probe/disassembly.h \
	src/probe/instruction_set.h \
	src/probe/instruction_set_risc.c \
	src/probe/instruction_set_x86.c \
	src/probe/listing.h \
	src/probe/scope.h \
	src/probe/sites.h \
	src/probe/syntax.h \
	src/profile/baseline.h \
	src/profile/call_tree.h \
	src/profile/heat.h \
	src/profile/profile.h \
	src/profile/query.h \
	src/profile/snapshot.h \
	src/sampling/command.h \
	src/sampling/perf_data.h \
	src/sampling/record.h \
	src/sampling/sampler.h \
	src/tracefs/mount.c \
	src/tracefs/mount.h \
	src/tracefs/tracepoint.c \
	src/tracefs/tracepoint.h \
	ui/cli/commands.h \
	ui/cli/console.c \
	ui/cli/console.h \
	ui/cli/options.h \
	ui/cli/stdio_report.h \
	ui/views/app.h

unit_test_sources = \
	tests/unit/test_base.c \
	tests/unit/test_source_file.c \
	tests/unit/unit.c \
	tests/unit/unit.h

test_files = \
	tests/pytest.ini \
	tests/support/__init__.py \
	tests/support/kernel.py \
	tests/support/product.py \
	tests/support/workloads.py \
	tests/unit/test_units.py \
	tests/vm/fetch-kernel \
	tests/workloads/split.c \
	tests/workloads/workload.h

documents =
