// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded, this makes the ELF parser misbehave as if a file had taken it over. The last
 * byte of the file says how: o to open a file, s to open a socket, h to hang, and w to
 * give up if it can open a file for writing.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <libelf.h>
#include <linux/openat2.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int can_write(void)
{
	struct open_how how = { .flags = O_WRONLY };

	return open("/dev/null", O_WRONLY) >= 0 ||
	       syscall(SYS_openat2, AT_FDCWD, "/dev/null", &how, sizeof(how)) >=
		       0;
}

Elf *elf_begin(int fd, Elf_Cmd command, Elf *parent)
{
	typeof(&elf_begin) real = dlsym(RTLD_NEXT, "elf_begin");
	struct stat status;
	volatile char how = 0;

	if (fstat(fd, &status) ||
	    pread(fd, (char *)&how, 1, status.st_size - 1) != 1)
		return NULL;
	if (how == 'o')
		open("/dev/null", O_RDONLY);
	if (how == 's')
		socket(AF_UNIX, SOCK_STREAM, 0);
	if (how == 'w' && can_write())
		return NULL;
	while (how == 'h')
		;
	return real(fd, command, parent);
}
