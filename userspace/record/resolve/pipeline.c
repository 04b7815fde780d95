// SPDX-License-Identifier: GPL-2.0
#include "record/resolve/pipeline.h"

#include <errno.h>
#include <unistd.h>

/* Beyond the largest record: a read that fills less has emptied the rings. */
#define BATCH_BYTES (256 * KIB)

/* Of either kind, so that a sample can count both. */
#define MAX_FRAMES (UINT16_MAX / 2)

#define BARRIER_TIMEOUT (30 * TICKS_PER_S)
#define CUT_TIMEOUT (2 * TICKS_PER_S)

/* A wait gets into a growing file at the first of these intervals that it spans. */
#define LISTING_TICKS TICKS_PER_S

struct barrier {
	uint64_t time; /* the capture's, of the last sample to wait for; or 0 */
	bool drained; /* the rings have been emptied since it was set */
	uint64_t fence; /* for JIT names; 0 while samples are awaited */
	uint64_t deadline; /* a tick */
	barrier_fn *passed;
	void *context;
};

static size_t buffer_size(const struct pipeline *pipeline)
{
	return BATCH_BYTES + pipeline->capture->info.max_record_bytes;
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

/* Takes its size off @size. */
static bool interpreted_is_sound(const struct sprof_sample *sample,
				 size_t *size)
{
	const struct sprof_interpreted *part = sample_interpreted(sample);
	struct cursor c = cursor_over(part, *size);

	if (!sample->nr_user || !cursor_take(&c, sizeof(*part)) ||
	    part->description_bytes % 8 || part->nr_entries > MAX_FRAMES ||
	    sample->nr_user > MAX_FRAMES ||
	    !cursor_take(&c, part->description_bytes +
				     part->nr_entries * sizeof(__u64)))
		return false;
	*size = cursor_left(&c);
	return true;
}

static bool sample_is_sound(const struct sprof_sample *sample)
{
	size_t size = sample->head.size;

	if (sample->head.fixed < sizeof(*sample) || sample->name_bytes % 8 ||
	    sample_bare_size(sample) + sample->name_bytes > size)
		return false;
	size -= sample_bare_size(sample) + sample->name_bytes;
	if (sample->flags & SPROF_SAMPLE_INTERPRETED &&
	    !interpreted_is_sound(sample, &size))
		return false;
	return !(sample->flags & SPROF_SAMPLE_COPY) ||
	       (sample->nr_user && copy_is_sound(sample_copy(sample), size));
}

static bool add_sample(struct pipeline *pipeline, struct sprof_sample *sample)
{
	if (!sample_is_sound(sample) ||
	    (sample->name_bytes &&
	     !kernel_add_sample(pipeline->kernel, sample)) ||
	    (sample->flags & SPROF_SAMPLE_INTERPRETED &&
	     !codes_add(&pipeline->codes, sample_interpreted(sample))))
		return false;
	backlog_add_sample(pipeline->backlog, sample);
	return true;
}

static bool wait_is_sound(const struct sprof_wait *wait)
{
	return wait->sample.head.fixed >= sizeof(*wait) &&
	       !(wait->flags & (WAIT_HAS_OPEN_ROW | WAIT_IS_FIRST_PART)) &&
	       wait->waker.nr_kernel <= SPROF_WAKER_DEPTH &&
	       wait->blocked_weight <= wait->sample.weight &&
	       wait->began <= wait->woken && wait->woken <= wait->sample.time;
}

static bool maps_are_sound(const struct sprof_maps_record *maps)
{
	return maps->head.fixed >= sizeof(*maps) &&
	       maps->nr_mappings <= (maps->head.size - maps->head.fixed) /
					    sizeof(struct sprof_mapping);
}

/* Readers and waiting samples would be left holding the number's first owner. */
static bool object_is_sound(struct pipeline *pipeline,
			    const struct sprof_object_record *object)
{
	return object->head.fixed >= sizeof(*object) && object->object &&
	       !objects_use(pipeline->objects, object->object);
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

static void add_module(struct pipeline *pipeline,
		       const struct sprof_kmod_record *record)
{
	kernel_add_module(pipeline->kernel, record);
	dictionary_module_changed(pipeline->dictionary, record);
	samples_forget_stacks(pipeline->samples);
	if (!(record->flags & SPROF_KMOD_GOING))
		g_hash_table_add(pipeline->loaded,
				 g_strndup(record->name, sizeof(record->name)));
}

static bool add_args(struct pipeline *pipeline,
		     const struct sprof_args_record *args)
{
	if (args->head.fixed < sizeof(*args) ||
	    args->length > args->head.size - args->head.fixed)
		return false;
	tasks_add_args(&pipeline->tasks, args);
	dictionary_args_changed(pipeline->dictionary, &args->task);
	return true;
}

/* False if the record is malformed. */
static bool handle(struct pipeline *pipeline, void *data)
{
	const struct sprof_record *record = data;

	switch (record->type) {
	case SPROF_RECORD_WAIT:
		return wait_is_sound(data) && add_sample(pipeline, data);
	case SPROF_RECORD_SAMPLE:
		return add_sample(pipeline, data);
	case SPROF_RECORD_OBJECT:
		if (!object_is_sound(pipeline, data))
			return false;
		objects_add(pipeline->objects, data);
		break;
	case SPROF_RECORD_MAPS:
		if (!maps_are_sound(data))
			return false;
		backlog_add_maps(pipeline->backlog, data);
		break;
	case SPROF_RECORD_CGROUP:
		if (record->fixed < sizeof(struct sprof_cgroup_record))
			return false;
		tasks_add_cgroup(&pipeline->tasks, data);
		break;
	case SPROF_RECORD_FORK:
		if (record->fixed < sizeof(struct sprof_fork_record))
			return false;
		tasks_add_fork(&pipeline->tasks, data);
		break;
	case SPROF_RECORD_ARGS:
		return add_args(pipeline, data);
	case SPROF_RECORD_KMOD:
		if (!kmod_is_sound(data))
			return false;
		add_module(pipeline, data);
		break;
	}
	return true;
}

static bool handle_all(struct pipeline *pipeline, char *data, size_t left)
{
	while (left) {
		struct sprof_record *record = (void *)data;

		if (left < sizeof(*record) || record->size > left ||
		    record->fixed < sizeof(*record) ||
		    record->fixed > record->size ||
		    (record->size | record->fixed) % 8 ||
		    !handle(pipeline, record))
			return false;
		data += record->size;
		left -= record->size;
	}
	return true;
}

static bool read_records(struct pipeline *pipeline, GError **error)
{
	struct capture *capture = pipeline->capture;
	int size = capture->ops->read(capture, pipeline->buffer,
				      buffer_size(pipeline));

	pipeline->more = size >= (int)BATCH_BYTES;
	if (size < 0)
		return size == -EAGAIN || size == -EINTR ||
		       fail_code(error, -size, "cannot read samples");
	if (!size) {
		pipeline->ended = true;
		backlog_end_of_records(pipeline->backlog);
	}
	return handle_all(pipeline, pipeline->buffer, size) ||
	       fail(error,
		    "the module sent a malformed record; use a module and a program from one release");
}

static void list_waits(struct pipeline *pipeline, uint64_t before)
{
	struct capture *capture = pipeline->capture;

	if (!capture->has_waits || before <= pipeline->waits_asked)
		return;
	pipeline->waits_asked = before;
	capture->ops->list_waits(capture, before);
}

/*
 * A process that hangs is first met in a listing, before its interpreter is known. Its
 * threads are still where they were, so their frames can be read now.
 */
static void list_waits_again(struct pipeline *pipeline)
{
	struct capture *capture = pipeline->capture;

	if (pipeline->waits_listed < pipeline->waits_asked ||
	    !open_waits_lack_frames(pipeline->open))
		return;
	open_waits_expect_again(pipeline->open);
	pipeline->waits_asked_again = ++pipeline->waits_asked;
	capture->ops->list_waits_again(capture, pipeline->waits_asked);
}

/* After a read. A listing has been read once the rings are found empty after its end. */
static void follow_listing(struct pipeline *pipeline)
{
	struct sprof_stats stats = { .size = sizeof(stats) };
	uint64_t date;

	if (!pipeline->more)
		pipeline->waits_read = pipeline->waits_listed;
	if (pipeline->waits_listed >= pipeline->waits_asked ||
	    pipeline->capture->ops->stats(pipeline->capture, &stats, &date) ||
	    stats.waits_listed <= pipeline->waits_listed)
		return;
	pipeline->waits_listed = stats.waits_listed;
	pipeline->more = true;
}

static bool has_its_samples(const struct pipeline *pipeline,
			    const struct barrier *barrier)
{
	bool listed =
		!pipeline->capture->has_waits || pipeline->ended ||
		(pipeline->waits_read >=
			 MAX(barrier->time, pipeline->waits_asked_again) &&
		 !open_waits_lack_frames(pipeline->open));

	return barrier->drained && listed &&
	       !backlog_reaches(pipeline->backlog, barrier->time);
}

/* First the rings and the backlog, and then the names that their samples ask for. */
static bool has_passed(struct pipeline *pipeline, struct barrier *barrier,
		       bool overdue)
{
	bool ready = barrier->fence || !barrier->time ||
		     has_its_samples(pipeline, barrier);

	if (!barrier->fence && barrier->time && (ready || overdue))
		open_waits_write_all(pipeline->open);
	if (ready && !barrier->fence)
		barrier->fence = jit_symbols_fence(pipeline->jit);
	return ready && jit_symbols_passed(pipeline->jit, barrier->fence);
}

/* Gives up those whose deadline is at or before the tick @now. */
static void check_barriers(struct pipeline *pipeline, uint64_t now)
{
	for (guint left = pipeline->barriers.length; left; left--) {
		struct barrier *barrier = g_queue_pop_head(&pipeline->barriers);
		bool complete =
			has_passed(pipeline, barrier, now >= barrier->deadline);

		if (!complete && now < barrier->deadline) {
			g_queue_push_tail(&pipeline->barriers, barrier);
			continue;
		}
		jit_symbols_copy_to(pipeline->jit, NULL, 0);
		barrier->passed(barrier->context, complete);
		g_free(barrier);
	}
}

static struct barrier *set_barrier(struct pipeline *pipeline, uint64_t elapsed,
				   uint64_t timeout, barrier_fn *passed,
				   void *context)
{
	struct barrier barrier = {
		.time = elapsed ? pipeline->tallies.stats.started + elapsed : 0,
		.deadline = clock_ticks + timeout,
		.passed = passed,
		.context = context,
	};

	list_waits(pipeline, barrier.time);
	/* An idle capture would not wake the loop for the read that this needs. */
	pipeline->more |= barrier.time && !pipeline->ended;
	return g_memdup2(&barrier, sizeof(barrier));
}

void pipeline_barrier(struct pipeline *pipeline, uint64_t elapsed,
		      barrier_fn *passed, void *context)
{
	g_queue_push_tail(&pipeline->barriers,
			  set_barrier(pipeline, elapsed, BARRIER_TIMEOUT,
				      passed, context));
	check_barriers(pipeline, clock_ticks);
}

void pipeline_cut(struct pipeline *pipeline, barrier_fn *passed, void *context)
{
	pipeline->cut = set_barrier(pipeline, pipeline_elapsed(pipeline),
				    CUT_TIMEOUT, passed, context);
	pipeline->tallies.paused = true;
	backlog_hold_after(pipeline->backlog, pipeline->cut->time);
}

bool pipeline_is_cutting(const struct pipeline *pipeline)
{
	return pipeline->cut;
}

static void end_cut(struct pipeline *pipeline)
{
	g_clear_pointer(&pipeline->cut, g_free);
	pipeline->tallies.paused = false;
	backlog_hold_after(pipeline->backlog, 0);
}

static void check_cut(struct pipeline *pipeline)
{
	struct barrier *cut = pipeline->cut;
	bool complete;

	cut->drained |= !pipeline->more;
	complete = has_its_samples(pipeline, cut);
	if (!complete && clock_ticks < cut->deadline &&
	    !backlog_is_full(pipeline->backlog))
		return;
	cut->passed(cut->context, complete);
	end_cut(pipeline);
}

void pipeline_give_up_barriers(struct pipeline *pipeline)
{
	end_cut(pipeline);
	check_barriers(pipeline, UINT64_MAX);
}

static void set_origin(struct pipeline *pipeline, uint64_t elapsed)
{
	uint64_t time = pipeline->tallies.stats.started + elapsed;

	pipeline->tallies.origin = elapsed;
	samples_set_origin(pipeline->samples, time);
	jit_symbols_set_origin(pipeline->jit, time);
}

bool pipeline_start(struct pipeline *pipeline, GError **error)
{
	int result = pipeline->capture->ops->start(pipeline->capture);

	if (result)
		return fail_code(error, -result, "cannot start sampling");
	if (!tallies_update(&pipeline->tallies, error))
		return false;
	jit_symbols_set_clock(pipeline->jit, pipeline->tallies.stats.now);
	set_origin(pipeline, 0);
	/* The interpreters of sleeping processes must be known before the waits end at the stop. */
	if (capture_interprets(pipeline->capture) &&
	    (pipeline->follows || !pipeline->keeps))
		list_waits(pipeline, pipeline->tallies.stats.now);
	return true;
}

bool pipeline_run(struct pipeline *pipeline, GError **error)
{
	if (!pipeline->ended && !read_records(pipeline, error))
		return false;
	follow_listing(pipeline);
	list_waits_again(pipeline);
	for (GList *link = pipeline->barriers.head; link; link = link->next)
		((struct barrier *)link->data)->drained |= !pipeline->more;
	objects_run(pipeline->objects);
	if (pipeline->cut)
		check_cut(pipeline);
	check_barriers(pipeline, clock_ticks);
	return true;
}

bool pipeline_tick(struct pipeline *pipeline, GError **error)
{
	const struct sprof_stats *stats = &pipeline->tallies.stats;

	clock_ticks++;
	helpers_reap();
	objects_tick(pipeline->objects);
	samples_tick(pipeline->samples);
	open_waits_tick(pipeline->open);
	backlog_tick(pipeline->backlog, !pipeline->more);
	jit_symbols_tick(pipeline->jit);
	if (!pipeline->more && !backlog_length(pipeline->backlog))
		jit_symbols_caught_up(pipeline->jit);
	if (!tallies_update(&pipeline->tallies, error))
		return false;
	if (!pipeline->keeps && clock_ticks % LISTING_TICKS == 0 &&
	    pipeline_elapsed(pipeline) > NS_PER_S && !stats->stopped)
		list_waits(pipeline, stats->now - NS_PER_S);
	return true;
}

bool pipeline_finished(struct pipeline *pipeline)
{
	return pipeline->ended && !pipeline->cut &&
	       !backlog_length(pipeline->backlog) &&
	       jit_symbols_finish(pipeline->jit);
}

bool pipeline_flush(struct pipeline *pipeline, GError **error)
{
	return tallies_update(&pipeline->tallies, error) &&
	       samples_flush(pipeline->samples, error);
}

uint64_t pipeline_elapsed(const struct pipeline *pipeline)
{
	return pipeline->tallies.elapsed;
}

uint64_t pipeline_file_time(const struct pipeline *pipeline)
{
	return tallies_file_time(&pipeline->tallies);
}

uint64_t pipeline_date(const struct pipeline *pipeline, uint64_t elapsed)
{
	const struct sprof_stats *stats = &pipeline->tallies.stats;

	return pipeline->tallies.date -
	       (stats->started ? stats->now - stats->started - elapsed : 0);
}

bool pipeline_begin_file(struct pipeline *pipeline, int fd, json_t *description,
			 struct prof_writer **previous, GError **error)
{
	struct tallies *tallies = &pipeline->tallies;

	jit_symbols_end_file(pipeline->jit);
	if (!samples_next_segment(pipeline->samples, error) ||
	    !prof_writer_next_file(pipeline->writer, fd, description, previous,
				   error))
		return false;
	tallies_next_file(tallies);
	if (previous) {
		jit_symbols_copy_to(pipeline->jit, *previous,
				    tallies->stats.started + tallies->origin);
		set_origin(pipeline, tallies->elapsed);
		open_waits_cut(pipeline->open,
			       tallies->stats.started + tallies->origin);
		open_waits_write_all(pipeline->open);
	}
	return true;
}

static void object_ready(void *context, uint32_t id)
{
	struct pipeline *pipeline = context;

	backlog_object_ready(pipeline->backlog, id);
	if (pipeline->ended)
		backlog_end_of_records(pipeline->backlog);
}

void pipeline_init(struct pipeline *pipeline, struct capture *capture,
		   struct prof_writer *writer,
		   const struct record_config *config)
{
	*pipeline =
		(struct pipeline){ .capture = capture,
				   .writer = writer,
				   .follows = config->pids && config->pids->len,
				   .keeps = config->keep };
	tallies_init(&pipeline->tallies, capture, writer, config);
	pipeline->buffer = g_malloc(buffer_size(pipeline));
	pipeline->loaded =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	pipeline->objects = objects_create(capture, object_ready, pipeline);
	pipeline->jit = jit_symbols_create(writer, config->owner);
	if (config->jit)
		jit_symbols_attach(pipeline->jit, config->jit_cleaner);
	pipeline->kernel = kernel_create(capture);
	tasks_init(&pipeline->tasks, config->args);
	codes_init(&pipeline->codes, capture->info.nr_cpus);
	pipeline->dictionary = dictionary_create(
		writer, pipeline->objects, pipeline->kernel, pipeline->jit,
		&pipeline->tasks, &pipeline->codes);
	pipeline->samples = samples_create(capture, writer, pipeline->objects,
					   pipeline->dictionary,
					   pipeline->kernel);
	pipeline->open = open_waits_create(pipeline->samples, pipeline->objects,
					   &pipeline->codes, pipeline->keeps);
	pipeline->backlog = backlog_create(pipeline->samples, pipeline->objects,
					   pipeline->open, pipeline->jit,
					   config->depth);
}

void pipeline_deinit(struct pipeline *pipeline)
{
	pipeline_give_up_barriers(pipeline);
	tallies_deinit(&pipeline->tallies);
	backlog_destroy(pipeline->backlog);
	open_waits_destroy(pipeline->open);
	samples_destroy(pipeline->samples);
	dictionary_destroy(pipeline->dictionary);
	lru_deinit(&pipeline->codes);
	tasks_deinit(&pipeline->tasks);
	kernel_destroy(pipeline->kernel);
	jit_symbols_destroy(pipeline->jit);
	objects_destroy(pipeline->objects);
	g_hash_table_unref(pipeline->loaded);
	g_free(pipeline->buffer);
}
