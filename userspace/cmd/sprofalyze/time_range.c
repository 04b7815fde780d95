// SPDX-License-Identifier: GPL-2.0
/* Spares the loading of files that lie outside --time: a day's series is far larger than memory. */
#include "cmd/sprofalyze/sprofalyze.h"

#include <fcntl.h>
#include <unistd.h>

#include "format/glance.h"
#include "format/reader.h"
#include "load/load.h"

struct input {
	char *path;
	const char *series; /* interned; NULL unless it is a part of one */
	uint64_t offset; /* from the start of that */
	uint64_t started; /* since 1970; 0 if the file cannot be glanced at */
	uint64_t length; /* at most; UINT64_MAX if unknown */
	bool late_waits; /* it has whole waits, from the times of earlier files too */
};

static uint64_t count_at(const json_t *description, const char *key)
{
	return MAX(json_integer_value(json_object_get(description, key)), 0);
}

/* What is read from a pipe is gone. */
static int open_regular(const char *path)
{
	if (model_is_stdin(path) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC);
}

static struct input glance(char *path)
{
	struct input input = { .path = path, .length = UINT64_MAX };
	json_auto_t *description = NULL;
	int fd = open_regular(path);

	if (fd < 0)
		return input;
	description = prof_is_profile(fd) ? prof_description(fd) : NULL;
	close(fd);
	if (json_object_get(description, "offset"))
		input.series = g_intern_string(json_string_value(
			json_object_get(description, "series")));
	input.offset = count_at(description, "offset");
	input.started = count_at(description, "started");
	input.late_waits = json_is_true(json_object_get(description, "wall")) &&
			   !json_object_get(description, "open_waits");
	return input;
}

struct scan {
	uint64_t started; /* of the recording being read, as a file may hold several */
	uint64_t last;
};

static void on_description(void *context, json_t *description)
{
	((struct scan *)context)->started = count_at(description, "started");
}

static void reach(struct scan *scan, uint64_t time)
{
	scan->last = MAX(scan->last, scan->started + time);
}

static void on_sample(void *context, const struct prof_sample *row)
{
	reach(context, row->time);
}

static void on_tally(void *context, const struct prof_tally *row)
{
	reach(context, row->time);
}

static void on_note(void *context, const struct prof_note *row)
{
	reach(context, row->time);
}

/* For a file that no later part follows. This reads all of it, but keeps nothing. */
static void measure(struct input *input)
{
	static const struct prof_visitor visitor = { .describe = on_description,
						     .sample = on_sample,
						     .tally = on_tally,
						     .note = on_note };
	struct scan scan = { input->started, input->started };
	int fd = open_regular(input->path);
	struct prof_damage damage;

	if (fd < 0)
		return;
	prof_read(fd, &visitor, &scan, &damage, NULL);
	close(fd);
	input->length = scan.last - input->started;
}

static int in_order(const void *a, const void *b)
{
	const struct input *x = *(void **)a, *y = *(void **)b;

	return g_strcmp0(x->series, y->series) ?:
		       smaller_first(x->offset, y->offset);
}

/* A part ends where the next begins. Returns the offset of each series' first. */
static GHashTable *line_up(GArray *inputs)
{
	GHashTable *starts =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	g_autoptr(GPtrArray) parts = g_ptr_array_new();
	struct input *before = NULL;

	for_each_item(struct input, input, inputs)
		if (input->series)
			g_ptr_array_add(parts, input);
	g_ptr_array_sort(parts, in_order);
	for_each_pointer(struct input, part, parts) {
		if (!before || before->series != part->series)
			g_hash_table_insert(starts, (char *)part->series,
					    g_memdup2(&part->offset,
						      sizeof(part->offset)));
		else if (part->offset > before->offset)
			before->length = part->offset - before->offset;
		before = part;
	}
	return starts;
}

/* If a file cannot be glanced at, that is left until all are loaded. */
static bool settle_clock(struct clock_range *range, GArray *inputs,
			 GError **error)
{
	uint64_t first = UINT64_MAX, last = 0;

	for_each_item(struct input, input, inputs) {
		if (!input->started)
			return true;
		if (input->length == UINT64_MAX)
			measure(input);
		first = MIN(first, input->started);
		last = MAX(last, input->started + input->length);
	}
	return clock_range_settle(range, first, last, error);
}

static bool meets(const struct input *input, uint64_t begins, uint64_t from,
		  uint64_t until)
{
	return (begins < until || input->late_waits) &&
	       (from <= begins || from - begins < input->length);
}

static bool is_needed(const struct request *request, const struct input *input)
{
	const struct filter *filter = &request->filter;
	const uint64_t *start;

	if (filter->clock.end)
		return meets(input, input->started, filter->clock.start,
			     filter->clock.end);
	if (clock_range_is_given(&filter->clock) || !input->series)
		return true;
	start = g_hash_table_lookup(request->series_starts, input->series);
	return meets(input, input->offset - *start, filter->from,
		     filter->until ?: UINT64_MAX);
}

bool inputs_narrow(struct request *request, GError **error)
{
	g_autoptr(GArray) inputs = array_of(struct input);
	struct filter *filter = &request->filter;
	size_t kept = 0;

	/* A mark may be in any file, and so may the wake-up that the path follows. */
	if (!filter_picks_times(filter) || filter->from_mark ||
	    filter->until_mark || filter->critical_path || request->apart ||
	    !request->inputs[1])
		return true;
	for (char **path = request->inputs; *path; path++) {
		struct input input = glance(*path);

		g_array_append_val(inputs, input);
	}
	request->series_starts = line_up(inputs);
	if (clock_range_is_given(&filter->clock) &&
	    !settle_clock(&filter->clock, inputs, error))
		return false;
	for_each_item(const struct input, input, inputs)
		if (is_needed(request, input))
			request->inputs[kept++] = input->path;
	/* With none, there would be no model to say that nothing passes. */
	request->inputs[MAX(kept, 1)] = NULL;
	return true;
}
