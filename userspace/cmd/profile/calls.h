/* SPDX-License-Identifier: GPL-2.0 */
/* What get, reset and record --calls share. */
#ifndef CMD_PROFILE_CALLS_H
#define CMD_PROFILE_CALLS_H

#include "calls/collect.h"
#include "cmd/profile/profile.h"
#include "record/output.h"

/* Writes and commits @output, and tells @to what it holds. */
bool save_calls(struct collection *collection, struct output *output,
		const struct record_config *config, FILE *to, GError **error);

void print_call_warnings(const struct collection *collection);

#endif
