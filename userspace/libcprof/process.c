// SPDX-License-Identifier: GPL-2.0
#include "libcprof/process.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libcprof/run.h"

#define DEFAULT_DEPTH 1024
#define MAX_DEPTH 1000000
#define CLOCKSOURCE \
	"/sys/devices/system/clocksource/clocksource0/current_clocksource"

struct process *cprof_process;
unsigned int cprof_unloading;

/* A child inherits these. */
static uint64_t last_version;
static struct cprof_header model;
static bool calibrated;
static void *mapped;
static size_t mapped_size;

/* Reads the first line into @text, which is zeroed. */
static void read_line(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	memset(text, 0, size);
	if (fd < 0)
		return;
	if (read(fd, text, size - 1) > 0)
		*strchrnul(text, '\n') = '\0';
	close(fd);
}

/* The kernel uses the TSC only if it is steady, and the same on all CPUs. */
static enum cprof_clock choose_clock(void)
{
	char source[16];

	read_line(CLOCKSOURCE, source, sizeof(source));
	return strcmp(source, "tsc") ? CPROF_CLOCK_MONOTONIC : CPROF_CLOCK_TSC;
}

/* The line is "monotonic SECONDS NANOSECONDS". */
static int64_t read_clock_offset(void)
{
	char line[64], *end;
	int64_t seconds;

	read_line("/proc/self/timens_offsets", line, sizeof(line));
	seconds = strtoll(strchrnul(line, ' '), &end, 10);
	return seconds * 1000000000 + strtoll(end, NULL, 10);
}

void cprof_process_new_version(void)
{
	struct process *process =
		__atomic_load_n(&cprof_process, __ATOMIC_ACQUIRE);

	if (process)
		__atomic_store_n(&process->version,
				 __atomic_add_fetch(&last_version, 1,
						    __ATOMIC_RELAXED),
				 __ATOMIC_SEQ_CST);
}

void cprof_process_leave_parent(bool in_use)
{
	void *parent = mapped;

	mapped = NULL;
	if (parent && in_use)
		(void)mmap(parent, mapped_size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE |
				   MAP_FIXED,
			   -1, 0);
	else if (parent)
		munmap(parent, mapped_size);
}

static void start(struct process *process)
{
	const struct run *run = cprof_run();

	cprof_process_leave_parent(true);
	cprof_process_new_version();
	process->session = process->version;
	process->max_depth = cprof_setting("CPROF_DEPTH",
					   run ? run->roster->depth : 0, 1,
					   MAX_DEPTH, DEFAULT_DEPTH);
	if (!calibrated) {
		model.clock = choose_clock();
		cprof_calibrate(&model);
		calibrated = true;
	}
	read_line("/proc/self/comm", model.name, sizeof(model.name));
	if (model.clock == CPROF_CLOCK_MONOTONIC)
		model.clock_offset = read_clock_offset();
	model.began = cprof_ticks(model.clock);
	if (!cprof_store_open(&process->store, &model))
		return;
	mapped_size = process->store.size;
	mapped = process->store.header;
}

static void create(void)
{
	struct process *process = cprof_allocate(sizeof(*process));
	struct process *none = NULL;

	if (!process || madvise(process, sizeof(*process), MADV_WIPEONFORK) ||
	    !__atomic_compare_exchange_n(&cprof_process, &none, process, false,
					 __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		cprof_free(process, sizeof(*process));
}

struct process *cprof_process_lock(void)
{
	if (!__atomic_load_n(&cprof_process, __ATOMIC_ACQUIRE))
		create();
	if (!cprof_process)
		return NULL;
	pthread_mutex_lock(&cprof_process->lock);
	if (!cprof_process->session)
		start(cprof_process);
	return cprof_process;
}

void cprof_process_unlock(void)
{
	pthread_mutex_unlock(&cprof_process->lock);
}
