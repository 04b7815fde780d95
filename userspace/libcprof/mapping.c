// SPDX-License-Identifier: GPL-2.0
#include "libcprof/system.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define DELETED " (deleted)"

/* "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH" */
static bool parse_line(char *at, uintptr_t address, struct mapping *mapping)
{
	size_t length;

	if (strtoull(at, &at, 16) > address ||
	    strtoull(at + 1, &at, 16) <= address)
		return false;
	at = strchrnul(strchrnul(at + 1, ' ') + 1, ' ');
	mapping->device = strtoull(at, &at, 16) << 32;
	mapping->device |= strtoull(at + 1, &at, 16);
	mapping->inode = strtoull(at, &at, 10);

	at += strspn(at, " ");
	length = strnlen(at, sizeof(mapping->path) - 1);
	if (length > strlen(DELETED) &&
	    !strcmp(at + length - strlen(DELETED), DELETED))
		length -= strlen(DELETED);
	memcpy(mapping->path, at, length);
	mapping->path[length] = '\0';
	return true;
}

bool cprof_mapping_at(uintptr_t address, struct mapping *mapping)
{
	/* A signal handler's or a coroutine's stack may be too small for these. */
	static char block[4096], line[PATH_MAX + 128];
	int fd = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
	bool found = false;
	size_t length = 0;
	ssize_t size;

	if (fd < 0)
		return false;
	while (!found && (size = read(fd, block, sizeof(block))) > 0) {
		for (ssize_t i = 0; i < size && !found; i++) {
			if (block[i] == '\n') {
				line[length] = '\0';
				length = 0;
				found = parse_line(line, address, mapping);
			} else if (length < sizeof(line) - 1) {
				line[length++] = block[i];
			}
		}
	}
	close(fd);
	return found;
}

/* On overlayfs and btrfs, stat() numbers a file otherwise than a mapping does. */
static bool same_file(const struct mapping *mapping, int fd)
{
	void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
	static struct mapping opened;
	bool same;

	if (page == MAP_FAILED)
		return false;
	same = cprof_mapping_at((uintptr_t)page, &opened) &&
	       opened.device == mapping->device &&
	       opened.inode == mapping->inode;
	munmap(page, 1);
	return same;
}

int cprof_mapping_open(const struct mapping *mapping, const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (fd < 0 || same_file(mapping, fd))
		return fd;
	close(fd);
	return -1;
}
