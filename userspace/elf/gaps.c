// SPDX-License-Identifier: GPL-2.0
#include "elf/gaps.h"

#include "base/units.h"
#include "elf/cfi.h"
#include "elf/golang.h"
#include "elf/plt.h"
#include "elf/sort.h"

#define FUNCTION_ALIGNMENT 16

/* They are read into memory, of which a file's reader has 2 GiB. */
#define MAX_BYTES (256 * MIB)

static void add(struct gaps *gaps, uint64_t start, uint64_t end,
		enum gap_kind kind)
{
	uint64_t size = MIN(end - start, MAX_BYTES - gaps->bytes);
	struct gap gap = { start, start + size, kind };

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
static void add_before(struct gaps *gaps, uint64_t start, const struct fde *fde)
{
	if (cfi_starts_as_root(fde))
		add(gaps, start, fde->start, GAP_BEFORE_ROOT);
	else if (fde->start - start >= FUNCTION_ALIGNMENT ||
		 fde->start % FUNCTION_ALIGNMENT)
		add(gaps, start, fde->start, GAP_PLAIN);
}

/* Adds those in the part of @code from @at to @end. */
static void add_span(struct gaps *gaps, const struct image *image, GArray *fdes,
		     const struct code *code, uint64_t at, uint64_t end)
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

static void add_code(struct gaps *gaps, const struct image *image, GArray *fdes,
		     GArray *list, const struct code *code)
{
	const struct golang_function *go = (void *)list->data;
	uint64_t at = code->start;

	for (size_t i = at ? array_rank(list, at - 1) : 0;
	     i < list->len && go[i].start < code->end; at = go[i++].end)
		if (go[i].start - at >= GOLANG_ALIGNMENT)
			add_span(gaps, image, fdes, code, at, go[i].start);
	add_span(gaps, image, fdes, code, at, code->end);
}

void gaps_init(struct gaps *gaps, const struct image *image,
	       const struct fdes *fdes)
{
	struct golang golang;

	*gaps = (struct gaps){ .list = g_array_new(0, 0, sizeof(struct gap)) };
	golang_init(&golang, image);
	for (size_t i = 0; i < image->code->len; i++)
		add_code(gaps, image, fdes->list, golang.functions,
			 &g_array_index(image->code, struct code, i));
	golang_deinit(&golang);
}

void gaps_deinit(struct gaps *gaps)
{
	g_array_unref(gaps->list);
}

bool gaps_hold(const struct gaps *gaps, uint64_t address)
{
	size_t rank = array_rank(gaps->list, address);

	return rank &&
	       address < g_array_index(gaps->list, struct gap, rank - 1).end;
}
