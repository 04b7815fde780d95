// SPDX-License-Identifier: GPL-2.0
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs_struct.h>
#include <linux/hash.h>
#include <linux/mount.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/uio.h>

#include "compat.h"
#include "memcg.h"
#include "object/fs_work.h"
#include "object/spool.h"

#define CHUNK_BYTES SZ_256K
#define SHARE_BITS 8

/*
 * Jobs are limited, because a user's file system can block each one's worker
 * thread.
 */
static atomic_t nr_running;
static atomic_t shares[1 << SHARE_BITS]; /* by a hash of the user */

bool sprof_spool_wants(const struct sprof_spool *spool, struct file *file)
{
	unsigned int i;

	if (!spool->store || i_size_read(file_inode(file)) > spool->max_size)
		return false;
	for (i = 0; i < spool->nr_lasting; i++)
		if (spool->lasting[i] == file_user_path(file)->mnt)
			return false;
	return true;
}

/* The original's path, from the reader's root if it is under that. */
static int save_path(struct sprof_spool_job *job, char *buffer)
{
	const struct path *path = file_user_path(job->file);
	char *name = d_path(path, buffer, PATH_MAX);
	char *root = d_path(&job->root, buffer + PATH_MAX, PATH_MAX);

	if (IS_ERR(name))
		return PTR_ERR(name);
	if (!IS_ERR(root) && path_is_under(path, &job->root)) {
		job->found |= SPROF_FOUND_REACHABLE;
		if (root[1])
			name += str_has_prefix(name, root);
	}
	job->path = kstrdup(name, GFP_KERNEL_ACCOUNT);
	return job->path ? 0 : -ENOMEM;
}

/* Reads with the opener's credentials: FUSE and NFS may serve no other user. */
static ssize_t read_chunk(struct file *file, void *buffer, size_t size,
			  loff_t at)
{
	const struct cred *old = override_creds(file->f_cred);
	struct kvec vector = { buffer, size };
	struct iov_iter iterator;
	ssize_t result;

	iov_iter_kvec(&iterator, READ, &vector, 1, size);
	result = vfs_iter_read(file, &iterator, &at, 0);
	revert_creds(old);
	return result;
}

static bool opener_may_read(struct file *file)
{
	const struct cred *old = override_creds(file->f_cred);
	int err = file_permission(file, MAY_READ);

	revert_creds(old);
	return !err;
}

static bool is_unchanged(const struct sprof_spool_job *job)
{
	struct inode *inode = file_inode(job->file);
	struct timespec64 mtime = inode_get_mtime(inode);

	return i_size_read(inode) == job->size &&
	       timespec64_equal(&mtime, &job->mtime);
}

static bool is_abandoned(struct sprof_spool_job *job)
{
	return !sprof_exit_ref_tgid(job->exit_ref) ||
	       kref_read(&job->kref) == 1;
}

static int fill(struct sprof_spool_job *job, struct file *copy, void *buffer)
{
	/* First, so that a full spool costs no reading. */
	int err = vfs_fallocate(copy, 0, 0, job->size);
	loff_t at = 0;

	if (err)
		return err;
	while (at < job->size) {
		ssize_t size;

		if (is_abandoned(job))
			return -ECANCELED;
		size = read_chunk(job->file, buffer,
				  min_t(loff_t, job->size - at, CHUNK_BYTES),
				  at);
		if (size <= 0 || kernel_write(copy, buffer, size, &at) != size)
			return -EIO;
		cond_resched();
	}
	if (opener_may_read(job->file))
		job->found |= SPROF_FOUND_READABLE;
	return is_unchanged(job) ? 0 : -ESTALE;
}

/* Returns an ERR_PTR. */
static struct file *make_copy(struct sprof_spool_job *job)
{
	const struct path top = { .mnt = job->store,
				  .dentry = job->store->mnt_root };
	void *buffer = kvmalloc(CHUNK_BYTES, GFP_KERNEL_ACCOUNT);
	int err = buffer ? save_path(job, buffer) : -ENOMEM;
	struct file *copy = ERR_PTR(err);

	/* Before anything that can block. */
	path_put(&job->root);
	if (!err)
		copy = file_open_root(&top, ".",
				      O_TMPFILE | O_WRONLY | O_LARGEFILE, 0400);
	if (!IS_ERR(copy)) {
		err = fill(job, copy, buffer);
		if (err) {
			__fput_sync(copy);
			copy = ERR_PTR(err);
		}
	}
	kvfree(buffer);
	return copy;
}

/* With @keep, the result is the original. Otherwise it is @copy, which may be NULL. */
static void finish(struct sprof_spool_job *job, struct file *copy, bool keep)
{
	struct file *original = job->file;

	job->found = copy ? job->found | SPROF_FOUND_COPY : 0;
	if (!keep)
		job->file = copy;
	/* Pairs with sprof_spool_job_is_done(). What follows can block. */
	smp_store_release(&job->done, true);
	if (keep)
		sprof_exit_ref_cancel(job->exit_ref);
	else
		sprof_exit_ref_put_file(job->exit_ref, original);
	atomic_dec(job->share);
	atomic_dec(&nr_running);
	sprof_spool_job_put(job);
}

static void run(struct work_struct *work)
{
	struct sprof_spool_job *job =
		container_of(work, struct sprof_spool_job, work);
	struct mem_cgroup *old = set_active_memcg(job->memcg);
	struct file *copy = make_copy(job);

	set_active_memcg(old);
	mntput(job->store);
	if (IS_ERR(copy))
		finish(job, NULL, !is_abandoned(job));
	else
		finish(job, copy, false);
}

struct sprof_spool_job *sprof_spool_job_create(struct mem_cgroup *memcg)
{
	struct mem_cgroup *old = set_active_memcg(memcg);
	struct sprof_spool_job *job = kzalloc(sizeof(*job), GFP_KERNEL_ACCOUNT);

	set_active_memcg(old);
	if (!job)
		return NULL;
	kref_init(&job->kref);
	INIT_WORK(&job->work, run);
	job->memcg = sprof_memcg_get(memcg);
	return job;
}

void sprof_spool_job_start(struct sprof_spool_job *job,
			   const struct sprof_spool *spool)
{
	u32 user = __kuid_val(job->file->f_cred->uid);
	bool too_many;

	job->share = &shares[hash_32(user, SHARE_BITS)];
	too_many = atomic_inc_return(job->share) > SPROF_MAX_USER_SPOOL_JOBS;
	too_many |= atomic_inc_return(&nr_running) > SPROF_MAX_SPOOL_JOBS;
	if (too_many) {
		finish(job, NULL, true);
		return;
	}
	job->store = mntget(spool->store);
	job->root = spool->root;
	path_get(&job->root);
	sprof_fs_work_queue(&job->work);
}

static void free_job(struct kref *kref)
{
	struct sprof_spool_job *job =
		container_of(kref, struct sprof_spool_job, kref);

	if (job->file)
		sprof_fput_async(job->file);
	mem_cgroup_put(job->memcg);
	kfree(job->path);
	kfree(job);
}

void sprof_spool_job_put(struct sprof_spool_job *job)
{
	kref_put(&job->kref, free_job);
}

static int read_lasting(struct sprof_spool *spool,
			const struct sprof_spool_setup *arg)
{
	const s32 __user *fds = u64_to_user_ptr(arg->lasting);

	if (arg->nr_lasting > SPROF_MAX_LASTING)
		return -E2BIG;
	for (; spool->nr_lasting < arg->nr_lasting; spool->nr_lasting++) {
		struct file *file;
		s32 fd;

		if (get_user(fd, fds + spool->nr_lasting))
			return -EFAULT;
		file = fget_raw(fd);
		if (!file)
			return -EBADF;
		spool->lasting[spool->nr_lasting] = file->f_path.mnt;
		fput(file);
	}
	return 0;
}

static struct vfsmount *mount_store(u64 bytes)
{
	struct file_system_type *type = get_fs_type("tmpfs");
	struct vfsmount *store;
	char options[32];

	if (!type)
		return ERR_PTR(-EOPNOTSUPP);
	/* It is built in, so there is no reference to give back. */
	snprintf(options, sizeof(options), "size=%llu", bytes);
	store = vfs_kern_mount(type, SB_KERNMOUNT, type->name, options);
	/* As on any mount whose files' owners mean nothing. */
	if (!IS_ERR(store))
		store->mnt_flags |= MNT_NOSUID | MNT_NOEXEC;
	return store;
}

int sprof_spool_init(struct sprof_spool *spool,
		     const struct sprof_spool_setup *arg,
		     struct mem_cgroup *memcg)
{
	u64 pages = min_t(u64, si_mem_available(), sprof_memcg_limit(memcg));
	u64 bytes = clamp_t(u64, pages / 8 << PAGE_SHIFT, PAGE_SIZE,
			    SPROF_MAX_SPOOL_BYTES);
	struct sprof_spool new = {
		.max_size = min_t(u64, bytes, SPROF_MAX_SPOOLED_FILE),
	};
	int err;

	if (arg->reserved)
		return -EINVAL;
	if (spool->store)
		return -EEXIST;
	err = read_lasting(&new, arg);
	if (err)
		return err;
	new.store = mount_store(bytes);
	if (IS_ERR(new.store))
		return PTR_ERR(new.store);
	get_fs_root(current->fs, &new.root);
	*spool = new;
	return 0;
}

void sprof_spool_deinit(struct sprof_spool *spool)
{
	if (!spool->store)
		return;
	path_put(&spool->root);
	mntput(spool->store);
}
