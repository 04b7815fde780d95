// SPDX-License-Identifier: GPL-2.0
#include "load/visitor.h"

#include "model/covered.h"
#include "model/waits.h"
#include "source/source.h"

#define AHEAD 16 /* rows, for prefetching */

static bool present(uint32_t row)
{
	return row && row != PROF_ROW_LOST;
}

/* A script that is newer than the recording may not be what ran. */
static void date_scripts(const struct loader *loader)
{
	const struct model_recording *recording = loader->recording;

	for_each_item(struct model_object, object, loader->model->objects)
		if (!g_strcmp0(object->name, MODEL_JIT) && !object->mtime &&
		    recording->started)
			object->mtime =
				recording->started + recording->duration;
}

static void name_generated_code(struct loader *loader)
{
	size_t doubtful;

	if (!loader->jit)
		return;
	doubtful = jit_names_apply(loader->jit, loader->first_sample);
	g_clear_pointer(&loader->jit, jit_names_destroy);
	date_scripts(loader);
	if (doubtful)
		model_warn(
			loader->model,
			"%s: %zu of the samples ran where code may have just been replaced, and got the later name; a perf map has no times to tell by",
			loader->file, doubtful);
}

void loader_add_open_waits(struct loader *loader)
{
	open_rows_settle(&loader->open, loader->model, loader->first_sample,
			 loader->recording->duration);
}

void loader_end_recording(struct loader *loader)
{
	GArray *recordings = loader->model->recordings;

	if (g_hash_table_size(loader->open.threads))
		loader_add_open_waits(loader);
	open_rows_deinit(&loader->open);
	open_rows_init(&loader->open);
	name_generated_code(loader);
	if (loader->skipping)
		g_array_remove_index(recordings, recordings->len - 1);
	loader->skipping = false;
}

static void set_host(struct loader *loader, const char *raw)
{
	static const struct prof_thread unknown = { .name = "[unknown]",
						    .process = "[unknown]" };

	loader->recording->host =
		model_text(loader->model, raw && *raw ? raw : "[unknown]");
	loader->unknown_thread = builder_thread(&loader->builder, &unknown,
						loader->recording->host);
}

static void on_begin(void *context)
{
	struct loader *loader = context;
	GArray *recordings = loader->model->recordings;
	struct model_recording recording = {
		.file = loader->file,
		.input = loader->input,
		.tallies = array_of(struct prof_tally),
		.notes = array_of(struct prof_note),
		.births = array_of(struct prof_birth),
		.events = array_of(struct model_event),
	};

	loader_end_recording(loader);
	loader->first_sample = loader->model->samples->len;
	recording.leader = recordings->len;
	g_array_append_val(recordings, recording);
	loader->recording = model_recording(loader->model, recordings->len - 1);
	loader->skipping = loader->hosts;
	set_host(loader, NULL);
}

static bool takes_host(struct loader *loader, const char *host)
{
	if (!loader->hosts)
		return true;
	if (!g_ptr_array_find(loader->hosts_met, host, NULL))
		g_ptr_array_add(loader->hosts_met, (char *)host);
	for (char *const *pattern = loader->hosts; *pattern; pattern++)
		if (g_pattern_match_simple(*pattern, host))
			return true;
	return false;
}

/*
 * Most stacks come straight after their parents, where find_earlier() looks first. Rows that
 * repeat are left out, as a damaged file could have any number with one key.
 */
static void index_stacks(struct loader *loader)
{
	const struct model *model = loader->model;
	const struct model_stack *rows = model_stack(model, 0);
	size_t count = 0;

	for (uint32_t i = loader->first_stack; i < model->stacks->len; i++)
		count += rows[i].parent != i - 1;
	row_index_reserve(&loader->earlier, rows, count);
	for (uint32_t i = loader->first_stack; i < model->stacks->len; i++) {
		struct pair key = { rows[i].parent, rows[i].frame };

		if (i + AHEAD < model->stacks->len)
			row_index_prefetch(&loader->earlier,
					   row_index_key(&loader->earlier, rows,
							 i + AHEAD));
		if (rows[i].parent != i - 1 &&
		    !row_index_find(&loader->earlier, rows, key))
			row_index_add(&loader->earlier, rows, i);
	}
	loader->first_stack = model->stacks->len;
}

static void on_describe(void *context, json_t *description)
{
	struct loader *loader = context;
	struct model_recording *recording = loader->recording;
	bool first = !recording->description;

	index_stacks(loader);
	events_describe(loader->model, recording, description);
	if (!first)
		return;
	set_host(loader,
		 json_string_value(json_object_get(description, "host")));
	loader->skipping = !takes_host(loader, recording->host);
}

static uint32_t on_object(void *context, const struct prof_object *row)
{
	struct loader *loader = context;
	const char *release = loader->recording->release;
	struct prof_object dated = *row;
	uint32_t number;

	if (loader->skipping)
		return 0;
	/* A script may be edited between two recordings, so each has a build of its own. */
	if (row->kind == PROF_OBJECT_SCRIPT)
		dated.mtime = loader->recording->started;
	number = builder_object(&loader->builder, &dated);
	if (release)
		model_object(loader->model, number)->release = release;
	return number;
}

static uint32_t add_function(struct loader *loader,
			     enum model_function_kind kind,
			     struct prof_function function)
{
	if (!present(function.object))
		function.object = loader->unknown_object;
	return builder_function(&loader->builder, kind, &function);
}

static uint32_t on_function(void *context, const struct prof_function *row)
{
	struct loader *loader = context;

	if (loader->skipping)
		return 0;
	return add_function(loader,
			    *row->name ? MODEL_FUNCTION_NAMED :
					 MODEL_FUNCTION_UNNAMED,
			    *row);
}

static uint32_t on_frame(void *context, const struct prof_frame *row)
{
	struct prof_function stand_in = { .object = row->object, .name = "" };
	struct loader *loader = context;
	uint32_t function = row->function, number;

	if (loader->skipping)
		return 0;
	if (row->flags & PROF_FRAME_SIGNAL) {
		stand_in.name = MODEL_SIGNAL_FRAME;
		function = add_function(loader, MODEL_FUNCTION_NAMED, stand_in);
	} else if (!present(function)) {
		function =
			add_function(loader, MODEL_FUNCTION_UNKNOWN, stand_in);
	}
	number = builder_frame(&loader->builder, function, row->address,
			       row->flags);
	if (row->flags & PROF_FRAME_GUESSED)
		*(bool *)array_slot(loader->guessed_frames, number) = true;
	return number;
}

static bool is_damaged(const struct loader *loader, uint32_t stack)
{
	return stack == PROF_ROW_LOST ||
	       (loader->damaged_stacks &&
		g_hash_table_contains(loader->damaged_stacks,
				      GUINT_TO_POINTER(stack)));
}

static bool is_marked(const GArray *marks, uint32_t number)
{
	return number < marks->len && g_array_index(marks, bool, number);
}

/* 0 if no earlier segment has @stack. Within its own, the recorder has interned it. */
static uint32_t find_earlier(const struct loader *loader,
			     struct model_stack stack)
{
	const struct model *model = loader->model;
	uint32_t number = stack.parent + 1;

	if (number >= loader->first_stack)
		return 0;
	if (memcmp(model_stack(model, number), &stack, sizeof(stack)))
		number = row_index_find(&loader->earlier, model->stacks->data,
					(struct pair){ stack.parent,
						       stack.frame });
	return is_damaged(loader, number) ? 0 : number;
}

static uint32_t on_stack(void *context, const struct prof_stack *row)
{
	struct loader *loader = context;
	GArray *stacks = loader->model->stacks;
	struct model_stack stack = {
		.parent = present(row->parent) ? row->parent : 0,
		.frame = present(row->frame) ? row->frame :
					       loader->unknown_frame,
	};
	bool damaged = is_damaged(loader, row->parent);
	uint32_t number;

	if (loader->skipping)
		return 0;
	number = damaged ? 0 : find_earlier(loader, stack);
	if (!number) {
		number = stacks->len;
		*array_push(stacks, struct model_stack, &loader->stack_room) =
			stack;
	}
	if (damaged && !loader->damaged_stacks)
		loader->damaged_stacks = g_hash_table_new(NULL, NULL);
	if (damaged)
		g_hash_table_add(loader->damaged_stacks,
				 GUINT_TO_POINTER(number));
	if (is_marked(loader->guessed, stack.parent) ||
	    is_marked(loader->guessed_frames, stack.frame))
		*(bool *)array_slot(loader->guessed, number) = true;
	return number;
}

static uint32_t on_thread(void *context, const struct prof_thread *row)
{
	struct loader *loader = context;

	if (loader->skipping)
		return 0;
	return builder_thread(&loader->builder, row, loader->recording->host);
}

static uint32_t mark_kernel_cut(struct loader *loader, uint32_t stack)
{
	const struct model *model = loader->model;
	uint32_t user = stack;

	while (user && model_in_kernel(model, model_leaf(model, user)))
		user = model_stack(model, user)->parent;
	if (user == stack ||
	    (user && model_stack(model, user)->frame == loader->cut_frame))
		return stack;
	return builder_insert(&loader->builder, stack, user, loader->cut_frame);
}

static uint32_t marked_stack(struct loader *loader, uint32_t stack,
			     const struct model_sample *sample)
{
	struct builder *builder = &loader->builder;

	if (sample->end == MODEL_END_STACKLESS)
		stack = builder_push(builder, 0, loader->stackless_frame);
	else if (!present(stack))
		stack = builder_push(builder, 0, loader->unknown_frame);
	if (model_end_is_cut(sample->end))
		stack = builder_insert(builder, stack, 0, loader->cut_frame);
	if (sample->flags & PROF_SAMPLE_KERNEL_CUT)
		stack = mark_kernel_cut(loader, stack);
	if (sample->cause)
		stack = builder_push(builder, stack,
				     loader->wait_frames[sample->cause]);
	return stack;
}

/* Every wait has a cause, and nothing else has. */
static enum prof_cause cause_of(const struct prof_sample *row)
{
	if (row->state == PROF_STATE_RUNNING)
		return PROF_CAUSE_NONE;
	if (row->state == PROF_STATE_RUNNABLE)
		return row->cause == PROF_CAUSE_THROTTLED ? row->cause :
							    PROF_CAUSE_RUNQUEUE;
	return row->cause && row->cause < PROF_CAUSE_LIMIT ? row->cause :
							     PROF_CAUSE_OTHER;
}

static void extend_to(struct model_recording *recording, uint64_t time)
{
	if (!recording->end_reason)
		recording->duration = MAX(recording->duration, time);
}

static void on_sample(void *context, const struct prof_sample *row)
{
	struct loader *loader = context;
	struct sample_attr attr = {
		.span = row->span,
		.thread = present(row->thread) ? row->thread :
						 loader->unknown_thread,
		.waker = row->waker == PROF_ROW_LOST ? loader->unknown_thread :
						       row->waker,
		.recording = loader->model->recordings->len - 1,
		.cpu = loader->recording->cpus_unknown ?
			       MODEL_NO_CPU :
			       MIN(row->cpu, MODEL_NO_CPU),
		.event = MIN(row->event, UINT16_MAX),
	};
	struct model_sample sample = {
		.time = row->time,
		.weight = row->weight,
		.flags = row->flags & ~MODEL_SAMPLE_GUESSED,
		.end = MIN(row->end, MODEL_END_OTHER),
		.state = MIN(row->state, PROF_STATE_BLOCKED),
		.cause = cause_of(row),
		.kind = row->flags & PROF_SAMPLE_GIL &&
					cause_of(row) == PROF_CAUSE_LOCK ?
				WAIT_GIL :
				WAIT_PLAIN,
	};

	if (loader->skipping)
		return;
	sample.attr = attrs_share(loader->model->attrs, &attr);
	if (sample.cause && sample.end == PROF_END_ABSENT && !row->stack)
		sample.end = MODEL_END_STACKLESS;
	if (is_damaged(loader, row->stack))
		sample.end = MODEL_END_DAMAGED;
	if (is_marked(loader->guessed, row->stack))
		sample.flags |= MODEL_SAMPLE_GUESSED;
	sample.stack = marked_stack(loader, row->stack, &sample);
	if (open_rows_take(&loader->open, loader->model, &sample))
		return;
	if (loader->recording->lacks_wakers &&
	    sample.state == PROF_STATE_BLOCKED &&
	    !(sample.flags & PROF_SAMPLE_UNFINISHED))
		sample.flags |= MODEL_SAMPLE_WAKER_UNSEEN;
	*array_push(loader->model->samples, struct model_sample,
		    &loader->sample_room) = sample;
	extend_to(loader->recording, row->time);
}

static void on_tally(void *context, const struct prof_tally *row)
{
	struct loader *loader = context;
	struct prof_tally tally = *row;

	tally.since = MIN(tally.since, tally.time);
	g_array_append_val(loader->recording->tallies, tally);
	extend_to(loader->recording, row->time);
}

static void on_birth(void *context, const struct prof_birth *row)
{
	if (present(row->thread) && present(row->creator))
		g_array_append_vals(
			((struct loader *)context)->recording->births, row, 1);
}

static void on_note(void *context, const struct prof_note *row)
{
	struct loader *loader = context;
	struct prof_note note = *row;

	note.text = model_text(loader->model, row->text);
	g_array_append_val(loader->recording->notes, note);
	if (note.kind == PROF_NOTE_WARNING && !loader->skipping)
		model_warn(loader->model, "%s: %s", loader->file, note.text);
	if (note.kind == PROF_NOTE_END) {
		loader->recording->end_reason = note.text;
		loader->recording->duration = note.time;
	}
}

static void on_code(void *context, const struct prof_code *row)
{
	struct loader *loader = context;

	if (loader->skipping)
		return;
	if (!loader->jit)
		loader->jit = jit_names_create(&loader->builder,
					       loader->recording->host);
	jit_names_add(loader->jit, row);
}

static uint32_t on_covered(void *context, const struct prof_covered *row)
{
	return covered_add(&((struct loader *)context)->builder, row);
}

static void on_basic_block(void *context, const struct prof_basic_block *row)
{
	covered_add_block(&((struct loader *)context)->builder, row);
}

static void on_instruction(void *context, const struct prof_instruction *row)
{
	covered_add_instruction(&((struct loader *)context)->builder, row);
}

const struct prof_visitor model_visitor = {
	.begin = on_begin,
	.describe = on_describe,
	.object = on_object,
	.function = on_function,
	.frame = on_frame,
	.stack = on_stack,
	.thread = on_thread,
	.sample = on_sample,
	.tally = on_tally,
	.note = on_note,
	.birth = on_birth,
	.code = on_code,
	.covered = on_covered,
	.basic_block = on_basic_block,
	.instruction = on_instruction,
	.threaded = true,
};

static void add_stand_ins(struct loader *loader)
{
	struct builder *builder = &loader->builder;

	loader->unknown_object =
		builder_pseudo_object(builder, "[unknown]", 0, 0);
	loader->unknown_frame = on_frame(loader, &(struct prof_frame){});
	loader->cut_frame = builder_marker(builder, "[cut]");
	loader->stackless_frame = builder_marker(builder, MODEL_NO_STACK);
	loader->model->unsampled_stack = builder_push(
		builder, 0, builder_marker(builder, "[no sample]"));
	for (int cause = 1; cause < PROF_CAUSE_LIMIT; cause++)
		loader->wait_frames[cause] =
			builder_wait_marker(builder, model_cause_name(cause));
}

struct model *loader_init(struct loader *loader, char *const *hosts)
{
	*loader = (struct loader){
		.model = model_create(),
		.hosts = hosts,
		.hosts_met = g_ptr_array_new(),
		.guessed = array_of(bool),
		.guessed_frames = array_of(bool),
		.first_stack = 1,
	};
	row_index_init(&loader->earlier, sizeof(struct model_stack));
	open_rows_init(&loader->open);
	source_attach(loader->model);
	builder_init(&loader->builder, loader->model);
	add_stand_ins(loader);
	return loader->model;
}

void loader_deinit(struct loader *loader)
{
	g_clear_pointer(&loader->jit, jit_names_destroy);
	open_rows_deinit(&loader->open);
	builder_deinit(&loader->builder);
	g_ptr_array_unref(loader->hosts_met);
	g_clear_pointer(&loader->damaged_stacks, g_hash_table_unref);
	g_array_unref(loader->guessed);
	g_array_unref(loader->guessed_frames);
	row_index_deinit(&loader->earlier);
}
