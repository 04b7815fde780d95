// SPDX-License-Identifier: GPL-2.0
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "bounds.h"
#include "compat.h"
#include "lock.h"
#include "object/fs_work.h"
#include "object/object.h"
#include "object/task_work.h"

#define LAST_ID SPROF_FRAME_OBJECT(~0ULL)

/* A pin keeps a mount busy. With a check every second, none lasts over ten. */
#define PIN_JIFFIES (9 * HZ)

static struct sprof_object *allocate(struct sprof_objects *objects)
{
	struct sprof_object *object;

	if (objects->last_id == LAST_ID)
		return NULL;
	object = list_first_entry_or_null(&objects->free, struct sprof_object,
					  link);
	if (object)
		list_del(&object->link);
	else if (objects->pool_used < SPROF_MAX_OBJECTS)
		object = &objects->pool[objects->pool_used++];
	return object;
}

static struct sprof_object *add(struct sprof_objects *objects,
				const struct sprof_object_key *key,
				struct file *file)
{
	struct sprof_object *object = allocate(objects);

	lockdep_assert_held(&objects->lock);
	if (!object) {
		atomic64_inc(&objects->missed);
		return NULL;
	}
	*object = (struct sprof_object){
		.key = *key,
		.id = ++objects->last_id,
		.wants_pin = !!file,
		.owner = objects,
	};
	if (file) {
		object->mtime = inode_get_mtime(key->inode);
		object->uid = file->f_cred->fsuid;
		object->gid = file->f_cred->fsgid;
	}
	objects->nr_live++;
	list_add_tail(&object->link, &objects->unannounced);
	hash_add(objects->by_id, &object->by_id, object->id);
	hash_add_rcu(objects->by_key, &object->by_key, sprof_key_hash(key));
	return object;
}

static void pin(struct sprof_object *object, struct file *file, pid_t tgid)
{
	struct sprof_objects *objects = object->owner;

	WRITE_ONCE(object->wants_pin, false);
	object->pin.file = get_file(file);
	object->pin_expires = jiffies + PIN_JIFFIES;
	if (tgid && sprof_spool_wants(&objects->spool, file))
		object->pin.exit_ref = sprof_exit_ref_get(tgid);
	list_add_tail(&object->pin_link, object->pin.exit_ref ?
						 &objects->to_spool :
						 &objects->pinned);
	if (object->pin.exit_ref)
		irq_work_queue(&objects->spooler_waker);
}

struct sprof_object *sprof_object_get(struct sprof_objects *objects,
				      struct file *file, unsigned int limit,
				      pid_t tgid)
{
	struct sprof_object_key key = {};
	struct sprof_object *object;
	unsigned long flags;

	if (file)
		key = sprof_object_key(file_inode(file));
	object = sprof_object_by_key(objects, &key);
	if (object && !READ_ONCE(object->wants_pin))
		return object;
	if (!object && READ_ONCE(objects->nr_live) >= limit) {
		atomic64_inc(&objects->missed);
		return NULL;
	}
	if (!sprof_lock_anywhere(&objects->lock, &flags))
		return ERR_PTR(-EBUSY);
	object = sprof_object_by_key(objects, &key) ?: add(objects, &key, file);
	if (object && object->wants_pin)
		pin(object, file, tgid);
	raw_spin_unlock_irqrestore(&objects->lock, flags);
	if (object)
		sprof_sideband_wake(objects->sideband);
	return object;
}

/*
 * Hands the first pin in @to_spool to @job. If @job is NULL, the file stays
 * pinned.
 */
static void spool_first(struct sprof_objects *objects,
			struct sprof_spool_job *job)
{
	struct sprof_object *object;
	struct sprof_exit_ref *exit_ref = NULL;

	raw_spin_lock_irq(&objects->lock);
	object = list_first_entry_or_null(&objects->to_spool,
					  struct sprof_object, pin_link);
	if (object) {
		list_move_tail(&object->pin_link, &objects->pinned);
		swap(exit_ref, object->pin.exit_ref);
	}
	if (object && job) {
		swap(job->file, object->pin.file);
		job->exit_ref = exit_ref;
		job->size = object->key.size;
		job->mtime = object->mtime;
		kref_get(&job->kref);
		object->pin.job = job;
	}
	raw_spin_unlock_irq(&objects->lock);

	if (!job)
		sprof_exit_ref_cancel(exit_ref);
	else if (object)
		sprof_spool_job_start(job, &objects->spool);
	else
		sprof_spool_job_put(job);
}

static void spool_all(struct work_struct *work)
{
	struct sprof_objects *objects =
		container_of(work, struct sprof_objects, spooler);

	while (!list_empty(&objects->to_spool))
		spool_first(objects,
			    sprof_spool_job_create(objects->sideband->memcg));
}

/* In hard IRQ context (irq_work). */
static void wake_spooler(struct irq_work *work)
{
	struct sprof_objects *objects =
		container_of(work, struct sprof_objects, spooler_waker);

	queue_work(system_dfl_wq, &objects->spooler);
}

static bool is_pinned(const struct sprof_pin *pin)
{
	return pin->file || pin->job;
}

static bool is_spooling(const struct sprof_pin *pin)
{
	return pin->exit_ref ||
	       (pin->job && !sprof_spool_job_is_done(pin->job));
}

/* Returns the references, to be dropped outside the lock. */
static struct sprof_pin unpin(struct sprof_object *object)
{
	struct sprof_pin pin = object->pin;

	lockdep_assert_held(&object->owner->lock);
	if (is_pinned(&pin))
		list_del(&object->pin_link);
	object->pin = (struct sprof_pin){};
	return pin;
}

static void drop(struct sprof_pin pin)
{
	sprof_exit_ref_cancel(pin.exit_ref);
	if (pin.file)
		sprof_fput_async(pin.file);
	if (pin.job)
		sprof_spool_job_put(pin.job);
}

/* False if the oldest pin is not due. */
static bool expire_oldest(struct sprof_objects *objects)
{
	struct sprof_object *object;
	struct sprof_pin pin = {};
	bool due;

	raw_spin_lock_irq(&objects->lock);
	object = list_first_entry_or_null(&objects->pinned, struct sprof_object,
					  pin_link);
	due = object && time_after_eq(jiffies, object->pin_expires);
	if (due && is_spooling(&object->pin)) {
		/* A new pin would only get a second worker stuck. */
		object->pin_expires = jiffies + PIN_JIFFIES;
		list_move_tail(&object->pin_link, &objects->pinned);
	} else if (due) {
		pin = unpin(object);
		/* The next sample in this file pins it again, for a slow reader. */
		WRITE_ONCE(object->wants_pin,
			   !rcu_access_pointer(object->table));
		objects->pins_expired++;
	}
	raw_spin_unlock_irq(&objects->lock);
	drop(pin);
	return due;
}

static void expire_pins(struct work_struct *work)
{
	struct sprof_objects *objects =
		container_of(work, struct sprof_objects, expiry.work);

	while (expire_oldest(objects))
		cond_resched();
	queue_delayed_work(system_dfl_wq, &objects->expiry, HZ);
}

bool sprof_objects_unannounced(struct sprof_objects *objects)
{
	return !list_empty(&objects->unannounced);
}

static bool is_on_overlay(struct file *file)
{
	return d_inode(file_user_path(file)->dentry) != file_inode(file);
}

/*
 * An overlay can take a file's bytes from one layer, which is what gets mapped, and
 * its times from another. The reader sees the second, so it is given those, provided
 * that the path still leads to the same bytes.
 */
static struct timespec64 visible_mtime(const struct sprof_object *object,
				       struct file *file)
{
	const struct path *path = file_user_path(file);
	struct sprof_object_key now;
	struct kstat stat;

	if (!is_on_overlay(file) ||
	    vfs_getattr(path, &stat, STATX_MTIME, AT_STATX_DONT_SYNC))
		return object->mtime;
	now = sprof_object_key(d_real_inode(path->dentry));
	return sprof_key_equal(&now, &object->key) ? stat.mtime : object->mtime;
}

bool sprof_objects_peek(struct sprof_objects *objects,
			struct sprof_object_record *record)
{
	struct sprof_object *object;
	struct file *overlaid = NULL;

	raw_spin_lock_irq(&objects->lock);
	object = list_first_entry_or_null(&objects->unannounced,
					  struct sprof_object, link);
	if (object)
		*record = (struct sprof_object_record){
			.head.type = SPROF_RECORD_OBJECT,
			.head.fixed = sizeof(*record),
			.head.size = sizeof(*record),
			.object = object->id,
			.kind = object->key.inode ? SPROF_OBJECT_FILE :
						    SPROF_OBJECT_VDSO,
			.file_size = object->key.size,
			.mtime_sec = object->mtime.tv_sec,
			.mtime_nsec = object->mtime.tv_nsec,
			.uid = from_kuid_munged(&init_user_ns, object->uid),
			.gid = from_kgid_munged(&init_user_ns, object->gid),
		};
	if (object && object->pin.file && !object->pin.exit_ref &&
	    is_on_overlay(object->pin.file))
		overlaid = get_file(object->pin.file);
	raw_spin_unlock_irq(&objects->lock);
	/* It cannot be forgotten before it has been announced. */
	if (overlaid) {
		struct timespec64 time = visible_mtime(object, overlaid);

		record->mtime_sec = time.tv_sec;
		record->mtime_nsec = time.tv_nsec;
		sprof_fput_async(overlaid);
	}
	return object;
}

void sprof_objects_pop(struct sprof_objects *objects)
{
	raw_spin_lock_irq(&objects->lock);
	list_del_init(objects->unannounced.next);
	raw_spin_unlock_irq(&objects->lock);
}

struct sprof_object *sprof_object_find(struct sprof_objects *objects, u32 id)
{
	struct sprof_object *object;

	raw_spin_lock_irq(&objects->lock);
	hash_for_each_possible(objects->by_id, object, by_id, id)
		if (object->id == id && list_empty(&object->link))
			break;
	raw_spin_unlock_irq(&objects->lock);
	return object;
}

/* Opens a new file, because the mapped one shares its offset, mode and locks. */
static int open_path(struct file *mapped)
{
	int fd = get_unused_fd_flags(O_CLOEXEC);
	struct file *file;

	if (fd < 0)
		return fd;
	file = dentry_open(file_user_path(mapped), O_PATH, current_cred());
	if (IS_ERR(file)) {
		put_unused_fd(fd);
		return PTR_ERR(file);
	}
	fd_install(fd, file);
	return fd;
}

static void drop_pin_for_good(struct sprof_object *object)
{
	struct sprof_pin pin;

	raw_spin_lock_irq(&object->owner->lock);
	pin = unpin(object);
	WRITE_ONCE(object->wants_pin, false);
	raw_spin_unlock_irq(&object->owner->lock);
	drop(pin);
}

/* Sets @pin to references of the caller's own. */
static int share_pin(struct sprof_object *object, struct sprof_pin *pin)
{
	int err = 0;

	raw_spin_lock_irq(&object->owner->lock);
	*pin = object->pin;
	if (is_spooling(pin))
		err = -EAGAIN;
	else if (pin->job)
		kref_get(&pin->job->kref);
	else if (pin->file)
		get_file(pin->file);
	raw_spin_unlock_irq(&object->owner->lock);
	return err;
}

/* Runs before the descriptor is installed, because a fault here would leak it. */
static int describe(const struct sprof_object *object,
		    const struct sprof_spool_job *job, struct file *file,
		    struct sprof_origin __user *origin)
{
	u32 found = job ? job->found : 0;
	struct timespec64 time;

	if (!origin)
		return 0;
	time = visible_mtime(object, file);
	if (put_user(time.tv_sec, &origin->mtime_sec) ||
	    put_user((u32)time.tv_nsec, &origin->mtime_nsec) ||
	    put_user(found, &origin->found) ||
	    (found &&
	     copy_to_user(origin->path, job->path, strlen(job->path) + 1)))
		return -EFAULT;
	return 0;
}

int sprof_object_fetch(struct sprof_objects *objects,
		       const struct sprof_fetch *arg)
{
	struct sprof_object *object = sprof_object_find(objects, arg->object);
	struct sprof_pin pin;
	struct file *file;
	int result;

	if (arg->reserved)
		return -EINVAL;
	if (!object)
		return -ENOENT;
	result = share_pin(object, &pin);
	if (result)
		return result;
	file = pin.job ? pin.job->file : pin.file;
	result = file ? describe(object, pin.job, file,
				 u64_to_user_ptr(arg->origin)) :
			-ESTALE;
	result = result ?: open_path(file);
	drop(pin);
	if (result >= 0)
		drop_pin_for_good(object);
	return result;
}

static struct sprof_unwind_table *table_of(struct sprof_object *object)
{
	/* Only the holder of the session's lock sets or drops a table. */
	return rcu_dereference_protected(object->table, true);
}

/* An RCU callback, in softirq context. */
static void recycle(struct rcu_head *rcu)
{
	struct sprof_object *object =
		container_of(rcu, struct sprof_object, rcu);
	struct sprof_objects *objects = object->owner;
	unsigned long flags;

	raw_spin_lock_irqsave(&objects->lock, flags);
	list_add(&object->link, &objects->free);
	objects->nr_live--;
	raw_spin_unlock_irqrestore(&objects->lock, flags);
}

static void release(struct sprof_objects *objects, struct sprof_object *object)
{
	drop_pin_for_good(object);
	sprof_table_put(table_of(object), &objects->table_bytes);
}

int sprof_object_forget(struct sprof_objects *objects, u32 id)
{
	struct sprof_object *object = sprof_object_find(objects, id);

	if (!object)
		return -ENOENT;
	raw_spin_lock_irq(&objects->lock);
	hash_del_rcu(&object->by_key);
	hash_del(&object->by_id);
	/*
	 * Pairs with fill_snapshot(): after the new epoch, look-ups miss the
	 * object.
	 */
	smp_store_release(&objects->epoch, objects->epoch + 1);
	raw_spin_unlock_irq(&objects->lock);

	release(objects, object);
	call_rcu(&object->rcu, recycle);
	return 0;
}

static struct sprof_unwind_table *share_table(struct sprof_objects *objects,
					      const struct sprof_table *arg)
{
	struct sprof_object *other = sprof_object_find(objects, arg->share);

	if (arg->nr_rows || arg->nr_rules || arg->offsets || arg->indices ||
	    arg->rules)
		return ERR_PTR(-EINVAL);
	if (!other || !table_of(other))
		return ERR_PTR(-ENOENT);
	table_of(other)->users++;
	return table_of(other);
}

int sprof_object_set_table(struct sprof_objects *objects,
			   const struct sprof_table *arg)
{
	struct sprof_object *object = sprof_object_find(objects, arg->object);
	struct sprof_unwind_table *table;

	if (!object)
		return -ENOENT;
	if (table_of(object))
		return -EEXIST;
	table = arg->share ? share_table(objects, arg) :
			     sprof_table_load(arg, &objects->table_bytes);
	if (IS_ERR(table))
		return PTR_ERR(table);
	rcu_assign_pointer(object->table, table);
	return 0;
}

int sprof_objects_init(struct sprof_objects *objects,
		       struct sprof_sideband *sideband)
{
	int err = sprof_task_work_get();

	if (err)
		return err;
	objects->pool = kvmalloc_array(
		SPROF_MAX_OBJECTS, sizeof(*objects->pool), GFP_KERNEL_ACCOUNT);
	if (!objects->pool) {
		sprof_task_work_put();
		return -ENOMEM;
	}
	objects->sideband = sideband;
	raw_spin_lock_init(&objects->lock);
	INIT_LIST_HEAD(&objects->free);
	INIT_LIST_HEAD(&objects->unannounced);
	INIT_LIST_HEAD(&objects->pinned);
	INIT_LIST_HEAD(&objects->to_spool);
	init_irq_work(&objects->spooler_waker, wake_spooler);
	INIT_WORK(&objects->spooler, spool_all);
	INIT_DELAYED_WORK(&objects->expiry, expire_pins);
	queue_delayed_work(system_dfl_wq, &objects->expiry, HZ);
	return 0;
}

/* Nothing looks objects up any more. */
void sprof_objects_deinit(struct sprof_objects *objects)
{
	struct sprof_object *object;
	int bucket;

	irq_work_sync(&objects->spooler_waker);
	/* irq_work_sync() misses a work that is running on two CPUs at once. */
	if (objects->spool.store)
		synchronize_rcu();
	cancel_work_sync(&objects->spooler);
	cancel_delayed_work_sync(&objects->expiry);
	hash_for_each(objects->by_id, bucket, object, by_id)
		release(objects, object);
	/* Forgotten objects may be on their way back to the pool. */
	if (objects->epoch)
		rcu_barrier();
	kvfree(objects->pool);
	sprof_spool_deinit(&objects->spool);
	sprof_task_work_put();
}
