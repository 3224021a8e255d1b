/*
 * An error as a value: a function that can fail returns one, or NULL for success.
 * The receiver owns it, and passes it on or destroys it.
 */
#pragma once

#include "base/cleanup.h"
#include "base/i18n.h"
#include "base/macros.h"

enum error_kind {
	ERROR_FAILED,
	ERROR_USAGE,	   /* the command line is wrong: exit status 2 */
	ERROR_NOT_STARTED, /* the command to profile cannot be run: exit status 127 */
	ERROR_CANCELLED,
	ERROR_ASIDE,	    /* a note that asks for no attention */
	ERROR_NO_SUCH_NAME, /* a failure that says less than any other about the same name */
	ERROR_NO_RESULT,    /* the function returns nothing, so there is nothing to miss */
};

struct error {
	enum error_kind kind;
	int errnum;    /* 0 unless a system call failed */
	char *message; /* "what failed, on what: why", translated */
	char *remedy;  /* what to do about it, or NULL; may have several lines */
};

MUST_USE NEVER_NULL PRINTF_LIKE(1) struct error *error_create(const char *format, ...);
MUST_USE NEVER_NULL PRINTF_LIKE(1) struct error *error_usage(const char *format, ...);
/* The message is followed by ": " and the text of errnum. */
MUST_USE NEVER_NULL PRINTF_LIKE(2) struct error *error_from_errno(int errnum, const char *format,
								  ...);
MUST_USE NEVER_NULL struct error *error_copy(const struct error *err);
void error_destroy(struct error *err);

/* These change err and return it. Wrapping puts "context: " before the message. */
NEVER_NULL PRINTF_LIKE(2) struct error *error_wrap(struct error *err, const char *format, ...);
/* Adds a line to the remedy. */
NEVER_NULL PRINTF_LIKE(2) struct error *error_advise(struct error *err, const char *format, ...);
NEVER_NULL struct error *error_with_kind(struct error *err, enum error_kind kind);

DEFINE_CLEANUP(struct error, error_destroy)
#define AUTO_ERROR CLEANUP(error_destroy_at_exit)

/* Returns from the calling function if the call fails. */
#define TRY(call)                                                                                  \
	do {                                                                                       \
		struct error *failure_ = (call);                                                   \
		if (failure_)                                                                      \
			return failure_;                                                           \
	} while (0)
