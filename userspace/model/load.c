// SPDX-License-Identifier: GPL-2.0
/* Turns the rows of files into a model in which nothing is missing. */
#include "model/load.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/units.h"
#include "format/reader.h"
#include "model/build.h"
#include "model/covered.h"
#include "model/events.h"
#include "model/hosts.h"
#include "model/jit.h"

struct loader {
	struct model *model;
	struct builder builder;
	struct covered_loader covered;
	struct host_choice hosts;
	const char *file;
	uint32_t input;
	bool took_stdin;
	struct model_recording *recording;
	bool skipping; /* it is not known to be from a host that was chosen */
	struct jit_names *jit; /* of that recording, if it has any */
	size_t first_sample; /* likewise */

	/* Stand-ins for what a file lacks, and markers. */
	uint32_t unknown_object;
	uint32_t unknown_frame;
	uint32_t unknown_thread;
	uint32_t cut_frame;
	uint32_t wait_frames[PROF_CAUSE_OTHER + 1];
	GHashTable *damaged_stacks; /* those whose callers were lost */
	GArray *guessed; /* bool, by stack: some frame of it is a guess */
};

static bool present(uint32_t row)
{
	return row && row != PROF_ROW_LOST;
}

static void name_generated_code(struct loader *loader)
{
	size_t doubtful;

	if (!loader->jit)
		return;
	doubtful = jit_names_apply(loader->jit, loader->first_sample);
	g_clear_pointer(&loader->jit, jit_names_destroy);
	if (doubtful)
		model_warn(
			loader->model,
			"%s: %zu of the samples ran where a perf map lists two functions, and got the later name; a jitdump would tell them apart",
			loader->file, doubtful);
}

static void end_recording(struct loader *loader)
{
	GArray *recordings = loader->model->recordings;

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
		.tallies = g_array_new(false, false, sizeof(struct prof_tally)),
		.notes = g_array_new(false, false, sizeof(struct prof_note)),
	};

	end_recording(loader);
	loader->first_sample = loader->model->samples->len;
	recording.leader = recordings->len;
	g_array_append_val(recordings, recording);
	loader->recording = model_recording(loader->model, recordings->len - 1);
	loader->skipping = loader->hosts.patterns;
	set_host(loader, NULL);
}

static void on_describe(void *context, json_t *description)
{
	struct loader *loader = context;
	struct model_recording *recording = loader->recording;
	bool first = !recording->description;

	json_decref(recording->description);
	recording->description = json_incref(description);
	recording->system_wide =
		!g_strcmp0(model_described(recording, "scope"), "system");
	recording->wall = json_is_true(json_object_get(description, "wall"));
	if (!first)
		return;
	set_host(loader, model_described(recording, "host"));
	loader->skipping = !host_choice_takes(&loader->hosts, recording->host);
}

static uint32_t on_object(void *context, const struct prof_object *row)
{
	struct loader *loader = context;
	const char *release = model_described(loader->recording, "kernel");
	uint32_t number;

	if (loader->skipping)
		return 0;
	number = builder_object(&loader->builder, row);
	if (release)
		model_object(loader->model, number)->release =
			g_string_chunk_insert_const(loader->model->strings,
						    release);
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
	uint32_t function = row->function;

	if (loader->skipping)
		return 0;
	if (row->flags & PROF_FRAME_SIGNAL) {
		stand_in.name = MODEL_SIGNAL_FRAME;
		function = add_function(loader, MODEL_FUNCTION_NAMED, stand_in);
	} else if (!present(function)) {
		function =
			add_function(loader, MODEL_FUNCTION_UNKNOWN, stand_in);
	}
	return builder_frame(&loader->builder, function, row->address,
			     row->flags);
}

static bool is_damaged(const struct loader *loader, uint32_t stack)
{
	return stack == PROF_ROW_LOST ||
	       (g_hash_table_size(loader->damaged_stacks) &&
		g_hash_table_contains(loader->damaged_stacks,
				      GUINT_TO_POINTER(stack)));
}

static bool is_guessed(const struct loader *loader, uint32_t stack)
{
	return stack < loader->guessed->len &&
	       g_array_index(loader->guessed, bool, stack);
}

/* The recorder has interned these; doing so again would double a load's cost. */
static uint32_t on_stack(void *context, const struct prof_stack *row)
{
	struct loader *loader = context;
	GArray *stacks = loader->model->stacks;
	struct model_stack stack = {
		.parent = present(row->parent) ? row->parent : 0,
		.frame = present(row->frame) ? row->frame :
					       loader->unknown_frame,
	};

	if (loader->skipping)
		return 0;
	if (is_damaged(loader, row->parent))
		g_hash_table_add(loader->damaged_stacks,
				 GUINT_TO_POINTER(stacks->len));
	if (is_guessed(loader, stack.parent) ||
	    model_frame(loader->model, stack.frame)->flags &
		    PROF_FRAME_GUESSED) {
		g_array_set_size(loader->guessed, stacks->len + 1);
		g_array_index(loader->guessed, bool, stacks->len) = true;
	}
	return g_array_append_val(stacks, stack)->len - 1;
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

	if (!present(stack))
		stack = builder_push(builder, 0, loader->unknown_frame);
	if (sample->end > PROF_END_NONE)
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
		return PROF_CAUSE_RUNQUEUE;
	return row->cause ? MIN(row->cause, PROF_CAUSE_OTHER) :
			    PROF_CAUSE_OTHER;
}

static void reach(struct model_recording *recording, uint64_t time)
{
	if (!recording->end_reason)
		recording->duration = MAX(recording->duration, time);
}

static void on_sample(void *context, const struct prof_sample *row)
{
	struct loader *loader = context;
	struct model_sample sample = {
		.time = row->time,
		.weight = row->weight,
		.span = row->span,
		.thread = present(row->thread) ? row->thread :
						 loader->unknown_thread,
		.waker = row->waker == PROF_ROW_LOST ? loader->unknown_thread :
						       row->waker,
		.recording = loader->model->recordings->len - 1,
		.cpu = MIN(row->cpu, UINT16_MAX),
		.event = MIN(row->event, UINT16_MAX),
		.flags = row->flags & ~MODEL_SAMPLE_GUESSED,
		.end = MIN(row->end, MODEL_END_OTHER),
		.state = MIN(row->state, PROF_STATE_BLOCKED),
		.cause = cause_of(row),
	};

	if (loader->skipping)
		return;
	if (is_damaged(loader, row->stack))
		sample.end = MODEL_END_DAMAGED;
	if (is_guessed(loader, row->stack))
		sample.flags |= MODEL_SAMPLE_GUESSED;
	sample.stack = marked_stack(loader, row->stack, &sample);
	g_array_append_val(loader->model->samples, sample);
	reach(loader->recording, row->time);
}

static void on_tally(void *context, const struct prof_tally *row)
{
	struct loader *loader = context;
	struct prof_tally tally = *row;

	tally.since = MIN(tally.since, tally.time);
	g_array_append_val(loader->recording->tallies, tally);
	reach(loader->recording, row->time);
}

static void warn(struct loader *loader, const char *text)
{
	model_warn(loader->model, "%s: %s", loader->file, text);
}

static void on_note(void *context, const struct prof_note *row)
{
	struct loader *loader = context;
	struct prof_note note = *row;

	note.text = model_text(loader->model, row->text);
	g_array_append_val(loader->recording->notes, note);
	if (note.kind == PROF_NOTE_WARNING && !loader->skipping)
		warn(loader, note.text);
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
	return covered_add(&((struct loader *)context)->covered, row);
}

static void on_basic_block(void *context, const struct prof_basic_block *row)
{
	covered_add_block(&((struct loader *)context)->covered, row);
}

static void on_instruction(void *context, const struct prof_instruction *row)
{
	covered_add_instruction(&((struct loader *)context)->covered, row);
}

static const struct prof_visitor visitor = {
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
	.code = on_code,
	.covered = on_covered,
	.basic_block = on_basic_block,
	.instruction = on_instruction,
};

static void warn_of_damage(struct loader *loader, uint64_t bytes)
{
	g_autofree char *size = units_format_size(bytes);
	g_autofree char *text = g_strdup_printf(
		"the file is damaged (%s %s); showing what is intact",
		bytes ? size : "parts are", bytes ? "unreadable" : "missing");

	warn(loader, text);
}

static bool check_kind(const struct loader *loader,
		       const struct model_recording *recording, GError **error)
{
	const char *kind = model_described(recording, "kind");

	return !kind || !strcmp(kind, "sampled") || !strcmp(kind, "calls") ||
	       fail(error,
		    "this profile is of the kind '%s', which only a newer sprof reads",
		    model_text(loader->model, kind));
}

/* Judges the file's recordings, which are those from @first on. */
static bool check_file(struct loader *loader, unsigned int first,
		       const struct prof_damage *damage, GError **error)
{
	/* An unfinished chunk is to be expected, unless the end came before it. */
	uint64_t bytes = damage->bytes +
			 (loader->recording->end_reason ? damage->tail : 0);

	end_recording(loader);
	if (bytes || damage->gaps)
		warn_of_damage(loader, bytes);

	for (unsigned int i = first; i < loader->model->recordings->len; i++) {
		struct model_recording *recording =
			model_recording(loader->model, i);

		if (!check_kind(loader, recording, error))
			return false;
		recording->damaged = bytes || damage->gaps;
		if (!recording->end_reason)
			warn(loader,
			     "the file is cut short, or still being recorded; showing what it holds");
	}
	return true;
}

static bool take_stdin(struct loader *loader, GError **error)
{
	if (loader->took_stdin)
		return fail(error, "it can be read only once; give '-' once");
	loader->took_stdin = true;
	return !isatty(STDIN_FILENO) ||
	       fail(error,
		    "it is a terminal; pipe a profile in, or name its file");
}

static int open_input(struct loader *loader, const char *path, GError **error)
{
	int fd;

	if (model_is_stdin(path) && !take_stdin(loader, error))
		return -1;
	fd = model_is_stdin(path) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
				    open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		fail_errno(error, "cannot open it");
	return fd;
}

static bool load_file(struct loader *loader, const char *path, GError **error)
{
	unsigned int first = loader->model->recordings->len;
	int fd = open_input(loader, path, error);
	struct prof_damage damage;
	bool ok;

	if (fd < 0)
		return false;

	ok = prof_read(fd, &visitor, loader, &damage, error);
	close(fd);
	return ok && check_file(loader, first, &damage, error);
}

static void add_stand_ins(struct loader *loader)
{
	struct builder *builder = &loader->builder;
	struct prof_object object = {
		.kind = PROF_OBJECT_ANON,
		.path = "[unknown]",
		.build_id = "",
		.problem = "",
	};

	loader->unknown_object = builder_object(builder, &object);
	loader->unknown_frame = on_frame(loader, &(struct prof_frame){});
	loader->cut_frame = builder_marker(builder, "[cut]");
	for (int cause = 1; cause <= PROF_CAUSE_OTHER; cause++) {
		g_autofree char *name =
			g_strdup_printf("[wait:%s]", model_cause_name(cause));

		loader->wait_frames[cause] = builder_marker(builder, name);
	}
}

static struct model *loader_init(struct loader *loader, char *const *hosts)
{
	*loader = (struct loader){
		.model = model_create(),
		.damaged_stacks = g_hash_table_new(NULL, NULL),
		.guessed = g_array_new(false, true, sizeof(bool)),
	};
	host_choice_init(&loader->hosts, hosts);
	builder_init(&loader->builder, loader->model);
	covered_loader_init(&loader->covered, loader->model);
	add_stand_ins(loader);
	return loader->model;
}

/* Leaves the model. */
static void loader_deinit(struct loader *loader)
{
	g_clear_pointer(&loader->jit, jit_names_destroy);
	covered_loader_deinit(&loader->covered);
	builder_deinit(&loader->builder);
	host_choice_deinit(&loader->hosts);
	g_hash_table_unref(loader->damaged_stacks);
	g_array_unref(loader->guessed);
}

/* A recorder that died at its start must not spoil a sum of many files. */
static bool skip_empty(struct loader *loader, const GError *cause, bool last)
{
	struct model *model = loader->model;

	if (cause->code != ENODATA || (last && !loader->recording))
		return false;
	warn(loader, "the file is empty, and is left out");
	model->empty_file = loader->file;
	return true;
}

static bool load_files(struct loader *loader, char *const *paths,
		       GError **error)
{
	for (; paths[loader->input]; loader->input++) {
		const char *path = paths[loader->input];
		g_autoptr(GError) cause = NULL;

		loader->file = model_text(
			loader->model,
			model_is_stdin(path) ? "standard input" : path);
		if (!load_file(loader, path, &cause) &&
		    !skip_empty(loader, cause, !paths[loader->input + 1])) {
			g_propagate_prefixed_error(error,
						   g_steal_pointer(&cause),
						   "%s: ", loader->file);
			return false;
		}
	}
	return host_choice_check(&loader->hosts, loader->model, error);
}

struct model *model_load_hosts(char *const *paths, char *const *hosts,
			       GError **error)
{
	struct loader loader;
	struct model *model = loader_init(&loader, hosts);
	bool ok = load_files(&loader, paths, error);

	loader_deinit(&loader);
	for (size_t i = 1; i < model->recordings->len; i++)
		model->several_hosts |= model_recording(model, i)->host !=
					model_recording(model, 0)->host;
	if (ok && model_merge_events(model, error))
		return model;
	model_destroy(model);
	return NULL;
}

struct follower {
	struct loader loader; /* first, as the visitor's context is both */
	struct prof_damage damage;
	model_follow_fn *follow;
	void *context;
	GError *error;
};

static bool on_caught_up(void *context)
{
	struct follower *follower = context;
	struct model_recording *recording = follower->loader.recording;
	struct model *model = follower->loader.model;

	if (!recording || (!recording->description && !model->samples->len &&
			   !model->events->len))
		return follower->follow(follower->context, NULL);
	if (model->recordings->len > 1)
		return fail(
			&follower->error,
			"it holds several recordings, and only one can be followed; 'sprofalyze report' sums them");

	if (follower->loader.jit)
		jit_names_apply(follower->loader.jit, 0);
	if (!g_strcmp0(model_described(recording, "kind"), "calls"))
		return fail(
			&follower->error,
			"it is a call profile, which does not grow; read it with cprofalyze");
	if (covered_by(model, 0) &&
	    !json_array_size(json_object_get(recording->description, "events")))
		return fail(&follower->error, "it holds " COVERED_ONLY);

	recording->damaged = follower->damage.bytes || follower->damage.gaps;
	return check_kind(&follower->loader, recording, &follower->error) &&
	       model_merge_events(model, &follower->error) &&
	       follower->follow(follower->context, model);
}

bool model_follow(int fd, const char *name, model_follow_fn *follow,
		  void *context, GError **error)
{
	struct follower follower = { .follow = follow, .context = context };
	struct loader *loader = &follower.loader;
	struct prof_visitor following = visitor;
	bool ok;

	following.caught_up = on_caught_up;
	loader_init(loader, NULL);
	loader->file = model_text(loader->model, name);
	ok = prof_read(fd, &following, &follower, &follower.damage, error);
	if (follower.error) {
		g_propagate_error(ok ? error : NULL, follower.error);
		ok = false;
	}
	if (!ok)
		g_prefix_error(error, "%s: ", loader->file);
	loader_deinit(loader);
	model_destroy(loader->model);
	return ok;
}
