// SPDX-License-Identifier: GPL-2.0
#include "elf/symbols.h"

#include <unistd.h>

#include "elf/functions.h"
#include "elf/sort.h"
#include "elf/survey.h"
#include "elf/symtab.h"

struct symbols {
	struct functions functions;
	bool any; /* the file that ran will do */
};

static bool take(const struct candidate *candidate, void *result,
		 GError **error)
{
	struct symbols *symbols = result;
	struct image image;

	if (!(symbols->any && symtab_of(candidate->elf, SHT_SYMTAB).symbols) &&
	    !survey_check(candidate, SURVEY_SYMBOLS, error))
		return false;
	image_init_hollow(&image, candidate->elf);
	functions_init_hollow(&symbols->functions, &image);
	image_deinit(&image);
	elf_end(candidate->elf);
	close(candidate->fd);
	return true;
}

struct symbols *symbols_open(const struct recorded_file *file,
			     const char *const *places, bool any)
{
	struct quest quest = { .take = take };
	struct symbols symbols = { .any = any };

	if (!search_build(file, places, &quest, &symbols, NULL))
		return NULL;
	return g_memdup2(&symbols, sizeof(symbols));
}

void symbols_close(struct symbols *symbols)
{
	if (symbols)
		functions_deinit(&symbols->functions);
	g_free(symbols);
}

static const struct digest_function *covering(GArray *list, uint64_t address)
{
	const struct digest_function *all = (void *)list->data;
	size_t rank = array_rank(list, address);

	if (!rank || address - all[rank - 1].start >= all[rank - 1].size)
		return NULL;
	return &all[rank - 1];
}

bool symbols_find(const struct symbols *symbols, uint64_t address,
		  struct recorded_function *function)
{
	const struct functions *functions = &symbols->functions;
	const struct digest_function *found =
		covering(functions->list, address);

	if (!found) {
		found = covering(functions->labels, address);
		/* A label from before the function began is a neighbour's. */
		if (!found || found->start < function->start)
			return false;
	}
	*function = (struct recorded_function){
		functions->names->str + found->name, found->start, found->size,
		functions->names->str + found->file,
		functions->names->str + found->folded
	};
	return true;
}
