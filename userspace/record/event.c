// SPDX-License-Identifier: GPL-2.0
#include "record/event.h"

#define HARDWARE(name) \
	SPROF_SOURCE_COUNTER, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) \
	SPROF_SOURCE_COUNTER, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name

static const struct {
	const char *name;
	uint32_t source;
	uint32_t type;
	uint64_t config;
} named[] = {
	{ "timer", SPROF_SOURCE_TIMER, 0, 0 },
	{ "cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", HARDWARE(INSTRUCTIONS) },
	{ "cache-references", HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", HARDWARE(CACHE_MISSES) },
	{ "branches", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", HARDWARE(BRANCH_MISSES) },
	{ "bus-cycles", HARDWARE(BUS_CYCLES) },
	{ "ref-cycles", HARDWARE(REF_CPU_CYCLES) },
	{ "stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "page-faults", SOFTWARE(PAGE_FAULTS) },
	{ "minor-faults", SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "context-switches", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "alignment-faults", SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", SOFTWARE(EMULATION_FAULTS) },
};

static const char *const aliases[][2] = {
	{ "cpu-clock", "timer" },
	{ "task-clock", "timer" },
	{ "cpu-cycles", "cycles" },
	{ "branch-instructions", "branches" },
	{ "idle-cycles-frontend", "stalled-cycles-frontend" },
	{ "idle-cycles-backend", "stalled-cycles-backend" },
	{ "faults", "page-faults" },
	{ "cs", "context-switches" },
	{ "migrations", "cpu-migrations" },
};

/* In the order of perf's numbers, as are the operations and their results. */
static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
				      "iTLB",	   "branch",	"node" };
static const char *const operations[][2] = {
	{ "loads", "load-misses" },
	{ "stores", "store-misses" },
	{ "prefetches", "prefetch-misses" },
};

static void add_cache_events(GArray *all, unsigned int cache)
{
	for (unsigned int i = 0; i < 2 * G_N_ELEMENTS(operations); i++) {
		struct event event = {
			.source = SPROF_SOURCE_COUNTER,
			.type = PERF_TYPE_HW_CACHE,
			.config = cache | i / 2 << 8 | i % 2 << 16,
		};

		g_snprintf(event.name, sizeof(event.name), "%s-%s",
			   caches[cache], operations[i / 2][i % 2]);
		g_array_append_val(all, event);
	}
}

GArray *events_all(void)
{
	GArray *all = g_array_new(false, false, sizeof(struct event));

	for (size_t i = 0; i < G_N_ELEMENTS(named); i++) {
		struct event event = { .source = named[i].source,
				       .type = named[i].type,
				       .config = named[i].config };

		g_strlcpy(event.name, named[i].name, sizeof(event.name));
		g_array_append_val(all, event);
	}
	for (unsigned int i = 0; i < G_N_ELEMENTS(caches); i++)
		add_cache_events(all, i);
	return all;
}

struct event *events_find(const GArray *events, const char *name)
{
	for (guint i = 0; i < events->len; i++) {
		struct event *event = &g_array_index(events, struct event, i);

		if (!g_ascii_strcasecmp(event->name, name))
			return event;
	}
	return NULL;
}

static bool look_up(const char *name, struct event *event, GError **error)
{
	g_autoptr(GArray) all = events_all();
	const struct event *found;
	guint64 code;

	for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
		if (!g_ascii_strcasecmp(name, aliases[i][0]))
			name = aliases[i][1];
	found = events_find(all, name);
	if (found) {
		*event = *found;
		return true;
	}
	if (*name != 'r' ||
	    !g_ascii_string_to_unsigned(
		    name + (g_str_has_prefix(name, "r0x") ? 3 : 1), 16, 0,
		    UINT64_MAX, &code, NULL))
		return fail(
			error,
			"no event is called '%s'; 'profile list' shows this machine's, and rNNNN is a raw one in hex",
			name);
	*event = (struct event){ .source = SPROF_SOURCE_COUNTER,
				 .type = PERF_TYPE_RAW,
				 .config = code };
	g_snprintf(event->name, sizeof(event->name), "r%" G_GINT64_MODIFIER "x",
		   code);
	return true;
}

struct event event_named(const char *name)
{
	struct event event = {};

	look_up(name, &event, NULL);
	return event;
}

static bool take_modes(struct event *event, const char *modes, GError **error)
{
	bool user = strchr(modes, 'u'), kernel = strchr(modes, 'k');

	if (modes[strspn(modes, "uk")])
		return fail(
			error,
			"'%s' is no modifier of %s; there are u for user mode and k for the kernel",
			modes, event->name);
	if (user == kernel)
		return true;
	if (event->source != SPROF_SOURCE_COUNTER)
		return fail(
			error,
			"the timer samples both modes; choose one later, with 'sprofalyze --mode'");
	event->flags = user ? SPROF_COUNTER_NO_KERNEL : SPROF_COUNTER_NO_USER;
	g_strlcat(event->name, user ? ":u" : ":k", sizeof(event->name));
	return true;
}

static bool take_term(struct event *event, const char *term, GError **error)
{
	bool rate = g_str_has_prefix(term, "freq=");
	guint64 value;

	if (!*term)
		return true;
	if ((!rate && !g_str_has_prefix(term, "period=")) ||
	    !g_ascii_string_to_unsigned(strchr(term, '=') + 1, 10, 1,
					rate ? INT32_MAX : INT64_MAX, &value,
					NULL))
		return fail(
			error,
			"'%s' is not a setting of %s; write it like %s/freq=99/ or %s/period=100000/",
			term, event->name, event->name, event->name);
	if (rate)
		event->frequency = value;
	else
		event->period = value;
	return true;
}

/* NAME[:MODES][/TERM/[MODES]] */
static bool parse_one(char *text, struct event *event, GError **error)
{
	char *modes = strsep(&text, "/"), *name = strsep(&modes, ":");
	char *term = strsep(&text, "/");
	g_autofree char *all_modes = g_strconcat(
		modes ?: "", text ? text + (*text == ':') : "", NULL);

	return look_up(name, event, error) &&
	       take_term(event, term ?: "", error) &&
	       take_modes(event, all_modes, error);
}

bool events_parse(const char *list, GArray *events, GError **error)
{
	g_auto(GStrv) words = g_strsplit(*list ? list : ",", ",", -1);

	for (char **word = words; *word; word++) {
		struct event event;

		if (!parse_one(g_strstrip(*word), &event, error))
			return false;
		if (events_find(events, event.name))
			return fail(error, "%s is named twice; give it once",
				    event.name);
		g_array_append_val(events, event);
	}
	return true;
}
