// SPDX-License-Identifier: GPL-2.0
#include "model/reach.h"

uint32_t *reach_stacks(const struct model *model, const struct filter *filter)
{
	g_autofree bool *threads = filter_threads(filter, model);
	uint32_t *counts = g_new0(uint32_t, model->stacks->len);

	for (size_t i = 0; i < model->samples->len; i++)
		counts[model_sample(model, i)->stack] +=
			threads[model_sample(model, i)->thread];
	for (size_t i = model->stacks->len - 1; i; i--)
		counts[model_stack(model, i)->parent] += counts[i];
	return counts;
}
