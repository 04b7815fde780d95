// SPDX-License-Identifier: GPL-2.0
/*
 * A 32-bit user of /dev/sprof that needs no 32-bit libc. It samples until it
 * finds itself, and exits with 0 or with the number of the step that failed.
 */
#include "../module/support/layout.h"

enum {
	SYS_EXIT = 1,
	SYS_READ = 3,
	SYS_OPEN = 5,
	SYS_GETPID = 20,
	SYS_IOCTL = 54,
};

#define NONBLOCK 04000

static long sys(long number, long a, long b, const long c)
{
	asm volatile("int $0x80"
		     : "+a"(number)
		     : "b"(a), "c"(b), "d"(c)
		     : "memory");
	return number;
}

static long fd;

static long call(long request, void *arg)
{
	return sys(SYS_IOCTL, fd, request, (long)arg);
}

static int finds_itself(void)
{
	static __u64 buffer[1 << 16];
	long size = sys(SYS_READ, fd, (long)buffer, sizeof(buffer));
	const struct sprof_sample *sample;

	for (long at = 0; at < size; at += sample->head.size) {
		sample = (void *)buffer + at;
		if (sample->head.type == SPROF_RECORD_SAMPLE &&
		    sample->pid == sys(SYS_GETPID, 0, 0, 0))
			return 1;
	}
	return 0;
}

static int use_device(void)
{
	static struct sprof_info info = { sizeof(info) };
	static struct sprof_setup setup = { sizeof(setup), .depth = 8,
					    .ring_bytes = 1 << 20 };
	static struct sprof_source source = { sizeof(source), .period = 1000000,
					      .type = SPROF_SOURCE_TIMER };
	static struct sprof_tally tally = { .source = ~0U };
	static struct sprof_stats stats = { sizeof(stats), .nr_tallies = 1,
					    .tally_size = sizeof(tally) };

	/* Asleep in read(), it would never be sampled. */
	fd = sys(SYS_OPEN, (long)"/dev/sprof", NONBLOCK, 0);
	if (call(SPROF_IOC_INFO, &info) || info.abi != SPROF_ABI_VERSION)
		return 1;
	if (call(SPROF_IOC_SETUP, &setup) || call(SPROF_IOC_SOURCE, &source) ||
	    call(SPROF_IOC_START, 0))
		return 2;
	for (int tries = 0; !finds_itself(); tries++) {
		if (tries == 1000)
			return 3;
		for (int i = 0; i < 5000000; i++)
			asm volatile("");
	}
	stats.tallies = (unsigned long)&tally;
	if (call(SPROF_IOC_STOP, 0) || call(SPROF_IOC_STATS, &stats))
		return 4;
	return stats.stopped > stats.started && !tally.source ? 0 : 5;
}

void _start(void)
{
	sys(SYS_EXIT, use_device(), 0, 0);
}
