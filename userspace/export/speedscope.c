// SPDX-License-Identifier: GPL-2.0
/*
 * speedscope's JSON: a profile for each thread, heaviest first. The lists of
 * numbers are printed as they come; as json_t they would take gigabytes.
 */
#include <inttypes.h>

#include "export/common.h"
#include "export/export.h"
#include "query/calltree.h"

#define SCHEMA "https://www.speedscope.app/file-format-schema.json"

struct writer {
	const struct selection *selection;
	FILE *out;
	uint32_t *numbers; /* by function: 1 + its index in @functions, or 0 */
	GArray *functions;
	GArray *frames;
};

static void put_stack(struct writer *writer, uint32_t stack)
{
	const struct model *model = writer->selection->model;

	export_unwind(model, stack, writer->frames);
	fputc('[', writer->out);
	for (size_t i = writer->frames->len; i--;) {
		uint32_t frame = g_array_index(writer->frames, uint32_t, i);
		uint32_t function = model_common(
			model, model_frame(model, frame)->function);

		if (!writer->numbers[function])
			writer->numbers[function] =
				g_array_append_val(writer->functions, function)
					->len;
		fprintf(writer->out, "%u%c", writer->numbers[function] - 1,
			i ? ',' : ']');
	}
}

static void put_profile(struct writer *writer,
			const struct calltree_group *group, uint64_t total)
{
	const struct model_thread *thread = group->key;
	FILE *out = writer->out;

	export_sort_by_time(writer->selection->model, group->picks,
			    group->count);
	fputs("{\"type\":\"sampled\",\"name\":", out);
	export_put_json(
		out, json_sprintf("%s (TID %u) of %s (PID %u)%s", thread->name,
				  thread->tid, thread->process, thread->pid,
				  model_on_host(writer->selection->model,
						thread->host)));
	fprintf(out,
		",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRIu64
		",\n\"samples\":[",
		writer->selection->event->timed ? "nanoseconds" : "none",
		total);
	for (size_t i = 0; i < group->count; i++) {
		fputs(i ? "," : "", out);
		put_stack(writer, group->picks[i]->sample->stack);
	}
	fputs("],\n\"weights\":[", out);
	for (size_t i = 0; i < group->count; i++)
		fprintf(out, "%s%" PRIu64, i ? "," : "",
			group->picks[i]->weight);
	fputs("]}", out);
}

static void put_functions(const struct writer *writer)
{
	g_autofree const struct source_file **files =
		export_files(writer->selection);
	const struct model *model = writer->selection->model;

	for (size_t i = 0; i < writer->functions->len; i++) {
		uint32_t number = g_array_index(writer->functions, uint32_t, i);
		uint32_t object = model_function(model, number)->object;
		const char *file = files[number] ?
					   files[number]->path :
					   model_object(model, object)->path;

		fputs(i ? ",\n" : "\n", writer->out);
		export_put_json(writer->out,
				json_pack("{s:s, s:s*}", "name",
					  model_function_name(model, number),
					  "file", *file ? file : NULL));
	}
}

static bool write_speedscope(const struct selection *selection,
			     const struct export_options *options, FILE *out,
			     GError **error)
{
	const struct model *model = selection->model;
	g_autofree uint32_t *numbers = g_new0(uint32_t, model->functions->len);
	g_autoptr(GArray) used = array_of(uint32_t);
	g_autoptr(GArray) frames = array_of(uint32_t);
	struct writer writer = { selection, out, numbers, used, frames };
	struct calltree *tree =
		calltree_create(selection, calltree_by_thread, NULL);

	fputs("{\"$schema\":\"" SCHEMA "\",\"exporter\":\"sprof@" SPROF_VERSION
	      "\",\"name\":",
	      out);
	export_put_json(out, json_string(export_measure(selection)));
	fputs(",\"profiles\":[", out);
	for (size_t i = 0; i < tree->nr_groups; i++) {
		const struct calltree_group *group = &tree->groups[i];

		fputs(i ? ",\n" : "\n", out);
		put_profile(&writer, group, tree->nodes[group->root].total);
	}
	fputs("],\n\"shared\":{\"frames\":[", out);
	put_functions(&writer);
	fputs("]}}\n", out);
	calltree_destroy(tree);
	return true;
}

const struct exporter speedscope_exporter = {
	.name = "speedscope",
	.write = write_speedscope,
};
