// SPDX-License-Identifier: GPL-2.0
#include "html/html.h"

#include "model/json.h"
#include "model/series.h"
#include "source/missing.h"

/* In a sum, one recording's mark says nothing of the others at that time. */
static json_t *marks_json(const struct model *model)
{
	json_t *list = json_array();

	if (!series_is_all(model))
		return list;
	for_each_recording(recording, model)
		for_each_mark(mark, recording)
			json_push(list, "{s:f, s:s}", "time",
				  (double)mark->time, "text", mark->text);
	return list;
}

static json_t *recording_json(const struct model *model,
			      const struct model_recording *recording)
{
	json_t *command = json_object_get(recording->description, "command");
	json_t *words = json_array();

	for (size_t i = 0; i < json_array_size(command); i++) {
		const char *word =
			json_string_value(json_array_get(command, i));

		json_array_append_new(
			words, json_string(model_text(model, word ?: "")));
	}
	return json_pack("{s:s, s:o, s:s, s:s, s:f, s:f, s:f}", "file",
			 recording->file, "command", words, "host",
			 recording->host, "kernel",
			 model_text(model, recording->release ?: ""), "started",
			 (double)recording->started, "begins",
			 (double)recording->begins, "ends",
			 (double)(recording->begins + recording->duration));
}

static const char *opening_clock(const struct html_page *page)
{
	if (page->opens_on == &page->path)
		return "path";
	return page->opens_on == &page->wall ? "wall" : "cpu";
}

json_t *about_json(const struct html_page *page,
		   const struct activity *activity)
{
	const struct selection *selection = activity->selection;
	const struct model_event *event = selection->event;
	const struct model *model = selection->model;
	g_autoptr(GArray) ordered = series_in_order(model);
	json_t *recordings = json_array(), *causes = json_array(), *about;

	source_warn(selection);
	for_each_item(struct model_recording, recording, ordered)
		json_array_append_new(recordings,
				      recording_json(model, recording));
	for (int cause = 0; cause < ACTIVITY_CAUSES; cause++)
		json_array_append_new(causes,
				      json_string(activity_cause_name(cause)));

	about = json_pack("{s:{s:s, s:s?, s:s?}, s:s?, s:s}", "summaries",
			  "cpu", page->cpu.summary, "wall", page->wall.summary,
			  "path", page->path.summary, "chains", page->chains,
			  "opensOn", opening_clock(page));
	json_extend(about, "{s:b, s:b, s:b, s:b, s:s, s:f}", "hooked",
		    selection_has(selection, MODEL_HAS_CALL_COUNTS), "probe",
		    event->probe, "hasSource", page->with_source, "wholeSystem",
		    activity->whole_system, "unit", event->unit, "period",
		    event->probe ? 1.0 : event->period);
	json_extend(about, "{s:s, s:f, s:f, s:o}", "event", event->name, "from",
		    (double)selection->filter->from, "until",
		    (double)selection->filter->until, "filters",
		    filters_json(selection));
	json_extend(about, "{s:o, s:o, s:o, s:o}", "causes", causes,
		    "recordings", recordings, "marks", marks_json(model),
		    "warnings", model_warnings_json(model));
	return about;
}
