// SPDX-License-Identifier: GPL-2.0
/* Spells the filters that the page was made with, as they are typed. */
#include "base/units.h"
#include "html/html.h"
#include "model/json.h"

static void add_option(json_t *list, const struct model *model,
		       const char *option, const char *value)
{
	json_array_append_new(list, json_sprintf("%s %s", option,
						 model_text(model, value)));
}

static void add_patterns(json_t *list, const struct model *model,
			 const char *option, char *const *patterns)
{
	for (; patterns && *patterns; patterns++)
		add_option(list, model, option, *patterns);
}

static void add_ids(json_t *list, const struct model *model, const char *option,
		    const GArray *ids)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (!ids)
		return;
	for_each_item(const uint32_t, id, ids)
		g_string_append_printf(text, "%s%u", text->len ? "," : "", *id);
	add_option(list, model, option, text->str);
}

static void add_cpus(json_t *list, const struct model *model,
		     const struct filter *filter)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (uint32_t cpu = 0; cpu < UNITS_MAX_CPUS; cpu++) {
		uint32_t first = cpu;

		if (!filter_takes_cpu(filter, cpu))
			continue;
		while (filter_takes_cpu(filter, cpu + 1))
			cpu++;
		g_string_append_printf(text, "%s%u", text->len ? "," : "",
				       first);
		if (cpu > first)
			g_string_append_printf(text, "-%u", cpu);
	}
	add_option(list, model, "--cpu", text->str);
}

static void add_times(json_t *list, const struct model *model,
		      const struct filter *filter)
{
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "%.10gs,", (double)filter->from / NS_PER_S);
	if (filter->until)
		g_string_append_printf(text, "%.10gs",
				       (double)filter->until / NS_PER_S);
	add_option(list, model, "--time", text->str);
}

json_t *filters_json(const struct selection *selection)
{
	const struct filter *filter = selection->filter;
	const struct model *model = selection->model;
	json_t *list = json_array();

	add_patterns(list, model, "--host", filter->hosts);
	add_ids(list, model, "--pid", filter->pids);
	add_ids(list, model, "--tid", filter->tids);
	add_patterns(list, model, "--comm", filter->comms);
	add_patterns(list, model, "--cgroup", filter->cgroups);
	add_patterns(list, model, "--focus", filter->focus);
	add_patterns(list, model, "--ignore", filter->ignore);
	if (filter->cpus)
		add_cpus(list, model, filter);
	if (filter->from || filter->until)
		add_times(list, model, filter);
	if (filter->mode)
		add_option(list, model, "--mode",
			   filter->mode == FILTER_USER ? "user" : "kernel");
	if (filter->irqs)
		add_option(list, model, "--irqs",
			   filter->irqs == FILTER_IRQS_ON ? "on" : "off");
	return list;
}
