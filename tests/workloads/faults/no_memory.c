/* Preloaded: once the file FAIL_WHEN exists, the next FAILURES calls of calloc fail. */
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

void *__libc_calloc(size_t count, size_t size);

void *calloc(size_t nmemb, size_t size)
{
	static atomic_long failed;
	const char *trigger = getenv("FAIL_WHEN"), *failures = getenv("FAILURES");
	if (trigger && failures && access(trigger, F_OK) == 0 && failed++ < atol(failures))
		return NULL;
	return __libc_calloc(nmemb, size);
}
