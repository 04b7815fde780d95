// SPDX-License-Identifier: GPL-2.0
/*
 * leased FILE SECONDS: computes in code that is mapped from a new FILE, then
 * sleeps. Its lease blocks whoever opens FILE, as a stalled file system would.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stalls.h"

/* push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
static const char code[] = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";

int main(int argc, char **argv)
{
	int fd = argc == 3 ? open(argv[1], O_RDWR | O_CREAT | O_EXCL, 0700) :
			     -1;
	void (*count_down)(long rounds);
	struct stalls stalls = {};
	double start;

	signal(SIGIO, SIG_IGN);
	if (fd < 0 || write(fd, code, sizeof(code)) < 0 ||
	    fcntl(fd, F_SETLEASE, F_WRLCK)) {
		perror("leased");
		return 1;
	}
	count_down = mmap(NULL, sizeof(code), PROT_READ | PROT_EXEC,
			  MAP_PRIVATE, fd, 0);
	start = start_watching(&stalls);
	while (watched_seconds(&stalls) - start < atof(argv[2]))
		count_down(200000);
	report_watched("code", cpu_seconds() - start, &stalls);
	fflush(stdout);
	return pause();
}
