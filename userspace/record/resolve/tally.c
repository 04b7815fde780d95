// SPDX-License-Identifier: GPL-2.0
#include "record/resolve/tally.h"

#include "record/events/pmu.h"

static size_t capacity(const struct capture *capture)
{
	return (size_t)capture->info.nr_cpus * capture->info.max_sources;
}

void tallies_init(struct tallies *tallies, struct capture *capture,
		  struct prof_writer *writer,
		  const struct record_config *config)
{
	*tallies = (struct tallies){
		.warnings = g_ptr_array_new(),
		.rate_limit = capture->uses_hardware ? pmu_rate_limit() : 0,
		.noted = g_hash_table_new(NULL, NULL),
		.counts = g_hash_table_new(NULL, NULL),
		.config = config,
		.capture = capture,
		.writer = writer,
		.latest = g_new0(struct sprof_tally, capacity(capture)),
		.stored = g_new0(struct sprof_tally, capacity(capture)),
	};
}

void tallies_deinit(struct tallies *tallies)
{
	g_ptr_array_unref(tallies->warnings);
	g_hash_table_unref(tallies->noted);
	g_hash_table_unref(tallies->counts);
	g_free(tallies->latest);
	g_free(tallies->stored);
}

static void count_ticks(struct tallies *tallies, const struct sprof_tally *old,
			const struct sprof_tally *new,
			struct prof_tally *change)
{
	change->taken = new->taken - old->taken;
	change->lost = new->lost - old->lost;
	change->lost_weight = new->lost_weight - old->lost_weight;
	change->idle = new->idle - old->idle;
	change->idle_weight = new->idle_weight - old->idle_weight;
	change->late = new->late - old->late;
	change->slowed = new->slowed - old->slowed;
	change->unsampled = new->unsampled - old->unsampled;
	change->throttled = new->throttled - old->throttled;
	tallies->failures += new->failures - old->failures;
	tallies->hindered += new->hindered - old->hindered;
	tallies->total.throttled += change->throttled;
	tallies->total.taken += change->taken;
	tallies->total.lost += change->lost;
	if (!capture_is_probe(tallies->capture, new->source))
		tallies->total.slowed += change->slowed;
}

static void count_waits(struct tallies *tallies, const struct sprof_tally *old,
			const struct sprof_tally *new,
			struct prof_tally *change)
{
	change->waits_taken = new->taken - old->taken;
	change->waits_lost = new->lost - old->lost;
	change->waits_lost_weight = new->lost_weight - old->lost_weight;
	change->wait_shift = new->shift;
	tallies->total.waits_taken += change->waits_taken;
	tallies->total.waits_lost += change->waits_lost;
	tallies->waits_slowed += new->slowed - old->slowed;
}

/* @text lasts for ever. */
static void warn_once(struct tallies *tallies, const char *text)
{
	struct prof_note note = { tallies_file_time(tallies), PROF_NOTE_WARNING,
				  text };

	if (!g_hash_table_add(tallies->noted, (char *)text))
		return;
	prof_add_note(tallies->writer, &note);
	if (!g_ptr_array_find(tallies->warnings, text, NULL))
		g_ptr_array_add(tallies->warnings, (char *)text);
}

/* For a fault that passes. One that lasts is warned of in every later file. */
static void warn_if_grown(struct tallies *tallies, uint64_t count,
			  const char *text)
{
	if ((void *)count == g_hash_table_lookup(tallies->counts, text))
		return;
	g_hash_table_insert(tallies->counts, (char *)text, (void *)count);
	warn_once(tallies, text);
}

static void warn_of_flood(struct tallies *tallies, uint8_t source)
{
	g_autofree char *text = g_strdup_printf(
		"%s was hit too often to sample as asked; %s, and its shares are estimates",
		capture_event(tallies->capture, source)->name,
		tallies->config->keep ?
			"its total is approximate" :
		tallies->config->rotate ?
			"only the whole series' total is exact" :
			"its total is exact");

	warn_once(tallies, g_intern_string(text));
}

/*
 * Hits that are in no sample yet have no times, so a snapshot cannot tell which are its
 * own. A single one may just be on its way into a sample.
 */
static void warn_of_owed(struct tallies *tallies,
			 const struct sprof_tally *tally)
{
	g_autofree char *text = NULL;

	if (!tallies->config->keep || tally->owed <= 1 ||
	    !capture_is_probe(tallies->capture, tally->source))
		return;
	text = g_strdup_printf(
		"not every hit of %s is a sample, so with --keep its total can be off by one sample's hits for each CPU",
		capture_event(tallies->capture, tally->source)->name);
	warn_once(tallies, g_intern_string(text));
}

static void store(struct tallies *tallies, const struct sprof_tally *new,
		  uint64_t since)
{
	struct sprof_tally *old =
		&tallies->stored[new->cpu * tallies->capture->info.max_sources +
				 new->source];
	struct prof_tally change = {
		.since = since,
		.time = tallies_file_time(tallies),
		.cpu = new->cpu,
		.event = tallies->capture->event_of[(uint8_t) new->source],
		.cost = new->cost - old->cost,
	};

	if (!memcmp(old, new, sizeof(*old)))
		return;
	if (tallies->capture->type_of[(uint8_t) new->source] ==
	    SPROF_SOURCE_WAIT)
		count_waits(tallies, old, new, &change);
	else
		count_ticks(tallies, old, new, &change);
	prof_add_tally(tallies->writer, &change);
	*old = *new;
	if (change.slowed && capture_is_probe(tallies->capture, new->source))
		warn_of_flood(tallies, new->source);
}

/* -c applies only to counters, and once it is given -f no longer does. */
static const char *with_remedy(const struct tallies *tallies, const char *text,
			       bool of_counter)
{
	const char *flag = "a lower -f";
	g_autofree char *all = NULL;

	if (tallies->config->period)
		flag = of_counter ? "a larger -c" : "a lower -f or a larger -c";
	all = g_strdup_printf("%s; %s avoids that", text, flag);
	return g_intern_string(all);
}

static void warn_of_counters(struct tallies *tallies)
{
	const GPtrArray *early = tallies->capture->warnings;

	for (guint i = 0; i < early->len; i++)
		warn_once(tallies, early->pdata[i]);
	warn_if_grown(
		tallies, tallies->total.throttled,
		with_remedy(
			tallies,
			"the kernel throttled a counter, so its totals are too low",
			true));
	if (tallies->failures)
		warn_once(
			tallies,
			"a CPU came online and got no counter or probe, so it was not sampled");
	/* The module finds out only at the start and the stop. */
	if (tallies->hindered)
		warn_once(
			tallies,
			"a probe may have missed hits: a BPF program filters its tracepoint, its kernel module was unloaded, or kprobes were switched off");
	warn_if_grown(
		tallies,
		tallies->rate_limit && pmu_rate_limit() < tallies->rate_limit,
		"the kernel lowered kernel.perf_event_max_sample_rate during the recording, and it stays so; sysctl can raise it again");
}

static void warn(struct tallies *tallies)
{
	const struct sprof_stats *stats = &tallies->stats;

	warn_if_grown(
		tallies, tallies->total.slowed,
		with_remedy(
			tallies,
			"sampling took too much of a CPU and was slowed down",
			false));
	warn_if_grown(
		tallies, tallies->waits_slowed,
		"there were so many waits that fewer were captured, each standing for more time; totals stay unbiased but are less exact");
	if (stats->threads_missed)
		warn_once(
			tallies,
			"there were too many threads to follow, and some are missing; record the whole system with --no-wall instead");
	warn_if_grown(
		tallies, stats->objects_missed,
		"too many files ran at once, and some have no names or stacks; record fewer processes with -p");
	warn_if_grown(
		tallies, stats->pins_expired,
		"the recorder was held up for so long that some files have no names or stacks");
	warn_if_grown(
		tallies, stats->notes_lost,
		"the kernel was short of memory, so some stacks are cut or kernel modules unnamed");
	warn_if_grown(
		tallies,
		steal_count_spells(&tallies->steal, tallies->elapsed,
				   stats->stopped),
		"this virtual machine's host took over a tenth of its CPU time for a while; that steal time counts as running time of the code that it interrupted");
}

bool tallies_update(struct tallies *tallies, GError **error)
{
	uint64_t since = tallies_file_time(tallies);
	struct sprof_stats stats = {
		.size = sizeof(stats),
		.tallies = (uintptr_t)tallies->latest,
		.tally_size = sizeof(*tallies->latest),
		.nr_tallies = capacity(tallies->capture),
	};
	int result = tallies->capture->ops->stats(tallies->capture, &stats,
						  &tallies->date);

	if (result)
		return fail_code(error, -result,
				 "cannot read the counts of samples");
	tallies->stats = stats;
	if (!stats.started || tallies->paused)
		return true;
	tallies->elapsed = (stats.stopped ?: stats.now) - stats.started;
	for (uint32_t i = 0; i < stats.nr_tallies; i++) {
		store(tallies, &tallies->latest[i], since);
		warn_of_owed(tallies, &tallies->latest[i]);
	}
	warn(tallies);
	warn_of_counters(tallies);
	return true;
}

void tallies_next_file(struct tallies *tallies)
{
	g_hash_table_remove_all(tallies->noted);
}

static void sample_owed_hits(struct tallies *tallies, struct samples *samples,
			     const struct sprof_tally *tally)
{
	struct prof_tally change = {
		.since = tallies_file_time(tallies),
		.time = tallies_file_time(tallies),
		.cpu = tally->cpu,
		.event = tallies->capture->event_of[(uint8_t)tally->source],
	};

	change.taken =
		samples_repeat(samples, tally->cpu, tally->source, tally->owed);
	if (!change.taken)
		change.unsampled = tally->owed;
	tallies->total.taken += change.taken;
	prof_add_tally(tallies->writer, &change);
}

/* Most often another copy of the file ran, or the calls were inlined. */
static void warn_of_silence(struct tallies *tallies, uint8_t source)
{
	const char *file = capture_event(tallies->capture, source)->file;
	g_autofree char *text = g_strdup_printf(
		"%s was never hit%s%s",
		capture_event(tallies->capture, source)->name,
		file ? "; the file probed was " : "", file ?: "");

	warn_once(tallies, g_intern_string(text));
}

bool tallies_settle(struct tallies *tallies, struct samples *samples,
		    GError **error)
{
	bool hit[UINT8_MAX + 1] = {};

	if (!tallies_update(tallies, error))
		return false;
	if (!tallies->stats.started)
		return true;
	for (uint32_t i = 0; i < tallies->stats.nr_tallies; i++) {
		const struct sprof_tally *tally = &tallies->latest[i];

		hit[(uint8_t)tally->source] |= tally->taken || tally->owed ||
					       tally->unsampled;
		if (tally->owed)
			sample_owed_hits(tallies, samples, tally);
	}
	for (unsigned int source = 0; source <= UINT8_MAX; source++)
		if (capture_is_probe(tallies->capture, source) && !hit[source])
			warn_of_silence(tallies, source);
	return true;
}
