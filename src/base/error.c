/* Builds error values. */
#include "base/error.h"

#include <string.h>

#include "base/memory.h"

#define FORMAT_ARGUMENTS(format)                                                                   \
	({                                                                                         \
		va_list args_;                                                                     \
		va_start(args_, format);                                                           \
		char *text_ = xvasprintf(format, args_);                                           \
		va_end(args_);                                                                     \
		text_;                                                                             \
	})

static struct error *error_adopt(enum error_kind kind, int errnum, char *message)
{
	struct error *err = xcalloc(1, sizeof(*err));
	err->kind = kind;
	err->errnum = errnum;
	err->message = message;
	return err;
}

struct error *error_create(const char *format, ...)
{
	return error_adopt(ERROR_FAILED, 0, FORMAT_ARGUMENTS(format));
}

struct error *error_usage(const char *format, ...)
{
	return error_adopt(ERROR_USAGE, 0, FORMAT_ARGUMENTS(format));
}

struct error *error_from_errno(int errnum, const char *format, ...)
{
	AUTO_FREE char *context = FORMAT_ARGUMENTS(format);
	char buffer[256];
	const char *cause = strerror_r(errnum, buffer, sizeof(buffer));
	return error_adopt(ERROR_FAILED, errnum, xasprintf("%s: %s", context, cause));
}

struct error *error_copy(const struct error *err)
{
	struct error *copy = error_adopt(err->kind, err->errnum, xstrdup(err->message));
	copy->remedy = xstrdup_or_null(err->remedy);
	return copy;
}

void error_destroy(struct error *err)
{
	if (!err)
		return;
	free(err->message);
	free(err->remedy);
	free(err);
}

struct error *error_wrap(struct error *err, const char *format, ...)
{
	AUTO_FREE char *context = FORMAT_ARGUMENTS(format);
	char *message = xasprintf("%s: %s", context, err->message);
	free(err->message);
	err->message = message;
	return err;
}

struct error *error_advise(struct error *err, const char *format, ...)
{
	AUTO_FREE char *advice = FORMAT_ARGUMENTS(format);
	char *remedy = err->remedy ? xasprintf("%s\n%s", err->remedy, advice) : xstrdup(advice);
	free(err->remedy);
	err->remedy = remedy;
	return err;
}

struct error *error_with_kind(struct error *err, enum error_kind kind)
{
	err->kind = kind;
	return err;
}
