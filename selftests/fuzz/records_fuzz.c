// SPDX-License-Identifier: GPL-2.0
/*
 * The input is what the recorder reads from the device; see records.h. All from
 * there to the file is real. The module and the recorder's other processes are
 * mocks, so no number in the input leads to a process or a file of this machine.
 */
#include <fcntl.h>
#include <sanitizer/asan_interface.h>
#include <unistd.h>

#include "fuzz/records.h"
#include "fuzz/support/fuzz.h"
#include "jit/nursery.h"
#include "record/keeper.h"
#include "record/sandbox.h"
#include "record/stream.h"

MOCK(ioctl);
MOCK(sandbox_start);
MOCK(sandbox_finish);
MOCK(sandbox_kill);
MOCK(sandbox_abandon);
MOCK(sandbox_reap);
MOCK(keeper_create);
MOCK(keeper_destroy);
MOCK(keeper_tables);
MOCK(keeper_take);
MOCK(keeper_drop);
MOCK(keeper_flush);
MOCK(keeper_tick);
MOCK(jit_nursery_start);

#define MAX_RECORD_BYTES (32 * KIB) /* fits a pipe */
#define MAX_TICKS 64
#define MAX_OBJECTS 8
#define DEPTH 16
#define FUNCTION_BYTES 256

struct run {
	struct device device;
	int module; /* the other end of the device's pipe */
	struct stream stream;
	uint64_t samples; /* and waits, that the stream has taken */
};

static GBytes *next_digest;

static int name_kernel_function(struct sprof_ksym *ksym)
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

static int load_table(const struct sprof_table *table)
{
	struct sprof_rows rows = { (void *)table->offsets,
				   (void *)table->indices, (void *)table->rules,
				   table->nr_rows, table->nr_rules };

	require(sprof_rows_valid(&rows));
	errno = ENOSPC;
	return table->object % MAX_OBJECTS ? 0 : -1;
}

static int fetch(const struct sprof_fetch *arg)
{
	errno = ESTALE;
	return arg->object < UINT16_MAX ? fuzz_file(NULL, 0) : -1;
}

int __wrap_ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;
	void *argument;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);
	switch (request) {
	case SPROF_IOC_KSYM:
		return name_kernel_function(argument);
	case SPROF_IOC_TABLE:
		return load_table(argument);
	case SPROF_IOC_FETCH:
		return fetch(argument);
	}
	return 0;
}

bool __wrap_sandbox_start(struct sandbox *sandbox, int path_fd,
			  const struct sprof_object_record *file,
			  const struct cache *tables, GError **error)
{
	*sandbox = (struct sandbox){};
	return true;
}

GBytes *__wrap_sandbox_finish(struct sandbox *sandbox, GError **error)
{
	if (g_bytes_get_size(next_digest))
		return g_bytes_ref(next_digest);
	fail(error, "it is no program");
	return NULL;
}

void __wrap_sandbox_kill(const struct sandbox *sandbox)
{
}

void __wrap_sandbox_abandon(struct sandbox *sandbox)
{
}

bool __wrap_sandbox_reap(pid_t pid)
{
	return true;
}

struct keeper *__wrap_keeper_create(const struct mounts *lasting)
{
	return NULL;
}

void __wrap_keeper_destroy(struct keeper *keeper)
{
}

const struct cache *__wrap_keeper_tables(const struct keeper *keeper)
{
	return NULL;
}

char *__wrap_keeper_take(struct keeper *keeper, int path_fd, const char *path,
			 const struct sprof_object_record *file, bool spooled,
			 GBytes *digest)
{
	close(path_fd);
	return NULL;
}

void __wrap_keeper_drop(struct keeper *keeper, int path_fd)
{
	close(path_fd);
}

void __wrap_keeper_flush(struct keeper *keeper)
{
}

void __wrap_keeper_tick(struct keeper *keeper)
{
}

int __wrap_jit_nursery_start(struct jit_nursery *nursery,
			     const struct jit_job *job, GError **error)
{
	fail(error, "there are no watchers");
	return -1;
}

/* Ends the first reader that is running. */
static void deliver_digest(struct run *run, const void *data, size_t size)
{
	struct pollfd fds[OBJECTS_MAX_READERS];

	objects_prepare(run->stream.objects, fds);
	for (int i = 0; i < OBJECTS_MAX_READERS; i++) {
		if (fds[i].fd < 0)
			continue;
		fds[i].revents = POLLIN;
		break;
	}
	next_digest = g_bytes_new(data, size);
	objects_dispatch(run->stream.objects, fds);
	g_bytes_unref(next_digest);
}

static void pass_time(struct run *run, unsigned int ticks)
{
	run->samples += samples_repeat(run->stream.samples, 0, 0, 1);
	while (ticks--)
		stream_tick(&run->stream);
	require(samples_flush(run->stream.samples, NULL));
}

/* A read past the record would otherwise stay inside the stream's buffer. */
static bool deliver_record(struct run *run, const void *data, size_t size)
{
	char *end = (char *)run->stream.buffer + size;
	bool ok;

	require(write(run->module, data, size) == size);
	ASAN_POISON_MEMORY_REGION(end, MAX_RECORD_BYTES);
	ok = stream_read(&run->stream, NULL);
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
		run->samples += head.type == SPROF_RECORD_SAMPLE ||
				head.type == SPROF_RECORD_WAIT;
	}
}

/* Returns the least number of rows that the file must have. */
static size_t finish(struct run *run)
{
	struct sample_counts written;

	close(run->module);
	require(stream_read(&run->stream, NULL));
	backlog_give_up(run->stream.backlog);
	require(stream_finished(&run->stream));
	require(samples_flush(run->stream.samples, NULL));
	written = samples_written(run->stream.samples);
	require(written.samples + written.waits == run->samples);
	return written.samples;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	json_auto_t *description = json_object();
	struct record_config config = { .depth = DEPTH };
	json_auto_t *events = json_pack("[{ss}]", "name", "group:event");
	bool is_probe = size / sizeof(__u64) % 2;
	struct run run = {
		.device.events = events,
		.device.type_of[0] = is_probe ? SPROF_SOURCE_TRACEPOINT : 0,
		.device.info = { .max_record_bytes = MAX_RECORD_BYTES,
				 .max_objects = MAX_OBJECTS },
	};
	int file = fuzz_file(NULL, 0), ends[2];
	struct prof_writer *writer;
	size_t samples;

	require(!pipe2(ends, O_NONBLOCK | O_CLOEXEC));
	run.device.fd = ends[0];
	run.module = ends[1];
	writer = prof_writer_create(file, description, NULL);
	stream_init(&run.stream, &run.device, writer, &config);

	deliver_all(&run, data, size);
	samples = finish(&run);
	require(fuzz_read_back(file) >= samples);

	stream_deinit(&run.stream);
	prof_writer_destroy(writer);
	close(run.device.fd);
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
