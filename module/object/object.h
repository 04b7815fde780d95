/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An object is a file that a sample found mapped as code. It is pinned until
 * the reader has fetched it, and then gets an unwind table.
 */
#ifndef SPROF_OBJECT_H
#define SPROF_OBJECT_H

#include <linux/fs.h>
#include <linux/hashtable.h>
#include <linux/workqueue.h>

#include "object/key.h"
#include "object/spool.h"
#include "object/table.h"
#include "sideband.h"

/* The reference that keeps an object's contents available until it is fetched. */
struct sprof_pin {
	struct file *file;
	struct sprof_exit_ref *exit_ref; /* set while @file waits to be spooled */
	struct sprof_spool_job *job; /* once set, it owns @file and @exit_ref */
};

struct sprof_object {
	struct hlist_node by_key;
	struct sprof_object_key key;
	struct sprof_unwind_table __rcu *table;
	/* Set once, if it is an interpreter. It lasts as long as the session. */
	const struct sprof_layout *layout;
	u32 id;
	bool wants_pin; /* it has none, and has not been claimed */
	bool missed; /* a sample has ended here, for want of @table */

	struct hlist_node by_id;
	struct list_head link; /* in @unannounced or @free, or empty */
	struct list_head
		pin_link; /* in @to_spool or @pinned while there is a @pin */
	struct sprof_pin pin;
	unsigned long pin_expires;
	struct timespec64 mtime;
	kuid_t uid;
	kgid_t gid;
	struct sprof_objects *owner;
	struct rcu_head rcu;
};

/*
 * Interrupts look objects up under RCU, and allocate them from a pool. @lock
 * protects the hashes, lists, pins and counts; only exit_ref's lock nests
 * inside it. The session's lock protects the tables, and excludes
 * sprof_object_forget().
 */
struct sprof_objects {
	raw_spinlock_t lock;
	struct sprof_sideband *sideband;
	struct sprof_object *pool;
	unsigned int pool_used;
	unsigned int nr_live;
	u32 last_id;
	u64 epoch; /* rises before any object is freed */
	struct list_head free;
	struct list_head unannounced; /* the reader has no record of these yet */
	struct list_head pinned; /* oldest first */
	struct list_head to_spool; /* waiting for @spooler */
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
		       struct sprof_sideband *sideband);
void sprof_objects_deinit(struct sprof_objects *objects);

/* Any context with preemption off. */
static __always_inline struct sprof_object *
sprof_object_by_key(struct sprof_objects *objects,
		    const struct sprof_object_key *key)
{
	struct sprof_object *object;

	hash_for_each_possible_rcu(objects->by_key, object, by_key,
				   sprof_key_hash(key))
		if (sprof_key_equal(&object->key, key))
			return object;
	return NULL;
}

/*
 * Returns the object for @file, which process @tgid has mapped, or for the vDSO
 * if @file is NULL. Returns NULL if the object is new and @limit exist already,
 * and ERR_PTR(-EBUSY) if an NMI or a probe cannot take the lock.
 *
 * Any context with preemption off, which also keeps the result alive.
 */
struct sprof_object *sprof_object_get(struct sprof_objects *objects,
				      struct file *file, unsigned int limit,
				      pid_t tgid);

bool sprof_objects_unannounced(struct sprof_objects *objects);

/* For one reader at a time: the next announcement, and its removal. May sleep. */
bool sprof_objects_peek(struct sprof_objects *objects,
			struct sprof_object_record *record);
void sprof_objects_pop(struct sprof_objects *objects);

/* The rest are for the ioctls, under the session's lock. */

/* NULL unless the object has been announced, and is not forgotten. */
struct sprof_object *sprof_object_find(struct sprof_objects *objects, u32 id);
int sprof_object_fetch(struct sprof_objects *objects,
		       const struct sprof_fetch *arg);
int sprof_object_forget(struct sprof_objects *objects, u32 id);
int sprof_object_set_table(struct sprof_objects *objects,
			   const struct sprof_table *arg);

#endif
