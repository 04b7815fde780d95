// SPDX-License-Identifier: GPL-2.0
#include "model/model.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "elf/demangle.h"

#define LABEL_ARGS 40 /* characters */

/* Row 0 is there, and zero, so that 0 can mean none. */
static GArray *new_dictionary(size_t row_size)
{
	return g_array_set_size(g_array_new(false, true, row_size), 1);
}

static void clear_object(void *data)
{
	struct model_object *object = data;

	g_clear_pointer(&object->cache_keys, g_ptr_array_unref);
}

static void clear_recording(void *data)
{
	struct model_recording *recording = data;

	json_decref(recording->description);
	g_array_unref(recording->tallies);
	g_array_unref(recording->notes);
	g_array_unref(recording->births);
	g_bytes_unref(recording->converted);
	g_clear_pointer(&recording->events, g_array_unref);
}

static void free_covered(void *data)
{
	struct covered *covered = data;

	g_array_unref(covered->blocks);
	g_array_unref(covered->instructions);
	g_free(covered);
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
		.samples = array_of(struct model_sample),
		.events = array_of(struct model_event),
		.recordings = array_of(struct model_recording),
		.covered = g_ptr_array_new_with_free_func(free_covered),
		.attrs = attrs_create(),
		.last_tries = g_hash_table_new(NULL, NULL),
		.warnings = g_ptr_array_new_with_free_func(g_free),
		.strings = g_string_chunk_new(65536),
	};
	g_array_set_clear_func(model->objects, clear_object);
	g_array_set_clear_func(model->recordings, clear_recording);
	return model;
}

void model_destroy(struct model *model)
{
	if (!model)
		return;

	if (model->source)
		model->free_source(model->source);
	g_array_unref(model->objects);
	g_array_unref(model->functions);
	g_array_unref(model->frames);
	g_array_unref(model->stacks);
	g_array_unref(model->threads);
	g_array_unref(model->samples);
	g_array_unref(model->events);
	g_array_unref(model->recordings);
	g_ptr_array_unref(model->covered);
	attrs_destroy(model->attrs);
	g_hash_table_unref(model->last_tries);
	g_ptr_array_unref(model->warnings);
	g_string_chunk_free(model->strings);
	g_free(model);
}

const char *model_raw(const struct model *model, const char *raw)
{
	return raw ? g_string_chunk_insert_const(model->strings, raw) : NULL;
}

const char *model_format(const struct model *model, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	return model_raw(model, text);
}

const char *model_list(const struct model *model, const GPtrArray *names,
		       unsigned int most)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < MIN(names->len, most); i++)
		g_string_append_printf(text, "%s%s", i ? ", " : "",
				       (char *)names->pdata[i]);
	if (names->len > most)
		g_string_append_printf(text, " and %u more", names->len - most);
	return model_raw(model, text->str);
}

const char *model_text(const struct model *model, const char *raw)
{
	g_autofree char *text = text_printable(raw);

	return model_raw(model, text);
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

const char *model_process_label(const struct model *model,
				const struct model_thread *thread)
{
	const char *args = thread->args, *slash = strrchr(args, '/');
	g_autofree char *start = NULL;

	if (!*args)
		return thread->process;
	if (slash && slash[1] && !strchr(args, ' '))
		args = slash + 1;
	/* A script that is run directly gives the process its name, or the start of it. */
	if (!strcmp(args, thread->process) ||
	    (strlen(thread->process) == COMM_LENGTH &&
	     g_str_has_prefix(args, thread->process)))
		return model_raw(model, args);
	if (g_utf8_strlen(args, -1) <= LABEL_ARGS)
		return model_format(model, "%s %s", thread->process, args);
	start = g_utf8_substring(args, 0, LABEL_ARGS - 2);
	return model_format(model, "%s %s..", thread->process, start);
}

const char *model_thread_label(const struct model *model,
			       const struct model_thread *thread)
{
	return thread->tid == thread->pid && thread->name == thread->process ?
		       model_process_label(model, thread) :
		       thread->name;
}

const char *model_on_host(const struct model *model, const char *host)
{
	return model->several_hosts ? model_format(model, " on %s", host) : "";
}

bool model_has_event(const struct model_recording *recording,
		     const struct model_event *event)
{
	for (size_t i = 0; recording->events && i < recording->events->len; i++)
		if (g_array_index(recording->events, struct model_event, i)
			    .name == event->name)
			return true;
	return false;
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

bool model_is_wchan(const struct model *model, uint32_t number)
{
	const struct model_function *function = model_function(model, number);

	return function->kind == MODEL_FUNCTION_NAMED && !function->size &&
	       model_in_kernel(model, number);
}

const char *model_object_name(const struct model *model, uint32_t function)
{
	return object_of(model, function)->name;
}

static const char *demangled_name(const struct model *model, uint32_t number)
{
	const struct model_function *function = model_function(model, number);
	const char *object = model_object_name(model, number);

	if (function->kind == MODEL_FUNCTION_UNNAMED)
		return model_format(model, "%s+0x%" PRIx64, object,
				    function->start);
	if (function->kind == MODEL_FUNCTION_UNKNOWN)
		return *object == '[' ? object :
					model_format(model, "[%s]", object);
	if (model_is_script(model, number))
		return model_text(model, function->raw_symbol);
	return model_demangle(model, function->raw_symbol, false);
}

const char *model_base_name(const struct model *model, uint32_t number)
{
	struct model_function *function = model_function(model, number);

	if (!function->base_name)
		function->base_name = demangled_name(model, number);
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

	if (function->kind != MODEL_FUNCTION_INLINED)
		return model_plain_name(model, number);
	if (!function->name)
		function->name = model_format(model, "%s" MODEL_INLINED,
					      model_plain_name(model, number));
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
		[PROF_END_COPY] = "short_copy",
		[PROF_END_CHAIN] = "frame_pointers",
		[PROF_END_ABSENT] = "not_taken",
		[PROF_END_INTERPRETED] = "python",
		[MODEL_END_OTHER] = "other",
		[MODEL_END_DAMAGED] = "damaged",
		[MODEL_END_STACKLESS] = "stackless",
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
		[PROF_CAUSE_THROTTLED] = "throttled",
		[PROF_CAUSE_UNKNOWN] = "unknown",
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

const char *model_waker_name(enum model_waker waker)
{
	static const char *const names[] = {
		[MODEL_WAKER_THREAD] = "thread",
		[MODEL_WAKER_INTERRUPT] = "interrupt",
		[MODEL_WAKER_NOBODY] = "nobody",
		[MODEL_WAKER_UNKNOWN] = "unknown",
	};

	return names[waker];
}
