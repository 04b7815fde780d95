// SPDX-License-Identifier: GPL-2.0
#include "view/amount.h"

#include "view/output.h"

bool amount_is_time(const struct selection *selection)
{
	return !strcmp(selection->event->unit, "ns");
}

char *amount_text(const struct selection *selection, uint64_t weight)
{
	const char *prefix = "kMGTPE";
	double amount = weight / 1e3;

	if (weight && amount_is_time(selection))
		return output_duration(weight);
	if (weight < 100000)
		return g_strdup_printf("%u", (unsigned int)weight);

	for (; amount >= 1000; prefix++)
		amount /= 1000;
	return g_strdup_printf("%.2f %c", amount, *prefix);
}
