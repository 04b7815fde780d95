// SPDX-License-Identifier: GPL-2.0
/* The options that choose samples, which every view takes. */
#include "cmd/sprofalyze/sprofalyze.h"

#include "base/units.h"
#include "view/view.h"

static bool add_ids(GArray **ids, const char *option, const char *value,
		    GError **error)
{
	/* Spaces and newlines separate too, as pidof and pgrep print them. */
	g_auto(GStrv) words = g_strsplit_set(*value ? value : ",", "\n, ", -1);

	if (!*ids)
		*ids = array_of(uint32_t);
	for (char **word = words; *word; word++) {
		guint64 number;
		uint32_t id;

		if (!g_ascii_string_to_unsigned(*word, 10, 0, UINT32_MAX,
						&number, NULL))
			return fail(
				error,
				"%s takes numbers, such as 412,977; --comm takes a name",
				option);
		id = number;
		g_array_append_val(*ids, id);
	}
	return true;
}

static gboolean parse_pids(const char *option, const char *value,
			   struct filter *filter, GError **error)
{
	return add_ids(&filter->pids, option, value, error);
}

static gboolean parse_tids(const char *option, const char *value,
			   struct filter *filter, GError **error)
{
	return add_ids(&filter->tids, option, value, error);
}

static gboolean parse_cpus(const char *option, const char *value,
			   struct filter *filter, GError **error)
{
	if (!filter->cpus)
		filter->cpus = g_malloc0(UNITS_MAX_CPUS / 8);
	return units_parse_cpus(value, filter->cpus, error);
}

/* A time if it reads as one, else a mark; after "@", always a mark. */
static void parse_moment(const char *text, uint64_t *time, const char **mark)
{
	*time = 0;
	*mark = NULL;
	if (*text && !units_parse_time(text, time, NULL))
		*mark = g_intern_string(text + (*text == '@'));
}

/* Whether either of @ends is a clock time. Both must be, unless one is left out. */
static bool parse_clock(char **ends, struct clock_range *range, bool *mixed)
{
	bool from = clock_time_parse(ends[0], &range->from);
	bool until = clock_time_parse(ends[1], &range->until);

	*mixed = (!from && *ends[0]) || (!until && *ends[1]);
	return from || until;
}

static gboolean parse_time(const char *option, const char *value,
			   struct filter *filter, GError **error)
{
	g_auto(GStrv) ends = g_strsplit(value, ",", 0);
	bool mixed;

	if (g_strv_length(ends) != 2)
		return fail(
			error,
			"%s takes FROM,TO, each a time or a mark, such as 1.5s,2m or 14:05,14:10; either may be left out",
			option);

	if (parse_clock(ends, &filter->clock, &mixed)) {
		filter->from = filter->until = 0;
		filter->from_mark = filter->until_mark = NULL;
		return !mixed ||
		       fail(error,
			    "%s takes a clock time at both ends, or at neither",
			    option);
	}
	parse_moment(ends[0], &filter->from, &filter->from_mark);
	parse_moment(ends[1], &filter->until, &filter->until_mark);
	return !*ends[1] || filter->until_mark ||
	       filter->from < filter->until ||
	       fail(error, "the range of %s must end after it begins", option);
}

static gboolean parse_mode(const char *option, const char *value,
			   struct filter *filter, GError **error)
{
	if (!strcmp(value, "user"))
		filter->mode = FILTER_USER;
	else if (!strcmp(value, "kernel"))
		filter->mode = FILTER_KERNEL;
	else
		return fail(error, "%s takes 'user' or 'kernel'", option);
	return true;
}

static gboolean parse_irqs(const char *option, const char *value,
			   struct filter *filter, GError **error)
{
	filter->irqs = strcmp(value, "on") ? FILTER_IRQS_OFF : FILTER_IRQS_ON;
	return filter->irqs == FILTER_IRQS_ON || !strcmp(value, "off") ||
	       fail(error, "%s takes 'on' or 'off'", option);
}

static gboolean parse_wall(const char *option, const char *value,
			   struct filter *filter, GError **error)
{
	filter->wall = true;
	return true;
}

static gboolean parse_critical_path(const char *option, const char *value,
				    struct filter *filter, GError **error)
{
	filter->wall = filter->critical_path = true;
	return true;
}

GOptionGroup *filter_options(struct filter *filter)
{
	const GOptionEntry entries[] = {
		{ "host", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &filter->hosts,
		  "Only recordings from hosts so named (*, ?)", "NAME" },
		{ "pid", 0, PARSED_BY(parse_pids), "Only these processes",
		  "PID,..." },
		{ "tid", 0, PARSED_BY(parse_tids), "Only these threads",
		  "TID,..." },
		{ "comm", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &filter->comms,
		  "Only threads or processes so named (*, ?)", "NAME" },
		{ "cgroup", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &filter->cgroups,
		  "Only this cgroup and those in it (*, ?)", "PATH" },
		{ "focus", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &filter->focus,
		  "Only stacks with this function or object", "NAME" },
		{ "ignore", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &filter->ignore,
		  "Only stacks without it (*, ? in both)", "NAME" },
		{ "cpu", 0, PARSED_BY(parse_cpus),
		  "Only these CPUs, such as 0,2-5", "CPUS" },
		{ "time", 0, PARSED_BY(parse_time),
		  "Only 1.5s,2m or 14:05,14:10, or between marks", "FROM,TO" },
		{ "mode", 0, PARSED_BY(parse_mode),
		  "Only samples in 'user' or 'kernel' mode", "MODE" },
		{ "irqs", 0, PARSED_BY(parse_irqs),
		  "Only samples with interrupts 'on' or 'off'", "STATE" },
		{ "event", 'e', 0, G_OPTION_ARG_FILENAME, &filter->event,
		  "Count this event, and not the first", "EVENT" },
		{ "wall", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK,
		  parse_wall, "Count wall-clock time, waits included", NULL },
		{ "critical-path", 0, G_OPTION_FLAG_NO_ARG,
		  G_OPTION_ARG_CALLBACK, parse_critical_path,
		  "Count only the time on the critical path", NULL },
		{}
	};
	GOptionGroup *group = g_option_group_new(
		"filters", "Filters:", "Show the filters", filter, NULL);

	g_option_group_add_entries(group, entries);
	return group;
}
