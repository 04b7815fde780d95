// SPDX-License-Identifier: GPL-2.0
/*
 * filters SECONDS: loads, runs and unloads six BPF programs in turn, which the kernel puts
 * in the same place. While it runs "fN", the thread has that name too. Exits with 77 if the
 * kernel has no BPF.
 */
#include <err.h>
#include <errno.h>
#include <linux/bpf.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "burn.h"

static int load(const char *name)
{
	static const struct bpf_insn loop[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = 0, .imm = 2000 },
		{ BPF_ALU64 | BPF_SUB | BPF_K, .dst_reg = 0, .imm = 1 },
		{ BPF_JMP | BPF_JNE | BPF_K, .dst_reg = 0, .off = -2 },
		{ BPF_JMP | BPF_EXIT },
	};
	union bpf_attr attr;
	int fd;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attr.insns = (uintptr_t)loop;
	attr.insn_cnt = sizeof(loop) / sizeof(*loop);
	attr.license = (uintptr_t) "GPL";
	strcpy(attr.prog_name, name);
	fd = syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
	if (fd < 0)
		err(errno == ENOSYS ? 77 : 1, "BPF_PROG_LOAD");
	return fd;
}

static FRAME void run(int program, double seconds)
{
	double start = cpu_seconds();
	static char packet[64];
	union bpf_attr attr;

	while (cpu_seconds() - start < seconds) {
		memset(&attr, 0, sizeof(attr));
		attr.test.prog_fd = program;
		attr.test.data_in = (uintptr_t)packet;
		attr.test.data_size_in = sizeof(packet);
		attr.test.repeat = 1000;
		if (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &attr, sizeof(attr)))
			err(1, "BPF_PROG_TEST_RUN");
	}
}

int main(int argc, char **argv)
{
	for (char name[] = "f1"; name[1] <= '6'; name[1]++) {
		int program = load(name);

		prctl(PR_SET_NAME, name);
		run(program, argument(argc, argv, 1, 0.2));
		close(program);
		/* Its memory is freed in the background. */
		usleep(100000);
	}
	return 0;
}
