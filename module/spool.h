/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Copies of sampled files, in a tmpfs of the session's own. A reader that has a file
 * itself keeps its mount busy for as long as it likes. A copy is made at once, and the
 * file is let go before the process that ran it has ended.
 */
#ifndef SPROF_SPOOL_H
#define SPROF_SPOOL_H

#include <linux/kref.h>
#include <linux/path.h>
#include <linux/sprof.h>
#include <linux/workqueue.h>

#include "bounds.h"
#include "loan.h"

/* All zero, it wants no file. It does not change while sources run. */
struct sprof_spool {
	struct vfsmount *store;
	struct path root; /* the reader's */
	loff_t max_size;
	unsigned int nr_lasting;
	const struct vfsmount *lasting[SPROF_MAX_LASTING]; /* only compared */
};

/* It can be stuck in a file system, and so needs nothing of the session's. */
struct sprof_spool_job {
	struct kref kref;
	struct work_struct work;
	struct sprof_loan *loan;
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

/* It has one reference, or is NULL. */
struct sprof_spool_job *sprof_spool_job_create(struct mem_cgroup *memcg);

/*
 * Takes the job's @file and @loan, and a reference to the job. The file must still have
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
