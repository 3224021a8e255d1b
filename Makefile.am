SUBDIRS = po

AM_CPPFLAGS = -include config.h -I$(srcdir) -I$(srcdir)/src -I$(srcdir)/ui -I$(builddir)/src \
	-DLOCALEDIR='"$(localedir)"' $(DEPENDENCY_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread $(WARNING_CFLAGS)
LDADD = libtuitop.a $(DEPENDENCY_LIBS) $(LIBINTL) -lm

include sources.mk

# All but main() is a library, which the tests link too.
noinst_LIBRARIES = libtuitop.a
libtuitop_a_SOURCES = $(product_sources)

# The pprof codec is generated, into the build tree.
pprof_codec = src/formats/pprof.pb-c.c src/formats/pprof.pb-c.h
nodist_libtuitop_a_SOURCES = $(pprof_codec)
BUILT_SOURCES = $(pprof_codec)
CLEANFILES = $(pprof_codec)
dist_noinst_DATA = src/formats/pprof.proto
src/formats/pprof.pb-c.h: src/formats/pprof.proto
	$(AM_V_GEN)$(MKDIR_P) src/formats && \
		$(PROTOC_C) -I$(srcdir)/src --c_out=src $(srcdir)/src/formats/pprof.proto
src/formats/pprof.pb-c.c: src/formats/pprof.pb-c.h
	@test -f $@ || { rm -f src/formats/pprof.pb-c.h && $(MAKE) src/formats/pprof.pb-c.h; }
	@touch $@
# BUILT_SOURCES serves only `all` and `check`, not a program that is asked for by name.
$(libtuitop_a_OBJECTS): | src/formats/pprof.pb-c.h

# Each BPF program becomes a list of bytes that a C file includes: see src/ebpf/ebpf.h.
bpf_sources = $(patsubst $(srcdir)/%,%,$(wildcard $(srcdir)/src/*/*.bpf.c))
bpf_images = $(bpf_sources:.c=.inc)
BUILT_SOURCES += $(bpf_images)
CLEANFILES += $(bpf_images) $(bpf_sources:.c=.o) $(bpf_sources:.c=.d)
$(libtuitop_a_OBJECTS): | $(bpf_images)
if HAVE_BPF
# -g gives the BTF that describes the maps. Version 2 of the instructions suits every kernel.
%.bpf.inc: %.bpf.c
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
		$(BPF_CC) $(BPF_CFLAGS) -mcpu=v2 -O2 -g -std=gnu11 -ffreestanding -fno-stack-protector \
			$(WARNING_CFLAGS) -Wno-missing-prototypes -I$(srcdir)/src \
			-MMD -MP -MT $@ -c $< -o $*.bpf.o && \
		od -An -v -tu1 $*.bpf.o | sed 's/[0-9][0-9]*/&,/g' >$@
else
%.bpf.inc: %.bpf.c
	$(AM_V_GEN)$(MKDIR_P) $(@D) && echo 0 >$@
endif
-include $(bpf_sources:.c=.d)

# The assembler embeds these in the program, which make cannot see.
page_assets = $(addprefix src/page/script/,page.css profile.js view.js flame.js tables.js controls.js)
src/page/page_html.$(OBJEXT): $(page_assets)
dist_noinst_DATA += $(page_assets) $(addprefix src/page/script/,browser.d.ts eslint.json tsconfig.json)

bin_PROGRAMS = tui-top
tui_top_SOURCES = ui/main.c

dist_man_MANS = doc/man/tui-top.1 doc/man/tui-top-record.1 doc/man/tui-top-report.1 doc/man/tui-top-probe.1 \
	doc/man/tui-top-annotate.1 doc/man/tui-top-diff.1 doc/man/tui-top-doctor.1 doc/man/tui-top-list.1
dist_doc_DATA = $(documents)

systemdsystemunitdir = $(prefix)/lib/systemd/system
nodist_systemdsystemunit_DATA = tui-top.service
dist_noinst_DATA += doc/tui-top.service.in
CLEANFILES += tui-top.service
tui-top.service: doc/tui-top.service.in Makefile
	$(AM_V_GEN)sed 's|@bindir[@]|$(bindir)|' $(srcdir)/doc/tui-top.service.in >$@

# Each shell finds a completion by the name of its file.
completiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(completiondir)' '$(DESTDIR)$(zshcompletiondir)'
	$(INSTALL_DATA) $(srcdir)/doc/tui-top.bash '$(DESTDIR)$(completiondir)/tui-top'
	$(INSTALL_DATA) $(srcdir)/doc/tui-top.zsh '$(DESTDIR)$(zshcompletiondir)/_tui-top'
uninstall-local:
	rm -f '$(DESTDIR)$(completiondir)/tui-top' '$(DESTDIR)$(zshcompletiondir)/_tui-top'

EXTRA_DIST = README.md CONTRIBUTING.md SECURITY.md bootstrap .clang-format .clang-tidy doc/tui-top.bash \
	doc/tui-top.zsh $(test_files) $(bpf_sources)

if HAVE_CMOCKA
check_PROGRAMS = unit-tests
unit_tests_SOURCES = $(unit_test_sources)
# Some of them read their own DWARF.
unit_tests_CFLAGS = $(AM_CFLAGS) -g
unit_tests_LDADD = $(LDADD) $(CMOCKA_LIBS)
endif

# The unit tests need only cmocka. ./bootstrap check runs them with all the rest.
TESTS = $(check_PROGRAMS)

# For a build configured with clang and -fsanitize=fuzzer-no-link.
fuzzers: $(BUILT_SOURCES)
	$(MAKE) $(AM_MAKEFLAGS) $(fuzzer_programs)
fuzzer_programs = $$(cd $(srcdir)/tests/fuzz && ls fuzz_*.c | sed 's/\.c$$//')
fuzz_%: $(srcdir)/tests/fuzz/fuzz_%.c libtuitop.a
	$(AM_V_CCLD)$(COMPILE) -Wno-missing-prototypes -fsanitize=fuzzer -o $@ $< $(LDADD)

million_stacks: $(srcdir)/tests/bench/million_stacks.c libtuitop.a
	$(AM_V_CCLD)$(COMPILE) $(LDFLAGS) -o $@ $< $(LDADD)

bench: all
	TUI_TOP_PLAIN_BUILD=$(abs_builddir) PYTHONPATH=$(abs_srcdir)/tests \
		$(PYTHON) -B -m bench.run $(ROWS)

clean-local:
	rm -rf million_stacks fuzz_* workloads

.PHONY: fuzzers bench
