/*
 * moved_text SECONDS HOW runs its own code after moving it, as loaders of huge pages do. HOW is
 * "part" or "all" for so much of it in anonymous memory, "memfd" for all of it in a file in memory,
 * or "other" for generated code in the place of a part. It prints a line once the code is moved.
 */
#define _GNU_SOURCE
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../workload.h"

enum { PAGE = 4096 };

/* mov $1000000,%eax; 1: dec %eax; jnz 1b; ret */
static const unsigned char generated[] = {0xb8, 0x40, 0x42, 0x0f, 0x00,
					  0xff, 0xc8, 0x75, 0xfc, 0xc3};

/* Alone on its page. */
FRAME __attribute__((section("own_page"), aligned(PAGE))) static void hot(void)
{
	SPIN(1000000UL);
}
__asm__(".pushsection own_page, \"ax\"; .subsection 1; .balign 4096; .popsection");

FRAME static void outer(double seconds)
{
	for (double limit = cpu_seconds() + seconds; cpu_seconds() < limit;)
		hot();
}

static char *start;
static size_t size;

static int find_text(struct dl_phdr_info *info, __attribute__((unused)) size_t info_size,
		     __attribute__((unused)) void *context)
{
	for (const ElfW(Phdr) *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++)
		if (at->p_type == PT_LOAD && (at->p_flags & PF_X)) {
			start = (char *)info->dlpi_addr + at->p_vaddr / PAGE * PAGE;
			size = (at->p_vaddr % PAGE + at->p_memsz + PAGE - 1) / PAGE * PAGE;
		}
	return 1;
}

int main(int argc, char **argv)
{
	char how = argv[2][0];
	start = (char *)hot;
	size = PAGE;
	if (how == 'a' || how == 'm')
		dl_iterate_phdr(find_text, NULL);
	int file = how == 'm' ? memfd_create("text", 0) : -1;
	if (file >= 0 && ftruncate(file, (off_t)size) != 0)
		return 1;
	char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  file >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, file, 0);
	memcpy(copy, how == 'o' ? (const char *)generated : start,
	       how == 'o' ? sizeof(generated) : size);
	/* The move itself makes no record. */
	if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED ||
	    mprotect(start, size, PROT_READ | PROT_EXEC) != 0 || write(1, "\n", 1) != 1)
		return 1;
	outer(seconds_wanted(argc, argv));
	return 0;
}
