// SPDX-License-Identifier: GPL-2.0
#include "record/perf/kernel_names.h"

#include "base/units.h"

/*
 * The list has no sizes. Code that is loaded later must not take the name of the symbol
 * below it, so the last one of a module ends with its page.
 */
bool kernel_names_find(const struct kallsyms *kallsyms, struct sprof_ksym *ksym)
{
	const struct kallsym *symbol = kallsyms_at(kallsyms, ksym->address);
	const struct kallsym *first, *next;

	if (!symbol)
		return false;
	first = (const struct kallsym *)kallsyms->list->data;
	next = symbol + 1;
	ksym->start = symbol->address;
	ksym->length = 4096 - symbol->address % 4096;
	if (next < first + kallsyms->list->len &&
	    !strcmp(next->module, symbol->module) &&
	    next->address - symbol->address <
		    (*symbol->module ? 64 * KIB : MIB))
		ksym->length = next->address - symbol->address;
	/* Of several names for one address, the kernel itself gives the first. */
	while (symbol > first && symbol[-1].address == symbol->address)
		symbol--;
	if (!kallsym_is_code(symbol) ||
	    ksym->address - ksym->start >= ksym->length)
		return false;
	g_strlcpy(ksym->name, symbol->name, sizeof(ksym->name));
	g_strlcpy(ksym->module, symbol->module, sizeof(ksym->module));
	return true;
}

/* The first was split from the second in Linux 6.9, and in updates of older kernels. */
void kernel_names_find_softirqs(const struct kallsyms *kallsyms,
				struct decoder_config *config)
{
	const struct kallsym *symbol =
		kallsyms_find(kallsyms, "handle_softirqs") ?:
			kallsyms_find(kallsyms, "__do_softirq");
	struct sprof_ksym ksym = { .address = symbol ? symbol->address : 0 };

	if (!kernel_names_find(kallsyms, &ksym))
		return;
	config->softirqs.start = ksym.start;
	config->softirqs.length = ksym.length;
}
