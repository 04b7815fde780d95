// SPDX-License-Identifier: GPL-2.0
/* A recording with no recorder, so that each record and tally is checked. */
#include <errno.h>
#include <stdio.h>

#include "module/support/object.h"
#include "round.h"
#include "sources.h"
#include "watchdog.h"

#define ENOUGH_SAMPLES 200

struct recording {
	struct session *s;
	uint32_t types[LAST_SOURCE]; /* by the source's number */
	unsigned int nr_sources;
};

static bool set_up(struct session *s)
{
	int result = CALL(s, SETUP, setup,
			  .ring_bytes = PICK(s->info.min_ring_bytes, MIB),
			  .depth = PICK(1, 128, s->info.max_depth),
			  .copy_bytes = PICK(0, 512, s->info.max_copy_bytes));

	must(!result || result == -EBUSY || result == -ENOMEM);
	return !result;
}

static void add_source(struct recording *r, uint32_t type)
{
	struct source source;
	int result;

	source_describe(&source, &r->s->info, type);
	narrate("adding %s: event %llu, place %#llx", source_name(type),
		source.arg.event_config, source.sites[0].place);
	/* The storm takes most of the memory away, for a second at a time. */
	until((result = session_call(r->s, SPROF_IOC_SOURCE, &source.arg)) !=
	      -ENOMEM) dawdle(1000);
	if (type == SPROF_SOURCE_NMI && (result == -EBUSY || result == -ENODEV))
		return;
	if ((type == SPROF_SOURCE_KPROBE || type == SPROF_SOURCE_COVER) &&
	    result == -EBUSY)
		return;
	if (result != r->nr_sources)
		give_up(__FILE__, __LINE__, source_name(type));
	r->types[r->nr_sources++] = type;
}

/* Objects get tables, and go, while samples use them. */
static void meddle(struct session *s)
{
	uint32_t object = 1 + below(s->objects->len + 1);

	close(object_claim(s, object));
	if (one_in(2))
		object_set_table(s, object, &(struct sprof_rows){});
	else
		object_forget(s, object);
}

static void check_source(const struct recording *r, unsigned int number)
{
	struct sprof_tally tally = session_source_tally(r->s, ALL_CPUS, number);
	const struct sprof_sample *sample;
	uint64_t kept = 0;

	for_each_record(sample, r->s->samples) kept += sample->source == number;
	for_each_record(sample, r->s->waits) kept += sample->source == number;
	if (kept + tally.lost != tally.taken) {
		fprintf(stderr, "# %s: %lu kept and %llu lost of %llu\n",
			source_name(r->types[number]), kept, tally.lost,
			tally.taken);
		abort();
	}
	totals->samples += kept;
	totals->by_source[r->types[number]] += kept;
	totals->lost += tally.lost;
}

static void finish(const struct recording *r)
{
	narrate("STOP, after %u samples", r->s->samples->len);
	must(!session_call(r->s, SPROF_IOC_STOP, NULL));
	while (!r->s->ended)
		session_wait(r->s);
	for (unsigned int i = 0; i < r->nr_sources; i++)
		check_source(r, i);
}

void record_by_device(unsigned int lane)
{
	struct recording r = { .s = session_open() };
	bool all = !totals->sessions || one_in(4);

	r.s->nests = true;
	while (!set_up(r.s)) {
		totals->refusals++;
		dawdle(1000);
	}
	for_each_source_type(type)
		if (source_exists(&r.s->info, type) &&
		    (all || type == SPROF_SOURCE_TIMER || one_in(3)))
			add_source(&r, type);
	narrate("START");
	session_start(r.s);
	do {
		dawdle(500);
		session_read_once(r.s, 2 * r.s->info.max_record_bytes);
		meddle(r.s);
	} while (r.s->samples->len < ENOUGH_SAMPLES || !one_in(4));
	/* Or else its end closes a session that runs. */
	if (all || !one_in(4))
		finish(&r);
	totals->sessions++;
	narrate("closing");
}
