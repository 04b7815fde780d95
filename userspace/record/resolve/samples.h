/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the module's samples and waits into the file's samples. */
#ifndef RECORD_RESOLVE_SAMPLES_H
#define RECORD_RESOLVE_SAMPLES_H

#include "record/resolve/dictionary.h"

/* Beside the module's SPROF_SAMPLE_* flags: the recorder finished the walk. */
#define SAMPLE_FROM_COPY (1U << 31)

struct sample_counts {
	uint64_t samples;
	uint64_t waits;
};

struct samples;

struct samples *samples_create(struct capture *capture,
			       struct prof_writer *writer,
			       struct objects *objects,
			       struct dictionary *dictionary,
			       struct kernel *kernel);
void samples_destroy(struct samples *samples);

/* The module's time at which the file begins. */
void samples_set_origin(struct samples *samples, uint64_t time);

/*
 * Writes @sample and returns 0, or returns an object that is not ready yet and
 * writes nothing. With @force it always writes, with the names that there are.
 */
uint32_t samples_write(struct samples *samples,
		       const struct sprof_sample *sample, bool force);

/* Writes a probe's latest sample on @cpu again, with @weight. False if it has none. */
bool samples_repeat(struct samples *samples, uint32_t cpu, uint8_t source,
		    uint64_t weight);

struct sample_counts samples_written(const struct samples *samples);

/* For when kernel addresses have come to mean something else. */
void samples_forget_stacks(struct samples *samples);
void samples_tick(struct samples *samples);

/* Flushes the writer, and begins a new segment if this one has grown large. */
bool samples_flush(struct samples *samples, GError **error);
/* Likewise, however small it is. */
bool samples_next_segment(struct samples *samples, GError **error);

#endif
