// SPDX-License-Identifier: GPL-2.0
#include "html/about.h"

#include "model/activity.h"
#include "model/json.h"
#include "model/marks.h"
#include "model/series.h"

/* A file may hold anything under any key. */
static const char *text_of(const struct model *model, json_t *value)
{
	return model_text(model, json_string_value(value) ?: "");
}

static void add_marks(json_t *list, const struct model_recording *recording)
{
	g_autoptr(GArray) marks = marks_of(recording);

	for (size_t i = 0; i < marks->len; i++) {
		const struct prof_note *mark = marks_at(marks, i);

		json_array_append_new(list, json_pack("{s:f, s:s}", "time",
						      (double)mark->time,
						      "text", mark->text));
	}
}

/* In a sum, one recording's mark says nothing of the others at that time. */
static json_t *marks_json(const struct model *model)
{
	json_t *list = json_array();

	if (series_is_all(model))
		for (size_t i = 0; i < model->recordings->len; i++)
			add_marks(list, model_recording(model, i));
	return list;
}

static json_t *recording_json(const struct model *model,
			      const struct model_recording *recording)
{
	json_t *description = recording->description, *words = json_array();
	json_t *command = json_object_get(description, "command");

	for (size_t i = 0; i < json_array_size(command); i++)
		json_array_append_new(
			words, json_string(text_of(
				       model, json_array_get(command, i))));
	return json_pack(
		"{s:s, s:o, s:s, s:s, s:f, s:f}", "file", recording->file,
		"command", words, "host", recording->host, "kernel",
		text_of(model, json_object_get(description, "kernel")),
		"started", (double)model_described_count(recording, "started"),
		"ends", (double)(recording->begins + recording->duration));
}

json_t *about_json(const struct html_page *page,
		   const struct selection *selection)
{
	json_t *recordings = json_array();
	const struct model *model = selection->model;
	g_autoptr(GArray) ordered = series_in_order(model);
	json_t *causes = json_array();

	source_warn(selection);
	for (size_t i = 0; i < ordered->len; i++)
		json_array_append_new(
			recordings,
			recording_json(model,
				       &g_array_index(ordered,
						      struct model_recording,
						      i)));
	for (int cause = 0; cause < ACTIVITY_CAUSES; cause++)
		json_array_append_new(causes,
				      json_string(activity_cause_name(cause)));

	return json_pack(
		"{s:s, s:s?, s:b, s:b, s:b, s:b, s:s, s:f, s:f, s:f, s:o, s:o, s:o, s:o}",
		"cpuSummary", page->cpu.summary, "wallSummary",
		page->wall.summary, "opensOnWall", page->opens_on_wall,
		"hooked", model_is_hooked(selection->event), "probe",
		selection->event->probe, "hasSource", !!page->listings, "unit",
		selection->event->unit, "period",
		selection->event->probe ? 1.0 : selection->event->period,
		"from", (double)selection->filter->from, "until",
		(double)selection->filter->until, "causes", causes,
		"recordings", recordings, "marks", marks_json(model),
		"warnings", model_warnings_json(model));
}
