/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for the module, its clock and the recorder's loop, around a sink. */
#ifndef HOST_SUPPORT_STAND_IN_H
#define HOST_SUPPORT_STAND_IN_H

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/flight.h"
#include "record/series.h"

#define TICK (NS_PER_S / TICKS_PER_S)
#define WINDOW (4 * NS_PER_S)
#define WINDOW_TICKS (WINDOW / TICK)
#define FUNCTION_BYTES 256

static struct record_config config;
static struct device device;
static struct stream stream;
static struct tallies tallies;
static struct sink sink;
static GByteArray *batch;
static uint64_t started, elapsed;
static struct sprof_tally counts;
static uint64_t threads_missed, pins_expired;
static pid_t recorder;

/* Files are named by it. Other processes go by the true time. */
gint64 g_get_real_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	return (time.tv_sec * NS_PER_S + time.tv_nsec +
		(getpid() == recorder ? elapsed : 0)) /
	       NS_PER_US;
}

/* The stop waits only so long for these, and a disk can be slower. */
int fsync(int fd)
{
	return 0;
}

int fdatasync(int fd)
{
	return 0;
}

int ioctl(int fd, unsigned long request, ...)
{
	struct sprof_stats *stats;
	struct sprof_ksym *ksym;
	va_list arguments;
	void *argument;

	va_start(arguments, request);
	ksym = argument = va_arg(arguments, void *);
	stats = argument;
	va_end(arguments);
	if (fd != device.fd)
		return syscall(SYS_ioctl, fd, request, argument);
	if (request == SPROF_IOC_STATS) {
		stats->started = started;
		stats->now = started + elapsed;
		stats->threads_missed = threads_missed;
		stats->pins_expired = pins_expired;
		*(struct sprof_tally *)stats->tallies = counts;
	} else if (request == SPROF_IOC_KSYM) {
		ksym->start = ksym->address / FUNCTION_BYTES * FUNCTION_BYTES;
		ksym->length = FUNCTION_BYTES;
		sprintf(ksym->name, "f%llu", ksym->address / FUNCTION_BYTES);
	}
	return 0;
}

/* In an empty folder, with the files' names beginning with "p". */
static void begin(const struct sink_kind *kind)
{
	int fd;

	setenv("SPROF_CACHE_PATH", "", 1);
	config.output = "p";
	config.owner = geteuid();
	config.group = getegid();
	config.depth = 8;
	config.keep = kind == &sink_flight ? WINDOW : 0;
	config.rotate = kind == &sink_series ? WINDOW : 0;
	device = (struct device){
		.fd = memfd_create("device", 0),
		.info = { .nr_cpus = 1, .max_sources = 1 },
		.warnings = g_ptr_array_new(),
		.waits = -1,
	};
	sink = (struct sink){ kind, &config, &stream, &tallies,
			      .output = OUTPUT_CLOSED };
	sink.description = json_pack("{si s[{ss ss si}]}", "started", 0,
				     "events", "name", "timer", "unit",
				     "nanoseconds", "period", 1);
	fd = kind->open(&sink, NULL);
	g_assert(fd >= 0);
	sink.writer = prof_writer_create(fd, sink.description, NULL);
	stream_init(&stream, &device, sink.writer, &config);
	tallies_init(&tallies, &device, sink.writer, &config);
	g_assert(kind->commit(&sink, NULL));
	batch = g_byte_array_new();
	started = g_get_monotonic_time() * NS_PER_US;
	samples_set_origin(stream.samples, started);
	runtimes_set_origin(stream.runtimes, started);
}

static void *add_record(uint16_t type, size_t fixed, size_t rest)
{
	struct sprof_record head = { type, fixed, fixed + rest };
	size_t at = batch->len;

	g_byte_array_set_size(batch, at + head.size);
	memset(batch->data + at, 0, head.size);
	return memcpy(batch->data + at, &head, sizeof(head));
}

/* In the middle of the coming tick. */
static struct sprof_sample *add_bare(size_t fixed, size_t rest)
{
	struct sprof_sample *sample =
		add_record(SPROF_RECORD_SAMPLE, fixed, rest);

	sample->time = started + elapsed + TICK / 2;
	sample->weight = 1;
	strcpy(sample->comm, "worker");
	counts.taken++;
	return sample;
}

/* In the kernel function "f" and that number. */
static struct sprof_sample *add_sample(unsigned int function)
{
	struct sprof_sample *sample = add_bare(sizeof(*sample), sizeof(__u64));

	sample->nr_kernel = 1;
	*(__u64 *)(sample + 1) = function * FUNCTION_BYTES;
	return sample;
}

static void add_wait(uint64_t length)
{
	struct sprof_wait *wait = (void *)add_bare(sizeof(*wait), 0);

	counts.taken--;
	wait->sample.head.type = SPROF_RECORD_WAIT;
	wait->sample.weight = wait->blocked_weight = length;
	wait->woken = wait->sample.time;
	wait->began = wait->woken - length;
}

/* It stays in the backlog until add_maps(), or for five seconds. */
static void add_held_sample(void)
{
	struct sprof_sample *sample = add_bare(
		sizeof(*sample), sizeof(__u64) + sizeof(struct sprof_copy));

	sample->nr_user = 1;
	sample->flags = SPROF_SAMPLE_COPY;
	sample->end = SPROF_END_NO_MAPS;
	*(__u64 *)(sample + 1) = SPROF_FRAME_ADDRESS | SPROF_FRAME_EXACT;
}

static void add_maps(void)
{
	add_record(SPROF_RECORD_MAPS, sizeof(struct sprof_maps_record), 0);
}

static void deliver(void)
{
	g_assert(!ftruncate(device.fd, 0) &&
		 pwrite(device.fd, batch->data, batch->len, 0) >= 0 &&
		 !lseek(device.fd, 0, SEEK_SET));
	g_assert(!batch->len || stream_read(&stream, NULL));
	g_byte_array_set_size(batch, 0);
}

static void tick(void)
{
	deliver();
	elapsed += TICK;
	stream_tick(&stream);
	g_assert(tallies_update(&tallies, NULL) &&
		 samples_flush(stream.samples, NULL) &&
		 sink.kind->tick(&sink, NULL));
}

/* Each tick has a sample, in the function with that tick's number. */
static void run(unsigned int ticks)
{
	while (ticks--) {
		add_sample(1 + elapsed / TICK);
		tick();
	}
}

#endif
