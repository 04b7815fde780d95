// SPDX-License-Identifier: GPL-2.0
#include "record/events/probe.h"

#include <errno.h>
#include <unistd.h>

#include "base/sort.h"
#include "base/text.h"

static const struct {
	uint32_t source;
	uint64_t feature;
	const char *option;
} kinds[] = {
	{ SPROF_SOURCE_TRACEPOINT, SPROF_FEATURE_TRACEPOINT, "EVENT_TRACING" },
	{ SPROF_SOURCE_KPROBE, SPROF_FEATURE_KPROBE, "KPROBES" },
	{ SPROF_SOURCE_UPROBE, SPROF_FEATURE_UPROBE, "UPROBES" },
};

static const struct {
	uint32_t source;
	int code;
	const char *text;
} refusals[] = {
	{ SPROF_SOURCE_TRACEPOINT, EINVAL,
	  "the kernel does not offer it for sampling, or its module has gone; choose another" },
	{ SPROF_SOURCE_TRACEPOINT, EPERM,
	  "the kernel lets nobody sample it; choose another" },
	{ SPROF_SOURCE_TRACEPOINT, EOPNOTSUPP,
	  "it is a probe that was defined in tracefs, which cannot be sampled safely; use -e kprobe:FUNCTION, or the tracepoint that it is on" },
	{ SPROF_SOURCE_TRACEPOINT, ENODEV,
	  "none of the chosen CPUs is online; bring one online, or choose others" },
	{ SPROF_SOURCE_KPROBE, EINVAL,
	  "the kernel lets nobody probe it, or ran it only while booting; probe a function that it calls, or its caller" },
	{ SPROF_SOURCE_KPROBE, EPERM,
	  "it is not a function that the kernel can trace; probe a function that it calls, or its caller" },
	{ SPROF_SOURCE_KPROBE, ENODEV,
	  "kprobes are switched off; write 1 to /sys/kernel/debug/kprobes/enabled and /proc/sys/kernel/ftrace_enabled" },
	{ SPROF_SOURCE_KPROBE, EBUSY,
	  "a kprobe and --cover are not safe at the same time; stop the recording that covers, or use a tracepoint" },
	{ SPROF_SOURCE_UPROBE, EOPNOTSUPP,
	  "the kernel cannot probe that instruction, or that file system; choose another function, or copy the file to a local disk" },
	{ SPROF_SOURCE_UPROBE, EINVAL,
	  "the file has changed, or another tool probes that place with another semaphore; try again without that tool" },
};

static void add_site(struct probe *probe, uint64_t place, uint64_t semaphore)
{
	struct sprof_site site = { .place = place, .semaphore = semaphore };

	g_array_append_val(probe->sites, site);
}

/* Sorts the sites and drops duplicates, which come from aliases of one function. */
static void order_sites(GArray *list)
{
	struct sprof_site *sites;
	guint kept = 0;

	sort_by_key(list);
	sites = (struct sprof_site *)list->data;
	for (guint i = 0; i < list->len; i++)
		if (!kept || sites[i].place != sites[kept - 1].place)
			sites[kept++] = sites[i];
	g_array_set_size(list, kept);
}

static bool explain_no_function(const struct symbol_match *symbols,
				const char *module, GError **error)
{
	g_autofree char *advice = symbol_match_advice(symbols);

	if (module && !symbols->others->len && !symbols->clones->len)
		return fail(error,
			    "no such module is loaded; lsmod lists them");
	return fail(
		error, "%s has no such function%s",
		module ? "the module" : "the kernel",
		*advice ?
			advice :
			"; it may be inlined, or in a module that is not loaded");
}

static bool find_in_kernel(struct probe *probe, const struct event *event,
			   const struct kallsyms *kallsyms, GError **error)
{
	g_autofree char *module = g_strdup(event->scope);
	struct symbol_match symbols;

	if (module)
		g_strdelimit(module, "-", '_');
	symbol_match_init(&symbols, event->target);
	for_each_item(const struct kallsym, symbol, kallsyms->list)
		if (kallsym_is_code(symbol) &&
		    (!module || !strcmp(module, symbol->module)) &&
		    symbol_match_offer(&symbols, symbol->name))
			add_site(probe, symbol->address, 0);
	order_sites(probe->sites);
	if (probe->sites->len)
		probe->caveat =
			symbol_match_caveat(&symbols, probe->sites->len);
	else
		explain_no_function(&symbols, module, error);
	symbol_match_deinit(&symbols);
	return probe->sites->len;
}

static bool find_in_file(struct probe *probe, const struct event *event,
			 GError **error)
{
	json_auto_t *answer = NULL;
	json_t *site;
	size_t i;

	probe->path = binary_find(event->scope, error);
	if (probe->path)
		probe->fd = binary_open(probe->path, error);
	if (probe->fd >= 0)
		answer = sites_find(probe->fd, probe->path, event, error);
	/* The kernel validates a uprobe only in a file that some process has mapped. */
	if (answer)
		probe->mapping =
			g_mapped_file_new_from_fd(probe->fd, false, error);
	if (!probe->mapping)
		return false;

	json_array_foreach(json_object_get(answer, "sites"), i, site)
		add_site(
			probe,
			json_integer_value(json_object_get(site, "offset")),
			json_integer_value(json_object_get(site, "semaphore")));
	order_sites(probe->sites);
	probe->caveat =
		g_strdup(json_string_value(json_object_get(answer, "caveat")));
	return true;
}

static bool find(struct probe *probe, const struct event *event,
		 struct kallsyms **kallsyms, GError **error)
{
	if (event->source == SPROF_SOURCE_TRACEPOINT)
		return tracefs_find(event->scope, event->target, &probe->id,
				    error);
	if (event->source == SPROF_SOURCE_UPROBE)
		return find_in_file(probe, event, error);
	if (!*kallsyms)
		*kallsyms = kallsyms_read(KALLSYMS_PATH, error);
	return *kallsyms && find_in_kernel(probe, event, *kallsyms, error);
}

/* Names the probe, or its file, which may not be the one that the user expected. */
static bool prefix_error(const char *name, GError **error)
{
	g_autofree char *shown = text_printable(name);

	g_prefix_error(error, "cannot probe %s: ", shown);
	return false;
}

bool probe_find(struct probe *probe, const struct event *event,
		struct kallsyms **kallsyms, GError **error)
{
	*probe = (struct probe){
		.sites = g_array_new(false, false, sizeof(struct sprof_site)),
		.fd = -1,
	};
	return find(probe, event, kallsyms, error) ||
	       prefix_error(probe->path ?: event->name, error);
}

void probe_deinit(struct probe *probe)
{
	if (probe->fd >= 0)
		close(probe->fd);
	g_clear_pointer(&probe->mapping, g_mapped_file_unref);
	g_array_unref(probe->sites);
	g_free(probe->path);
	g_free(probe->caveat);
}

bool probe_check_support(const struct event *event,
			 const struct sprof_info *info, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (kinds[i].source == event->source &&
		    !(info->features & kinds[i].feature))
			return fail(
				error,
				"this kernel or module cannot probe %s; it takes a kernel with CONFIG_%s",
				event->name, kinds[i].option);
	return true;
}

static const char *refusal(const struct event *event, int code)
{
	for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
		if (refusals[i].source == event->source &&
		    refusals[i].code == code)
			return refusals[i].text;
	if (code == ENOSPC)
		return "it is one event too many; record fewer at once";
	if (code == ENOMEM)
		return "the kernel is short of memory; free some, or give a smaller -m";
	return g_strerror(code);
}

bool probe_explain(const struct probe *probe, const struct event *event,
		   const struct sprof_info *info, int code, GError **error)
{
	if (code == E2BIG)
		fail(error,
		     "it is in %u places, and the limit is %u; probe something rarer",
		     probe->sites->len, info->max_probe_sites);
	else
		fail(error, "%s", refusal(event, code));
	return prefix_error(event->name, error);
}
