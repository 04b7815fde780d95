/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A session as the tests see it. Each case is a process, so nothing is freed.
 * Every record is checked against the header's promises as it is read.
 */
#ifndef SUPPORT_SESSION_H
#define SUPPORT_SESSION_H

#include <glib.h>
#include <linux/sprof.h>

#include "process.h"

#define DEVICE "/dev/sprof"
#define PERIOD NS_PER_MS
#define UNKNOWN 0x7fffffff /* no object, process or type has this number */
#define ALL_CPUS (-1)
#define ALL_SOURCES (-1)

struct session {
	int fd; /* does not block */
	struct sprof_info info;
	bool ended;
	bool nests; /* NMIs come between other samples, and out of order */
	/* What has been read so far, by type. */
	GPtrArray *samples;
	GPtrArray *waits;
	GPtrArray *open_waits; /* these are not in @waits */
	GPtrArray *forks;
	GPtrArray *args;
	GPtrArray *objects;
	GPtrArray *maps;
	GPtrArray *kmods;
	GPtrArray *cgroups;
	uint64_t *latest; /* for each CPU, its last sample's time */
};

/* Fields that are left zero get a value that suits most tests. */
struct plan {
	uint32_t flags;
	uint64_t ring_bytes;
	uint32_t depth;
	uint32_t copy_bytes;
	uint64_t period;
	uint32_t budget;
	uint32_t shift; /* of the waits */
	uint64_t cgroup;
	bool this_cpu; /* stay on this CPU, and sample no other */
};

#define for_each_record(record, array) \
	for (guint i_ = 0;             \
	     i_ < (array)->len && ((record) = (array)->pdata[i_]); i_++)

#define address_of(pointer) ((uint64_t)(uintptr_t)(pointer))

/* As ioctl(), but returns a negative error number. */
int session_call(struct session *s, unsigned long request, const void *arg);

#define SIZED(type, ...)                                              \
	(&(struct sprof_##type){ .size = sizeof(struct sprof_##type), \
				 __VA_ARGS__ })

/* As in CALL(s, FOLLOW, follow, .pid = 1). */
#define CALL(s, request, type, ...) \
	session_call(s, SPROF_IOC_##request, SIZED(type, __VA_ARGS__))

struct session *session_open(void);
/* Set up, with a timer. */
struct session *session_prepare(struct plan plan);
struct session *session_run(struct plan plan);
#define PREPARE(...) session_prepare((struct plan){ __VA_ARGS__ })
#define RUN(...) session_run((struct plan){ __VA_ARGS__ })

/* With waits as source 1, and following @pid unless that is 0. */
struct session *session_run_waits(pid_t pid, struct plan plan);
#define RUN_WAITS(pid, ...) session_run_waits(pid, (struct plan){ __VA_ARGS__ })
/* Lists the waits that began before now, and reads them. */
void session_list_waits(struct session *s);

void session_start(struct session *s);
/* Also reads to the end of the file. */
void session_stop(struct session *s);
void session_follow(struct session *s, pid_t pid, uint32_t flags);

struct sprof_stats session_stats(struct session *s);
/* Summed over the sources, on one CPU or on ALL_CPUS. */
struct sprof_tally session_tally(struct session *s, int cpu);
struct sprof_tally session_source_tally(struct session *s, int cpu, int source);

/* Those of the idle task too. */
uint64_t session_ticks(struct session *s, int cpu);
void await_ticks(struct session *s, int cpu, unsigned int count);

/* One read() of @size bytes. Returns its result or a negative error number. */
ssize_t session_read_once(struct session *s, size_t size);
/* Reads what there is. */
void session_read(struct session *s);
/* Sleeps a moment, and then reads. */
void session_wait(struct session *s);
/* Computes, without reading, until @count more samples have been taken. */
void session_compute(struct session *s, unsigned int count);

unsigned int samples_of(struct session *s, pid_t tid);
/* Reads until the thread has @count more samples. */
void await_samples(struct session *s, pid_t tid, unsigned int count);

static inline const uint64_t *kernel_frames(const struct sprof_sample *sample)
{
	return (const void *)sample + sample->head.fixed;
}

static inline const uint64_t *user_frames(const struct sprof_sample *sample)
{
	return kernel_frames(sample) + sample->nr_kernel;
}

static inline const struct sprof_interpreted *
interpreted_of(const struct sprof_sample *sample)
{
	if (!(sample->flags & SPROF_SAMPLE_INTERPRETED))
		return NULL;
	return (const void *)(user_frames(sample) + sample->nr_user);
}

/* Of all kinds. */
static inline const void *end_of_frames(const struct sprof_sample *sample)
{
	const struct sprof_interpreted *part = interpreted_of(sample);

	if (!part)
		return user_frames(sample) + sample->nr_user;
	return (const void *)(part + 1) + part->description_bytes +
	       part->nr_entries * sizeof(uint64_t);
}

static inline const struct sprof_copy *
copy_of(const struct sprof_sample *sample)
{
	return sample->flags & SPROF_SAMPLE_COPY ? end_of_frames(sample) : NULL;
}

static inline const struct sprof_mapping *
mappings_of(const struct sprof_maps_record *maps)
{
	return (const void *)maps + maps->head.fixed;
}

#endif
