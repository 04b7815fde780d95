/* SPDX-License-Identifier: GPL-2.0 */
/* The ticks of a recording at which every thread's wait was kept. */
#ifndef QUERY_TICKS_H
#define QUERY_TICKS_H

#include "model/model.h"

#define TICKS_SHIFTS 24

struct ticks {
	struct model_ticks clock; /* made up, if the recording has none */
	bool shared; /* it is not made up */
	uint64_t begins;
	/* The stretches in which back-off doubled the period over n times. */
	GArray *slowed[TICKS_SHIFTS];
	unsigned int nr_slowed;
	GArray *lossy; /* and those from which samples may be missing */
};

/* One tick, and the time that it stands for. */
struct tick {
	uint64_t time;
	uint64_t length;
	uint64_t left; /* of @length, after the moment that was asked about */
};

/* @event measures time. No tick stands for less than @least nanoseconds. */
void ticks_init(struct ticks *ticks, const struct model *model,
		const struct model_recording *recording, unsigned int event,
		uint64_t least);
void ticks_deinit(struct ticks *ticks);

/* The tick that stands for @moment. Its time is UINT64_MAX if it came before the file. */
struct tick ticks_at(const struct ticks *ticks, uint64_t moment);

/* Whether a wait or a CPU sample at @time may have been lost. */
bool ticks_are_lossy(const struct ticks *ticks, uint64_t time);

#endif
