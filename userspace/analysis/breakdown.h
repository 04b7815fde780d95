/* SPDX-License-Identifier: GPL-2.0 */
/* A selection's weight by host, process, thread, cgroup and CPU. */
#ifndef ANALYSIS_BREAKDOWN_H
#define ANALYSIS_BREAKDOWN_H

#include "query/hosts.h"

struct breakdown_row {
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

enum breakdown_kind {
	BREAKDOWN_HOSTS,
	BREAKDOWN_PROCESSES,
	BREAKDOWN_THREADS,
	BREAKDOWN_CGROUPS, /* none if all is in the root, or none is known */
	BREAKDOWN_CPUS,
	BREAKDOWN_KINDS,
};

struct breakdown {
	GArray *hosts; /* what the rows' hosts point into */
	/* Of struct breakdown_row: heaviest first, but CPUs by host and number. */
	GPtrArray *rows[BREAKDOWN_KINDS];
	GHashTable *by_key[BREAKDOWN_KINDS];
};

void breakdown_init(struct breakdown *breakdown,
		    const struct selection *selection);
void breakdown_deinit(struct breakdown *breakdown);

#endif
