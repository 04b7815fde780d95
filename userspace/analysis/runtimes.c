// SPDX-License-Identifier: GPL-2.0
#include "analysis/runtimes.h"

#include "base/text.h"

#define LEAST_PERCENT 10

enum runtime {
	UNKNOWN,
	JAVA,
	NODE,
	DOTNET,
	NR_RUNTIMES
};

static const struct {
	const char *name;
	const char *
		files[4]; /* patterns, for a sampled binary or a process's name */
	const char *variable; /* that makes it write a perf map from its start */
} runtimes[NR_RUNTIMES] = {
	[JAVA] = { "Java", { "libjvm.so", "java" }, NULL },
	[NODE] = { "node",
		   { "libnode.so*", "node", "nodejs" },
		   "NODE_OPTIONS=--perf-basic-prof" },
	[DOTNET] = { ".NET",
		     { "libcoreclr.so", "dotnet" },
		     "DOTNET_PerfMapEnabled=1" },
};

struct suspect {
	enum runtime runtime;
	uint64_t weight;
	const struct model_sample *sample;
};

static enum runtime runtime_called(const char *name)
{
	for (enum runtime i = UNKNOWN + 1; i < NR_RUNTIMES; i++)
		for (const char *const *file = runtimes[i].files; *file; file++)
			if (g_pattern_match_simple(*file, name))
				return i;
	return UNKNOWN;
}

static uint32_t object_at(const struct model *model, uint32_t stack)
{
	return model_frame(model, model_stack(model, stack)->frame)->object;
}

static struct suspect *suspect_of(const struct model *model,
				  struct suspect *suspects,
				  const struct model_sample *sample)
{
	return &suspects[model_thread(model, sample->attr->thread)->process_id];
}

/* A program may have any name, but some sample is likely to be in the runtime's own code. */
static void identify(const struct model *model, struct suspect *suspects)
{
	g_autofree uint8_t *by_object = g_new0(uint8_t, model->objects->len);
	g_autofree uint8_t *by_stack = g_new0(uint8_t, model->stacks->len);

	for (uint32_t i = 1; i < model->objects->len; i++)
		by_object[i] = runtime_called(model_object(model, i)->name);
	for (uint32_t i = 1; i < model->stacks->len; i++)
		by_stack[i] = by_stack[model_stack(model, i)->parent] ?:
				      by_object[object_at(model, i)];
	for_each_sample(sample, model) {
		struct suspect *suspect = suspect_of(model, suspects, sample);

		suspect->runtime = suspect->runtime ?: by_stack[sample->stack];
	}
}

/* The recorder's command line with --jit, or a general one if sprof did not record it. */
static const char *command_with_jit(const struct model *model,
				    const struct model_recording *recording)
{
	json_t *words = json_object_get(recording->description, "recorder");
	g_autoptr(GString) text = g_string_new("profile");

	if (recording->converted || json_array_size(words) < 2)
		return "profile record --jit -- COMMAND";
	for (size_t i = 1; i < json_array_size(words); i++) {
		const char *word = json_string_value(json_array_get(words, i));
		g_autofree char *quoted =
			text_for_shell(model_text(model, word ?: ""));

		g_string_append_printf(text, " %s%s", quoted,
				       i == 1 ? " --jit" : "");
	}
	return model_format(model, "%s", text->str);
}

static struct runtime_advice advise(const struct model *model,
				    const struct suspect *suspect)
{
	const struct model_recording *recording =
		model_recording(model, suspect->sample->attr->recording);
	bool had_jit =
		json_is_true(json_object_get(recording->description, "jit"));
	struct runtime_advice advice = {
		.runtime = runtimes[suspect->runtime].name ?:
							     model_thread(model,
									  suspect->sample->attr->thread)
					   ->process,
	};

	if (suspect->runtime == UNKNOWN) {
		advice.remedy = "have it write a perf map or a jitdump";
	} else if (!had_jit &&
		   (suspect->runtime == JAVA ||
		    (suspect->runtime == NODE && recording->of_command))) {
		advice.remedy = "to name it:";
		advice.command = command_with_jit(model, recording);
	} else if (suspect->runtime == JAVA) {
		advice.remedy =
			"unless a warning says why, the JVM replaced it before it was asked for its names";
	} else {
		advice.remedy = "start it with:";
		advice.command = runtimes[suspect->runtime].variable;
	}
	return advice;
}

static bool has_generated_code(const struct model *model)
{
	for_each_item(const struct model_object, object, model->objects)
		if (object->kind == PROF_OBJECT_ANON && object->pid)
			return true;
	return false;
}

/* Shares the unnamed generated code out among @suspects, and returns its weight. */
static uint64_t weigh(const struct selection *selection,
		      struct suspect *suspects)
{
	const struct model *model = selection->model;
	uint64_t unnamed = 0;

	if (!has_generated_code(model))
		return 0;
	for_each_pick(pick, selection) {
		uint32_t leaf = model_leaf(model, pick->sample->stack);
		const struct model_object *object = model_object(
			model, model_function(model, leaf)->object);
		struct suspect *suspect;

		if (object->kind != PROF_OBJECT_ANON || !object->pid ||
		    !model_is_unnamed(model, leaf))
			continue;
		suspect = suspect_of(model, suspects, pick->sample);
		suspect->weight += pick->weight;
		suspect->sample = pick->sample;
		unnamed += pick->weight;
	}
	return unnamed;
}

GArray *runtimes_advise(const struct selection *selection)
{
	const struct model *model = selection->model;
	g_autofree struct suspect *suspects =
		g_new0(struct suspect, model->nr_processes + 1);
	uint64_t running = selection->weight - selection->wait_weight;
	GArray *all = array_of(struct runtime_advice);
	struct suspect heaviest[NR_RUNTIMES] = {};
	uint64_t sums[NR_RUNTIMES] = {};

	if (percent_of(weigh(selection, suspects), running) < LEAST_PERCENT)
		return all;
	identify(model, suspects);
	for (struct suspect *one = suspects;
	     one <= suspects + model->nr_processes; one++) {
		if (!one->weight)
			continue;
		if (!one->runtime)
			one->runtime = runtime_called(
				model_thread(model, one->sample->attr->thread)
					->process);
		sums[one->runtime] += one->weight;
		if (one->weight > heaviest[one->runtime].weight)
			heaviest[one->runtime] = *one;
	}
	/* Unknown runtimes may all be different ones. */
	sums[UNKNOWN] = heaviest[UNKNOWN].weight;
	for (enum runtime i = 0; i < NR_RUNTIMES; i++) {
		struct runtime_advice advice;

		if (percent_of(sums[i], running) < LEAST_PERCENT)
			continue;
		advice = advise(model, &heaviest[i]);
		advice.percent = percent_of(sums[i], running);
		g_array_append_val(all, advice);
	}
	return all;
}
