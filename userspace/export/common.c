// SPDX-License-Identifier: GPL-2.0
#include "export/common.h"

const char *export_measure(const struct selection *selection)
{
	if (!selection_is_timed(selection))
		return selection->event->name;
	return selection->filter->wall || model_is_hooked(selection->event) ?
		       "Wall-clock time" :
		       "CPU time";
}

bool export_has_address(const struct model *model, uint32_t frame)
{
	const struct prof_frame *row = model_frame(model, frame);

	return row->address && !model_in_kernel(model, row->function) &&
	       !(model_object(model, row->object)->flags & PROF_OBJECT_UNREAD);
}

struct source_line export_line(const struct model *model, uint32_t frame)
{
	uint32_t line = source_line_of(model, frame);

	return line ? source_line(model, line) : (struct source_line){};
}

const struct source_file **export_files(const struct selection *selection)
{
	const struct model *model = selection->model;
	g_autofree bool *selected = selection_frames(selection);
	const struct source_file **files =
		g_new0(const struct source_file *, model->functions->len);

	for (size_t i = 1; i < model->frames->len; i++) {
		uint32_t function = model_frame(model, i)->function;

		if (selected[i] && !files[function])
			files[function] = export_line(model, i).file;
	}
	return files;
}

void export_unwind(const struct model *model, uint32_t stack, GArray *frames)
{
	g_array_set_size(frames, 0);
	for (; stack; stack = model_stack(model, stack)->parent)
		g_array_append_val(frames, model_stack(model, stack)->frame);
}

static int earlier_first(const void *a, const void *b, void *context)
{
	const struct model *model = context;
	const struct model_sample *x = (*(const struct pick **)a)->sample;
	const struct model_sample *y = (*(const struct pick **)b)->sample;
	uint32_t first = model_recording(model, x->recording)->leader;
	uint32_t second = model_recording(model, y->recording)->leader;

	if (first != second)
		return first < second ? -1 : 1;
	return (x->time > y->time) - (x->time < y->time);
}

void export_sort_by_time(const struct model *model, const struct pick **picks,
			 size_t count)
{
	g_qsort_with_data(picks, count, sizeof(const struct pick *),
			  earlier_first, (void *)model);
}

char *export_json(json_t *json)
{
	char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY |
					      JSON_ENSURE_ASCII);

	json_decref(json);
	return text;
}
