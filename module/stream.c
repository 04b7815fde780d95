// SPDX-License-Identifier: GPL-2.0
#include <linux/uaccess.h>

#include "session.h"
#include "stream.h"

/* What is left of the reader's buffer. */
struct buffer {
	char __user *at;
	size_t room;
};

static void consume(struct buffer *buffer, size_t size)
{
	buffer->at += size;
	buffer->room -= size;
}

static int put(struct buffer *buffer, const void *record, size_t size)
{
	if (size > buffer->room)
		return -EMSGSIZE;
	if (copy_to_user(buffer->at, record, size))
		return -EFAULT;
	consume(buffer, size);
	return 0;
}

static int put_objects(struct sprof_objects *objects, struct buffer *buffer)
{
	struct sprof_object_record record;
	int err;

	while (sprof_objects_peek(objects, &record)) {
		err = put(buffer, &record, sizeof(record));
		if (err)
			return err;
		sprof_objects_pop(objects);
	}
	return 0;
}

static int put_cgroups(struct sprof_cgroups *cgroups, struct buffer *buffer)
{
	const struct sprof_record *record;
	int err;

	while ((record = sprof_cgroups_peek(cgroups))) {
		err = put(buffer, record, record->size);
		if (err)
			return err;
		sprof_cgroups_pop(cgroups);
	}
	return 0;
}

static int put_names(struct sprof_sampler *sampler, struct buffer *buffer)
{
	for (;;) {
		/*
		 * Peek first: any object that this record names is queued by
		 * then.
		 */
		const struct sprof_record *entry =
			sprof_queue_peek(&sampler->sideband.names);
		int err = put_objects(&sampler->objects, buffer);

		if (err || !entry)
			return err;
		err = put(buffer, entry, entry->size);
		if (err)
			return err;
		sprof_queue_pop(&sampler->sideband.names);
	}
}

static int put_tasks(struct sprof_queue *tasks, struct buffer *buffer)
{
	const struct sprof_record *record;
	int err;

	while ((record = sprof_queue_peek(tasks))) {
		err = put(buffer, record, record->size);
		if (err)
			return err;
		sprof_queue_pop(tasks);
	}
	return 0;
}

static int put_ring(struct sprof_ring *ring, struct buffer *buffer)
{
	while (!sprof_ring_at_mark(ring)) {
		ssize_t size = sprof_ring_read(ring, buffer->at, buffer->room);

		if (size <= 0)
			return size ?: -EMSGSIZE;
		consume(buffer, size);
		cond_resched();
	}
	return 0;
}

static int put_contexts(struct sprof_cpu *cpu, struct buffer *buffer)
{
	/* The small ring goes first, or the large one could starve it. */
	return put_ring(&cpu->contexts[1].ring, buffer) ?:
		       put_ring(&cpu->contexts[0].ring, buffer);
}

/* Returns 0 if it took everything, or why it did not. */
static int put_all(struct sprof_session *session, struct buffer *buffer)
{
	struct sprof_sampler *sampler = session->sampler;
	struct sprof_context *context;
	unsigned int cpu;
	int err;

	/* Pairs with sprof_sampler_urge_reader(): the marks are past the urgent records. */
	xchg(&sampler->urgent, false);
	/*
	 * Every object or mapping that a sample before the marks refers to is
	 * queued by now.
	 */
	for_each_cpu(cpu, sampler->wanted)
		for_each_context(per_cpu_ptr(sampler->cpus, cpu), context)
			sprof_ring_mark(&context->ring);
	sprof_ring_mark(&sampler->flush_context.ring);
	err = put_names(sampler, buffer);
	err = err ?: put_cgroups(&sampler->cgroups, buffer);
	err = err ?: put_tasks(&sampler->sideband.tasks, buffer);
	if (err)
		return err;
	for_each_cpu_wrap(cpu, sampler->wanted, session->next_cpu) {
		err = put_contexts(per_cpu_ptr(sampler->cpus, cpu), buffer);
		if (err) {
			/* A busy CPU must not starve the ones after it. */
			session->next_cpu = (cpu + 1) % nr_cpu_ids;
			return err;
		}
	}
	return put_ring(&sampler->flush_context.ring, buffer);
}

/* Will nothing more be queued? */
static bool finished(struct sprof_session *session)
{
	return sprof_session_state(session) == SPROF_STOPPED &&
	       /* Pairs with serve(), which may have asked for maps. */
	       !atomic_read_acquire(&session->sampler->flushing) &&
	       !sprof_maps_backlog(&session->sampler->maps);
}

static bool worth_reading(struct sprof_session *session)
{
	struct sprof_sampler *sampler = session->sampler;
	struct sprof_context *context;
	unsigned int cpu;

	sprof_sideband_rearm(&sampler->sideband);
	if (finished(session) || READ_ONCE(sampler->urgent) ||
	    sprof_sideband_wants_reader(&sampler->sideband) ||
	    sprof_queue_peek(&sampler->sideband.names) ||
	    sprof_objects_unannounced(&sampler->objects))
		return true;
	for_each_cpu(cpu, sampler->wanted)
		for_each_context(per_cpu_ptr(sampler->cpus, cpu), context)
			if (sprof_ring_wants_reader(&context->ring))
				return true;
	return sprof_ring_wants_reader(&sampler->flush_context.ring);
}

static ssize_t read_once(struct sprof_session *session, char __user *to,
			 size_t size)
{
	struct buffer buffer = { to, size };
	bool last = finished(session);
	int err;

	if (mutex_lock_interruptible(&session->read_lock))
		return -ERESTARTSYS;
	err = put_all(session, &buffer);
	mutex_unlock(&session->read_lock);

	if (buffer.room < size)
		return size - buffer.room;
	return err ?: last ? 0 : -EAGAIN;
}

ssize_t sprof_stream_read(struct file *file, char __user *to, size_t size,
			  loff_t *position)
{
	struct sprof_session *session = file->private_data;
	ssize_t result;

	if (sprof_session_state(session) == SPROF_NEW)
		return -EBADFD;
	for (;;) {
		result = read_once(session, to, size);
		if (result != -EAGAIN || file->f_flags & O_NONBLOCK)
			return result;
		if (wait_event_interruptible(session->sampler->sideband.readers,
					     worth_reading(session)))
			return -ERESTARTSYS;
	}
}

__poll_t sprof_stream_poll(struct file *file, poll_table *table)
{
	struct sprof_session *session = file->private_data;

	if (sprof_session_state(session) == SPROF_NEW)
		return EPOLLERR;
	poll_wait(file, &session->sampler->sideband.readers, table);
	return worth_reading(session) ? EPOLLIN | EPOLLRDNORM : 0;
}
