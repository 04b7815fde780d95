// SPDX-License-Identifier: GPL-2.0
#include "html/payload.h"

#include "html/about.h"
#include "html/excerpts.h"
#include "model/activity.h"
#include "model/calltree.h"

/* Like values compress best side by side. */
enum column {
	NODE_CLIMB,
	NODE_SITE,
	SAMPLE_DELAY,
	SAMPLE_SPAN,
	SAMPLE_WEIGHT,
	SAMPLE_NODE,
	SAMPLE_CAUSE,
	NR_COLUMNS
};

struct payload {
	const struct selection *selection;
	struct sites sites;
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

static int earlier(const void *a, const void *b)
{
	const struct pick *x = *(void **)a, *y = *(void **)b;

	return heavier_first(y->sample->time, x->sample->time);
}

/* A pick's weight is already clipped to the filter's times; so is its span here. */
static void put_samples(struct payload *payload, GPtrArray *picks)
{
	const struct selection *selection = payload->selection;
	const struct filter *filter = selection->filter;
	uint64_t last = 0;

	g_ptr_array_sort(picks, earlier);
	for (size_t i = 0; i < picks->len; i++) {
		const struct pick *pick = picks->pdata[i];
		const struct model_sample *sample = pick->sample;
		uint64_t since = MAX(model_since(sample), filter->from);
		uint64_t time = MIN(sample->time, filter->until ?: UINT64_MAX);
		uint32_t leaf = payload->tree->leaves[pick - selection->picks];

		put(payload, SAMPLE_DELAY, time - last);
		put(payload, SAMPLE_SPAN, time - since);
		put(payload, SAMPLE_WEIGHT, pick->weight);
		put(payload, SAMPLE_NODE, payload->numbers[leaf]);
		put(payload, SAMPLE_CAUSE, activity_cause_of(sample));
		last = time;
	}
}

static void put_threads(struct payload *payload, const GPtrArray *threads,
			json_t *list)
{
	for (size_t i = 0; i < threads->len; i++) {
		const struct activity_thread *thread = threads->pdata[i];

		put_samples(payload, thread->picks);
		json_array_append_new(
			list,
			json_pack("{s:s, s:s, s:s, s:I, s:I, s:b, s:I}", "host",
				  thread->id.host, "name", thread->id.name,
				  "process", thread->id.process, "pid",
				  (json_int_t)thread->id.pid, "tid",
				  (json_int_t)thread->id.tid, "idle",
				  thread->idle, "samples",
				  (json_int_t)thread->picks->len));
	}
}

/* Returns the threads, in the order of their samples. */
static json_t *put_processes(struct payload *payload)
{
	struct activity *activity = activity_create(payload->selection);
	json_t *list = json_array();

	for (size_t i = 0; i < activity->processes->len; i++) {
		const struct activity_process *process =
			activity->processes->pdata[i];

		put_threads(payload, process->active, list);
		put_threads(payload, process->idle, list);
	}
	activity_destroy(activity);
	return list;
}

/* Fills the columns, and returns the JSON that goes before them. */
static char *fill(struct payload *payload, const struct html_page *page)
{
	json_t *head = json_object();
	char *text;

	put_tree(payload);
	json_object_set_new(head, "nodes", json_integer(payload->nr_nodes + 1));
	json_object_set_new(head, "threads", put_processes(payload));
	json_object_set(head, "functions", payload->sites.functions);
	json_object_set_new(head, "sites", sites_json(&payload->sites));
	json_object_set_new(head, "excerpts",
			    excerpts_json(&payload->sites,
					  payload->selection->model,
					  page->listings));
	/* Last, as looking for source adds warnings. */
	json_object_set_new(head, "about",
			    about_json(page, payload->selection));
	text = json_dumps(head, JSON_COMPACT);
	json_decref(head);
	return text;
}

GString *payload_create(const struct html_page *page)
{
	struct payload payload = { .selection = page->wall.selection ?:
							page->cpu.selection };
	g_autofree char *head = NULL;
	GString *bytes;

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
