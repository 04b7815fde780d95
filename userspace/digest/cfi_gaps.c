// SPDX-License-Identifier: GPL-2.0
#include "digest/cfi_gaps.h"

#include "base/sort.h"
#include "base/units.h"
#include "digest/cfi.h"
#include "digest/golang.h"
#include "digest/plt.h"

#define FUNCTION_ALIGNMENT 16

/* Gaps are read into memory, and the process that digests a file has 2 GiB. */
#define MAX_BYTES (256 * MIB)

static void add(struct cfi_gaps *gaps, uint64_t start, uint64_t end,
		enum gap_kind kind)
{
	uint64_t size = MIN(end - start, MAX_BYTES - gaps->bytes);
	struct cfi_gap gap = { start, start + size, kind };

	if (size)
		g_array_append_val(gaps->list, gap);
	gaps->bytes += size;
	gaps->unfinished |= gap.end < end;
}

/*
 * Reading the padding before every function would mean reading the whole file.
 * But an FDE that starts as a root may be the child's half of clone(), and the
 * few bytes before it the parent's way out.
 */
static void add_before(struct cfi_gaps *gaps, uint64_t start,
		       const struct fde *fde)
{
	if (cfi_starts_as_root(fde))
		add(gaps, start, fde->start, GAP_BEFORE_ROOT);
	else if (fde->start - start >= FUNCTION_ALIGNMENT ||
		 fde->start % FUNCTION_ALIGNMENT)
		add(gaps, start, fde->start, GAP_PLAIN);
}

/* Adds the gaps in the part of @code from @at to @end. */
static void add_span(struct cfi_gaps *gaps, const struct image *image,
		     GArray *fdes, const struct code *code, uint64_t at,
		     uint64_t end)
{
	const struct fde *fde = (struct fde *)fdes->data;
	size_t i = array_rank(fdes, at);

	if (i && fde[i - 1].end > at)
		i--;
	for (; i < fdes->len && fde[i].start < end; at = fde[i++].end) {
		if (at < fde[i].start)
			add_before(gaps, at, &fde[i]);
		if (at <= fde[i].start &&
		    cfi_is_mistaken(image->header.e_machine, &fde[i]))
			add(gaps, fde[i].start, MIN(fde[i].end, end),
			    GAP_LAZY_BINDING);
	}
	if (at < end && !(at == code->start && plt_is(code)))
		add(gaps, at, end, GAP_PLAIN);
}

static void add_code(struct cfi_gaps *gaps, const struct image *image,
		     GArray *fdes, GArray *list, const struct code *code)
{
	const struct golang_function *go = (void *)list->data;
	uint64_t at = code->start;

	for (size_t i = at ? array_rank(list, at - 1) : 0;
	     i < list->len && go[i].start < code->end; at = go[i++].end)
		if (go[i].start - at >= GOLANG_ALIGNMENT)
			add_span(gaps, image, fdes, code, at, go[i].start);
	add_span(gaps, image, fdes, code, at, code->end);
}

void cfi_gaps_init(struct cfi_gaps *gaps, const struct image *image,
		   const struct fdes *fdes)
{
	struct golang golang;

	*gaps = (struct cfi_gaps){ .list = g_array_new(
					   0, 0, sizeof(struct cfi_gap)) };
	golang_init(&golang, image);
	for_each_item(struct code, code, image->code)
		add_code(gaps, image, fdes->list, golang.functions, code);
	golang_deinit(&golang);
}

void cfi_gaps_deinit(struct cfi_gaps *gaps)
{
	g_array_unref(gaps->list);
}

bool cfi_gaps_contain(const struct cfi_gaps *gaps, uint64_t address)
{
	size_t rank = array_rank(gaps->list, address);

	return rank &&
	       address <
		       g_array_index(gaps->list, struct cfi_gap, rank - 1).end;
}
