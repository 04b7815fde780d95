// SPDX-License-Identifier: GPL-2.0
#include "export/common.h"

const char *export_measure(const struct selection *selection)
{
	if (!selection->event->timed)
		return selection->event->name;
	return selection->filter->wall ||
			       !selection_has(selection, MODEL_HAS_STATES) ?
		       "Wall-clock time" :
		       "CPU time";
}

bool export_has_address(const struct model *model, uint32_t frame)
{
	const struct prof_frame *row = model_frame(model, frame);

	return row->address && !model_in_kernel(model, row->function) &&
	       !model_is_script(model, row->function) &&
	       !(model_object(model, row->object)->flags & PROF_OBJECT_UNREAD);
}

struct source_line export_line(const struct model *model, uint32_t frame)
{
	uint32_t line = source_line_of(model, frame);

	return line ? source_line(model, line) : (struct source_line){};
}

void export_offer_file(const struct model *model,
		       const struct source_file **files, uint32_t function,
		       const struct source_file *file)
{
	const char *declared_in = model_function(model, function)->declared_in;

	if (!files[function] || (file && !g_strcmp0(file->path, declared_in)))
		files[function] = file;
}

const struct source_file **export_files(const struct selection *selection)
{
	const struct model *model = selection->model;
	g_autofree bool *selected = selection_frames(selection);
	const struct source_file **files =
		g_new0(const struct source_file *, model->functions->len);

	for (size_t i = 1; i < model->frames->len; i++) {
		uint32_t function = model_frame(model, i)->function;

		if (selected[i])
			export_offer_file(model, files, function,
					  export_line(model, i).file);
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
	uint32_t first = model_recording(model, x->attr->recording)->leader;
	uint32_t second = model_recording(model, y->attr->recording)->leader;

	return smaller_first(first, second) ?: smaller_first(x->time, y->time);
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

void export_put_json(FILE *out, json_t *json)
{
	char *text = export_json(json);

	fputs(text, out);
	free(text);
}
