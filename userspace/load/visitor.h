/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns rows into a model in which nothing is missing. A reader of another file
 * format would call the same visitor.
 */
#ifndef LOAD_VISITOR_H
#define LOAD_VISITOR_H

#include "format/reader.h"
#include "load/jit_names.h"
#include "load/open_rows.h"
#include "model/row_index.h"

struct loader {
	struct model *model;
	struct builder builder;
	char *const *hosts; /* patterns for those to load, or NULL for all */
	GPtrArray *hosts_met;
	const char *file;
	uint32_t input;
	bool took_stdin;
	struct model_recording *recording;
	bool skipping; /* this recording is not from a chosen host */
	struct jit_names *jit; /* of that recording, if it has any */
	size_t first_sample; /* likewise */
	struct open_rows open; /* likewise */

	/* Placeholders for what a file lacks, and marker frames. */
	uint32_t unknown_object;
	uint32_t unknown_frame;
	uint32_t unknown_thread;
	uint32_t cut_frame;
	uint32_t stackless_frame;
	uint32_t wait_frames[PROF_CAUSE_LIMIT];
	GHashTable *damaged_stacks; /* those whose callers were lost; or NULL */
	GArray *guessed; /* bool, by stack: some frame of it is a guess */
	GArray *guessed_frames; /* bool, by frame */

	/* Each segment has its own rows of stacks, which often repeat earlier ones. */
	struct row_index earlier;
	uint32_t first_stack; /* of this segment; @earlier has those before it */

	size_t stack_room; /* these two for array_push() */
	size_t sample_room;
};

/* Its context is a struct loader. */
extern const struct prof_visitor model_visitor;

/* Returns the new model, which outlives the loader. */
struct model *loader_init(struct loader *loader, char *const *hosts);
void loader_deinit(struct loader *loader);

/* Adds the recording's waits in progress, as far as it has got. */
void loader_add_open_waits(struct loader *loader);
void loader_end_recording(struct loader *loader);

/* A later description of @recording replaces the earlier one. */
void events_describe(const struct model *model,
		     struct model_recording *recording, json_t *json);

/*
 * The last step of loading. Makes one list of the recordings' events, never
 * empty, and renumbers samples and tallies to match.
 */
bool events_merge(struct model *model, GError **error);

#endif
