/* SPDX-License-Identifier: GPL-2.0 */
/* The files that samples have met as code, their pins and their tables. */
#ifndef SPROF_OBJECT_H
#define SPROF_OBJECT_H

#include <linux/fs.h>
#include <linux/hashtable.h>
#include <linux/workqueue.h>

#include "notes.h"
#include "spool.h"
#include "table.h"

/*
 * Compared by value, with no reference held: an inode that is reused or
 * rewritten differs in the rest. All zero for the vDSO.
 */
struct sprof_object_key {
	const struct inode *inode;
	u64 ino;
	loff_t size;
	time64_t ctime_sec;
	u32 ctime_nsec;
	u32 generation;
};

/* What keeps an object's bytes at hand until it is claimed. */
struct sprof_pin {
	struct file *file;
	struct sprof_loan *loan; /* @file is yet to be spooled */
	struct sprof_spool_job *job; /* it has taken the other two over */
};

struct sprof_object {
	struct hlist_node by_key;
	struct sprof_object_key key;
	struct sprof_unwind_table __rcu *table;
	u32 id;
	bool wants_pin; /* it has none, and has not been claimed */

	struct hlist_node by_id;
	struct list_head link; /* in @fresh or @free, or empty */
	struct list_head pin_link; /* in @lent or @pinned while there is a @pin */
	struct sprof_pin pin;
	unsigned long pin_expires;
	struct timespec64 mtime;
	kuid_t uid;
	kgid_t gid;
	struct sprof_objects *owner;
	struct rcu_head rcu;
};

/*
 * Interrupts find objects under RCU, and add them from a pool. @lock covers the
 * hashes, the lists, the pins and the counts; only the loans' lock is taken inside it.
 * The session's lock covers the tables, and keeps objects from being forgotten.
 */
struct sprof_objects {
	raw_spinlock_t lock;
	struct sprof_notes *notes;
	struct sprof_object *pool;
	unsigned int pool_used;
	unsigned int nr_live;
	u32 last_id;
	u64 epoch; /* rises before any object is freed */
	struct list_head free;
	struct list_head fresh; /* not announced yet */
	struct list_head pinned; /* oldest first */
	struct list_head lent; /* waiting for @spooler */
	struct sprof_spool spool;
	struct irq_work spooler_waker;
	struct work_struct spooler;
	struct delayed_work expiry;
	size_t table_bytes;
	atomic64_t missed;
	u64 pins_expired;
	DECLARE_HASHTABLE(by_key, 11);
	DECLARE_HASHTABLE(by_id, 11);
};

int sprof_objects_init(struct sprof_objects *objects,
		       struct sprof_notes *notes);
void sprof_objects_deinit(struct sprof_objects *objects);

/*
 * The object for a mapped @file, or for the vDSO if that is NULL; NULL if it is
 * new and there are @limit already. Call it with preemption off, which keeps the
 * result alive. Only an NMI can get ERR_PTR(-EBUSY). @lender is the process that has the
 * file mapped.
 */
struct sprof_object *sprof_object_get(struct sprof_objects *objects,
				      struct file *file, unsigned int limit,
				      pid_t lender);

bool sprof_objects_unannounced(struct sprof_objects *objects);

/* For one reader at a time: the next announcement, and its removal. May sleep. */
bool sprof_objects_peek(struct sprof_objects *objects,
			struct sprof_object_record *record);
void sprof_objects_pop(struct sprof_objects *objects);

/* The ioctls, under the session's lock. */
int sprof_object_fetch(struct sprof_objects *objects,
		       const struct sprof_fetch *arg);
int sprof_object_forget(struct sprof_objects *objects, u32 id);
int sprof_object_set_table(struct sprof_objects *objects,
			   const struct sprof_table *arg);

#endif
