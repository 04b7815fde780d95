/* SPDX-License-Identifier: GPL-2.0 */
/* The probes of --cover, and what they have found, on its way to the file. */
#ifndef RECORD_COVERAGE_H
#define RECORD_COVERAGE_H

#include "format/writer.h"
#include "record/device.h"

struct coverage;

/*
 * Finds the blocks and probes them, before any other probe has changed the code.
 * The error's code is ERANGE if the patterns match too little or too much.
 */
struct coverage *coverage_create(struct device *device,
				 const struct record_config *config,
				 GError **error);
void coverage_destroy(struct coverage *coverage);

/*
 * Asks the module, and adds what the writer's segment lacks. @loaded has the names
 * of the kernel modules that came during the recording.
 */
bool coverage_update(struct coverage *coverage, struct prof_writer *writer,
		     GHashTable *loaded, GError **error);

/* As of the last update: functions, blocks, run, unknown; and selective. */
json_t *coverage_status(const struct coverage *coverage);

#endif
