/* Preloaded: kills the program when it has written a whole file, and has yet to give it its name.
 */
#include <signal.h>
#include <unistd.h>

int fsync(int fd)
{
	return raise(SIGKILL) + fd;
}
