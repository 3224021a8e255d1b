/*
 * kernel_hash SECONDS ALGORITHM keeps a crypto module hot: main;hash_block;send, then the kernel's
 * hash_sendmsg and the algorithm's update function. It prints "hashing" once that has begun.
 */
#include <linux/if_alg.h>
#include <stdio.h>
#include <sys/socket.h>

#include "workload.h"

FRAME static int hash_block(int operation)
{
	static char block[256 << 10];
	ssize_t sent = send(operation, block, sizeof(block), 0);
	NO_TAIL_CALL();
	return sent < 0;
}

int main(int argc, char **argv)
{
	struct sockaddr_alg address = {.salg_family = AF_ALG, .salg_type = "hash"};
	snprintf((char *)address.salg_name, sizeof(address.salg_name), "%s",
		 argc > 2 ? argv[2] : "md4");
	int algorithm = socket(AF_ALG, SOCK_SEQPACKET, 0), operation = -1;
	if (algorithm >= 0 && bind(algorithm, (struct sockaddr *)&address, sizeof(address)) == 0)
		operation = accept(algorithm, NULL, NULL);
	if (operation < 0) {
		perror("AF_ALG");
		return 1;
	}
	fputs("hashing\n", stderr);
	/* A guest counts as CPU time what its host gave to others, so there is a least amount of
	 * work. */
	double seconds = seconds_wanted(argc, argv), limit = cpu_seconds() + seconds;
	for (long blocks = 0; cpu_seconds() < limit || blocks < seconds * 200; blocks++)
		if (hash_block(operation))
			return 1;
	return 0;
}
