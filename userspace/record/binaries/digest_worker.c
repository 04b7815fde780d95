// SPDX-License-Identifier: GPL-2.0
#include "record/binaries/digest_worker.h"

#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "digest/digest.h"
#include "helper/path_fd.h"

/* FUSE and NFS may refuse root, so this retries as the file's user. */
int sampled_file_open(int path_fd, const struct sprof_object_record *file,
		      GError **error)
{
	GError *refusal = NULL;
	int fd = path_fd_open(path_fd, &refusal);

	if (fd >= 0)
		return fd;
	if ((refusal->code == EACCES || refusal->code == EPERM) &&
	    confine_pose_as(file->uid, file->gid)) {
		g_error_free(refusal);
		return path_fd_open(path_fd, error);
	}
	g_propagate_error(error, refusal);
	return -1;
}

bool sampled_file_unchanged(int fd, const struct sprof_object_record *file,
			    GError **error)
{
	struct stat status;

	if (fstat(fd, &status))
		return fail_errno(error, "cannot examine it");
	return ((__u64)status.st_size == file->file_size &&
		status.st_mtim.tv_sec == file->mtime_sec &&
		status.st_mtim.tv_nsec == file->mtime_nsec) ||
	       fail(error, "it was rewritten after it ran");
}

static GBytes *digest_file(const struct helper_request *request, GError **error)
{
	const struct digest_request *asked = request->data;
	const struct sprof_object_record *file = &asked->file;
	int fd = sampled_file_open(request->fds.fds[0], file, error);
	/* Keep the file's user if opening needed it: FUSE would refuse any other. */
	uid_t uid = geteuid() ?: NOBODY;
	gid_t gid = geteuid() && getegid() ? getegid() : NOBODY;

	if (fd < 0 || !confine(uid, gid, uid, error) ||
	    !sampled_file_unchanged(fd, file, error))
		return NULL;
	/* A fresh page costs a fault, so what one step frees is kept for the next. */
	mallopt(M_MMAP_THRESHOLD, 32 * MIB);
	mallopt(M_TRIM_THRESHOLD, 256 * MIB);
	return asked->early ? digest_build_early(fd, error) :
			      digest_build(fd, error);
}

const struct helper_type digest_worker = {
	.name = "profile-digest",
	.call = digest_file,
	.confinement = CONFINE_PARSER,
};
