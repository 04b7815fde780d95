// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "tracepoint.h"

struct search {
	const char *name;
	struct tracepoint *found;
};

static void compare(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

static struct tracepoint *find(const char *name)
{
	struct search search = { .name = name };

	for_each_kernel_tracepoint(compare, &search);
	return search.found;
}

/* Up to @end, or to the end of the list. */
static void detach(const struct sprof_hook *hook, const struct sprof_hook *end,
		   void *data)
{
	for (; hook != end && hook->name; hook++)
		tracepoint_probe_unregister(find(hook->name), hook->probe,
					    data);
	synchronize_rcu();
}

int sprof_hooks_attach(const struct sprof_hook *hooks, void *data)
{
	const struct sprof_hook *hook;

	for (hook = hooks; hook->name; hook++) {
		struct tracepoint *tracepoint = find(hook->name);
		int err = -EOPNOTSUPP;

		if (tracepoint)
			err = tracepoint_probe_register(tracepoint, hook->probe,
							data);
		if (err) {
			detach(hooks, hook, data);
			return err;
		}
	}
	return 0;
}

void sprof_hooks_detach(const struct sprof_hook *hooks, void *data)
{
	detach(hooks, NULL, data);
}
