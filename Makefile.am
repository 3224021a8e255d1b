SUBDIRS = po

AM_CPPFLAGS = -include config.h -I$(srcdir) -I$(srcdir)/src -I$(srcdir)/ui -I$(builddir)/src \
	-DLOCALEDIR='"$(localedir)"' $(DEPENDENCY_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread $(WARNING_CFLAGS)
LDADD = libtuitop.a $(DEPENDENCY_LIBS) $(LIBINTL) -lm

include sources.mk

# All but main() is a library, which the tests link too.
noinst_LIBRARIES = libtuitop.a
libtuitop_a_SOURCES = $(product_sources)

bin_PROGRAMS = tui-top
tui_top_SOURCES = ui/main.c

EXTRA_DIST = README.md bootstrap .clang-format .clang-tidy $(test_files) $(documents)

if HAVE_CMOCKA
check_PROGRAMS = unit-tests
unit_tests_SOURCES = $(unit_test_sources)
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

bench: all
	TUI_TOP_PLAIN_BUILD=$(abs_builddir) PYTHONPATH=$(abs_srcdir)/tests \
		$(PYTHON) -B -m bench.run $(ROWS)

clean-local:
	rm -rf fuzz_* workloads

.PHONY: fuzzers bench
