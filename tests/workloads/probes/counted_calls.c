/* Makes a system call that nothing else makes, exactly as often as its argument says. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 1; left > 0; left--)
		syscall(SYS_sync_file_range, -1, 0, 0, 0);
	return 0;
}
