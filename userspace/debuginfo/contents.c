// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/search.h"

#include <sys/stat.h>

#include "elf/image.h"

struct wanted {
	enum contents want;
	char *path;
};

static bool has_section(const struct candidate *candidate, const char *name)
{
	GElf_Shdr header;

	return image_section(&(struct image){ .elf = candidate->elf }, name,
			     &header);
}

/* A debug file keeps the header of .text, and not its bytes. */
static bool has_code(const struct candidate *candidate)
{
	return has_section(candidate, ".text") ||
	       !elf_nextscn(candidate->elf, NULL);
}

static bool is_what_ran(const struct candidate *candidate)
{
	struct stat status;

	return !fstat(candidate->fd, &status) &&
	       (uint64_t)status.st_size == candidate->file->size &&
	       has_code(candidate);
}

bool contents_check(const struct candidate *candidate, enum contents want,
		    GError **error)
{
	if (want == CONTENTS_CODE)
		return has_code(candidate) ||
		       search_lacks(candidate, "code", error);
	if (want == CONTENTS_SYMBOLS)
		return (!is_what_ran(candidate) &&
			has_section(candidate, ".symtab")) ||
		       search_lacks(candidate, "further symbols", error);
	return has_section(candidate, ".debug_info") ||
	       has_section(candidate, ".zdebug_info") ||
	       search_lacks(candidate, "debug information", error);
}

static bool take(const struct candidate *candidate, void *result,
		 GError **error)
{
	struct wanted *wanted = result;

	if (!contents_check(candidate, wanted->want, error))
		return false;
	wanted->path = g_strdup(candidate->path);
	return true;
}

char *contents_find(const struct recorded_file *file, const char *const *places,
		    enum contents want, GError **error)
{
	struct search_spec spec = { .code = want == CONTENTS_CODE,
				    .take = take };
	struct wanted wanted = { want, NULL };

	search_build(file, places, &spec, &wanted, error);
	return wanted.path;
}
