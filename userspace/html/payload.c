// SPDX-License-Identifier: GPL-2.0
#include "html/html.h"

#include "html/places.h"
#include "html/tracks.h"
#include "model/json.h"
#include "query/calltree.h"

/* Like values compress best side by side. */
enum column {
	NODE_CLIMB,
	NODE_SITE,
	SAMPLE_DELAY,
	SAMPLE_SPAN,
	SAMPLE_WEIGHT,
	SAMPLE_NODE,
	SAMPLE_CAUSE,
	SAMPLE_TRAITS,
	SAMPLE_PLACE,
	SAMPLE_WAKER,
	SAMPLE_RETRIES,
	NR_COLUMNS
};

/* assets/profile.js describes these. */
#define TRAIT_ON_PATH (1U << 0)
#define TRAIT_WORK (1U << 1)
#define TRAIT_WORK_IF_SHORT (1U << 2)
#define TRAIT_LOCK (1U << 3)
#define TRAIT_MAY_BE_DYING (1U << 4)
#define TRAIT_MAY_BE_STUCK (1U << 5)
#define TRAIT_UNFINISHED (1U << 6)

struct payload {
	const struct selection *selection; /* see join_picks() */
	const struct selection *base; /* without the path's picks, which follow */
	struct sites sites;
	struct places places;
	struct calltree *tree;
	uint32_t *numbers; /* the page's, by the tree's node */
	uint32_t nr_nodes;
	GString *columns[NR_COLUMNS];
};

static void put(struct payload *payload, enum column column, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		g_string_append_c(payload->columns[column], value | 0x80);
	g_string_append_c(payload->columns[column], value);
}

static void put_node(struct payload *payload, uint32_t node, uint32_t climb,
		     uint32_t site)
{
	payload->numbers[node] = ++payload->nr_nodes;
	put(payload, NODE_CLIMB, climb);
	put(payload, NODE_SITE, site);
}

static void put_tree(struct payload *payload)
{
	const struct calltree *tree = payload->tree;
	uint32_t climb = 0;

	for (uint32_t i = 0; i < tree->nr_groups; i++, climb++) {
		struct calltree_walk walk = { .root = tree->groups[i].root };

		put_node(payload, walk.root, climb,
			 sites_add_process(&payload->sites,
					   tree->groups[i].key));
		for (climb = 0; calltree_step(tree, &walk);
		     climb = walk.leaving ? climb + 1 : 0)
			if (!walk.leaving)
				put_node(payload, walk.node, climb,
					 tree->nodes[walk.node].label);
	}
}

static unsigned int traits_of(const struct model *model,
			      const struct model_sample *sample)
{
	bool exchange = sample->cause == PROF_CAUSE_NETWORK &&
			activity_is_exchange(model, sample);

	return (activity_is_held_up(sample) || exchange ? TRAIT_WORK : 0) |
	       (sample->cause == PROF_CAUSE_NETWORK ||
				(sample->attr->waker && !wait_is_join(sample)) ?
			TRAIT_WORK_IF_SHORT :
			0) |
	       (wait_is_lock(sample) ? TRAIT_LOCK : 0) |
	       (activity_may_be_dying(sample) ? TRAIT_MAY_BE_DYING : 0) |
	       (activity_may_be_stuck(model, sample) ? TRAIT_MAY_BE_STUCK : 0) |
	       (sample->flags & PROF_SAMPLE_UNFINISHED ? TRAIT_UNFINISHED : 0);
}

/* The page clips a sample to the filter's times itself, as it does for a selection. */
static void put_sample(struct payload *payload, size_t index)
{
	const struct selection *selection = payload->selection;
	const struct model_sample *sample = selection->picks[index].sample;
	const struct model *model = selection->model;
	bool on_path = index >= payload->base->count;
	bool blamed = !selection_has(selection, MODEL_HAS_CALL_COUNTS);

	put(payload, SAMPLE_SPAN, sample->attr->span);
	put(payload, SAMPLE_WEIGHT, sample->weight);
	put(payload, SAMPLE_NODE,
	    payload->numbers[payload->tree->leaves[index]]);
	put(payload, SAMPLE_CAUSE, activity_cause_of(sample));
	put(payload, SAMPLE_TRAITS,
	    on_path ? TRAIT_ON_PATH : traits_of(model, sample));
	put(payload, SAMPLE_PLACE,
	    blamed ? places_number(&payload->places, sample) : 0);
	put(payload, SAMPLE_WAKER,
	    model_thread(model, sample->attr->waker)->identity);
	put(payload, SAMPLE_RETRIES,
	    on_path ? 0 : wait_woken_at(model, sample) - sample->time);
}

static void put_track(struct payload *payload, const struct track *track)
{
	uint64_t last = 0;

	for_each_pointer(const struct pick, pick, track->picks) {
		put(payload, SAMPLE_DELAY, pick->sample->time - last);
		put_sample(payload, pick - payload->selection->picks);
		last = pick->sample->time;
	}
}

/* Fills the columns, and returns the JSON that goes before them. */
static char *fill(struct payload *payload, const struct html_page *page)
{
	const struct model *model = payload->base->model;
	struct activity *activity = activity_create(payload->base);
	g_autoptr(GArray) tracks = tracks_create(activity, payload->selection);
	json_auto_t *head = json_object();

	put_tree(payload);
	places_init(&payload->places, page, activity, &payload->sites);
	for_each_item(const struct track, track, tracks)
		put_track(payload, track);
	json_extend(head, "{s:I, s:o, s:o, s:O, s:o, s:o}", "nodes",
		    (json_int_t)payload->nr_nodes + 1, "tracks",
		    tracks_json(tracks, model), "places",
		    places_json(&payload->places), "functions",
		    payload->sites.functions, "sites",
		    sites_json(&payload->sites), "excerpts",
		    excerpts_json(&payload->sites, model));
	/* Last, as looking for source adds warnings. */
	json_object_set_new(head, "about", about_json(page, activity));
	places_deinit(&payload->places);
	activity_destroy(activity);
	return json_dumps(head, JSON_COMPACT);
}

/* The picks of @all and then those of @path, if any, so that they share one tree. */
static struct pick *join_picks(const struct selection *all,
			       const struct selection *path)
{
	size_t more = path ? path->count : 0;
	struct pick *picks = g_new0(struct pick, all->count + more);

	for (size_t i = 0; i < all->count; i++)
		picks[i] = all->picks[i];
	for (size_t i = 0; i < more; i++)
		picks[all->count + i] = path->picks[i];
	return picks;
}

GString *payload_create(const struct html_page *page)
{
	const struct selection *path = page->path.selection;
	const struct selection *base = page->wall.selection ?:
							      page->cpu.selection;
	struct selection joined = *base;
	g_autofree struct pick *picks = join_picks(base, path);
	struct payload payload = { &joined, .base = base };
	g_autofree char *head = NULL;
	GString *bytes;

	joined.picks = picks;
	joined.count += path ? path->count : 0;
	sites_init(&payload.sites, page, payload.selection);
	payload.tree = calltree_create(payload.selection,
				       calltree_by_process_name,
				       payload.sites.by_frame);
	payload.numbers = g_new(uint32_t, payload.tree->nr_nodes + 1);
	for (int i = 0; i < NR_COLUMNS; i++)
		payload.columns[i] = g_string_new(NULL);

	head = fill(&payload, page);
	g_free(payload.numbers);
	calltree_destroy(payload.tree);
	sites_deinit(&payload.sites);

	bytes = g_string_new_len(head, strlen(head) + 1);
	for (int i = 0; i < NR_COLUMNS; i++) {
		g_string_append_len(bytes, payload.columns[i]->str,
				    payload.columns[i]->len);
		g_string_free(payload.columns[i], true);
	}
	return bytes;
}
