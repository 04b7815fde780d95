/* SPDX-License-Identifier: GPL-2.0 */
/* The chains of a critical path as a tree for people, in which like threads are one. */
#ifndef ANALYSIS_HOPS_H
#define ANALYSIS_HOPS_H

#include "analysis/blame.h"
#include "analysis/parallelism.h"

struct hop_place {
	struct blame_place blamed; /* a function that ran has no line */
	const char *
		caller; /* of a function that waited at no known line; or NULL */
};

/* What some threads did while those of the hop before waited for them. */
struct hop {
	struct hop *parent;
	unsigned int depth; /* 1 for the threads where the path starts */
	enum path_step step;
	const struct model_sample
		*sample; /* one of those that it stands for, or NULL */
	GPtrArray *
		threads; /* struct model_thread; all have one name and program */
	unsigned int nr_processes;
	bool folded; /* its processes each matter little, and may differ in arguments */
	uint64_t weight;
	uint64_t queued; /* of that, behind others of them that waited at one place */
	GArray *places; /* struct hop_place, heaviest first */
	uint64_t rank; /* the weight of its heaviest chain, where folded ones count little */
	GPtrArray *children; /* by rank; under @ends, first by their time alone */
	struct overlap overlap; /* only in @ends and its children */
};

struct hops {
	struct hop *chains; /* a root, which is no hop itself */
	struct hop *
		ends; /* another, for the last hops whatever came before them */
	GPtrArray *all;
};

/* Processes with under @fold_percent of the path, which @selection has, are folded. */
void hops_init(struct hops *hops, const struct selection *selection,
	       double fold_percent);
void hops_deinit(struct hops *hops);

/* What follows the threads' name in a sentence: "ran", "slept". */
const char *hop_phrase(const struct hop *hop);

#endif
