// SPDX-License-Identifier: GPL-2.0
/*
 * tenant MODE ROUNDS PROGRAM [DEVICE]: runs a new copy of PROGRAM, waits for it, and at
 * once does what only its end allows. Prints how often that failed.
 *
 *   overwrite  opens the copy for writing
 *   unmount    unmounts ./mount, which has it: a tmpfs, or else the ext4 on DEVICE,
 *              which must then be free too
 */
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int failures;

/* Counts a failure once, and then waits for success. */
#define INSIST(call)                         \
	do {                                 \
		bool failed = false;         \
		while ((call) < 0) {         \
			failures += !failed; \
			failed = true;       \
			usleep(10000);       \
		}                            \
	} while (0)

static void copy_and_run(int program, const char *path)
{
	int fd, status;
	off_t at = 0;
	pid_t child;

	INSIST(fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0755));
	while (sendfile(fd, program, &at, 1 << 30) > 0)
		;
	close(fd);
	child = fork();
	if (!child) {
		execl(path, path, NULL);
		err(1, "%s", path);
	}
	if (waitpid(child, &status, 0) < 0 || status)
		errx(1, "%s failed", path);
}

static void run_from_mount(int program, const char *device)
{
	int fd;

	if (mount(device ?: "none", "mount", device ? "ext4" : "tmpfs", 0,
		  NULL))
		err(1, "mount");
	copy_and_run(program, "mount/lodger");
	INSIST(umount("mount"));
	if (!device)
		return;
	INSIST(fd = open(device, O_RDONLY | O_EXCL));
	close(fd);
}

int main(int argc, char **argv)
{
	int program = argc > 3 ? open(argv[3], O_RDONLY | O_CLOEXEC) : -1;

	if (program < 0)
		errx(2, "needs a mode, a number and a program");
	mkdir("mount", 0755);
	for (int round = atoi(argv[2]); round; round--) {
		if (!strcmp(argv[1], "unmount"))
			run_from_mount(program, argv[4]);
		else
			copy_and_run(program, "./lodger");
	}
	printf("failures %d\n", failures);
	return 0;
}
