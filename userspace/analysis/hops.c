// SPDX-License-Identifier: GPL-2.0
#include "analysis/hops.h"

#include "format/pairs.h"
#include "model/waits.h"

/* Hops further down a chain than this are left out, but for the last. */
#define DEEPEST 24

/* A process is shown as the first of these that has enough of the path. */
enum grouping {
	BY_PROCESS,
	BY_ARGUMENTS,
	BY_NAME,
	GROUPINGS,
};

struct folder {
	const struct model *model;
	const struct path *path;
	struct hops *hops;
	struct blamer *blamer;
	uint64_t least; /* that is enough */

	uint64_t *weights; /* by link, with those of the links after it */
	struct overlap *overlaps; /* by link, of the pieces that end there */
	uint32_t *place_of; /* by stack, in @places */
	GArray *places; /* struct hop_place */
	GArray *group_weights; /* uint64_t, by a number in @groups */

	/* These give numbers to what is alike. */
	GHashTable *strings;
	struct pairs groups;
	struct pairs keys;
	struct pairs place_keys;
	struct pairs children; /* as in @hops->all, after the roots */
	struct pairs threads; /* these three pair a hop with what it has */
	struct pairs processes;
	struct pairs hop_places;
	GArray *place_indexes; /* uint32_t, by a number in @hop_places */
};

#define NR_ROOTS 2

static uint32_t string_number(struct folder *folder, const char *interned)
{
	return intern_number(folder->strings, interned,
			     g_hash_table_size(folder->strings) + 1);
}

static bool is_new(struct pairs *pairs, uint32_t first, uint32_t second)
{
	uint32_t count = pairs->count;

	return pairs_intern(pairs, first, second) > count;
}

static bool sounds_like_waiting(const char *name)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);

	return g_regex_match_simple(
		"wait|sleep|poll|latch|syscall_cancel|(?<![bc])lock", lower, 0,
		0);
}

/* @stack, or the nearest of its callers that has a name; or 0. */
static uint32_t named_stack(const struct model *model, uint32_t stack)
{
	for (; stack; stack = model_stack(model, stack)->parent) {
		enum model_function_kind kind =
			model_function(model, model_leaf(model, stack))->kind;

		if (kind == MODEL_FUNCTION_NAMED ||
		    kind == MODEL_FUNCTION_INLINED)
			break;
	}
	return stack;
}

/*
 * Without source lines, nothing tells a program from its wrappers around the system call.
 * The outermost function that is named for waiting says most: XactLockTableWait, not
 * epoll_wait.
 */
static void find_waiter(const struct model *model, uint32_t stack,
			struct hop_place *place)
{
	uint32_t at = named_stack(model, wait_user_stack(model, stack));

	while (at) {
		uint32_t function = model_leaf(model, at);

		place->blamed = (struct blame_place){
			.function = model_plain_name(model, function),
			.object = model_object_name(model, function),
		};
		at = named_stack(model, model_stack(model, at)->parent);
		place->caller =
			at ? model_plain_name(model, model_leaf(model, at)) :
			     NULL;
		if (at && !sounds_like_waiting(place->caller))
			break;
	}
	/* In a stripped program, that is the first name above main(). */
	if (place->caller && g_str_has_prefix(place->caller, "__libc_start"))
		place->caller = NULL;
}

/* From 1. A wait's stack ends in its cause, so no stack both ran and waited. */
static uint32_t place_of(struct folder *folder,
			 const struct model_sample *sample)
{
	uint32_t *number = &folder->place_of[sample->stack];
	struct hop_place place = {};

	if (*number)
		return *number;

	place.blamed = blame_sample(folder->blamer, sample);
	if (sample->state != PROF_STATE_BLOCKED)
		place.blamed.line = 0;
	else if (!place.blamed.line)
		find_waiter(folder->model, sample->stack, &place);
	*number = pairs_intern(
		&folder->place_keys,
		pairs_intern(&folder->keys,
			     string_number(folder, place.blamed.function),
			     string_number(folder,
					   place.caller		       ?:
						   place.blamed.callee ?:
						   place.blamed.caller ?:
						   place.blamed.system_call)),
		place.blamed.line);
	*(struct hop_place *)array_slot(folder->places, *number) = place;
	return *number;
}

static uint32_t group_of(struct folder *folder,
			 const struct model_thread *thread,
			 enum grouping grouping)
{
	uint32_t key = string_number(folder, thread->process);

	if (grouping != BY_NAME)
		key = pairs_intern(&folder->keys, key,
				   string_number(folder, thread->args));
	if (grouping == BY_PROCESS)
		key = pairs_intern(&folder->keys, key, thread->process_id);
	return pairs_intern(&folder->groups, key, grouping);
}

static uint64_t *group_weight(struct folder *folder,
			      const struct model_thread *thread,
			      enum grouping grouping)
{
	return array_slot(folder->group_weights,
			  group_of(folder, thread, grouping));
}

static enum grouping grouping_of(struct folder *folder,
				 const struct model_thread *thread)
{
	enum grouping grouping = BY_PROCESS;

	while (grouping < BY_NAME &&
	       *group_weight(folder, thread, grouping) < folder->least)
		grouping++;
	/* With no arguments, nothing says that they all do the same. */
	return grouping == BY_ARGUMENTS && !*thread->args ? BY_NAME : grouping;
}

/* The threads of one name in a group are shown together, apart from main threads. */
static uint32_t party_of(struct folder *folder,
			 const struct model_thread *thread)
{
	return pairs_intern(&folder->keys,
			    group_of(folder, thread,
				     grouping_of(folder, thread)),
			    thread->tid == thread->pid ?
				    0 :
				    string_number(folder, thread->name));
}

static const char *phrase_of(enum path_step step,
			     const struct model_sample *sample)
{
	static const char *const without_sample[PATH_STEPS] = {
		[PATH_UNBORN] = "had not started",
		[PATH_OUTSIDE] = "was not recorded",
		[PATH_LOST] = "lost its samples",
		[PATH_UNSAMPLED] = "has no sample",
		[PATH_CONTRADICTED] = "had not started",
	};

	if (!sample)
		return without_sample[step];
	if (step == PATH_UNFINISHED)
		return "was still blocked at the end";
	if (step == PATH_ENDED && wait_is_sleep(sample))
		return wait_phrase(PROF_CAUSE_SLEEP, WAIT_PLAIN);
	if (step == PATH_ENDED && wait_timed_out(sample))
		return "waited until a timeout";
	return wait_phrase(sample->cause, sample->kind);
}

const char *hop_phrase(const struct hop *hop)
{
	return phrase_of(hop->step, hop->sample);
}

static void free_hop(void *data)
{
	struct hop *hop = data;

	g_ptr_array_unref(hop->threads);
	g_ptr_array_unref(hop->children);
	g_array_unref(hop->places);
	g_free(hop);
}

static struct hop *add_hop(struct hops *hops, struct hop *parent)
{
	struct hop *hop = g_new(struct hop, 1);

	*hop = (struct hop){ .parent = parent,
			     .depth = parent ? parent->depth + 1 : 0,
			     .threads = g_ptr_array_new(),
			     .places = array_of(struct hop_place),
			     .children = g_ptr_array_new() };
	g_ptr_array_add(hops->all, hop);
	if (parent)
		g_ptr_array_add(parent->children, hop);
	return hop;
}

#define hop_at(folder, n) ((struct hop *)(folder)->hops->all->pdata[n])

/* A wait that leads on is a hop for each place; the last hop of a chain lists its places. */
static uint32_t key_of(struct folder *folder, const struct path_link *link,
		       bool is_start)
{
	const struct model_thread *thread =
		model_thread(folder->model, link->thread);
	uint32_t key = pairs_intern(
		&folder->keys, link->step,
		string_number(folder, phrase_of(link->step, link->sample)));

	key = pairs_intern(
		&folder->keys, key,
		link->step == PATH_WAITED ? place_of(folder, link->sample) : 0);
	return pairs_intern(&folder->keys, key,
			    is_start ? 0 : party_of(folder, thread));
}

static void add_place(struct folder *folder, uint32_t number, uint32_t place,
		      uint64_t weight)
{
	GArray *places = hop_at(folder, number)->places;
	uint32_t *index =
		array_slot(folder->place_indexes,
			   pairs_intern(&folder->hop_places, number, place));

	if (!*index)
		*index = g_array_append_vals(
				 places, array_slot(folder->places, place), 1)
				 ->len;
	g_array_index(places, struct hop_place, *index - 1).blamed.weight +=
		weight;
}

/* Adds link @index to its hop under @parent, and returns that hop's number. */
static uint32_t add_link(struct folder *folder, uint32_t parent, uint32_t index)
{
	const struct path_link *link = path_link(folder->path, index);
	struct model_thread *thread = model_thread(folder->model, link->thread);
	uint32_t number = NR_ROOTS - 1 +
			  pairs_intern(&folder->children, parent,
				       key_of(folder, link, !parent));
	struct hop *hop;

	if (number == folder->hops->all->len) {
		hop = add_hop(folder->hops, hop_at(folder, parent));
		hop->step = link->step;
		hop->sample = link->sample;
		hop->folded = parent && grouping_of(folder, thread) == BY_NAME;
	}
	hop = hop_at(folder, number);
	hop->weight += folder->weights[index];
	if (is_new(&folder->threads, number, thread->identity))
		g_ptr_array_add(hop->threads, thread);
	hop->nr_processes +=
		is_new(&folder->processes, number, thread->process_id);
	/* One phrase can stand for several causes, and the longest wait says which. */
	if (link->sample && hop->sample &&
	    link->sample->attr->span > hop->sample->attr->span)
		hop->sample = link->sample;
	if (link->sample)
		add_place(folder, number, place_of(folder, link->sample),
			  folder->weights[index]);
	return number;
}

/* In a lock's queue, each thread is woken by the one before it. That is one wait. */
static bool is_queued(struct folder *folder, const struct path_link *link)
{
	const struct path_link *before = path_link(folder->path, link->parent);

	return link->parent && link->step == PATH_WAITED &&
	       before->step == PATH_WAITED && !wait_is_join(link->sample) &&
	       model_thread(folder->model, link->thread)->process ==
		       model_thread(folder->model, before->thread)->process &&
	       link->sample->cause == before->sample->cause &&
	       place_of(folder, link->sample) ==
		       place_of(folder, before->sample);
}

static void add_links(struct folder *folder)
{
	size_t count = folder->path->links->len;
	g_autofree uint32_t *numbers = g_new0(uint32_t, count);
	g_autofree bool *skipped = g_new0(bool, count);

	for (uint32_t i = 1; i < count; i++) {
		const struct path_link *link = path_link(folder->path, i);
		struct hop *parent = hop_at(folder, numbers[link->parent]);
		bool leads_on = link->step < PATH_ENDED;
		struct hop *end;

		if (!folder->weights[i])
			continue;
		skipped[i] = leads_on && (parent->depth >= DEEPEST ||
					  is_queued(folder, link));
		if (skipped[i] && !skipped[link->parent])
			parent->queued += folder->weights[i];
		numbers[i] = skipped[i] ?
				     numbers[link->parent] :
				     add_link(folder, numbers[link->parent], i);
		if (leads_on)
			continue;
		numbers[i] = add_link(folder, 1, i);
		end = hop_at(folder, numbers[i]);
		end->overlap.cpu_time += folder->overlaps[i].cpu_time;
		end->overlap.alone += folder->overlaps[i].alone;
	}
}

static void weigh_links(struct folder *folder,
			const struct selection *selection)
{
	struct parallelism *parallelism = parallelism_create(selection);
	struct hop *ends = folder->hops->ends;

	for_each_pick(pick, selection) {
		uint32_t link = path_piece_of(pick->sample)->link;

		folder->weights[link] += pick->weight;
		parallelism_add(parallelism, pick, &folder->overlaps[link]);
	}
	parallelism_destroy(parallelism);

	for (uint32_t i = folder->path->links->len - 1; i; i--) {
		const struct path_link *link = path_link(folder->path, i);
		const struct model_thread *thread =
			model_thread(folder->model, link->thread);

		folder->weights[link->parent] += folder->weights[i];
		ends->overlap.cpu_time += folder->overlaps[i].cpu_time;
		ends->overlap.alone += folder->overlaps[i].alone;
		/* Those in a queue are not what it waits for. */
		if (!folder->weights[i] || is_queued(folder, link))
			continue;
		for (int by = 0; by < GROUPINGS; by++)
			*group_weight(folder, thread, by) += folder->weights[i];
	}
	ends->weight = folder->hops->chains->weight = selection->weight;
}

static int by_rank(const void *a, const void *b)
{
	const struct hop *x = *(void **)a, *y = *(void **)b;

	return heavier_first(x->rank, y->rank) ?:
		       heavier_first(x->weight, y->weight);
}

static uint64_t notably_alone(const struct hop *end)
{
	return end->overlap.alone > end->weight / 2 ?
		       MIN(end->overlap.alone, end->rank) :
		       0;
}

static int by_time_alone(const void *a, const void *b)
{
	return heavier_first(notably_alone(*(void **)a), notably_alone(*(void **)b)) ?:
		       by_rank(a, b);
}

/* A hop comes after its parent in @hops->all. */
static void sort_hops(const struct folder *folder)
{
	for (size_t i = folder->hops->all->len; i--;) {
		struct hop *hop = hop_at(folder, i);

		if (!hop->children->len)
			hop->rank = hop->weight;
		if (hop->folded)
			hop->rank = MIN(hop->rank, folder->least);
		if (hop->parent)
			hop->parent->rank = MAX(hop->parent->rank, hop->rank);
		sort_heaviest(hop->places, struct hop_place, blamed.weight);
		g_ptr_array_sort(hop->children, by_rank);
	}
	g_ptr_array_sort(folder->hops->ends->children, by_time_alone);
}

static void each_pairs(struct folder *folder, void (*call)(struct pairs *))
{
	call(&folder->groups);
	call(&folder->keys);
	call(&folder->place_keys);
	call(&folder->children);
	call(&folder->threads);
	call(&folder->processes);
	call(&folder->hop_places);
}

void hops_init(struct hops *hops, const struct selection *selection,
	       double fold_percent)
{
	const struct model *model = selection->model;
	size_t nr_links = selection->path->links->len;
	struct activity *activity = activity_create(selection);
	g_autofree uint64_t *weights = g_new0(uint64_t, nr_links);
	g_autofree struct overlap *overlaps = g_new0(struct overlap, nr_links);
	g_autofree uint32_t *by_stack = g_new0(uint32_t, model->stacks->len);
	g_autoptr(GArray) places = array_of(struct hop_place);
	g_autoptr(GArray) group_weights = array_of(uint64_t);
	g_autoptr(GArray) place_indexes = array_of(uint32_t);
	g_autoptr(GHashTable) strings = g_hash_table_new(NULL, NULL);
	struct folder folder = {
		.model = model,
		.path = selection->path,
		.hops = hops,
		.blamer = blamer_create(activity),
		.least = selection->weight * (fold_percent / 100),
		.weights = weights,
		.overlaps = overlaps,
		.place_of = by_stack,
		.places = places,
		.group_weights = group_weights,
		.strings = strings,
		.place_indexes = place_indexes,
	};

	hops->all = g_ptr_array_new_with_free_func(free_hop);
	hops->chains = add_hop(hops, NULL);
	hops->ends = add_hop(hops, NULL);
	each_pairs(&folder, pairs_init);
	weigh_links(&folder, selection);
	add_links(&folder);
	sort_hops(&folder);
	each_pairs(&folder, pairs_deinit);
	blamer_destroy(folder.blamer);
	activity_destroy(activity);
}

void hops_deinit(struct hops *hops)
{
	g_ptr_array_unref(hops->all);
}
