/* bpf_spin SECONDS NAME loads a BPF program of that name, says "spinning", and keeps running it. */
#include <linux/bpf.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workload.h"

enum { INSTRUCTIONS = 2000 };

static int load(const char *name)
{
	static struct bpf_insn code[INSTRUCTIONS];
	code[0] = (struct bpf_insn){.code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1};
	for (int i = 1; i < INSTRUCTIONS - 1; i++)
		code[i] = (struct bpf_insn){.code = BPF_ALU64 | BPF_DIV | BPF_K, .imm = 3};
	code[INSTRUCTIONS - 1] = (struct bpf_insn){.code = BPF_JMP | BPF_EXIT};

	static union bpf_attr request;
	request.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	request.insns = (uintptr_t)code;
	request.insn_cnt = INSTRUCTIONS;
	request.license = (uintptr_t) "GPL";
	snprintf(request.prog_name, sizeof(request.prog_name), "%s", name);
	return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof(request));
}

int main(int argc, char **argv)
{
	/* Before Linux 5.11 programs count as locked memory, as do the rings of the same user. */
	setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
	int program = load(argc > 2 ? argv[2] : "spin");
	if (program < 0) {
		perror("BPF_PROG_LOAD");
		return 1;
	}
	fputs("spinning\n", stderr);
	static char packet[64];
	static union bpf_attr request;
	request.test.prog_fd = (uint32_t)program;
	request.test.data_in = (uintptr_t)packet;
	request.test.data_size_in = sizeof(packet);
	request.test.repeat = 1000;
	for (double limit = cpu_seconds() + seconds_wanted(argc, argv); cpu_seconds() < limit;) {
		if (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &request, sizeof(request)) != 0) {
			perror("BPF_PROG_TEST_RUN");
			return 1;
		}
	}
	return 0;
}
