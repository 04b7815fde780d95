// SPDX-License-Identifier: GPL-2.0
#include "record/stream.h"

#include <errno.h>
#include <unistd.h>

#include "record/kernel.h"

/* Beyond the largest record: a read that fills less has emptied the rings. */
#define BATCH_BYTES (256 * KIB)

static size_t buffer_size(const struct stream *stream)
{
	return BATCH_BYTES + stream->device->info.max_record_bytes;
}

static bool copy_is_sound(const struct sprof_copy *copy, size_t size)
{
	struct cursor c = cursor_over(copy, size);

	if (!cursor_take(&c, sizeof(*copy)) || !cursor_take(&c, copy->length))
		return false;
	for (uint32_t i = 0; i < copy->nr_more; i++) {
		const struct sprof_stack *more = cursor_take(&c, sizeof(*more));

		if (!more || (uintptr_t)more % 8 ||
		    !cursor_take(&c, more->length))
			return false;
	}
	return true;
}

static bool sample_is_sound(const struct sprof_sample *sample)
{
	size_t size = sample->head.size;

	if (sample->head.fixed < sizeof(*sample) || sample->name_bytes % 8 ||
	    sample_bare_size(sample) + sample->name_bytes > size)
		return false;
	size -= sample_bare_size(sample) + sample->name_bytes;
	return !(sample->flags & SPROF_SAMPLE_COPY) ||
	       (sample->nr_user && copy_is_sound(sample_copy(sample), size));
}

static bool add_sample(struct stream *stream, struct sprof_sample *sample)
{
	if (!sample_is_sound(sample) ||
	    (sample->name_bytes && !samples_add_names(stream->samples, sample)))
		return false;
	backlog_add_sample(stream->backlog, sample);
	return true;
}

static bool wait_is_sound(const struct sprof_wait *wait)
{
	return wait->sample.head.fixed >= sizeof(*wait) &&
	       wait->waker.nr_kernel <= SPROF_WAKER_DEPTH &&
	       wait->began <= wait->woken && wait->woken <= wait->sample.time;
}

static bool maps_are_sound(const struct sprof_maps_record *maps)
{
	return maps->head.fixed >= sizeof(*maps) &&
	       maps->nr_mappings <= (maps->head.size - maps->head.fixed) /
					    sizeof(struct sprof_mapping);
}

/* Readers and waiting samples would be left holding the number's first owner. */
static bool object_is_sound(struct stream *stream,
			    const struct sprof_object_record *object)
{
	return object->head.fixed >= sizeof(*object) && object->object &&
	       !objects_use(stream->objects, object->object);
}

static bool kmod_is_sound(const struct sprof_kmod_record *kmod)
{
	struct cursor c = cursor_over(kmod, kmod->head.size);

	cursor_take(&c, kmod->head.fixed);
	while (cursor_left(&c)) {
		const struct sprof_kmod_function *entry;
		g_autofree char *name = kernel_take_function(&c, &entry);

		if (!name)
			return false;
	}
	return kmod->head.fixed >= sizeof(*kmod) && !c.bad;
}

static void add_module(struct stream *stream,
		       const struct sprof_kmod_record *record)
{
	samples_add_module(stream->samples, record);
	if (!(record->flags & SPROF_KMOD_GOING))
		g_hash_table_add(stream->loaded,
				 g_strndup(record->name, sizeof(record->name)));
}

/* False if the record is malformed. */
static bool handle(struct stream *stream, void *data)
{
	const struct sprof_record *record = data;

	switch (record->type) {
	case SPROF_RECORD_WAIT:
		return wait_is_sound(data) && add_sample(stream, data);
	case SPROF_RECORD_SAMPLE:
		return add_sample(stream, data);
	case SPROF_RECORD_OBJECT:
		if (!object_is_sound(stream, data))
			return false;
		objects_add(stream->objects, data);
		break;
	case SPROF_RECORD_MAPS:
		if (!maps_are_sound(data))
			return false;
		backlog_add_maps(stream->backlog, data);
		break;
	case SPROF_RECORD_CGROUP:
		if (record->fixed < sizeof(struct sprof_cgroup_record))
			return false;
		samples_add_cgroup(stream->samples, data);
		break;
	case SPROF_RECORD_KMOD:
		if (!kmod_is_sound(data))
			return false;
		add_module(stream, data);
		break;
	}
	return true;
}

static bool handle_all(struct stream *stream, char *data, size_t left)
{
	while (left) {
		struct sprof_record *record = (void *)data;

		if (left < sizeof(*record) || record->size > left ||
		    record->fixed < sizeof(*record) ||
		    record->fixed > record->size ||
		    (record->size | record->fixed) % 8 ||
		    !handle(stream, record))
			return false;
		data += record->size;
		left -= record->size;
	}
	return true;
}

bool stream_read(struct stream *stream, GError **error)
{
	ssize_t size =
		read(stream->device->fd, stream->buffer, buffer_size(stream));

	stream->more = size >= (ssize_t)BATCH_BYTES;
	if (size < 0)
		return errno == EAGAIN || errno == EINTR ||
		       fail_errno(error, "cannot read samples");
	if (!size) {
		stream->ended = true;
		backlog_end_of_records(stream->backlog);
	}
	return handle_all(stream, stream->buffer, size) ||
	       fail(error,
		    "the module sent a malformed record; use a module and a program from one release");
}

void stream_tick(struct stream *stream)
{
	objects_tick(stream->objects);
	samples_tick(stream->samples);
	backlog_tick(stream->backlog, !stream->more);
	runtimes_tick(stream->runtimes);
	if (!stream->more && !backlog_length(stream->backlog))
		runtimes_caught_up(stream->runtimes);
}

bool stream_finished(struct stream *stream)
{
	return stream->ended && !backlog_length(stream->backlog) &&
	       runtimes_finish(stream->runtimes);
}

static void object_ready(void *context, uint32_t id)
{
	struct stream *stream = context;

	backlog_object_ready(stream->backlog, id);
	if (stream->ended)
		backlog_end_of_records(stream->backlog);
}

void stream_init(struct stream *stream, const struct device *device,
		 struct prof_writer *writer, const struct record_config *config)
{
	*stream = (struct stream){ .device = device };
	stream->buffer = g_malloc(buffer_size(stream));
	stream->loaded =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	stream->objects = objects_create(device, object_ready, stream);
	stream->runtimes = runtimes_create(writer, config->owner);
	stream->samples = samples_create(device, writer, stream->objects,
					 stream->runtimes);
	stream->backlog = backlog_create(stream->samples, stream->objects,
					 stream->runtimes, config->depth);
}

void stream_deinit(struct stream *stream)
{
	backlog_destroy(stream->backlog);
	samples_destroy(stream->samples);
	runtimes_destroy(stream->runtimes);
	objects_destroy(stream->objects);
	g_hash_table_unref(stream->loaded);
	g_free(stream->buffer);
}
