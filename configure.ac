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

AS_IF([test -n "$missing"], [AC_MSG_ERROR([tui-top needs these, which were not found:$missing
On Debian or Ubuntu, ./bootstrap run installs them.])])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin$PATH_SEPARATOR$PATH])

dnl As system headers, the libraries' own are held neither to our warnings nor to clang-tidy.
DEPENDENCY_CFLAGS=`echo "$DEPENDENCY_CFLAGS" | sed 's/ -I/ -isystem /g; s/ -D_XOPEN_SOURCE=[[0-9]]*//'`
AC_SUBST([DEPENDENCY_CFLAGS])
AC_SUBST([DEPENDENCY_LIBS])

AC_CONFIG_FILES([Makefile po/Makefile.in])
AC_OUTPUT
