/* Declares unit tests. All link into one program; `unit-tests NAME` runs one file's. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

void unit_register(const char *file, const char *name, CMUnitTestFunction test);
/* Fails the test, with the message, unless err is NULL. */
void assert_no_error(struct error *err);
/* Fails the test unless err's message holds `part`. Destroys err. */
void assert_error_says(struct error *err, const char *part);

#define TEST(name)                                                                                 \
	static void name(void **state);                                                            \
	__attribute__((constructor)) static void register_##name(void)                             \
	{                                                                                          \
		unit_register(__FILE__, #name, name);                                              \
	}                                                                                          \
	static void name(UNUSED void **state)
