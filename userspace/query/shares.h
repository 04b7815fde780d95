/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Self and inclusive weights of places, such as lines or instructions, where a
 * frame may be at several: on a line, and on each that it was inlined into.
 */
#ifndef QUERY_SHARES_H
#define QUERY_SHARES_H

#include "query/selection.h"

struct share {
	uint64_t self;
	uint64_t total; /* of the samples it is in, once each despite recursion */
	uint32_t open; /* for shares_finish() */
};

struct shares;

struct shares *shares_create(const struct selection *selection);

/* Puts @frame at a place. Only with @self does being a leaf count as such. */
void shares_add(struct shares *shares, uint32_t frame, struct share *share,
		bool self);

/*
 * Fills in all that were added, and frees @shares. With @real, samples that end in
 * an inlined call count for the frame that it is part of.
 */
void shares_finish(struct shares *shares, bool real);

/* The nearest of @stack and its callers that is not an inlined call. */
uint32_t shares_real_stack(const struct model *model, uint32_t stack);

#endif
