// SPDX-License-Identifier: GPL-2.0
#include "view/render/efficiency.h"

#include <math.h>

#include "view/render/render.h"

static const struct {
	const char *title;
	const char *key;
	const char *words;
} shown[EFFICIENCY_COLUMNS] = {
	[RATIO_IPC] = { "IPC", "ipc", "instructions a cycle" },
	[RATIO_MPKI] = { "MPKI", "mpki", "cache misses in 1,000 instructions" },
};

size_t efficiency_columns(const struct ratios *ratios,
			  struct table_column *columns)
{
	size_t count = 0;

	for (int i = 0; i < EFFICIENCY_COLUMNS; i++)
		if (ratios_event(ratios, i))
			columns[count++] =
				(struct table_column){ .title = shown[i].title,
						       .right = true };
	return count;
}

void efficiency_add_cells(const struct ratios *ratios, struct table *table,
			  const struct ratio_key *key)
{
	for (int i = 0; i < EFFICIENCY_COLUMNS; i++) {
		double value = key ? ratios_value(ratios, i, *key) : NAN;

		if (!isnan(value))
			table_add(table, "%.2f", value);
		else if (ratios_event(ratios, i))
			table_add_blanks(table, 1);
	}
}

void efficiency_print(const struct ratios *ratios,
		      const struct request *request, struct ratio_key key)
{
	for (int i = 0; i < EFFICIENCY_COLUMNS; i++) {
		double value = ratios_value(ratios, i, key);

		if (!isnan(value))
			render_field(request, shown[i].title, "%.2f %s%s",
				     value, shown[i].words,
				     key.function ? ", in its own code" : "");
	}
}

void efficiency_set_json(const struct ratios *ratios, json_t *json,
			 struct ratio_key key)
{
	for (int i = 0; i < EFFICIENCY_COLUMNS; i++) {
		double value = ratios_value(ratios, i, key);

		if (ratios_event(ratios, i))
			json_object_set_new(json, shown[i].key,
					    isnan(value) ? json_null() :
							   json_real(value));
	}
}

void stalls_print(const struct ratios *ratios, const struct request *request,
		  const char *process)
{
	const struct model_event *event = ratios_event(ratios, RATIO_STALLED);
	double part = ratios_value(ratios, RATIO_STALLED,
				   (struct ratio_key){ .process = process });

	if (isnan(part)) {
		render_field(request, "Stalls", "not measured%s",
			     event ? ": too few samples" :
				     "; see --stalls in profile(1)");
		return;
	}
	render_field(
		request, "Stalls",
		"running time is %.0f%% computing, %.0f%% waiting for memory",
		100 - 100 * part, 100 * part);
	if (!process)
		render_field(request, "", "(%s against cycles)",
			     event->counters);
}

void stalls_set_json(const struct ratios *ratios, json_t *json,
		     struct ratio_key key, uint64_t running)
{
	double part = ratios_value(ratios, RATIO_STALLED, key);
	double seconds = render_seconds(running);

	if (!isnan(part))
		json_object_set_new(
			json, "stalls",
			json_pack(
				"{s:f, s:f, s:s}", "computing",
				seconds * (1 - part), "memory", seconds * part,
				"counters",
				ratios_event(ratios, RATIO_STALLED)->counters));
}
