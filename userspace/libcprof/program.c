// SPDX-License-Identifier: GPL-2.0
#include "libcprof/program.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <sprof/roster.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "libcprof/system.h"

/* Both as in Linux. */
#define FIRST_LINE_BYTES 256
#define MAX_INTERPRETERS 4
#define DEFAULT_PATH "/bin:/usr/bin"

extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

static struct {
	const char *path;
	struct stat status;
} loader;

void cprof_program_init(void)
{
	for (struct link_map *map = _r_debug.r_map; map; map = map->l_next)
		if (map->l_addr == _r_debug.r_ldbase &&
		    !stat(map->l_name, &loader.status))
			loader.path = map->l_name;
}

static bool is_loader(const struct stat *status)
{
	return loader.path && status->st_dev == loader.status.st_dev &&
	       status->st_ino == loader.status.st_ino;
}

/* Another glibc, as in a chroot, may or may not be new enough. */
static enum program_kind kind_by_loader(int fd, const ElfW(Phdr) * segment)
{
	char path[FIRST_LINE_BYTES] = "";
	struct stat status;

	if (!loader.path ||
	    pread(fd, path, sizeof(path) - 1, segment->p_offset) <= 0)
		return PROGRAM_UNKNOWN;
	if (!stat(path, &status) && is_loader(&status))
		return PROGRAM_ALIKE;
	return strcmp(cprof_base_name(path), cprof_base_name(loader.path)) ?
		       PROGRAM_FOREIGN :
		       PROGRAM_UNKNOWN;
}

static enum program_kind kind_of_elf(int fd, const ElfW(Ehdr) * header)
{
	ElfW(Phdr) segment;

	if (header->e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
	    header->e_machine != __ehdr_start.e_machine)
		return PROGRAM_FOREIGN;
	for (size_t i = 0; i < header->e_phnum; i++) {
		if (pread(fd, &segment, sizeof(segment),
			  header->e_phoff + i * sizeof(segment)) !=
		    sizeof(segment))
			return PROGRAM_UNKNOWN;
		if (segment.p_type == PT_INTERP)
			return kind_by_loader(fd, &segment);
	}
	return PROGRAM_STATIC;
}

static bool is_privileged(const char *path, const struct stat *status)
{
	uid_t user = status->st_mode & S_ISUID ? status->st_uid : geteuid();
	gid_t group = status->st_mode & S_ISGID ? status->st_gid : getegid();

	return user != getuid() || group != getgid() ||
	       (user && getxattr(path, "security.capability", NULL, 0) > 0);
}

static enum program_kind kind_of_file(const char *path)
{
	union {
		ElfW(Ehdr) elf;
		char line[FIRST_LINE_BYTES + 1];
	} head[2];

	/* @path may point into the head before. */
	for (int i = 0; i <= MAX_INTERPRETERS; i++) {
		char *line = memset(head[i % 2].line, 0, sizeof(*head));
		enum program_kind kind = PROGRAM_UNKNOWN;
		struct stat status;
		int fd;

		if (stat(path, &status) || !S_ISREG(status.st_mode))
			break;
		if (is_loader(&status))
			return PROGRAM_LOADER;
		fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		if (fd >= 0) {
			if (read(fd, line, FIRST_LINE_BYTES) > 0 &&
			    !memcmp(line, ELFMAG, SELFMAG))
				kind = kind_of_elf(fd, &head[i % 2].elf);
			close(fd);
		}
		if (memcmp(line, "#!", 2))
			return is_privileged(path, &status) ?
				       PROGRAM_PRIVILEGED :
				       kind;
		line += 2 + strspn(line + 2, " \t");
		line[strcspn(line, " \t\n")] = '\0';
		path = line;
	}
	return PROGRAM_UNKNOWN;
}

static enum program_kind kind_in_path(const char *name, const char *dirs)
{
	char path[strnlen(dirs, PATH_MAX) + NAME_MAX + 2];
	struct stat status;

	for (const char *end; strlen(name) <= NAME_MAX; dirs = end + 1) {
		char *at = path;

		end = strchrnul(dirs, ':');
		if (end - dirs > PATH_MAX)
			break;
		if (end > dirs)
			at = stpcpy(mempcpy(at, dirs, end - dirs), "/");
		memcpy(at, name, strlen(name) + 1);
		if (!access(path, X_OK) && !stat(path, &status) &&
		    S_ISREG(status.st_mode))
			return kind_of_file(path);
		if (!*end)
			break;
	}
	return PROGRAM_UNKNOWN;
}

enum program_kind cprof_program_kind(const char *path, bool search)
{
	if (!search || strchr(path, '/'))
		return kind_of_file(path);
	return kind_in_path(path,
			    cprof_variable(environ, "PATH") ?: DEFAULT_PATH);
}
