// SPDX-License-Identifier: GPL-2.0
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/security.h>
#include <linux/uaccess.h>

#include "device.h"
#include "session.h"
#include "stream.h"

#define SET_UP (SPROF_READY | SPROF_RUNNING | SPROF_STOPPED)
#define ANY_STATE (SPROF_NEW | SET_UP)

union argument {
	struct {
		u32 size;
		u32 flags;
	};
	struct sprof_info info;
	struct sprof_setup setup;
	struct sprof_source source;
	struct sprof_follow follow;
	struct sprof_stats stats;
	struct sprof_object_id id;
	struct sprof_table table;
	struct sprof_ksym ksym;
	struct sprof_coverage coverage;
	struct sprof_spool_setup spool;
	struct sprof_fetch fetch;
	struct sprof_list_waits list;
	struct sprof_interpreter interpreter;
};

struct request {
	int (*handle)(struct sprof_session *session, union argument *arg);
	unsigned int states;
	size_t size; /* of its structure; 0 if it takes none */
	u32 flags; /* those that it knows */
	bool answers; /* the structure is copied back */
	size_t first_size; /* of the structure's first version, if it has grown */
};

static int do_info(struct sprof_session *session, union argument *arg)
{
	arg->info = (struct sprof_info){
		.size = arg->size,
		.abi = SPROF_ABI_VERSION,
		.features = SPROF_FEATURE_FOLLOW | SPROF_FEATURE_SPOOL |
			    SPROF_FEATURE_NAMES | SPROF_FEATURE_MORE_STACKS |
			    SPROF_FEATURE_OPEN_WAITS |
			    SPROF_FEATURE_INTERPRETERS |
			    sprof_source_features(),
		.now = ktime_get_ns(),
		.min_ring_bytes = SPROF_MIN_RING_BYTES,
		.max_ring_bytes = SPROF_MAX_RING_BYTES,
		.min_period = SPROF_MIN_PERIOD,
		.max_period = SPROF_MAX_PERIOD,
		.max_table_bytes = SPROF_MAX_TABLE_BYTES,
		.nr_cpus = nr_cpu_ids,
		.max_sessions = SPROF_MAX_SESSIONS,
		.max_sources = SPROF_MAX_SOURCES,
		.max_depth = SPROF_MAX_DEPTH,
		.max_copy_bytes = SPROF_MAX_COPY_BYTES,
		.max_record_bytes = SPROF_MAX_RECORD_BYTES,
		.max_objects = SPROF_MAX_OBJECTS,
		.max_threads = SPROF_MAX_THREADS,
		.max_rows = SPROF_MAX_ROWS,
		.max_rules = SPROF_MAX_RULES,
		.max_probe_sites = SPROF_MAX_PROBE_SITES,
		.max_cover_sites = SPROF_MAX_COVER_SITES,
	};
	return 0;
}

static int do_setup(struct sprof_session *session, union argument *arg)
{
	return sprof_session_setup(session, &arg->setup);
}

static int do_source(struct sprof_session *session, union argument *arg)
{
	return sprof_session_add_source(session, &arg->source);
}

static int do_follow(struct sprof_session *session, union argument *arg)
{
	if (arg->follow.reserved)
		return -EINVAL;
	if (!session->sampler->follows)
		return -EBADFD;
	return sprof_threads_follow(session->sampler->threads, arg->follow.pid,
				    session->pid_ns,
				    arg->flags & SPROF_FOLLOW_FROM_EXEC);
}

static int do_start(struct sprof_session *session, union argument *arg)
{
	/* Lockdown may have begun since the device was opened. */
	return security_locked_down(LOCKDOWN_PERF) ?:
						     sprof_session_start(session);
}

static int do_stop(struct sprof_session *session, union argument *arg)
{
	sprof_session_stop(session);
	return 0;
}

static int do_stats(struct sprof_session *session, union argument *arg)
{
	return sprof_session_stats(session, &arg->stats);
}

static int do_claim(struct sprof_session *session, union argument *arg)
{
	struct sprof_fetch fetch = { .object = arg->id.object,
				     .reserved = arg->id.reserved };

	return sprof_object_fetch(&session->sampler->objects, &fetch);
}

static int do_spool(struct sprof_session *session, union argument *arg)
{
	return sprof_spool_init(&session->sampler->objects.spool, &arg->spool,
				session->sampler->memcg);
}

static int do_fetch(struct sprof_session *session, union argument *arg)
{
	return sprof_object_fetch(&session->sampler->objects, &arg->fetch);
}

static int do_table(struct sprof_session *session, union argument *arg)
{
	return sprof_object_set_table(&session->sampler->objects, &arg->table);
}

static int do_forget(struct sprof_session *session, union argument *arg)
{
	if (arg->id.reserved)
		return -EINVAL;
	return sprof_object_forget(&session->sampler->objects, arg->id.object);
}

static int do_ksym(struct sprof_session *session, union argument *arg)
{
	return sprof_ksym_lookup(&arg->ksym);
}

static int do_coverage(struct sprof_session *session, union argument *arg)
{
	u32 source = arg->coverage.source;

	if (source >= session->nr_triggers)
		return -ENOENT;
	source = array_index_nospec(source, session->nr_triggers);
	return sprof_cover_report(&session->triggers[source], &arg->coverage);
}

static int do_list_waits(struct sprof_session *session, union argument *arg)
{
	if (!session->sampler->waits)
		return -EBADFD;
	sprof_waits_list(session->sampler->waits, arg->list.before,
			 arg->flags & SPROF_LIST_AGAIN);
	return 0;
}

static int do_interpreter(struct sprof_session *session, union argument *arg)
{
	struct sprof_sampler *sampler = session->sampler;

	if (arg->interpreter.reserved)
		return -EINVAL;
	if (!sampler->interprets)
		return -EBADFD;
	return sprof_layouts_add(&sampler->layouts, &sampler->objects,
				 &arg->interpreter);
}

#define REQUEST(name, ...) [_IOC_NR(SPROF_IOC_##name)] = { __VA_ARGS__ }

static const struct request requests[] = {
	/* It is all output, and has no flags to check. */
	REQUEST(INFO, do_info, ANY_STATE, sizeof(struct sprof_info), ~0U, true),
	REQUEST(SETUP, do_setup, SPROF_NEW, sizeof(struct sprof_setup),
		SPROF_SETUP_FOLLOW | SPROF_SETUP_NAMES |
			SPROF_SETUP_MORE_STACKS | SPROF_SETUP_TASKS |
			SPROF_SETUP_INTERPRETERS),
	REQUEST(SOURCE, do_source, SPROF_READY, sizeof(struct sprof_source),
		SPROF_SOURCE_F_TRY | SPROF_COUNTER_FLAGS,
		.first_size = offsetof(struct sprof_source, shift)),
	REQUEST(FOLLOW, do_follow, SPROF_READY | SPROF_RUNNING,
		sizeof(struct sprof_follow), SPROF_FOLLOW_FROM_EXEC),
	REQUEST(START, do_start, SPROF_READY),
	REQUEST(STOP, do_stop, SPROF_RUNNING),
	REQUEST(STATS, do_stats, SET_UP, sizeof(struct sprof_stats), 0, true,
		.first_size = offsetof(struct sprof_stats, seed)),
	REQUEST(CLAIM, do_claim, SET_UP, sizeof(struct sprof_object_id)),
	REQUEST(TABLE, do_table, SET_UP, sizeof(struct sprof_table)),
	REQUEST(FORGET, do_forget, SET_UP, sizeof(struct sprof_object_id)),
	REQUEST(KSYM, do_ksym, ANY_STATE, sizeof(struct sprof_ksym), 0, true),
	REQUEST(COVERAGE, do_coverage, SET_UP, sizeof(struct sprof_coverage)),
	REQUEST(SPOOL, do_spool, SPROF_READY, sizeof(struct sprof_spool_setup)),
	REQUEST(FETCH, do_fetch, SET_UP, sizeof(struct sprof_fetch)),
	REQUEST(LIST_WAITS, do_list_waits, SPROF_RUNNING,
		sizeof(struct sprof_list_waits), SPROF_LIST_AGAIN),
	REQUEST(INTERPRETER, do_interpreter, SET_UP,
		sizeof(struct sprof_interpreter)),
};

static int read_argument(const struct request *request, union argument *arg,
			 const u32 __user *from)
{
	u32 size;
	int err;

	if (!request->size)
		return from ? -EINVAL : 0;
	if (get_user(size, from))
		return -EFAULT;
	if (size < (request->first_size ?: request->size))
		return -EINVAL;
	if (size > PAGE_SIZE || WARN_ON_ONCE(request->size > sizeof(*arg)))
		return -E2BIG;
	err = copy_struct_from_user(arg, request->size, from, size);
	if (err)
		return err;
	/* The caller may have changed it between the two reads. */
	arg->size = size;
	return arg->flags & ~request->flags ? -EINVAL : 0;
}

static long device_ioctl(struct file *file, unsigned int command,
			 unsigned long address)
{
	struct sprof_session *session = file->private_data;
	unsigned int number = command - _IO(SPROF_IOC_MAGIC, 0);
	void __user *pointer = (void __user *)address;
	const struct request *request;
	union argument arg;
	int result;

	if (number >= ARRAY_SIZE(requests))
		return -ENOTTY;
	request = &requests[array_index_nospec(number, ARRAY_SIZE(requests))];
	result = read_argument(request, &arg, pointer);
	if (result)
		return result;

	if (mutex_lock_killable(&session->lock))
		return -EINTR;
	result = session->state & request->states ?
			 request->handle(session, &arg) :
			 -EBADFD;
	mutex_unlock(&session->lock);

	if (result >= 0 && request->answers &&
	    copy_to_user(pointer, &arg, min_t(size_t, arg.size, request->size)))
		return -EFAULT;
	return result;
}

/* It hands out kernel addresses, and other processes' stacks and files. */
static int device_open(struct inode *inode, struct file *file)
{
	int err;

	if (!capable(CAP_SYS_ADMIN) || !capable(CAP_SYSLOG))
		return -EPERM;
	err = security_locked_down(LOCKDOWN_PERF);
	if (err)
		return err;
	file->private_data = sprof_session_create();
	return file->private_data ? stream_open(inode, file) : -ENOMEM;
}

static int device_release(struct inode *inode, struct file *file)
{
	sprof_session_destroy(file->private_data);
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.read = sprof_stream_read,
	.poll = sprof_stream_poll,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "sprof",
	.fops = &operations,
	.mode = 0600,
};

int sprof_device_init(void)
{
	return misc_register(&device);
}

void sprof_device_deinit(void)
{
	misc_deregister(&device);
}
