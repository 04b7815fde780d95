/* SPDX-License-Identifier: GPL-2.0 */
/* A selection's weight by host, process, thread, cgroup and CPU. */
#ifndef MODEL_USAGE_H
#define MODEL_USAGE_H

#include "model/hosts.h"

struct usage_row {
	/* For a task, its last sample; so one that was renamed is one row. */
	const struct model_sample *last;
	const struct host *host; /* NULL for a cgroup, which may be on many */
	GArray *cpus; /* uint32_t, ascending: where a task ran */
	uint32_t threads; /* of a process */
	uint32_t cpu;

	uint64_t weight;
	uint64_t user; /* these three make up @weight */
	uint64_t kernel;
	uint64_t waiting; /* never on a CPU */
	uint64_t idle; /* of a host or a CPU, if the selection knows it */
};

/* Of struct usage_row: heaviest first, but CPUs by host and number. */
struct usage {
	GArray *survey; /* what the rows' hosts point into */
	GPtrArray *hosts;
	GPtrArray *processes;
	GPtrArray *threads;
	GPtrArray *cgroups; /* empty if all is in the root, or none is known */
	GPtrArray *cpus;
};

void usage_init(struct usage *usage, const struct selection *selection);
void usage_deinit(struct usage *usage);

#endif
