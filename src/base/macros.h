/* Small compile-time helpers that every floor uses. */
#pragma once

#include <sys/param.h> /* MIN and MAX */

#define ARRAY_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CLAMP(value, low, high) MAX(low, MIN(value, high))
/* -1, 0 or 1, for qsort callbacks: a subtraction would overflow. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define MUST_USE __attribute__((warn_unused_result))
#define NEVER_NULL __attribute__((returns_nonnull))
#define UNUSED __attribute__((unused))

#define SWAP(a, b)                                                                                 \
	({                                                                                         \
		__auto_type swapped_ = (a);                                                        \
		(a) = (b);                                                                         \
		(void)((b) = swapped_);                                                            \
	})
