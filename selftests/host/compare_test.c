// SPDX-License-Identifier: GPL-2.0
/*
 * The statistics of "sprofalyze diff", on many seeded profiles. Their samples
 * come at random, which is noisier than any timer.
 */
#include <math.h>

#include "analysis/compare.h"
#include "base/units.h"
#include "model/builder.h"

#define SEEDS 400
#define FUNCTIONS 100
#define RISK 0.05

/* The nth function takes 1/n of the first one's time. */
struct scenario {
	size_t runs; /* a side */
	double first_ms;
	double period_ms[NR_SIDES];
	double slowdown; /* of the first function */
	double drift; /* how much each function varies from run to run */
	double late; /* the part of the ticks that stand for 20 */
};

struct outcome {
	int found; /* seeds in which the slowdown was marked */
	int false_alarms; /* and those in which another function was */
};

static double gaussian(GRand *dice)
{
	double radius = sqrt(-2 * log1p(-g_rand_double(dice)));

	return radius * cos(2 * M_PI * g_rand_double(dice));
}

static void add_ticks(struct model *model, GRand *dice, uint32_t stack,
		      double ms, double period_ms, double late)
{
	struct sample_attr attr = { .thread = 1,
				    .recording = model->recordings->len - 1 };
	struct model_sample sample = {
		.attr = attrs_add(model->attrs, &attr),
		.stack = stack,
	};
	double ticks = ms / period_ms / (1 + 19 * late);

	while ((ticks += log1p(-g_rand_double(dice))) > 0) {
		sample.weight = period_ms * NS_PER_MS *
				(late && g_rand_double(dice) < late ? 20 : 1);
		g_array_append_val(model->samples, sample);
	}
}

static void add_run(struct model *model, GRand *dice,
		    const struct scenario *scenario, enum side side)
{
	g_autofree char *file = g_strdup_printf("%u", model->recordings->len);
	struct model_recording recording = {
		.file = model_text(model, file),
		.input = model->recordings->len,
		.tallies = g_array_new(false, false, sizeof(struct prof_tally)),
		.notes = g_array_new(false, false, sizeof(struct prof_note)),
	};

	g_array_append_val(model->recordings, recording);
	for (uint32_t stack = 1; stack <= FUNCTIONS; stack++) {
		double ms = scenario->first_ms / stack *
			    (1 + scenario->drift * gaussian(dice));

		if (stack == 1 && side == SIDE_AFTER)
			ms *= 1 + scenario->slowdown;
		add_ticks(model, dice, stack, ms, scenario->period_ms[side],
			  scenario->late);
	}
}

static struct model *simulate(const struct scenario *scenario, int seed)
{
	struct model_event event = { "timer",	   "ns",
				     "hrtimer",	   "timer",
				     NS_PER_MS,	   .has = MODEL_HAS_SAMPLING,
				     .timed = true };
	struct prof_thread thread = { .name = "app", .process = "app" };
	g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
	struct model *model = model_create();
	struct builder builder;

	builder_init(&builder, model);
	builder_thread(&builder, &thread, "host");
	for (int i = 1; i <= FUNCTIONS; i++) {
		g_autofree char *name = g_strdup_printf("f%d", i);

		builder_push(&builder, 0, builder_marker(&builder, name));
	}
	builder_deinit(&builder);
	g_array_append_val(model->events, event);
	for (size_t i = 0; i < 2 * scenario->runs; i++)
		add_run(model, dice, scenario, i >= scenario->runs);
	return model;
}

static void try_seed(const struct scenario *scenario, int seed,
		     struct outcome *outcome)
{
	struct model *model = simulate(scenario, seed);
	struct filter filter = {};
	struct selection *selection = selection_create(model, &filter, NULL);
	struct comparison comparison;
	bool alarm;

	comparison_init(&comparison, selection, scenario->runs, RISK);
	alarm = !scenario->slowdown && comparison.total.significant;
	for (size_t i = 0; i < comparison.changes->len; i++) {
		struct change *change =
			&g_array_index(comparison.changes, struct change, i);

		if (scenario->slowdown && !strcmp(change->name.function, "f1"))
			outcome->found += change->significant;
		else
			alarm |= change->significant;
	}
	outcome->false_alarms += alarm;
	comparison_deinit(&comparison);
	selection_destroy(selection);
	model_destroy(model);
}

static struct outcome try_seeds(struct scenario scenario, int seeds)
{
	struct outcome outcome = {};

	for (int seed = 0; seed < seeds; seed++)
		try_seed(&scenario, seed, &outcome);
	printf("# of %d seeds: %d found, %d with a false alarm\n", seeds,
	       outcome.found, outcome.false_alarms);
	return outcome;
}

#define TRY(seeds, ...) try_seeds((struct scenario){ __VA_ARGS__ }, seeds)
#define FALSE_ALARMS(...) TRY(SEEDS, __VA_ARGS__).false_alarms
#define TOLERATED ((int)(RISK * SEEDS))

TEST(repeats_stay_within_the_stated_risk)
{
	EXPECT_LE(FALSE_ALARMS(1, 1000, { 1, 1 }, .drift = 0), TOLERATED);
}

TEST(late_ticks_are_not_taken_for_many_samples)
{
	EXPECT_LE(FALSE_ALARMS(1, 1000, { 1, 1 }, .late = 0.05), TOLERATED);
}

TEST(a_slow_rate_that_missed_a_function_proves_nothing)
{
	EXPECT_LE(FALSE_ALARMS(1, 1000, { 50, 1 }, .drift = 0), TOLERATED);
}

TEST(several_runs_allow_for_a_drift_that_fools_one)
{
	EXPECT_GT(FALSE_ALARMS(1, 500, { 1, 1 }, .drift = 0.2), SEEDS / 2);
	EXPECT_LE(FALSE_ALARMS(4, 500, { 1, 1 }, .drift = 0.2), TOLERATED);
}

TEST(a_tenth_more_is_found_with_one_run_a_side)
{
	EXPECT_GE(TRY(100, 1, 6000, { 1, 1 }, .slowdown = 0.1).found, 95);
}

TEST(a_tenth_more_is_found_through_drift_with_five)
{
	EXPECT_GE(TRY(100, 5, 6000, { 1, 1 }, .slowdown = 0.1, .drift = 0.01)
			  .found,
		  95);
}

/* From any table of Student's t. */
TEST(critical_values_are_the_published_ones)
{
	static const double table[][3] = {
		{ 1, 0.05, 12.706 },	   { 2, 0.01, 9.925 },
		{ 4, 0.001, 8.610 },	   { 10, 0.5, 0.700 },
		{ 30, 0.05, 2.042 },	   { 1000, 0.01, 2.581 },
		{ INFINITY, 0.05, 1.960 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
		struct stats_noise noise = { 1, table[i][0] };

		EXPECT_TRUE(fabs(stats_margin(noise, table[i][1]) -
				 table[i][2]) < 0.0006);
	}
}

/* The variances of the means are 1/3 and 5/3: 4 / (1/18 + 25/27) = 216/53. */
TEST(welch_allows_for_unequal_variances_and_counts)
{
	struct stats_noise noise = stats_welch((double[]){ 1, 2, 3 }, 3,
					       (double[]){ 2, 4, 6, 8 }, 4);

	EXPECT_TRUE(fabs(noise.error - M_SQRT2) < 1e-9);
	EXPECT_TRUE(fabs(noise.freedom - 216.0 / 53) < 1e-9);
}

TEST_HARNESS_MAIN
