/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts a sample's interpreted frames among its native ones. A run of them goes just outside
 * the call of the interpreter's loop that executes it, so the leaf is still the instruction
 * that was sampled.
 */
#ifndef RECORD_RESOLVE_INTERLEAVE_H
#define RECORD_RESOLVE_INTERLEAVE_H

#include <sprof/runs.h>

#include "record/binaries/objects.h"

/*
 * Writes @sample to @out, with the frames of @part among its user frames, and nothing after
 * them. @placer has the frames that were found from a copy. @interpreter may be NULL.
 */
void interleave(const struct sprof_sample *sample,
		const struct sprof_interpreted *part,
		struct sprof_run_placer placer,
		const struct digest_interpreter *interpreter,
		struct sprof_sample *out);

#endif
