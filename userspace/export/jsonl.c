// SPDX-License-Identifier: GPL-2.0
/* A line of JSON for each sample, in time order. */
#include <inttypes.h>

#include "export/common.h"
#include "export/export.h"
#include "model/json.h"
#include "model/waits.h"

struct writer {
	const struct selection *selection;
	FILE *out;
	char **texts; /* by frame, since each is on many stacks */
	GArray *frames;
};

static json_t *frame_json(const struct model *model, uint32_t number)
{
	const struct prof_frame *frame = model_frame(model, number);
	struct source_line line = export_line(model, number);
	json_t *json = json_pack("{s:s, s:s}", "function",
				 model_plain_name(model, frame->function),
				 "object",
				 model_object_name(model, frame->function));

	/* As text: many readers keep numbers in 53 bits. */
	if (export_has_address(model, number))
		json_object_set_new(json, "address",
				    json_sprintf("0x%" PRIx64, frame->address));
	if (line.file) {
		json_object_set_new(json, "file", json_string(line.file->path));
		json_object_set_new(json, "line", json_integer(line.number));
	}
	if (model_in_kernel(model, frame->function))
		json_object_set_new(json, "kernel", json_true());
	if (model_is_inlined(model, frame->function))
		json_object_set_new(json, "inlined", json_true());
	if (frame->flags & PROF_FRAME_GUESSED)
		json_object_set_new(json, "guessed", json_true());
	return json;
}

static void add_wait(json_t *json, const struct model *model,
		     const struct model_sample *sample)
{
	json_object_set_new(json, "cause",
			    json_string(model_cause_name(sample->cause)));
	json_object_set_new(json, "span_ns",
			    model_count_json(sample->attr->span));
	if (sample->kind)
		json_object_set_new(json, "lock_kind",
				    json_string(wait_kind_name(sample->kind)));
	if (wait_timed_out(sample))
		json_object_set_new(json, "timeout", json_true());
	if (sample->retried)
		json_object_set_new(
			json, "woken_ns",
			model_count_json(wait_woken_at(model, sample)));
	if (sample->state == PROF_STATE_BLOCKED)
		json_object_set_new(json, "waker",
				    model_waker_json(model, sample));
}

static json_t *sample_json(const struct selection *selection,
			   const struct pick *pick)
{
	const struct model_sample *sample = pick->sample;
	const struct model *model = selection->model;
	const struct model_thread *thread =
		model_thread(model, sample->attr->thread);
	json_t *json = json_pack(
		"{s:o, s:i, s:s, s:o, s:s, s:o, s:b, s:s, s:s}", "time_ns",
		model_count_json(sample->time), "recording",
		sample->attr->recording, "event", selection->event->name,
		"weight", model_count_json(pick->weight), "unit",
		selection->event->unit, "cpu", model_cpu_json(sample), "kernel",
		sample->flags & PROF_SAMPLE_KERNEL, "state",
		model_state_name(sample->state), "stack_end",
		model_end_name(sample->end));

	json_object_update_new(json, model_thread_json(thread));
	if (*thread->cgroup)
		json_object_set_new(json, "cgroup",
				    json_string(thread->cgroup));
	if (sample->flags & PROF_SAMPLE_OLD_MAPS)
		json_object_set_new(json, "stale_maps", json_true());
	if (sample->state != PROF_STATE_RUNNING)
		add_wait(json, model, sample);
	return json;
}

static void put_sample(const struct writer *writer, const struct pick *pick)
{
	const struct model *model = writer->selection->model;
	char *head = export_json(sample_json(writer->selection, pick));

	/* The stack goes in before the closing brace. */
	fprintf(writer->out, "%.*s,\"stack\":[", (int)strlen(head) - 1, head);
	free(head);

	export_unwind(model, pick->sample->stack, writer->frames);
	for (size_t i = writer->frames->len; i--;) {
		uint32_t frame = g_array_index(writer->frames, uint32_t, i);

		if (!writer->texts[frame])
			writer->texts[frame] =
				export_json(frame_json(model, frame));
		fputs(writer->texts[frame], writer->out);
		fputs(i ? "," : "]}\n", writer->out);
	}
}

static bool write_jsonl(const struct selection *selection,
			const struct export_options *options, FILE *out,
			GError **error)
{
	size_t nr_frames = selection->model->frames->len;
	g_autoptr(GArray) frames = array_of(uint32_t);
	g_autofree char **texts = g_new0(char *, nr_frames);
	g_autofree const struct pick **picks =
		g_new(const struct pick *, selection->count);
	struct writer writer = { selection, out, texts, frames };

	for (size_t i = 0; i < selection->count; i++)
		picks[i] = &selection->picks[i];
	export_sort_by_time(selection->model, picks, selection->count);
	for (size_t i = 0; i < selection->count && !ferror(out); i++)
		put_sample(&writer, picks[i]);
	for (size_t i = 0; i < nr_frames; i++)
		free(texts[i]);
	return true;
}

const struct exporter jsonl_exporter = {
	.name = "jsonl",
	.write = write_jsonl,
};
