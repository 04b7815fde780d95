// SPDX-License-Identifier: GPL-2.0
/* profile list: this machine's events, its tracepoints, or a file's probes. */
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/sort.h"
#include "base/text.h"
#include "cmd/profile/profile.h"
#include "record/capture/backend.h"
#include "record/capture/sources.h"
#include "record/events/probe.h"

#define WILDCARDS "*?["

static bool as_json;

static const struct {
	uint64_t feature;
	const char *source, *form, *text;
} probe_kinds[] = {
	{ SPROF_FEATURE_TRACEPOINT, "tracepoint", "SUBSYSTEM:EVENT",
	  "a tracepoint; see 'profile list PATTERN'" },
	{ SPROF_FEATURE_KPROBE, "kprobe", "kprobe:[MODULE:]FUNCTION",
	  "a kernel function's entry" },
	{ SPROF_FEATURE_UPROBE, "uprobe", "uprobe:BINARY:FUNCTION",
	  "a user function's entry" },
	{ SPROF_FEATURE_UPROBE, "sdt", "sdt:BINARY:PROVIDER:NAME",
	  "a static probe; see 'profile list BINARY'" },
};

static const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

/* Takes @list, which has "events". */
static int show(json_t *list, void (*print_text)(const json_t *list))
{
	if (as_json) {
		json_dumpf(list, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
		putchar('\n');
	} else {
		print_text(list);
	}
	json_decref(list);
	return EXIT_SUCCESS;
}

static json_t *add_event(json_t *events, const char *name, const char *source)
{
	json_t *event = json_pack("{so ss}", "name", text_to_json(name),
				  "source", source);

	json_array_append_new(events, event);
	return event;
}

static void print_row(const char *name, const char *text)
{
	printf("  %-27s %s\n", name, text);
}

static void print_machine(const json_t *list)
{
	const json_t *event;
	size_t i;

	puts("Events for -e, and their sources:");
	json_array_foreach(json_object_get(list, "events"), i, event)
		print_row(text_of(event, "name"), text_of(event, "source"));
	if (json_is_true(json_object_get(list, "hardware")))
		print_row("rNNNN",
			  "any counter, by the CPU's own number in hex");
	else
		puts("There are no hardware counters here, as in most virtual machines.");

	puts("\nProbes for -e:");
	for (i = 0; i < G_N_ELEMENTS(probe_kinds); i++)
		print_row(probe_kinds[i].form,
			  json_is_true(json_object_get(
				  json_object_get(list, "probes"),
				  probe_kinds[i].source)) ?
				  probe_kinds[i].text :
				  "not available");

	puts("\nOptions:");
	print_row("--nmi", text_of(list, "nmi") ?: "not available");
	print_row("--stalls", text_of(list, "stalls") ?: "not measured");
}

/* Returns whether any is a hardware counter. */
static bool try_events(struct capture *capture, json_t *events)
{
	g_autoptr(GArray) all = events_all();
	bool hardware = false;

	for_each_item(const struct event, event, all) {
		const char *source = sources_try_event(capture, event);

		if (!source)
			continue;
		add_event(events, event->name, source);
		hardware |= event->source == SPROF_SOURCE_COUNTER &&
			    !event_is_software(event);
	}
	return hardware;
}

static int list_machine(const struct record_config *config)
{
	json_t *events = json_array(), *probes = json_object(), *list;
	g_autofree char *stalls = NULL;
	GError *error = NULL;
	struct capture capture;
	bool hardware;

	if (!backend_open(&capture, config, &error) ||
	    !capture.ops->set_up(&capture, NULL, capture.info.min_ring_bytes,
				 &error))
		die(EXIT_FAILURE, "%s", error->message);
	if (capture.why_chosen)
		complain("this is what perf events offer (%s)",
			 capture.why_chosen);
	hardware = try_events(&capture, events);
	stalls = sources_try_stalls(&capture);
	for (size_t i = 0; i < G_N_ELEMENTS(probe_kinds); i++)
		json_object_set_new(probes, probe_kinds[i].source,
				    json_boolean(capture.info.features &
						 probe_kinds[i].feature));
	list = json_pack("{so sb so ss? ss?}", "events", events, "hardware",
			 hardware, "probes", probes, "nmi",
			 sources_try_nmi(&capture), "stalls", stalls);
	capture_close(&capture);
	return show(list, print_machine);
}

static void print_tracepoints(const json_t *list)
{
	const json_t *event;
	size_t i;

	json_array_foreach(json_object_get(list, "events"), i, event)
		puts(text_of(event, "name"));
}

/* A plain word may be any part of a name; a glob is the whole, or the event. */
static bool matches(const char *pattern, const char *name)
{
	if (!strpbrk(pattern, WILDCARDS))
		return strstr(name, pattern);
	return !fnmatch(pattern, name, 0) ||
	       !fnmatch(pattern, strrchr(name, ':') + 1, 0);
}

static int list_tracepoints(const char *pattern, bool could_be_file)
{
	g_autofree char *shown = text_printable(pattern);
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) names = tracefs_list(&error);
	const char *no_file =
		could_be_file ? "no command or library is so called, and " : "";
	g_autofree char *advice = NULL;
	json_auto_t *events = json_array();

	if (!names) {
		complain("%s: %s%s", shown, no_file, error->message);
		return EXIT_FAILURE;
	}
	for_each_pointer(const char, name, names)
		if (matches(pattern, name))
			add_event(events, name, "tracepoint");
	if (json_array_size(events))
		return show(json_pack("{sO}", "events", events),
			    print_tracepoints);
	advice = names_suggest(pattern, names);
	complain("%s: %sno tracepoint matches%s", shown, no_file,
		 *advice ? advice : "; '*' matches all");
	return EXIT_FAILURE;
}

static void print_probe(const json_t *event, size_t width)
{
	g_autofree char *name = text_printable(text_of(event, "name"));
	const json_t *sites = json_object_get(event, "sites");
	const json_t *semaphore =
		json_object_get(json_array_get(sites, 0), "semaphore");
	size_t count = json_array_size(sites);

	printf("%s%*s  %zu site%s%s\n", name,
	       (int)(width - MIN(width, text_width(name))), "", count,
	       count == 1 ? "" : "s",
	       json_integer_value(semaphore) ? ", semaphore" : "");
}

static void print_probes(const json_t *list)
{
	g_autofree char *file = text_printable(text_of(list, "file"));
	const json_t *events = json_object_get(list, "events"), *event;
	size_t width = 0, i;

	if (!json_array_size(events))
		complain(
			"%s has no SDT probes; uprobe:BINARY:FUNCTION needs none, and a pattern with * lists tracepoints",
			file);
	json_array_foreach(events, i, event)
		width = MAX(width, strlen(text_of(event, "name")));
	json_array_foreach(events, i, event)
		print_probe(event, MIN(width, 100));
}

/* Names are given as -e takes them, with @binary as it was typed. */
static int list_probes(const char *binary, const char *path)
{
	g_autofree char *shown = text_printable(path);
	const struct event all = { .sdt = true, .target = "" };
	json_auto_t *probes = NULL;
	json_t *events, *probe;
	GError *error = NULL;
	int fd = binary_open(path, &error);
	size_t i;

	if (fd >= 0)
		probes = sites_find(fd, path, &all, &error);
	if (!probes)
		die(EXIT_FAILURE, "%s: %s", shown, error->message);
	close(fd);

	events = json_array();
	json_array_foreach(probes, i, probe) {
		g_autofree char *name =
			g_strdup_printf("sdt:%s:%s:%s", binary,
					text_of(probe, "provider") ?: "",
					text_of(probe, "name") ?: "");

		json_object_set(add_event(events, name, "sdt"), "sites",
				json_object_get(probe, "sites"));
	}
	return show(json_pack("{so so}", "file", text_to_json(path), "events",
			      events),
		    print_probes);
}

static int list_named(const char *word)
{
	g_autofree char *path = NULL;
	g_autoptr(GError) error = NULL;

	if (!strchr(word, '/') && strpbrk(word, WILDCARDS ":"))
		return list_tracepoints(word, false);
	path = binary_find(word, &error);
	if (path)
		return list_probes(word, path);
	if (!strchr(word, '/'))
		return list_tracepoints(word, true);
	complain("%s", error->message);
	return EXIT_FAILURE;
}

int run_list(struct options *options)
{
	as_json = options->json;
	return options->operand ? list_named(options->operand) :
				  list_machine(&options->config);
}
