// SPDX-License-Identifier: GPL-2.0
/*
 * The input is what the recorder reads from the device; see records.h. All from
 * there to the file is real. The module and the recorder's other processes are
 * mocks, so no number in the input leads to a process or a file of this machine.
 */
#include <fcntl.h>
#include <sanitizer/asan_interface.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "fuzz/records.h"
#include "fuzz/support/fuzz.h"
#include "record/binaries/binary_cache.h"
#include "record/resolve/pipeline.h"

MOCK(helper_start);
MOCK(helper_finish);
MOCK(helper_abandon);
MOCK(binary_cache_create);
MOCK(binary_cache_destroy);
MOCK(binary_cache_take);
MOCK(binary_cache_drop);
MOCK(binary_cache_flush);
MOCK(binary_cache_tick);
MOCK(jit_reader_start);

#define MAX_RECORD_BYTES (32 * KIB)
#define MAX_TICKS 64
#define MAX_OBJECTS 8
#define DEPTH 16
#define FUNCTION_BYTES 256

struct run {
	struct capture capture;
	struct pipeline pipeline;
	uint64_t samples; /* and waits, that the stream has taken */
};

static GBytes *next_digest;
static struct iovec next_record; /* empty for the end */
static GQueue workers; /* that run, oldest first */

static int name_kernel_function(struct capture *capture,
				struct sprof_ksym *ksym)
{
	static const char *const names[] = {
		"schedule",	    "do_poll",	      "tcp_recvmsg",
		"handle_mm_fault",  "__mutex_lock",   "pipe_read",
		"process_backlog",  "dev_queue_xmit", "perf_trace_event",
		"trace_event.cold",
	};
	uint64_t number = ksym->address / FUNCTION_BYTES;

	ksym->start = number * FUNCTION_BYTES;
	ksym->length = FUNCTION_BYTES;
	strcpy(ksym->name, names[number % G_N_ELEMENTS(names)]);
	strcpy(ksym->module, number % 3 ? "" : "driver");
	return number ? 0 : -1;
}

static int load_table(struct capture *capture, const struct sprof_table *table)
{
	struct sprof_rows rows = { (void *)table->offsets,
				   (void *)table->indices, (void *)table->rules,
				   table->nr_rows, table->nr_rules };

	require(sprof_rows_valid(&rows));
	return table->object % MAX_OBJECTS ? 0 : -ENOSPC;
}

static int open_object(struct capture *capture, uint32_t object,
		       struct sprof_origin *origin)
{
	return object < UINT16_MAX ? fuzz_file(NULL, 0) : -ESTALE;
}

static void forget_object(struct capture *capture, uint32_t object)
{
}

static int read_record(struct capture *capture, void *buffer, size_t size)
{
	if (next_record.iov_len)
		memcpy(buffer, next_record.iov_base, next_record.iov_len);
	return next_record.iov_len;
}

static int read_stats(struct capture *capture, struct sprof_stats *stats,
		      uint64_t *date)
{
	return 0;
}

static const struct capture_ops fuzzed = {
	.read = read_record,
	.stats = read_stats,
	.open_object = open_object,
	.load_table = load_table,
	.forget_object = forget_object,
	.name_address = name_kernel_function,
};

struct helper *__wrap_helper_start(const struct helper_type *type,
				   const struct helper_request *request,
				   GError **error)
{
	struct helper *worker = g_new0(struct helper, 1);

	worker->pidfd = eventfd(0, EFD_CLOEXEC);
	g_queue_push_tail(&workers, worker);
	return worker;
}

void __wrap_helper_abandon(struct helper *worker)
{
	g_queue_remove(&workers, worker);
	close(worker->pidfd);
	g_free(worker);
}

GBytes *__wrap_helper_finish(struct helper *worker, GError **error)
{
	__wrap_helper_abandon(worker);
	if (g_bytes_get_size(next_digest))
		return g_bytes_ref(next_digest);
	fail(error, "it is no program");
	return NULL;
}

struct binary_cache *__wrap_binary_cache_create(const struct mounts *lasting)
{
	return NULL;
}

void __wrap_binary_cache_destroy(struct binary_cache *cache)
{
}

char *__wrap_binary_cache_take(struct binary_cache *cache, int path_fd,
			       const char *path,
			       const struct sprof_object_record *file,
			       bool spooled)
{
	close(path_fd);
	return NULL;
}

void __wrap_binary_cache_drop(struct binary_cache *cache, int path_fd)
{
	close(path_fd);
}

void __wrap_binary_cache_flush(struct binary_cache *cache)
{
}

void __wrap_binary_cache_tick(struct binary_cache *cache)
{
}

struct helper *__wrap_jit_reader_start(const struct jit_job *job,
				       const struct helper *attacher,
				       GError **error)
{
	fail(error, "there are no readers");
	return NULL;
}

/* Ends the oldest digest worker. */
static void deliver_digest(struct run *run, const void *data, size_t size)
{
	const struct helper *worker = g_queue_peek_head(&workers);

	if (!worker)
		return;
	next_digest = g_bytes_new(data, size);
	eventfd_write(worker->pidfd, 1);
	g_main_context_iteration(NULL, false);
	g_bytes_unref(next_digest);
	objects_run(run->pipeline.objects);
}

static void pass_time(struct run *run, unsigned int ticks)
{
	run->samples += samples_repeat(run->pipeline.samples, 0, 0, 1);
	while (ticks--)
		pipeline_tick(&run->pipeline, NULL);
	require(samples_flush(run->pipeline.samples, NULL));
}

/* A read past the record would otherwise stay inside the stream's buffer. */
static bool deliver_record(struct run *run, const void *data, size_t size)
{
	char *end = (char *)run->pipeline.buffer + size;
	bool ok;

	next_record = (struct iovec){ (void *)data, size };
	ASAN_POISON_MEMORY_REGION(end, MAX_RECORD_BYTES);
	ok = pipeline_run(&run->pipeline, NULL);
	ASAN_UNPOISON_MEMORY_REGION(end, MAX_RECORD_BYTES);
	return ok;
}

/* Returns where the record ends, or should if its header lies. */
static size_t read_head(struct sprof_record *head, const uint8_t *data,
			size_t left)
{
	*head = (struct sprof_record){};
	memcpy(head, data, MIN(left, sizeof(*head)));
	return MIN(CLAMP(head->size, sizeof(*head), MAX_RECORD_BYTES), left);
}

/* A listing of a wait in progress is in no count. */
static bool is_counted(const struct sprof_record *head, const uint8_t *data)
{
	struct sprof_wait wait;

	if (head->type != SPROF_RECORD_WAIT)
		return head->type == SPROF_RECORD_SAMPLE;
	memcpy(&wait, data, sizeof(wait));
	return !(wait.flags & SPROF_WAIT_OPEN);
}

static void deliver_all(struct run *run, const uint8_t *data, size_t left)
{
	for (size_t size; left; data += size, left -= size) {
		struct sprof_record head;

		size = read_head(&head, data, left);
		if (head.type == FUZZ_RECORD_TICKS)
			pass_time(run, head.fixed % MAX_TICKS);
		else if (head.type == FUZZ_RECORD_DIGEST &&
			 size >= sizeof(head))
			deliver_digest(run, data + sizeof(head),
				       size - sizeof(head));
		else if (!deliver_record(run, data, size))
			return;
		run->samples += is_counted(&head, data);
	}
}

/* Returns the least number of rows that the file must have. */
static size_t finish(struct run *run)
{
	struct sample_counts written;

	next_record.iov_len = 0;
	require(pipeline_run(&run->pipeline, NULL));
	backlog_give_up(run->pipeline.backlog);
	require(pipeline_finished(&run->pipeline));
	require(samples_flush(run->pipeline.samples, NULL));
	written = samples_written(run->pipeline.samples);
	require(written.samples + written.waits == run->samples);
	return written.samples;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	json_auto_t *description = json_object();
	struct record_config config = { .depth = DEPTH };
	g_autoptr(GArray) events =
		g_array_new(false, false, sizeof(struct event));
	bool is_probe = size / sizeof(__u64) % 2;
	struct run run = {
		.capture.ops = &fuzzed,
		.capture.events = events,
		.capture.type_of[0] = is_probe ? SPROF_SOURCE_TRACEPOINT : 0,
		.capture.info = { .max_record_bytes = MAX_RECORD_BYTES,
				  .max_objects = MAX_OBJECTS },
	};
	int file = fuzz_file(NULL, 0);
	struct prof_writer *writer;
	size_t samples;

	clock_ticks = 0;
	g_array_append_vals(events, &(struct event){ .name = "group:event" },
			    1);
	writer = prof_writer_create(file, description, NULL);
	pipeline_init(&run.pipeline, &run.capture, writer, &config);

	deliver_all(&run, data, size);
	samples = finish(&run);
	require(fuzz_read_back(file) >= samples);

	pipeline_deinit(&run.pipeline);
	prof_writer_destroy(writer);
	close(file);
	return 0;
}

/* Sets @at to a record's offset, and returns its size. */
static size_t pick_record(const uint8_t *data, size_t size, GRand *random,
			  size_t *at)
{
	size_t picked = 0, length;
	struct sprof_record head;
	int seen = 0;

	for (size_t next = 0; next < size; next += length) {
		length = read_head(&head, data + next, size - next);
		if (g_rand_int_range(random, 0, ++seen))
			continue;
		*at = next;
		picked = length;
	}
	return picked;
}

/* A byte more or less would spoil all later records, so most changes keep them. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room,
			       unsigned int seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	size_t at = 0, to = 0, length = pick_record(data, size, random, &at);
	g_autofree void *copy = g_memdup2(data + at, length);

	switch (length ? seed % 8 : 0) {
	case 0:
		return LLVMFuzzerMutate(data, size, room);
	case 1: /* drop it */
		memmove(data + at, data + at + length, size - at - length);
		return size - length;
	case 2: /* repeat it elsewhere */
		if (size + length > room)
			return size;
		pick_record(data, size, random, &to);
		memmove(data + to + length, data + to, size - to);
		memcpy(data + to, copy, length);
		return size + length;
	default: /* change a word, more often an early one */
		to = g_rand_int_range(random, 0, length);
		to = g_rand_int_range(random, 0, to + 1) & -sizeof(__u64);
		length = MIN(length - to, sizeof(__u64));
		LLVMFuzzerMutate(data + at + to, length, length);
		return size;
	}
}
