/* Preloaded, makes reading a line table take for ever, as it may seem to in a huge debug file. */
#include <unistd.h>

int dwarf_getsrclines(void);

int dwarf_getsrclines(void)
{
	for (;;)
		pause();
}
