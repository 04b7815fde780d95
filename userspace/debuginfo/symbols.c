// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/symbols.h"

#include "debuginfo/search.h"
#include "digest/functions.h"
#include "elf/image.h"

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
	    !contents_check(candidate, CONTENTS_SYMBOLS, error))
		return false;
	image_init_debug_file(&image, candidate->elf);
	functions_init_debug_file(&symbols->functions, &image);
	image_deinit(&image);
	return true;
}

struct symbols *symbols_open(const struct recorded_file *file,
			     const char *const *places, bool any)
{
	struct search_spec spec = { .take = take };
	struct symbols symbols = { .any = any };

	if (!search_build(file, places, &spec, &symbols, NULL))
		return NULL;
	return g_memdup2(&symbols, sizeof(symbols));
}

void symbols_close(struct symbols *symbols)
{
	if (symbols)
		functions_deinit(&symbols->functions);
	g_free(symbols);
}

bool symbols_find(const struct symbols *symbols, uint64_t address,
		  struct recorded_function *function)
{
	const struct functions *functions = &symbols->functions;
	const struct digest_function *found =
		functions_at(functions->list, address);

	if (!found) {
		found = functions_at(functions->labels, address);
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
