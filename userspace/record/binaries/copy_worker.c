// SPDX-License-Identifier: GPL-2.0
#include "record/binaries/copy_worker.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/openat2.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <signal.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/cache.h"

#define WORKER_NICE 10

struct original {
	int fd;
	uint64_t size;
	uid_t reader;
	char *hash;
};

/*
 * A user may run a file without being allowed to read it. Supplementary groups are not
 * known here, so a wrong answer can only deny access.
 */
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
static char *hash_and_copy(const struct original *original, int to)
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

/* Uses an ACL, since an owner could rewrite the copy. Without ACLs only root can read. */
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
	g_autofree char *hash = hash_and_copy(original, fd);

	if (g_strcmp0(hash, original->hash))
		return false;
	if (original->reader)
		let_read(fd, original->reader);
	return true;
}

static bool keep(const struct cache *copies, int path_fd,
		 const struct sprof_object_record *file, const char *cache_key)
{
	struct original original = { .size = file->file_size };
	g_autofree char *name = NULL, *hash = NULL;
	bool as_root = !geteuid();

	if (!cache_has_room(copies, original.size))
		return false;
	if (as_root && runner_may_read(path_fd, file))
		original.reader = file->uid;
	original.fd = sampled_file_open(path_fd, file, NULL);
	if (original.fd < 0)
		return false;
	hash = hash_and_copy(&original, -1);
	if (!hash || !sampled_file_unchanged(original.fd, file, NULL) ||
	    (as_root && geteuid() && !confine_pose_as(0, 0)))
		return false;
	original.hash = hash;
	name = g_strdup_printf("%s.%u", hash, original.reader);
	return (cache_open(copies, name) >= 0 ||
		cache_add(copies, name, original.size, fill, &original)) &&
	       cache_alias(copies, cache_key, name);
}

static bool stat_path(const char *directory, const char *path, uint64_t resolve,
		      struct stat *status)
{
	struct open_how how = { .flags = O_PATH,
				.resolve = RESOLVE_NO_SYMLINKS | resolve };
	int base = open(directory, O_PATH);
	int fd = syscall(SYS_openat2, base, path + strlen(directory), &how,
			 sizeof(how));
	bool found = fd >= 0 && !fstat(fd, status);

	close(fd);
	close(base);
	return found;
}

/*
 * A container's file may be the host's own, under the same path. For a spooled file, the
 * search must not enter a mount that it could keep busy.
 */
static bool can_be_found(const struct copy_request *job, int path_fd)
{
	const char *top = g_str_has_prefix(job->path, "/usr/") ? "/usr/" : "/";
	struct stat held, found;

	if (*job->path != '/' || fstat(path_fd, &held) ||
	    !stat_path(top, job->path, job->spooled ? RESOLVE_NO_XDEV : 0,
		       &found))
		return false;
	if (job->spooled)
		return held.st_size == found.st_size &&
		       !memcmp(&held.st_mtim, &found.st_mtim,
			       sizeof(held.st_mtim));
	return held.st_dev == found.st_dev && held.st_ino == found.st_ino;
}

/* Arms SIGKILL, the only signal that ends a worker which the file's user has stopped. */
static bool limit_life(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL,
				  .sigev_signo = SIGKILL };
	struct itimerspec life = { .it_value.tv_sec = CACHE_WRITER_SECONDS };
	timer_t timer;

	return !timer_create(CLOCK_MONOTONIC, &event, &timer) &&
	       !timer_settime(timer, 0, &life, NULL);
}

static void await_release(const struct helper_request *request, int socket)
{
	char byte;

	packet_receive(socket, &byte, sizeof(byte), NULL);
}

static void copy(const struct helper_request *request, int socket)
{
	const struct copy_request *job = request->data;
	struct cache copies = { request->fds.fds[1], job->cache_limit };
	int path_fd = request->fds.fds[0];
	sigset_t none;

	await_release(request, socket);
	/* The worker may outlive the recorder, and must not hold up a shutdown. */
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (!limit_life() || can_be_found(job, path_fd))
		return;
	setpriority(PRIO_PROCESS, 0, WORKER_NICE);
	keep(&copies, path_fd, &job->file, job->key);
}

const struct helper_type copy_worker = {
	.name = "profile-keep",
	.serve = copy,
	.confinement = CONFINE_OFFLINE,
	.outlives_caller = true,
	.max = 32,
	.max_per_user = 8, /* they may be stuck for good */
};

/* Exiting frees its memory first, and only then closes the files, which may block. */
const struct helper_type close_worker = {
	.name = "profile-close",
	.serve = await_release,
	.confinement = CONFINE_OFFLINE,
};
