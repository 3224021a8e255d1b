/* Takes exactly so many page faults in one function, spread over more than half a second. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((noinline)) static void touch_pages(volatile char *first, long count, long page_bytes)
{
	for (long i = 0; i < count; i++)
		first[i * page_bytes] = 1;
}

int main(int argc, char **argv)
{
	enum { STEPS = 300, PAUSE_US = 2000 };
	long pages = argc > 1 ? strtol(argv[1], NULL, 10) : STEPS, page_bytes = getpagesize();
	char *memory =
		mmap(NULL, pages * page_bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return 1;
	madvise(memory, pages * page_bytes, MADV_NOHUGEPAGE);
	for (long done = 0; done < pages; done += pages / STEPS) {
		touch_pages(memory + done * page_bytes, pages / STEPS, page_bytes);
		usleep(PAUSE_US);
	}
	return 0;
}
