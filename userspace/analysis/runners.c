// SPDX-License-Identifier: GPL-2.0
#include "analysis/runners.h"

#include "analysis/activity.h"
#include "analysis/votes.h"

#define ALONE_PERCENT 90 /* a process is all that matters */
#define MOST_PERCENT 60 /* it stands for all of its name */

struct runner {
	uint64_t last; /* the position of its last pick */
	uint64_t weight;
	uint32_t thread;
	const char *process;
	const char *label; /* that with its arguments */
};

static bool counts(const struct selection *selection, const struct pick *pick)
{
	return selection->path || pick->sample->state == PROF_STATE_RUNNING;
}

static struct runners *create_empty(const struct selection *selection)
{
	struct runners *runners = g_new(struct runners, 1);

	*runners = (struct runners){ selection,
				     .threads = array_of(struct runner) };
	return runners;
}

static void add(struct runners *runners, const struct runner *runner)
{
	g_array_append_vals(runners->threads, runner, 1);
	runners->weight += runner->weight;
}

/* They are sorted so that of two equal programs, the one that finished first wins. */
struct runners *runners_create(const struct selection *selection)
{
	const struct model *model = selection->model;
	g_autofree struct runner *all =
		g_new0(struct runner, model->threads->len);
	bool system = activity_is_whole_system(selection);
	struct runners *runners = create_empty(selection);

	for_each_pick(pick, selection) {
		struct runner *runner = &all[pick->sample->attr->thread];

		if (!counts(selection, pick))
			continue;
		runner->weight += pick->weight;
		runner->last = selection_position(selection, pick);
	}
	for (uint32_t i = 1; i < model->threads->len; i++) {
		const struct model_thread *thread = model_thread(model, i);

		if (!all[i].weight ||
		    (system && activity_is_sprof(thread->process)))
			continue;
		all[i].thread = i;
		all[i].process = thread->process;
		all[i].label = model_process_label(model, thread);
		add(runners, &all[i]);
	}
	sort_by_key(runners->threads);
	return runners;
}

void runners_destroy(struct runners *runners)
{
	g_array_unref(runners->threads);
	g_free(runners);
}

bool runners_are_several(const struct runners *runners, bool by_arguments)
{
	auto_votes programs = {};

	for_each_item(const struct runner, runner, runners->threads)
		votes_add(&programs,
			  by_arguments ? runner->label : runner->process,
			  runner->weight);
	return programs.total &&
	       percent_of(programs.most, programs.total) < ALONE_PERCENT;
}

struct runners *runners_take_program(struct runners *runners, const char **name)
{
	struct runners *taken = create_empty(runners->selection);
	auto_votes names = {}, lines = {};
	size_t kept = 0;
	bool one;

	for_each_item(const struct runner, runner, runners->threads)
		votes_add(&names, runner->process, runner->weight);
	for_each_item(const struct runner, runner, runners->threads)
		if (runner->process == names.winner)
			votes_add(&lines, runner->label, runner->weight);
	one = percent_of(lines.most, lines.total) >= MOST_PERCENT;
	*name = one ? lines.winner : names.winner;
	for_each_item(const struct runner, runner, runners->threads) {
		if ((one ? runner->label : runner->process) == *name)
			add(taken, runner);
		else
			g_array_index(runners->threads, struct runner, kept++) =
				*runner;
	}
	g_array_set_size(runners->threads, kept);
	runners->weight -= taken->weight;
	return taken;
}

const char *runners_process(const struct runners *program)
{
	return g_array_index(program->threads, struct runner, 0).process;
}

uint64_t *runners_weigh_stacks(const struct runners *runners)
{
	const struct selection *selection = runners->selection;
	const struct model *model = selection->model;
	g_autofree bool *threads = g_new0(bool, model->threads->len);
	uint64_t *weights = g_new0(uint64_t, model->stacks->len);

	for_each_item(const struct runner, runner, runners->threads)
		threads[runner->thread] = true;
	for_each_pick(pick, selection)
		if (threads[pick->sample->attr->thread] &&
		    counts(selection, pick))
			weights[pick->sample->stack] += pick->weight;
	return weights;
}
