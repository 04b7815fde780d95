// SPDX-License-Identifier: GPL-2.0
/* Chooses where the path starts, and walks the ticks of those threads' lives. */
#include "query/path.h"

/* Beyond this many, every second tick is left out, as often as it takes. */
#define MOST_TICKS 4000000

struct walk {
	const struct model *model;
	const struct filter *filter;
	unsigned int event;
	struct path *path;
	struct timelines timelines;
	struct path_chain chain;
	struct ticks ticks; /* of @recording */
	uint32_t recording;
	const struct model_sample *last; /* that the last piece is a copy of */
	struct sample_attr *attr; /* of that piece */
};

/* The part of a thread's life that is in one recording. */
struct life {
	uint64_t from;
	uint64_t until;
};

static bool is_main(const struct model_thread *thread)
{
	return thread->tid == thread->pid;
}

/* Without a filter, it is the main thread of the command, or of the first process. */
static bool is_default(const struct model *model,
		       const struct timeline *timeline)
{
	const struct model_thread *thread = model_thread(model, timeline->row);

	return is_main(thread) && thread->pid &&
	       thread->pid ==
		       model_recording(model, timeline->leader)->command_pid;
}

/*
 * A thread goes by its last name, since every child has its parent's at first. Of a
 * process whose main thread is picked, no other is, except by its TID.
 */
static GPtrArray *find_starts(const struct walk *walk)
{
	const struct model *model = walk->model;
	const struct filter *filter = walk->filter;
	g_autofree bool *has_main = g_new0(bool, model->nr_processes + 1);
	g_autoptr(GPtrArray) named = g_ptr_array_new();
	GPtrArray *starts = g_ptr_array_new();

	for_each_pointer(struct timeline, timeline, walk->timelines.all) {
		const struct model_thread *thread =
			model_thread(model, timeline->row);

		if (timeline->from >= timeline->until ||
		    !(filter_names_threads(filter) ?
			      filter_names_thread(filter, thread) :
			      is_default(model, timeline)))
			continue;
		has_main[thread->process_id] |= is_main(thread);
		g_ptr_array_add(named, timeline);
	}
	for_each_pointer(struct timeline, timeline, named) {
		const struct model_thread *thread =
			model_thread(model, timeline->row);

		if (filter->tids || is_main(thread) ||
		    !has_main[thread->process_id])
			g_ptr_array_add(starts, timeline);
	}
	return starts;
}

static bool explain_no_start(const struct walk *walk, GError **error)
{
	if (filter_names_threads(walk->filter))
		return fail(
			error,
			"the critical path has no start: no thread that was sampled fits --pid, --tid and --comm; 'sprofalyze threads --wall' lists them");
	return fail(
		error,
		"the critical path needs a start, and no command was sampled: name the thread that was slow with --comm, --pid or --tid; 'sprofalyze threads --wall' lists them");
}

static struct life life_in(const struct model_recording *recording,
			   const struct timeline *timeline)
{
	if (timeline->leader != recording->leader)
		return (struct life){};
	return (struct life){ MAX(timeline->from, recording->begins),
			      MIN(timeline->until,
				  recording->begins + recording->duration) };
}

static struct life clip(const struct filter *filter, struct life life)
{
	life.until = MIN(life.until, filter->until ?: UINT64_MAX);
	life.from = MIN(MAX(life.from, filter->from), life.until);
	return life;
}

static struct model_sample copy_of(struct walk *walk,
				   const struct chain_end *end)
{
	struct model_sample sample = {
		.attr = &(struct sample_attr){ .thread = end->thread,
					       .event = walk->event },
		.stack = walk->model->unsampled_stack,
		.end = PROF_END_NONE,
	};

	if (end->sample)
		sample = *end->sample;
	sample.attr = walk->attr = attrs_add(walk->path->attrs, sample.attr);
	walk->attr->recording = walk->recording;
	sample.weight = walk->attr->span = 0;
	/* wait_woken_at() knows only the model's own samples. */
	sample.retried = false;
	return sample;
}

static void add_piece(struct walk *walk, const struct chain_end *end,
		      uint64_t from, uint64_t length)
{
	GArray *pieces = walk->path->pieces;
	struct path_piece *piece =
		pieces->len ? array_slot(pieces, pieces->len - 1) : NULL;

	if (!piece || piece->link != end->link || walk->last != end->sample ||
	    piece->borrowed != end->borrowed || piece->sample.time != from ||
	    piece->sample.attr->recording != walk->recording) {
		piece = array_slot(pieces, pieces->len);
		*piece = (struct path_piece){ copy_of(walk, end), end->link,
					      end->borrowed };
		walk->last = end->sample;
	}
	piece->sample.time = from + length;
	walk->attr->span += length;
	piece->sample.weight += length;
	walk->path->elapsed += length;
}

static bool is_within(struct life life, uint64_t time)
{
	return time >= life.from && time < life.until;
}

/* At either end of a life, the tick may fall outside it. Its neighbour then stands in. */
static uint64_t time_to_ask(const struct ticks *ticks, struct life life,
			    uint64_t moment, struct tick tick)
{
	uint64_t past = tick.length - tick.left;

	if (!is_within(life, tick.time) && tick.left < life.until - moment)
		return ticks_at(ticks, moment + tick.left).time;
	if (!is_within(life, tick.time) && past < moment - life.from)
		return ticks_at(ticks, moment - past - 1).time;
	return tick.time;
}

static void walk_life(struct walk *walk, struct timeline *start)
{
	struct life life =
		life_in(model_recording(walk->model, walk->recording), start);
	struct life wanted = clip(walk->filter, life);
	struct path *path = walk->path;

	for (uint64_t moment = wanted.from; moment < wanted.until;) {
		struct tick tick = ticks_at(&walk->ticks, moment);
		uint64_t time = time_to_ask(&walk->ticks, life, moment, tick);
		uint64_t length = MIN(tick.left, wanted.until - moment);
		struct chain_end end =
			is_within(life, time) ?
				chain_follow(&walk->chain, &walk->ticks, start,
					     time) :
				chain_unseen(&walk->chain, start);

		add_piece(walk, &end, moment, length);
		path->period = MAX(path->period, tick.length);
		path->approximate |= !walk->ticks.shared;
		path->ticks++;
		moment += length;
	}
}

static void walk_recordings(struct walk *walk, const GPtrArray *starts)
{
	const struct model *model = walk->model;
	double all = 0;

	for_each_pointer(const struct timeline, start, starts) {
		bool lived = false;

		for_each_recording(recording, model) {
			struct life life =
				clip(walk->filter, life_in(recording, start));

			all += life.until - life.from;
			lived |= life.until > life.from;
		}
		if (lived)
			g_array_append_val(walk->path->starts, start->row);
	}
	for (; walk->recording < model->recordings->len; walk->recording++) {
		ticks_init(&walk->ticks, model,
			   model_recording(model, walk->recording), walk->event,
			   MIN(all / MOST_TICKS, 0x1p62));
		for_each_pointer(struct timeline, start, starts)
			walk_life(walk, start);
		ticks_deinit(&walk->ticks);
	}
}

static bool check_wakers(const struct model *model, GError **error)
{
	for_each_recording(recording, model)
		if (recording->lacks_wakers)
			return fail(
				error,
				"%s: perf events do not tell who woke whom, so there is no critical path; record with the module, or see 'sprofalyze activity' for what each thread waited for",
				recording->file);
	return true;
}

struct path *path_create(const struct model *model, const struct filter *filter,
			 unsigned int event, GError **error)
{
	struct walk walk = { model, filter, .event = event };
	g_autoptr(GPtrArray) starts = NULL;

	if (!check_wakers(model, error))
		return NULL;
	timelines_init(&walk.timelines, model, event);
	starts = find_starts(&walk);
	if (starts->len || explain_no_start(&walk, error)) {
		walk.path = g_new(struct path, 1);
		*walk.path = (struct path){
			.starts = array_of(uint32_t),
			.links =
				g_array_set_size(array_of(struct path_link), 1),
			.pieces = array_of(struct path_piece),
			.attrs = attrs_create(),
		};
		chain_init(&walk.chain, &walk.timelines, walk.path->links);
		walk_recordings(&walk, starts);
		chain_deinit(&walk.chain);
	}
	timelines_deinit(&walk.timelines);
	return walk.path;
}

void path_destroy(struct path *path)
{
	if (!path)
		return;
	g_array_unref(path->starts);
	g_array_unref(path->links);
	g_array_unref(path->pieces);
	attrs_destroy(path->attrs);
	g_free(path);
}

const char *path_step_name(enum path_step step)
{
	static const char *const names[PATH_STEPS] = {
		[PATH_WAITED] = "waited",
		[PATH_UNBORN] = "unborn",
		[PATH_ENDED] = "ended",
		[PATH_UNFINISHED] = "unfinished",
		[PATH_OUTSIDE] = "outside",
		[PATH_SHORT_WAIT] = "short_wait",
		[PATH_LOST] = "lost",
		[PATH_UNSAMPLED] = "unsampled",
		[PATH_CONTRADICTED] = "contradicted",
	};

	return names[step];
}
