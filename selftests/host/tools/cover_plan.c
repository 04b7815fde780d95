// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: cover_plan KALLSYMS KCORE PATTERNS [LIMIT]
 *
 * Prints what --cover would probe. A static program will do for the kernel, with
 * the output of nm. The lines are:
 *
 *   function [MODULE:]NAME RANK/COUNT [of OWNER RANK]
 *   block ADDRESS SIZE [undecoded] [leads-on] at SITE...
 *   text ADDRESS MNEMONIC OPERANDS [TARGET+OFFSET]
 */
#include <inttypes.h>
#include <stdio.h>

#include "record/kcov/kcov.h"
#include "record/kcov/plan.h"

static uint32_t measure(void *context, uint64_t address)
{
	return kallsyms_at(context, address)[1].address - address;
}

static void print_block(const struct block *block)
{
	printf("block %" PRIx64 " %u%s%s at", block->address, block->size,
	       block->undecoded ? " undecoded" : "",
	       block->dominates_next ? " leads-on" : "");
	for (int i = 0; i < block->nr_sites; i++)
		printf(" %" PRIx64, block->sites[i]);
	putchar('\n');
}

static void print_text(uint64_t start, const struct prof_instruction *row)
{
	printf("text %" PRIx64 " %s%s%s", start + row->offset, row->mnemonic,
	       *row->operands ? " " : "", row->operands);
	if (*row->target)
		printf(" %s+%" PRIu64, row->target, row->target_offset);
	putchar('\n');
}

static void print_function(const struct plan *plan, const struct planned *f)
{
	const struct planned *all = (struct planned *)plan->functions->data;

	printf("function %s%s%s %u/%u", f->module, *f->module ? ":" : "",
	       f->name, f->rank, f->namesakes + 1);
	if (f->owner)
		printf(" of %s %u", all[f->owner - 1].name,
		       all[f->owner - 1].rank);
	putchar('\n');
	for (guint i = 0; i < f->nr_blocks; i++)
		print_block(&g_array_index(plan->blocks, struct block,
					   f->first_block + i));
	for (guint i = 0; i < f->nr_instructions; i++)
		print_text(f->address,
			   &g_array_index(plan->instructions,
					  struct prof_instruction,
					  f->first_instruction + i));
}

int main(int argc, char **argv)
{
	g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func(g_free);
	struct plan_request request = { patterns, .measure = measure };
	g_autoptr(GError) error = NULL;
	struct plan *plan = NULL;

	if (argc < 4)
		return 2;
	request.kallsyms = argv[1];
	request.kcore = argv[2];
	request.max_blocks = argc > 4 ? strtoul(argv[4], NULL, 10) : INT32_MAX;
	request.context = kallsyms_read(argv[1], &error);
	if (request.context && kcov_parse(argv[3], patterns, &error))
		plan = plan_create(&request, &error);
	for (guint i = 0; plan && i < plan->functions->len; i++)
		print_function(plan, &g_array_index(plan->functions,
						    struct planned, i));
	if (error)
		fprintf(stderr, "%s\n", error->message);
	plan_destroy(plan);
	kallsyms_destroy(request.context);
	return !!error;
}
