// SPDX-License-Identifier: GPL-2.0
#include "model/model.h"

#include <inttypes.h>

#include "base/text.h"
#include "elf/demangle.h"
#include "model/covered.h"
#include "model/source.h"

/* Row 0 is there, and zero, so that 0 can mean none. */
static GArray *new_dictionary(size_t row_size)
{
	return g_array_set_size(g_array_new(false, true, row_size), 1);
}

static void clear_object(void *data)
{
	struct model_object *object = data;

	g_clear_pointer(&object->tickets, g_ptr_array_unref);
}

static void clear_recording(void *data)
{
	struct model_recording *recording = data;

	json_decref(recording->description);
	g_array_unref(recording->tallies);
	g_array_unref(recording->notes);
}

struct model *model_create(void)
{
	struct model *model = g_new(struct model, 1);

	*model = (struct model){
		.objects = new_dictionary(sizeof(struct model_object)),
		.functions = new_dictionary(sizeof(struct model_function)),
		.frames = new_dictionary(sizeof(struct prof_frame)),
		.stacks = new_dictionary(sizeof(struct model_stack)),
		.threads = new_dictionary(sizeof(struct model_thread)),
		.samples =
			g_array_new(false, false, sizeof(struct model_sample)),
		.events = g_array_new(false, false, sizeof(struct model_event)),
		.recordings = g_array_new(false, false,
					  sizeof(struct model_recording)),
		.covered = g_ptr_array_new_with_free_func(covered_free),
		.warnings = g_ptr_array_new_with_free_func(g_free),
		.strings = g_string_chunk_new(65536),
		.source = source_create(),
	};
	g_array_set_clear_func(model->objects, clear_object);
	g_array_set_clear_func(model->recordings, clear_recording);
	return model;
}

void model_destroy(struct model *model)
{
	if (!model)
		return;

	source_destroy(model->source);
	g_array_unref(model->objects);
	g_array_unref(model->functions);
	g_array_unref(model->frames);
	g_array_unref(model->stacks);
	g_array_unref(model->threads);
	g_array_unref(model->samples);
	g_array_unref(model->events);
	g_array_unref(model->recordings);
	g_ptr_array_unref(model->covered);
	g_ptr_array_unref(model->warnings);
	g_string_chunk_free(model->strings);
	g_free(model);
}

const char *model_text(const struct model *model, const char *raw)
{
	g_autofree char *text = text_printable(raw);

	return g_string_chunk_insert_const(model->strings, text);
}

const char *model_demangle(const struct model *model, const char *symbol,
			   bool with_parameters)
{
	g_autofree char *raw = with_parameters ? demangle_overload(symbol) :
						 demangle_symbol(symbol);

	return model_text(model, raw);
}

void model_warn(const struct model *model, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_ptr_array_add(model->warnings, g_strdup_vprintf(format, args));
	va_end(args);
}

guint model_hash_process(const void *thread)
{
	const struct model_thread *row = thread;

	return row->pid + g_direct_hash(row->host);
}

gboolean model_same_process(const void *a, const void *b)
{
	const struct model_thread *x = a, *y = b;

	return x->pid == y->pid && x->born == y->born && x->host == y->host;
}

guint model_hash_thread(const void *thread)
{
	const struct model_thread *row = thread;

	return row->tid + g_direct_hash(row->host);
}

/* The idle tasks of all CPUs have TID 0. */
gboolean model_same_thread(const void *a, const void *b)
{
	const struct model_thread *x = a, *y = b;

	return model_same_process(x, y) && x->tid == y->tid &&
	       (x->tid || x->name == y->name);
}

const char *model_on_host(const struct model *model, const char *host)
{
	g_autofree char *text = g_strconcat(" on ", host, NULL);

	return model->several_hosts ?
		       g_string_chunk_insert_const(model->strings, text) :
		       "";
}

const char *model_described(const struct model_recording *recording,
			    const char *key)
{
	return json_string_value(json_object_get(recording->description, key));
}

uint64_t model_described_count(const struct model_recording *recording,
			       const char *key)
{
	json_int_t count = json_integer_value(
		json_object_get(recording->description, key));

	return MAX(count, 0);
}

static const struct model_object *object_of(const struct model *model,
					    uint32_t function)
{
	return model_object(model, model_function(model, function)->object);
}

bool model_in_kernel(const struct model *model, uint32_t function)
{
	uint32_t kind = object_of(model, function)->kind;

	return kind == PROF_OBJECT_KERNEL || kind == PROF_OBJECT_KMOD;
}

const char *model_object_name(const struct model *model, uint32_t function)
{
	return object_of(model, function)->name;
}

const char *model_base_name(const struct model *model, uint32_t number)
{
	struct model_function *function = model_function(model, number);
	const char *object = model_object_name(model, number);
	g_autofree char *name = NULL;

	if (function->base_name)
		return function->base_name;

	if (function->kind == MODEL_FUNCTION_UNNAMED)
		name = g_strdup_printf("%s+0x%" PRIx64, object,
				       function->start);
	else if (function->kind == MODEL_FUNCTION_UNKNOWN)
		name = g_strdup_printf(*object == '[' ? "%s" : "[%s]", object);
	function->base_name =
		name ? g_string_chunk_insert_const(model->strings, name) :
		       model_demangle(model, function->raw_symbol, false);
	return function->base_name;
}

const char *model_local_name(const struct model *model, uint32_t number)
{
	return model_function(model, number)->local_name ?:
		       model_base_name(model, number);
}

const char *model_origin_name(const struct model *model, uint32_t number)
{
	return model_function(model, number)->origin_name ?:
		       model_base_name(model, number);
}

const char *model_plain_name(const struct model *model, uint32_t number)
{
	return model_function(model, number)->plain_name ?:
		       model_base_name(model, number);
}

const char *model_function_name(const struct model *model, uint32_t number)
{
	struct model_function *function = model_function(model, number);
	g_autofree char *name = NULL;

	if (function->kind != MODEL_FUNCTION_INLINED)
		return model_plain_name(model, number);
	if (function->name)
		return function->name;

	name = g_strconcat(model_plain_name(model, number), MODEL_INLINED,
			   NULL);
	function->name = g_string_chunk_insert_const(model->strings, name);
	return function->name;
}

const char *model_end_name(unsigned int end)
{
	static const char *const names[MODEL_END_LIMIT] = {
		[PROF_END_WHOLE] = "whole",
		[PROF_END_NONE] = "no_user_stack",
		[PROF_END_DEPTH] = "depth",
		[PROF_END_NO_RULE] = "no_rule",
		[PROF_END_UNSUPPORTED] = "unsupported",
		[PROF_END_UNREADABLE] = "unreadable",
		[PROF_END_BAD_FRAME] = "bad_frame",
		[PROF_END_NO_TABLE] = "no_table",
		[PROF_END_NO_MAPS] = "no_maps",
		[PROF_END_COMPAT] = "compat",
		[PROF_END_MOVED] = "moved",
		[PROF_END_ENTRY] = "entry",
		[MODEL_END_OTHER] = "other",
		[MODEL_END_DAMAGED] = "damaged",
	};

	return names[end];
}

const char *model_cause_name(enum prof_cause cause)
{
	static const char *const names[] = {
		[PROF_CAUSE_NONE] = "none",
		[PROF_CAUSE_RUNQUEUE] = "runqueue",
		[PROF_CAUSE_FILE] = "file",
		[PROF_CAUSE_NETWORK] = "network",
		[PROF_CAUSE_LOCK] = "lock",
		[PROF_CAUSE_PIPE] = "pipe",
		[PROF_CAUSE_CHILD] = "child",
		[PROF_CAUSE_SLEEP] = "sleep",
		[PROF_CAUSE_POLL] = "poll",
		[PROF_CAUSE_PAGING] = "paging",
		[PROF_CAUSE_OTHER] = "other",
	};

	return names[cause];
}

const char *model_state_name(enum prof_state state)
{
	static const char *const names[] = {
		[PROF_STATE_RUNNING] = "running",
		[PROF_STATE_RUNNABLE] = "runnable",
		[PROF_STATE_BLOCKED] = "blocked",
	};

	return names[state];
}
