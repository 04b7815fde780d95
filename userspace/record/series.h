/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --rotate: one session of the module, written to one file after another. Each
 * sample is written once, to the file that is current then.
 *
 * In the status, file is a pattern, bytes counts all files, and series has rotate
 * (ns), files, current, failures (a count) and problems (the latest of those).
 */
#ifndef RECORD_SERIES_H
#define RECORD_SERIES_H

#include "record/sink.h"

extern const struct sink_kind sink_series;

#endif
