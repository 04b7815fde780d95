/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Basic blocks: instructions that run all or not at all. A call ends one, since
 * it may not return while anybody is watching.
 */
#ifndef COVER_BLOCKS_H
#define COVER_BLOCKS_H

#include "cover/part.h"

#define BLOCK_MAX_SITES 4

struct block {
	uint64_t address;
	uint32_t size;
	bool undecoded; /* it stands for a whole part */
	bool leads_on; /* the next block is reached only through it */
	/* A probe on any of them tells whether it ran. */
	uint8_t nr_sites;
	uint64_t sites[BLOCK_MAX_SITES];
};

/* Appends those of a traced part. */
void blocks_find(const struct part *part, GArray *blocks);

#endif
