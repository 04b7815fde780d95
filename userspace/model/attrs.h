/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The members of a sample that repeat. All the CPU samples of one thread on one CPU share
 * one copy of them, which saves a third of a sample's size. A wait has its own.
 */
#ifndef MODEL_ATTRS_H
#define MODEL_ATTRS_H

#include <stdint.h>

struct sample_attr {
	uint64_t span; /* may reach back past time 0: see model_since() */
	uint32_t thread;
	uint32_t waker;
	uint32_t recording;
	uint16_t cpu;
	uint16_t event;
};

/* Holds copies, which never move. */
struct attrs;

struct attrs *attrs_create(void);
void attrs_destroy(struct attrs *attrs);

/* Frees every copy. */
void attrs_clear(struct attrs *attrs);

/* A new copy, which the caller may change. */
struct sample_attr *attrs_add(struct attrs *attrs,
			      const struct sample_attr *attr);

/* A copy that others may have too. */
const struct sample_attr *attrs_share(struct attrs *attrs,
				      const struct sample_attr *attr);

#endif
