// SPDX-License-Identifier: GPL-2.0
#include "elf/survey.h"

#include <sys/stat.h>
#include <unistd.h>

#include "elf/image.h"

struct survey {
	enum survey_want want;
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

bool survey_check(const struct candidate *candidate, enum survey_want want,
		  GError **error)
{
	if (want == SURVEY_CODE)
		return has_code(candidate) ||
		       search_lacks(candidate, "code", error);
	if (want == SURVEY_SYMBOLS)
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
	struct survey *survey = result;

	if (!survey_check(candidate, survey->want, error))
		return false;
	survey->path = g_strdup(candidate->path);
	elf_end(candidate->elf);
	close(candidate->fd);
	return true;
}

char *survey_find(const struct recorded_file *file, const char *const *places,
		  enum survey_want want, GError **error)
{
	struct quest quest = { .code = want == SURVEY_CODE, .take = take };
	struct survey survey = { want, NULL };

	search_build(file, places, &quest, &survey, error);
	return survey.path;
}
