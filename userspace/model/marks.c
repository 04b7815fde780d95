// SPDX-License-Identifier: GPL-2.0
#include "model/marks.h"

#include "base/units.h"
#include "model/series.h"

#define MAX_LISTED 20

GArray *marks_of(const struct model_recording *recording)
{
	GArray *marks = g_array_new(false, false, sizeof(struct prof_note));

	for (size_t i = 0; i < recording->notes->len; i++)
		if (marks_at(recording->notes, i)->kind == PROF_NOTE_MARK)
			g_array_append_vals(marks,
					    marks_at(recording->notes, i), 1);
	return marks;
}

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

static GArray *all_marks(const struct model *model)
{
	GArray *all = g_array_new(false, false, sizeof(struct prof_note));

	for (size_t i = 0; i < model->recordings->len; i++) {
		g_autoptr(GArray) marks = marks_of(model_recording(model, i));

		g_array_append_vals(all, marks->data, marks->len);
	}
	return all;
}

static bool find(const struct model *model, const char *raw_name,
		 uint64_t *time, GError **error)
{
	const char *whose = model->recordings->len > 1 ?
				    "the series" :
				    model_recording(model, 0)->file;
	g_autoptr(GArray) found =
		g_array_new(false, false, sizeof(struct prof_note));
	g_autoptr(GArray) marks = all_marks(model);
	const char *name = model_text(model, raw_name);
	g_autofree char *choices = NULL;

	if (!series_is_all(model))
		return fail(
			error,
			"--time: '%s' is not a time like 500ms or 1h30m, and a mark cannot apply to a sum of recordings; give times, or one file",
			name);

	for (size_t i = 0; i < marks->len; i++)
		if (marks_at(marks, i)->text == name)
			g_array_append_vals(found, marks_at(marks, i), 1);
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

bool marks_resolve(const struct model *model, struct filter *filter,
		   GError **error)
{
	const char *from = filter->from_mark, *until = filter->until_mark;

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
