/* Sends datagrams to a socket of its own that nobody reads, which makes softirq work. */
#include <netinet/in.h>
#include <stdio.h>

#include "workload.h"

int main(int argc, char **argv)
{
	struct sockaddr_in address = {.sin_family = AF_INET};
	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	socklen_t size = sizeof(address);
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) != 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &size) != 0) {
		perror("loopback");
		return 1;
	}
	for (double limit = seconds_wanted(argc, argv); cpu_seconds() < limit;)
		for (int i = 0; i < 100; i++)
			sendto(fd, "x", 1, 0, (struct sockaddr *)&address, size);
	return 0;
}
