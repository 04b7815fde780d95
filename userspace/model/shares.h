/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Self and inclusive weights of places, such as lines or instructions, where a
 * frame may be at several: on a line, and on each that it was inlined into.
 */
#ifndef MODEL_SHARES_H
#define MODEL_SHARES_H

#include "model/select.h"

struct share {
	uint64_t self;
	uint64_t total; /* of the samples it is in, once each despite recursion */
	uint32_t open; /* for shares_count() */
};

struct shares;

struct shares *shares_create(const struct selection *selection);
void shares_destroy(struct shares *shares);

/* Puts @frame at a place. Only with @self does being a leaf count as such. */
void shares_add(struct shares *shares, uint32_t frame, struct share *share,
		bool self);

/* Fills in all that were added. @leaves is from shares_leaves(). */
void shares_count(struct shares *shares, const uint64_t *leaves);

/*
 * By frame, the weight of the samples that end in it. With @real, those in an
 * inlined call go to the frame that it is part of. The caller frees it.
 */
uint64_t *shares_leaves(const struct selection *selection, bool real);

/* The nearest of @stack and its callers that is not an inlined call. */
uint32_t shares_real_stack(const struct model *model, uint32_t stack);

#endif
