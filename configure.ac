AC_PREREQ([2.69])
AC_INIT([tui-top], [0.1.0])
AC_CONFIG_SRCDIR([arch/arch.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux/m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
: "${AR_FLAGS=cr}"
AC_SUBST([ARFLAGS], [$AR_FLAGS])
AM_PROG_AR
AC_PROG_RANLIB
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg.m4 is missing: install pkg-config])])
PKG_PROG_PKG_CONFIG
AC_ARG_VAR([PKG_CONFIG_SYSROOT_DIR], [where pkg-config's paths lie, in a cross build])

AM_GNU_GETTEXT([external])
AM_GNU_GETTEXT_REQUIRE_VERSION([0.19.8])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wformat-security -Wmissing-prototypes -Wstrict-prototypes -Wvla"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

dnl Everything that is missing is named in one message, at the end.
missing=
AC_DEFUN([NOTE_MISSING], [missing="$missing
  $1 (Debian package $2)"])
dnl NEED_MODULE(VARIABLE, PKG-CONFIG MODULE, PACKAGE)
AC_DEFUN([NEED_MODULE], [PKG_CHECK_MODULES([$1], [$2],
	[DEPENDENCY_CFLAGS="$DEPENDENCY_CFLAGS $$1_CFLAGS"
	 DEPENDENCY_LIBS="$DEPENDENCY_LIBS $$1_LIBS"],
	[NOTE_MISSING([$2], [$3])])])

NEED_MODULE([NCURSES], [ncursesw], [libncurses-dev])
NEED_MODULE([LIBELF], [libelf >= 0.188], [libelf-dev])
NEED_MODULE([LIBDW], [libdw >= 0.188], [libdw-dev])
NEED_MODULE([LIBUNWIND], [libunwind-generic >= 1.6.2], [libunwind-dev])
dnl capstone is opened on first use, so only its headers count here.
PKG_CHECK_MODULES([CAPSTONE], [capstone >= 4.0.2],
	[DEPENDENCY_CFLAGS="$DEPENDENCY_CFLAGS $CAPSTONE_CFLAGS"],
	[NOTE_MISSING([capstone >= 4.0.2], [libcapstone-dev])])
NEED_MODULE([TRACEFS], [libtracefs], [libtracefs-dev])
NEED_MODULE([TRACEEVENT], [libtraceevent], [libtraceevent-dev])
NEED_MODULE([PROTOBUF], [libprotobuf-c], [libprotobuf-c-dev])
NEED_MODULE([ZLIB], [zlib], [zlib1g-dev])
NEED_MODULE([LZMA], [liblzma], [liblzma-dev])
NEED_MODULE([ZSTD], [libzstd], [libzstd-dev])
PKG_CHECK_MODULES([DEFLATE], [libdeflate],
	[DEPENDENCY_CFLAGS="$DEPENDENCY_CFLAGS $DEFLATE_CFLAGS"
	 DEPENDENCY_LIBS="$DEPENDENCY_LIBS $DEFLATE_LIBS"
	 AC_DEFINE([HAVE_LIBDEFLATE], [1], [Define to inflate debug sections with libdeflate.])],
	[AC_MSG_NOTICE([without libdeflate (Debian package libdeflate-dev), compressed DWARF loads more slowly])])

AC_CHECK_LIB([iberty], [cplus_demangle], [DEPENDENCY_LIBS="$DEPENDENCY_LIBS -liberty"],
	[NOTE_MISSING([libiberty], [libiberty-dev])])
dnl Red Hat's binutils-devel has the header at the top.
AC_CHECK_HEADER([libiberty/demangle.h], [],
	[AC_CHECK_HEADER([demangle.h], [], [NOTE_MISSING([demangle.h], [libiberty-dev])])])
AC_PATH_PROG([PROTOC_C], [protoc-c])
AS_IF([test -z "$PROTOC_C"], [NOTE_MISSING([protoc-c], [protobuf-c-compiler])])

AC_ARG_WITH([debuginfod],
	[AS_HELP_STRING([--without-debuginfod], [never fetch debug files over the network])])
AS_IF([test "$with_debuginfod" != no], [
	PKG_CHECK_EXISTS([libdebuginfod], [],
		[NOTE_MISSING([libdebuginfod, unless --without-debuginfod], [libdebuginfod-dev])])
	AC_DEFINE([HAVE_DEBUGINFOD], [1], [Define to fetch debug files with libdebuginfod.])])
dnl libdebuginfod is opened on first use: it brings in curl and its thirty libraries, which
dnl would otherwise slow every start.
AC_SEARCH_LIBS([dlopen], [dl])
dnl So is libcurl, for --push.
PKG_CHECK_MODULES([CURL], [libcurl],
	[DEPENDENCY_CFLAGS="$DEPENDENCY_CFLAGS $CURL_CFLAGS"
	 AC_DEFINE([HAVE_CURL], [1], [Define to push profiles with libcurl.])],
	[AC_MSG_NOTICE([without libcurl (Debian package libcurl4-openssl-dev), there is no --push])])

AC_ARG_WITH([bpf], [AS_HELP_STRING([--without-bpf], [use neither libbpf nor BPF programs])])
AC_ARG_VAR([BPF_CC], [the clang that compiles the BPF programs])
have_libbpf=no have_bpf=no
AS_IF([test "$with_bpf" != no], [PKG_CHECK_MODULES([LIBBPF], [libbpf >= 1.0], [have_libbpf=yes], [:])])
AS_IF([test $have_libbpf = yes], [
	DEPENDENCY_CFLAGS="$DEPENDENCY_CFLAGS $LIBBPF_CFLAGS"
	DEPENDENCY_LIBS="$DEPENDENCY_LIBS $LIBBPF_LIBS"
	AC_DEFINE([HAVE_LIBBPF], [1], [Define if libbpf is linked, which also reads BTF.])
	AC_CHECK_PROGS([BPF_CC], [clang])
	AC_C_BIGENDIAN([BPF_CFLAGS='-target bpfeb'], [BPF_CFLAGS='-target bpfel'])
	AS_CASE([$host_cpu], [x86_64 | i?86], [bpf_arch=x86], [aarch64*], [bpf_arch=arm64],
		[powerpc*], [bpf_arch=powerpc], [bpf_arch=$host_cpu])
	dnl For BPF, clang knows no system headers. It gets those of the compiler for the host.
	bpf_includes=`LC_ALL=C $CC $CFLAGS $CPPFLAGS -E -v - </dev/null 2>&1 |
		sed -n '/^#include </,/^End of search/s/^ / -idirafter /p' | tr -d '\n'`
	BPF_CFLAGS="$BPF_CFLAGS -D__TARGET_ARCH_$bpf_arch $LIBBPF_CFLAGS$bpf_includes"
	AC_MSG_CHECKING([whether BPF programs can be compiled])
	AS_IF([test -n "$BPF_CC" && $BPF_CC $BPF_CFLAGS -include linux/bpf.h -include bpf/bpf_helpers.h \
		-c -x c /dev/null -o conftest.o 2>&AS_MESSAGE_LOG_FD], [have_bpf=yes])
	AC_MSG_RESULT([$have_bpf])])
AS_IF([test $have_bpf = yes], [AC_DEFINE([HAVE_BPF], [1], [Define if the BPF programs are built.])],
	[test "$with_bpf" = yes], [NOTE_MISSING([libbpf >= 1.0 and clang], [libbpf-dev and clang])],
	[AC_MSG_NOTICE([without libbpf and clang (Debian packages libbpf-dev and clang), what needs BPF is left out])])
AM_CONDITIONAL([HAVE_BPF], [test $have_bpf = yes])
AC_SUBST([BPF_CFLAGS])

AS_IF([test -n "$missing"], [AC_MSG_ERROR([tui-top needs these, which were not found:$missing
From Debian 12 and Ubuntu 24.04 on, ./bootstrap run installs them. Older releases have too old an elfutils.])])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin$PATH_SEPARATOR$PATH])

dnl As system headers, the libraries' own are held neither to our warnings nor to clang-tidy.
DEPENDENCY_CFLAGS=`echo "$DEPENDENCY_CFLAGS" | sed 's/ -I/ -isystem /g; s/ -D_XOPEN_SOURCE=[[0-9]]*//'`
AC_SUBST([DEPENDENCY_CFLAGS])
AC_SUBST([DEPENDENCY_LIBS])

AC_CONFIG_FILES([Makefile po/Makefile.in])
AC_OUTPUT
