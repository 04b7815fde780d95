/* SPDX-License-Identifier: GPL-2.0 */
/* A sink and its pipeline, fed by a replay whose clock the test moves. */
#ifndef HOST_SUPPORT_SINK_RIG_H
#define HOST_SUPPORT_SINK_RIG_H

#include <unistd.h>

#include "record/output/flight.h"
#include "host/support/replay.h"

#define TICK (NS_PER_S / TICKS_PER_S)
#define WINDOW (4 * NS_PER_S)
#define WINDOW_TICKS (WINDOW / TICK)

static struct record_config config;
static struct capture capture;
static struct pipeline pipeline;
static struct sink sink;

/* In an empty directory, with the files' names beginning with "p". */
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
	capture_open(&capture, &capture_replay, NULL);
	sink = (struct sink){ kind, &config, &pipeline,
			      .output = OUTPUT_CLOSED };
	sink.description = json_pack("{si s[{ss ss si}]}", "started", 0,
				     "events", "name", "timer", "unit",
				     "nanoseconds", "period", 1);
	fd = kind->open(&sink, NULL);
	g_assert(fd >= 0);
	sink.writer = prof_writer_create(fd, sink.description, NULL);
	pipeline_init(&pipeline, &capture, sink.writer, &config);
	g_assert(!kind->commit || kind->commit(&sink, NULL));
	g_assert(pipeline_start(&pipeline, NULL));
}

/* In the middle of the coming tick. */
static struct sprof_sample *add_bare(size_t fixed, size_t rest)
{
	struct sprof_sample *sample =
		replay_sample(fixed, rest, replay.elapsed + TICK / 2);

	strcpy(sample->comm, "worker");
	return sample;
}

/* In the kernel function "f" and that number. */
static struct sprof_sample *add_sample(unsigned int function)
{
	struct sprof_sample *sample = add_bare(sizeof(*sample), sizeof(__u64));

	sample->nr_kernel = 1;
	*(__u64 *)(sample + 1) = function * REPLAY_FUNCTION_BYTES;
	return sample;
}

static void deliver(void)
{
	g_main_context_iteration(NULL, false);
	g_assert(pipeline_run(&pipeline, NULL));
}

static void tick(void)
{
	deliver();
	replay.elapsed += TICK;
	g_assert(pipeline_tick(&pipeline, NULL) &&
		 samples_flush(pipeline.samples, NULL) &&
		 (!sink.kind->tick || sink.kind->tick(&sink, NULL)));
	/* One read for the listing of waits, and one to find that nothing follows. */
	for (int i = 0; i < 2 && pipeline_is_cutting(&pipeline); i++)
		deliver();
}

/* Each tick has a sample, in the function with that tick's number. */
static void run(unsigned int ticks)
{
	while (ticks--) {
		add_sample(1 + replay.elapsed / TICK);
		tick();
	}
}

#endif
