// SPDX-License-Identifier: GPL-2.0
/*
 * Linked with the profile command, so that it records without the module. It replays, in
 * real time, one sample each period in the kernel function f1. With REPLAY_FILES, a list
 * of position-independent programs, those are announced one by one and take turns to call
 * it from their entry points.
 *
 * With REPLAY_MODULE set to "absent" or "unfit", it fails to open as such a module does.
 *
 * The sampled thread's name is "nettirwnu" backwards, and so is nowhere in this program.
 */
#include <elf.h>
#include <fcntl.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "host/support/replay.h"
#include "record/capture/module.h"

#define WAKE_NS (20 * NS_PER_MS)
#define SAMPLES_BEFORE_A_FILE 20

static char **files;
static uint64_t entries[REPLAY_OBJECTS];
static unsigned int announced;

static void announce_next_file(void)
{
	const char *path = files[announced++];
	int fd = open(path, O_RDONLY);
	Elf64_Ehdr header;

	g_assert(read(fd, &header, sizeof(header)) == sizeof(header));
	close(fd);
	entries[announced] = header.e_entry;
	replay_object(announced, path);
}

static void add_sample(uint64_t elapsed, uint64_t period)
{
	uint64_t object = announced ? 1 + replay.counts.taken % announced : 0;
	struct sprof_sample *sample =
		replay_sample(sizeof(*sample), 2 * sizeof(__u64), elapsed);
	__u64 *frames = (__u64 *)(sample + 1);

	sample->weight = period;
	sample->pid = sample->tid = 1;
	g_strreverse(strcpy(sample->comm, "nettirwnu"));
	strcpy(sample->process, sample->comm);
	sample->nr_kernel = 1;
	sample->nr_user = !!object;
	frames[0] = REPLAY_FUNCTION_BYTES;
	frames[1] = SPROF_FRAME_EXACT | object << 32 | entries[object];
}

static void catch_up(void)
{
	const struct sprof_source *source = &replay.first_source;
	uint64_t period = source->type == SPROF_SOURCE_TIMER ? source->period :
							       NS_PER_MS;

	if (!replay.stats.started || replay.stats.stopped)
		return;
	replay.elapsed =
		g_get_monotonic_time() * NS_PER_US - replay.stats.started;
	while ((replay.counts.taken + 1) * period <= replay.elapsed) {
		add_sample((replay.counts.taken + 1) * period, period);
		if (files[announced] &&
		    replay.counts.taken % SAMPLES_BEFORE_A_FILE == 0)
			announce_next_file();
	}
}

static bool live_open(struct capture *capture, GError **error)
{
	struct itimerspec often = { { 0, WAKE_NS }, { 0, WAKE_NS } };
	const char *module = getenv("REPLAY_MODULE");

	if (!g_strcmp0(module, "absent")) {
		g_set_error(error, SPROF_ERROR, MODULE_UNAVAILABLE,
			    "no module here; get one");
		return false;
	}
	if (module)
		return fail(error, "the module is from another release");
	files = g_strsplit(getenv("REPLAY_FILES") ?: "", ":", -1);
	capture_replay.open(capture, error);
	close(capture->fd);
	capture->fd =
		timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	return !timerfd_settime(capture->fd, 0, &often, NULL);
}

static void live_stop(struct capture *capture)
{
	catch_up();
	capture_replay.stop(capture);
}

static int live_read(struct capture *capture, void *buffer, size_t room)
{
	uint64_t wakes;

	if (read(capture->fd, &wakes, sizeof(wakes)) > 0)
		catch_up();
	return capture_replay.read(capture, buffer, room);
}

static int live_stats(struct capture *capture, struct sprof_stats *stats,
		      uint64_t *date)
{
	catch_up();
	return capture_replay.stats(capture, stats, date);
}

static __attribute__((constructor)) void take_the_modules_place(void)
{
	static struct capture_ops live;

	live = capture_replay;
	live.name = "module";
	live.open = live_open;
	live.stop = live_stop;
	live.read = live_read;
	live.stats = live_stats;
	capture_backend = &live;
}
