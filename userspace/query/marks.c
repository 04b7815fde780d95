// SPDX-License-Identifier: GPL-2.0
/* Finds the moments that --time gives by a label of "profile mark", or by the clock. */
#include "base/units.h"
#include "model/series.h"
#include "query/filter.h"

#define MAX_LISTED 20
#define marks_at(marks, n) (&g_array_index(marks, struct prof_note, n))

/* A line for each, with its time as --time takes it. */
static char *list(const GArray *marks)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < MIN(marks->len, MAX_LISTED); i++)
		g_string_append_printf(text, "\n  %10.6fs  %s",
				       (double)marks_at(marks, i)->time /
					       NS_PER_S,
				       marks_at(marks, i)->text);
	if (marks->len > MAX_LISTED)
		g_string_append_printf(
			text,
			"\n  and %u more; 'sprofalyze info' lists them all",
			marks->len - MAX_LISTED);
	return g_string_free(text, false);
}

/* Those called @name, or all if that is NULL. */
static GArray *find_marks(const struct model *model, const char *name)
{
	GArray *marks = array_of(struct prof_note);

	for_each_recording(recording, model)
		for_each_mark(mark, recording)
			if (!name || mark->text == name)
				g_array_append_val(marks, *mark);
	return marks;
}

static bool find(const struct model *model, const char *raw_name,
		 uint64_t *time, GError **error)
{
	const char *whose = model->recordings->len > 1 ?
				    "the series" :
				    model_recording(model, 0)->file;
	const char *name = model_text(model, raw_name);
	g_autoptr(GArray) found = find_marks(model, name);
	g_autoptr(GArray) marks = find_marks(model, NULL);
	g_autofree char *choices = NULL;

	if (!series_is_all(model))
		return fail(
			error,
			"--time: '%s' is not a time like 500ms or 1h30m, and a mark cannot apply to a sum of recordings; give times, or one file",
			name);

	if (found->len == 1) {
		*time = marks_at(found, 0)->time;
		return true;
	}

	choices = list(found->len ? found : marks);
	if (found->len)
		return fail(
			error,
			"--time: %s has the mark '%s' %u times; give one of its times instead:%s",
			whose, name, found->len, choices);
	return fail(
		error,
		"--time: '%s' is neither a time like 500ms or 1h30m nor a mark; %s has %s%s",
		name, whose, marks->len ? "these marks:" : "no marks", choices);
}

/* request_load() has put all recordings on one clock. */
static bool resolve_clock(const struct model *model, struct filter *filter,
			  GError **error)
{
	uint64_t origin = UINT64_MAX, last = 0;
	struct clock_range range = filter->clock;

	for_each_recording(recording, model) {
		if (!recording->started)
			return fail(
				error,
				"--time: %s does not say when it began; give times from its start, such as 1.5s,2m",
				recording->file);
		origin = MIN(origin, recording->started - recording->begins);
		last = MAX(last, recording->started + recording->duration);
	}
	if (!clock_range_settle(&range, origin, last, error))
		return false;
	filter->clock = (struct clock_range){};
	filter->from = range.start - MIN(origin, range.start);
	if (range.until.time)
		filter->until = MAX(range.end - MIN(origin, range.end), 1);
	return true;
}

bool marks_resolve(const struct model *model, struct filter *filter,
		   GError **error)
{
	const char *from = filter->from_mark, *until = filter->until_mark;

	if (clock_range_is_given(&filter->clock))
		return resolve_clock(model, filter, error);
	if ((from && !find(model, from, &filter->from, error)) ||
	    (until && !find(model, until, &filter->until, error)))
		return false;
	filter->from_mark = filter->until_mark = NULL;
	if ((until || (from && filter->until)) && filter->from >= filter->until)
		return fail(
			error,
			"the range of --time must end after it begins, but runs from %.3f s to %.3f s",
			(double)filter->from / NS_PER_S,
			(double)filter->until / NS_PER_S);
	return true;
}
