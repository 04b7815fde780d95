/* SPDX-License-Identifier: GPL-2.0 */
/* The machines that recordings are from, known by their names. */
#ifndef MODEL_HOSTS_H
#define MODEL_HOSTS_H

#include "model/select.h"

/* Which hosts to load, and those that were met. */
struct host_choice {
	char *const *patterns; /* NULL for all */
	GPtrArray *met;
};

void host_choice_init(struct host_choice *choice, char *const *patterns);
void host_choice_deinit(struct host_choice *choice);
bool host_choice_takes(struct host_choice *choice, const char *host);

/* Warns of each pattern that matched nothing, and fails if none did. */
bool host_choice_check(const struct host_choice *choice,
		       const struct model *model, GError **error);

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
