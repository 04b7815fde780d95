/* SPDX-License-Identifier: GPL-2.0 */
/* The machines that recordings are from, known by their names. */
#ifndef QUERY_HOSTS_H
#define QUERY_HOSTS_H

#include "query/selection.h"

struct host {
	const char *name;
	const char *release; /* of the kernel in its last recording; or NULL */
	uint64_t cpu_count; /* likewise; or 0 */
	uint32_t recordings;
	uint64_t duration; /* of those, within the filter's times */
};

/* Of struct host, by name. The caller frees it. */
GArray *hosts_of(const struct selection *selection);

#define hosts_at(hosts, n) (&g_array_index(hosts, struct host, n))

#endif
