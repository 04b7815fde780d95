// SPDX-License-Identifier: GPL-2.0
#include "record/events/event.h"

#include "base/sort.h"

#define PERF_MODIFIERS "ukhpPGHSDIWe"

#define COUNTER(kind, number) \
	SPROF_SOURCE_COUNTER, .type = PERF_TYPE_##kind, .config = (number)
#define HARDWARE(name) COUNTER(HARDWARE, PERF_COUNT_HW_##name)
#define SOFTWARE(name) COUNTER(SOFTWARE, PERF_COUNT_SW_##name)

static const struct event named[] = {
	{ "timer", .source = SPROF_SOURCE_TIMER },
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

/* Takes @text. */
static const char *intern(char *text)
{
	const char *kept = g_intern_string(text);

	g_free(text);
	return kept;
}

static void add_cache_events(GArray *all, unsigned int cache)
{
	for (unsigned int i = 0; i < 2 * G_N_ELEMENTS(operations); i++) {
		struct event event = {
			.source = SPROF_SOURCE_COUNTER,
			.type = PERF_TYPE_HW_CACHE,
			.config = cache | i / 2 << 8 | i % 2 << 16,
		};

		event.name = intern(g_strdup_printf("%s-%s", caches[cache],
						    operations[i / 2][i % 2]));
		g_array_append_val(all, event);
	}
}

GArray *events_all(void)
{
	GArray *all = g_array_new(false, false, sizeof(struct event));

	g_array_append_vals(all, named, G_N_ELEMENTS(named));
	for (unsigned int i = 0; i < G_N_ELEMENTS(caches); i++)
		add_cache_events(all, i);
	return all;
}

struct event *events_find(const GArray *events, const char *name)
{
	for_each_item(struct event, event, events)
		if (source_is_probe(event->source) ?
			    !strcmp(event->name, name) :
			    !g_ascii_strcasecmp(event->name, name))
			return event;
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
			"no event is called '%s'; 'profile list' shows this machine's, and how to name a probe",
			name);
	*event = (struct event){ .source = SPROF_SOURCE_COUNTER,
				 .type = PERF_TYPE_RAW,
				 .config = code };
	event->name = intern(g_strdup_printf("r%" G_GINT64_MODIFIER "x", code));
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
	event->name =
		intern(g_strconcat(event->name, user ? ":u" : ":k", NULL));
	return true;
}

static bool take_term(struct event *event, const char *term, GError **error)
{
	bool rate = g_str_has_prefix(term, "freq=");
	bool probe = source_is_probe(event->source);
	guint64 value;

	if (!*term)
		return true;
	if (rate && probe)
		return fail(
			error,
			"a probe has no rate; for one hit in 100, write %s/period=100/",
			event->name);
	if ((!rate && !g_str_has_prefix(term, "period=")) ||
	    !g_ascii_string_to_unsigned(strchr(term, '=') + 1, 10, 1,
					rate ? INT32_MAX : INT64_MAX, &value,
					NULL))
		return fail(
			error,
			"'%s' is not a setting of %s; write it like %s/period=100000/%s",
			term, event->name, event->name,
			probe ? "" : " or with freq=99");
	if (rate)
		event->frequency = value;
	else
		event->period = value;
	return true;
}

/* NAME[:MODES][/TERM/[MODES]] */
static bool parse_counter(char *text, struct event *event, GError **error)
{
	char *modes = strsep(&text, "/"), *name = strsep(&modes, ":");
	char *term = strsep(&text, "/");
	g_autofree char *all_modes = g_strconcat(
		modes ?: "", text ? text + (*text == ':') : "", NULL);

	return look_up(name, event, error) &&
	       take_term(event, term ?: "", error) &&
	       take_modes(event, all_modes, error);
}

/* "timer:tick_stop" is a tracepoint, but "timer:u" and "cycles:pp" are not. */
static bool names_probe(const char *text)
{
	size_t length = strcspn(text, ":/");
	g_autofree char *head = g_strndup(text, length);
	const char *rest = text + length;
	struct event event;

	if (!strcmp(head, "sdt") || !strcmp(head, "kprobe") ||
	    !strcmp(head, "uprobe"))
		return true;
	if (*rest++ != ':' ||
	    strspn(rest, PERF_MODIFIERS) == strcspn(rest, "/"))
		return false;
	return !strcmp(head, "timer") || !look_up(head, &event, NULL);
}

/* Takes "/KEY=VALUE/" off the end. Paths and Go's names have slashes too. */
static const char *strip_term(char *text)
{
	g_autoptr(GRegex) regex =
		g_regex_new("/([a-z]+=[^/:]*)/?$", G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	int start, end;

	if (!g_regex_match(regex, text, 0, &match) ||
	    !g_match_info_fetch_pos(match, 1, &start, &end))
		return "";
	text[start - 1] = '\0';
	text[end] = '\0';
	return text + start;
}

/* Returns the form that @text should have had, or NULL. */
static const char *split_probe(const char *text, struct event *event)
{
	g_auto(GStrv) parts = g_strsplit(text, ":", 3);
	const char *second = parts[1] ?: "",
		   *third = parts[1] ? parts[2] : NULL;
	const char *colon = third ? strchr(third, ':') : NULL;

	event->scope = g_intern_string(second);
	event->target = g_intern_string(third ?: "");
	event->sdt = !strcmp(parts[0], "sdt");
	event->source = SPROF_SOURCE_UPROBE;
	if (event->sdt)
		return *second && colon && colon > third && colon[1] ?
			       NULL :
			       "sdt:BINARY:PROVIDER:NAME";
	if (!strcmp(parts[0], "uprobe"))
		return *second && *event->target ? NULL :
						   "uprobe:BINARY:FUNCTION";

	if (!strcmp(parts[0], "kprobe")) {
		event->source = SPROF_SOURCE_KPROBE;
		if (!third)
			event->target = g_steal_pointer(&event->scope);
		return *second && *event->target && !colon ?
			       NULL :
			       "kprobe:FUNCTION or kprobe:MODULE:FUNCTION";
	}
	event->source = SPROF_SOURCE_TRACEPOINT;
	event->target = event->scope;
	event->scope = g_intern_string(parts[0]);
	if (*parts[0] && !third && !strchr(text, '/'))
		return NULL;
	return "SUBSYSTEM:EVENT, or with kprobe:, uprobe: or sdt: in front";
}

static bool parse_probe(char *text, struct event *event, GError **error)
{
	const char *term = strip_term(text), *form;

	*event = (struct event){ .name = intern(g_utf8_make_valid(text, -1)) };
	form = split_probe(text, event);
	if (form)
		return fail(error, "'%s' is not a probe; write it like %s",
			    event->name, form);
	if (event->source != SPROF_SOURCE_UPROBE && strpbrk(text, "*?"))
		return fail(
			error,
			"'%s' is a pattern; name each probe, as 'profile list PATTERN' does for tracepoints",
			event->name);
	return take_term(event, term, error);
}

/* A comma does not end an event within its path, or in "f<a, b>(int, int)". */
static char *next_word(char **list)
{
	char *word = *list + strspn(*list, " "), *at = word;
	unsigned int depth = 0;

	if (g_str_has_prefix(word, "sdt:") || g_str_has_prefix(word, "uprobe:"))
		at = strchrnul(strchr(word, ':') + 1, ':');
	for (; *at && (depth || *at != ','); at++) {
		if (*at == '(' || *at == '<')
			depth++;
		else if (depth && (*at == ')' || *at == '>'))
			depth--;
	}
	*list = *at ? at + 1 : NULL;
	*at = '\0';
	return g_strstrip(word);
}

bool events_parse(const char *list, GArray *events, GError **error)
{
	g_autofree char *copy = g_strdup(list);

	for (char *rest = copy; rest;) {
		char *word = next_word(&rest);
		struct event event;

		if (!(names_probe(word) ? parse_probe :
					  parse_counter)(word, &event, error))
			return false;
		if (events_find(events, event.name))
			return fail(error, "%s is named twice; give it once",
				    event.name);
		g_array_append_val(events, event);
	}
	return true;
}
