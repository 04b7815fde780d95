/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The spool holds copies of sampled files in a private tmpfs. Giving the reader
 * the original would keep its mount busy indefinitely. So the file is copied at
 * once, and released before the process that ran it has finished exiting.
 */
#ifndef SPROF_OBJECT_SPOOL_H
#define SPROF_OBJECT_SPOOL_H

#include <linux/kref.h>
#include <linux/path.h>
#include <linux/sprof.h>
#include <linux/workqueue.h>

#include "bounds.h"
#include "object/exit_ref.h"

/* A zeroed spool is disabled. It does not change while sources run. */
struct sprof_spool {
	struct vfsmount *store;
	struct path root; /* the reader's */
	loff_t max_size;
	unsigned int nr_lasting;
	const struct vfsmount *lasting[SPROF_MAX_LASTING]; /* only compared */
};

/*
 * A job can block in a file system for ever, so it refers to nothing in the
 * session.
 */
struct sprof_spool_job {
	struct kref kref;
	struct work_struct work;
	struct sprof_exit_ref *exit_ref;
	struct vfsmount *store;
	struct path root;
	struct mem_cgroup *memcg;
	atomic_t *share; /* the count of its user's running jobs */
	loff_t size;
	struct timespec64 mtime;

	/* The results, once it is @done. */
	bool done;
	struct file *file; /* the copy; failing that the original, or NULL */
	u32 found; /* SPROF_FOUND_* */
	char *path; /* of the original, with a copy */
};

int sprof_spool_init(struct sprof_spool *spool,
		     const struct sprof_spool_setup *arg,
		     struct mem_cgroup *memcg);
void sprof_spool_deinit(struct sprof_spool *spool);

/* Any context. */
bool sprof_spool_wants(const struct sprof_spool *spool, struct file *file);

/* Returns a job with one reference, or NULL. */
struct sprof_spool_job *sprof_spool_job_create(struct mem_cgroup *memcg);

/*
 * Takes the job's @file and @exit_ref, and a reference to the job. The file must still have
 * its @size and @mtime. The copying ends early if the other references go.
 */
void sprof_spool_job_start(struct sprof_spool_job *job,
			   const struct sprof_spool *spool);

/* May sleep. */
void sprof_spool_job_put(struct sprof_spool_job *job);

static inline bool sprof_spool_job_is_done(const struct sprof_spool_job *job)
{
	/* Pairs with finish(). */
	return smp_load_acquire(&job->done);
}

#endif
