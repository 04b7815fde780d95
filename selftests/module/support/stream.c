// SPDX-License-Identifier: GPL-2.0
/* Reads records, and holds each to what the header says of all records. */
#include <errno.h>

#include "session.h"

static bool is_announced(const struct session *s, uint32_t id)
{
	const struct sprof_object_record *object;

	for_each_record(object, s->objects)
		if (object->object == id)
			return true;
	return false;
}

static bool knows_cgroup(const struct session *s, uint64_t id)
{
	const struct sprof_cgroup_record *cgroup;

	for_each_record(cgroup, s->cgroups)
		if (cgroup->id == id)
			return true;
	return false;
}

static void check_sample(struct session *s, const struct sprof_sample *sample)
{
	const uint64_t *frames = user_frames(sample);
	const struct sprof_copy *copy = copy_of(sample);
	const void *end = end_of_frames(sample);

	must(sample->head.fixed >= sizeof(*sample) && !sample->name_bytes);
	if (copy)
		end += sizeof(*copy) + copy->length;
	must(end == (const void *)sample + sample->head.size);
	must(knows_cgroup(s, sample->cgroup));
	must(sample->cpu < s->info.nr_cpus);
	must(!(sample->flags & SPROF_SAMPLE_KERNEL) == !sample->nr_kernel);
	for (unsigned int i = 0; i < sample->nr_user; i++)
		must(frames[i] & SPROF_FRAME_ADDRESS ||
		     is_announced(s, SPROF_FRAME_OBJECT(frames[i])));
}

static void check_order(struct session *s, const struct sprof_sample *sample)
{
	must(s->nests || sample->time >= s->latest[sample->cpu]);
	s->latest[sample->cpu] = sample->time;
}

static void check_wait(struct session *s, const struct sprof_wait *wait)
{
	check_sample(s, &wait->sample);
	must(wait->sample.head.fixed >= sizeof(*wait) && !wait->reserved);
	must(wait->began <= wait->woken && wait->woken <= wait->sample.time);
	if (wait->flags & SPROF_WAIT_OPEN)
		must(!wait->sample.weight &&
		     !(wait->flags & SPROF_WAIT_WAS_OPEN));
	else
		must(wait->sample.weight || wait->flags & SPROF_WAIT_WAS_OPEN);
	must(wait->blocked_weight <= wait->sample.weight);
	must(wait->waker.nr_kernel <= SPROF_WAKER_DEPTH);
}

static void check_args(const struct sprof_args_record *args)
{
	must(args->head.fixed >= sizeof(*args) && !args->reserved);
	must(args->length <= SPROF_ARGS_BYTES);
	must(args->head.size == args->head.fixed + (args->length + 7) / 8 * 8);
}

static void check_object(const struct session *s,
			 const struct sprof_object_record *object)
{
	must(object->head.fixed >= sizeof(*object) && !object->reserved);
	must(object->object && !is_announced(s, object->object));
}

static void check_maps(const struct session *s,
		       const struct sprof_maps_record *maps)
{
	const struct sprof_mapping *mappings = mappings_of(maps);

	must(maps->head.fixed >= sizeof(*maps) && !maps->reserved);
	must(maps->head.size ==
	     maps->head.fixed + maps->nr_mappings * sizeof(*mappings));
	for (unsigned int i = 0; i < maps->nr_mappings; i++) {
		must(mappings[i].start < mappings[i].end);
		must(!i || mappings[i - 1].end <= mappings[i].start);
		must(!mappings[i].object ||
		     is_announced(s, mappings[i].object));
	}
}

static void keep(struct session *s, void *record)
{
	switch (((struct sprof_record *)record)->type) {
	case SPROF_RECORD_SAMPLE:
		must(((struct sprof_sample *)record)->weight);
		check_sample(s, record);
		check_order(s, record);
		g_ptr_array_add(s->samples, record);
		break;
	case SPROF_RECORD_WAIT:
		check_wait(s, record);
		if (((struct sprof_wait *)record)->flags & SPROF_WAIT_OPEN)
			g_ptr_array_add(s->open_waits, record);
		else
			g_ptr_array_add(s->waits, record);
		break;
	case SPROF_RECORD_FORK:
		g_ptr_array_add(s->forks, record);
		break;
	case SPROF_RECORD_ARGS:
		check_args(record);
		g_ptr_array_add(s->args, record);
		break;
	case SPROF_RECORD_OBJECT:
		check_object(s, record);
		g_ptr_array_add(s->objects, record);
		break;
	case SPROF_RECORD_MAPS:
		check_maps(s, record);
		g_ptr_array_add(s->maps, record);
		break;
	case SPROF_RECORD_CGROUP:
		g_ptr_array_add(s->cgroups, record);
		break;
	case SPROF_RECORD_KMOD:
		g_ptr_array_add(s->kmods, record);
		break;
	}
}

ssize_t session_read_once(struct session *s, size_t size)
{
	g_autofree void *buffer = g_malloc(size);
	ssize_t length = read(s->fd, buffer, size);
	const struct sprof_record *record;

	if (length < 0)
		return -errno;
	must(!s->ended || !length);
	s->ended = !length;
	for (ssize_t at = 0; at < length; at += record->size) {
		record = buffer + at;
		must(record->fixed >= sizeof(*record) && !(record->size % 8));
		must(record->fixed <= record->size &&
		     record->size <= length - at);
		must(record->size <= s->info.max_record_bytes);
		keep(s, g_memdup2(record, record->size));
	}
	return length;
}

void session_read(struct session *s)
{
	size_t size = 2 * s->info.max_record_bytes;
	ssize_t result;

	/* A read that leaves room for any record has emptied the rings. */
	do
		result = session_read_once(s, size);
	while (result > (ssize_t)s->info.max_record_bytes);
	must(result >= 0 || result == -EAGAIN);
}

void session_wait(struct session *s)
{
	nap();
	session_read(s);
}

unsigned int samples_of(struct session *s, pid_t tid)
{
	const struct sprof_sample *sample;
	unsigned int count = 0;

	for_each_record(sample, s->samples)
		count += sample->tid == tid;
	return count;
}

void await_samples(struct session *s, pid_t tid, unsigned int count)
{
	session_read(s);
	count += samples_of(s, tid);
	until(samples_of(s, tid) >= count)
		session_wait(s);
}
