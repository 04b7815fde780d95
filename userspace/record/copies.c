// SPDX-License-Identifier: GPL-2.0
#include "record/copies.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/fsuid.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/units.h"
#include "record/sandbox.h"

#define LIMIT (1 * GIB)

struct original {
	int fd;
	uint64_t size;
	uid_t reader;
	char *hash;
};

bool copies_init(struct cache *copies)
{
	return cache_init(copies, CACHE_BINARIES, LIMIT);
}

/* Running a file takes no right to read it. Lacking the groups errs to privacy. */
static bool runner_may_read(int path_fd, const struct sprof_object_record *file)
{
	bool may;

	if (setgroups(0, NULL))
		return false;
	setfsgid(file->gid);
	setfsuid(file->uid);
	may = (uid_t)setfsuid(file->uid) == file->uid &&
	      !faccessat(path_fd, "", R_OK, AT_EMPTY_PATH | AT_EACCESS);
	setfsuid(0);
	setfsgid(0);
	return may;
}

/* Returns the hash of the file, having written it to @to unless that is -1. */
static char *pour(const struct original *original, int to)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	uint8_t buffer[1 << 16];
	ssize_t size;

	for (uint64_t at = 0; at < original->size; at += size) {
		size = pread(original->fd, buffer,
			     MIN(sizeof(buffer), original->size - at), at);
		if (size <= 0 || (to >= 0 && write(to, buffer, size) != size))
			return NULL;
		g_checksum_update(sum, buffer, size);
	}
	return g_strdup(g_checksum_get_string(sum));
}

/* As its owner, the user could rewrite it. With no ACLs it stays root's alone. */
static void let_read(int fd, uid_t reader)
{
	const struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[5];
	} acl = { { POSIX_ACL_XATTR_VERSION },
		  { { ACL_USER_OBJ, ACL_READ, ACL_UNDEFINED_ID },
		    { ACL_USER, ACL_READ, reader },
		    { ACL_GROUP_OBJ, 0, ACL_UNDEFINED_ID },
		    { ACL_MASK, ACL_READ, ACL_UNDEFINED_ID },
		    { ACL_OTHER, 0, ACL_UNDEFINED_ID } } };

	fsetxattr(fd, "system.posix_acl_access", &acl, sizeof(acl), 0);
}

static bool fill(int fd, void *context)
{
	const struct original *original = context;
	g_autofree char *hash = pour(original, fd);

	if (g_strcmp0(hash, original->hash))
		return false;
	if (original->reader)
		let_read(fd, original->reader);
	return true;
}

bool copies_keep(const struct cache *copies, int path_fd,
		 const struct sprof_object_record *file, const char *ticket)
{
	struct original original = { .size = file->file_size };
	g_autofree char *name = NULL, *hash = NULL;

	if (!cache_has_room(copies, original.size))
		return false;
	original.reader = runner_may_read(path_fd, file) ? file->uid : 0;
	original.fd = sandbox_open(path_fd, file, NULL);
	if (original.fd < 0)
		return false;
	hash = pour(&original, -1);
	if (!hash || !sandbox_unchanged(original.fd, file, NULL) ||
	    !sandbox_become(0, 0))
		return false;
	original.hash = hash;
	name = g_strdup_printf("%s.%u", hash, original.reader);
	return (cache_open(copies, name) >= 0 ||
		cache_add(copies, name, original.size, fill, &original)) &&
	       cache_alias(copies, ticket, name);
}
