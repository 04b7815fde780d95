// SPDX-License-Identifier: GPL-2.0
#include "view/amount.h"

#include <inttypes.h>

#include "view/output.h"

char *amount_text(const struct selection *selection, uint64_t weight)
{
	const char *prefix = "kMGTPE";
	double amount = weight / 1e3;

	if (weight && selection_is_timed(selection))
		return output_duration(weight);
	if (weight < 100000)
		return g_strdup_printf("%u", (unsigned int)weight);

	for (; amount >= 1000; prefix++)
		amount /= 1000;
	return g_strdup_printf("%.2f %c", amount, *prefix);
}

const char *amount_noun(const struct selection *selection)
{
	if (selection->event->probe)
		return "hits";
	return model_is_hooked(selection->event) ? selection->event->name :
						   "samples";
}

char *amount_count(const struct selection *selection, uint64_t weight)
{
	if (model_is_hooked(selection->event) && selection_is_timed(selection))
		return amount_text(selection, weight);
	return g_strdup_printf("%" PRIu64,
			       selection_samples(selection, weight));
}

char *amount_extent(const struct selection *selection, uint64_t picks,
		    uint64_t weight, uint64_t duration)
{
	g_autofree char *count = amount_count(selection, weight);

	if (!model_is_hooked(selection->event))
		return g_strdup_printf("%" PRIu64 " %s in %.2f s",
				       selection->event->probe ? weight : picks,
				       amount_noun(selection),
				       output_seconds(duration));
	return g_strdup_printf("%s %s", count,
			       selection_is_timed(selection) ? "in calls" :
							       "calls");
}
