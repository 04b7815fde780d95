// SPDX-License-Identifier: GPL-2.0
/*
 * Coverage from call hooks. A profile names only the functions that were called;
 * the binaries' code says which others would have been counted.
 */
#include "coverage/by_line.h"
#include "coverage/measure.h"
#include "debuginfo/objfile.h"
#include "elf/demangle.h"
#include "source/source.h"

#define STUB "@plt"

struct scan {
	struct coverage *coverage;
	const struct model *model;
	struct objfile *program;
	GArray *numbers; /* all of the file's functions */
	GHashTable *by_name; /* to a GSList of them */
	uint64_t hook;
};

static struct coverage_function *find(const struct coverage *coverage,
				      uint32_t number)
{
	return g_hash_table_lookup(coverage->by_number,
				   GUINT_TO_POINTER(number));
}

static void drop(struct coverage *coverage, size_t index)
{
	const struct coverage_function *function =
		coverage->functions->pdata[index];

	g_hash_table_remove(coverage->by_number,
			    GUINT_TO_POINTER(function->function));
	g_ptr_array_remove_index_fast(coverage->functions, index);
}

static bool has_run(const struct coverage *coverage, uint32_t number)
{
	const struct coverage_function *function = find(coverage, number);

	return function && function->state == COVERAGE_RUN;
}

static bool is_marker(const struct model *model, uint32_t number)
{
	const struct model_function *function = model_function(model, number);

	return function->kind > MODEL_FUNCTION_UNNAMED ||
	       !*model_object(model, function->object)->path;
}

/* A function that was entered before a reset or a fork has run with no call. */
static bool add_event(struct coverage *coverage, const struct selection *like,
		      const char *event, GError **error)
{
	const struct model *model = coverage->model;
	g_autofree bool *selected = NULL;
	struct selection *selection = selection_vary(like, event, false, error);

	if (!selection)
		return false;
	selected = selection_frames(selection);
	for (uint32_t i = 1; i < model->frames->len; i++) {
		uint32_t number = model_frame(model, i)->function;

		if (selected[i] && !is_marker(model, number))
			coverage_get(coverage, number)->state = COVERAGE_RUN;
	}
	for (size_t i = 0;
	     !strcmp(event, PROF_EVENT_CALLS) && i < selection->count; i++) {
		const struct pick *pick = &selection->picks[i];
		uint32_t number = model_leaf(model, pick->sample->stack);

		if (is_marker(model, number))
			coverage->uncounted =
				"some calls went into [overflow] without a name; raise CPROF_PATHS";
		else
			coverage_get(coverage, number)->calls += pick->weight;
	}
	selection_destroy(selection);
	return true;
}

static void check_recordings(struct coverage *coverage)
{
	for_each_recording(recording, coverage->model) {
		if (!model_is_complete(recording))
			coverage->uncounted = "a file is damaged or cut short";
		else if (recording->missed_calls)
			coverage->uncounted =
				"some calls or processes were not counted";
	}
}

static struct hooks_use examine(const struct scan *scan, uint32_t number,
				uint32_t subject)
{
	const struct model_function *function =
		model_function(scan->model, number);

	return hooks_examine(
		scan->program,
		&(struct recorded_function){ .name = function->raw_symbol,
					     .start = function->start,
					     .size = function->size },
		model_function(scan->model, subject)->start, scan->hook);
}

static bool reports(const struct scan *scan, uint32_t number, uint32_t subject)
{
	struct hooks_use use = examine(scan, number, subject);

	return use.entries && use.names_subject;
}

static void index_names(struct scan *scan)
{
	for_each_item(const uint32_t, number, scan->numbers) {
		const struct model_function *function =
			model_function(scan->model, *number);
		char *name = (char *)function->raw_symbol;
		GSList *namesakes = g_hash_table_lookup(scan->by_name, name);

		g_hash_table_steal(scan->by_name, name);
		g_hash_table_insert(scan->by_name, name,
				    g_slist_prepend(namesakes,
						    GUINT_TO_POINTER(*number)));
		if (!strcmp(name, HOOKS_ENTER))
			scan->hook = function->start;
	}
}

/* The hook in a clone, such as "f.part.0", reports "f". */
static void find_instrumented(struct scan *scan, GHashTable *instrumented)
{
	for_each_item(const uint32_t, number, scan->numbers) {
		const char *name =
			model_function(scan->model, *number)->raw_symbol;
		g_autofree char *original =
			g_strndup(name, demangle_original_length(name));
		GSList *each = g_hash_table_lookup(scan->by_name, original);

		if (reports(scan, *number, *number)) {
			g_hash_table_add(instrumented,
					 GUINT_TO_POINTER(*number));
		} else if (!strcmp(name, original)) {
			scan->coverage->uninstrumented +=
				*name && !g_str_has_suffix(name, STUB) &&
				!has_run(scan->coverage, *number);
		} else {
			for (; each; each = each->next)
				if (reports(scan, *number,
					    GPOINTER_TO_UINT(each->data)))
					g_hash_table_add(instrumented,
							 each->data);
		}
	}
}

static void doubt_namesakes(struct scan *scan, const char *name)
{
	for (GSList *each = g_hash_table_lookup(scan->by_name, name); each;
	     each = each->next) {
		struct coverage_function *function =
			find(scan->coverage, GPOINTER_TO_UINT(each->data));

		if (function && function->state == COVERAGE_NOT_RUN)
			function->state = COVERAGE_UNKNOWN;
	}
}

/* Hooks that were added after inlining do not count the copies in @host. */
static void doubt_inlined(struct scan *scan, uint32_t host)
{
	const struct model *model = scan->model;
	const struct model_function *function = model_function(model, host);

	if (!has_run(scan->coverage, host) ||
	    examine(scan, host, host).entries != 1)
		return;
	for (uint64_t at = function->start;
	     at - function->start < function->size;
	     at = source_next_in(model, host, at)) {
		const struct source_step *steps;
		size_t count = source_chain_in(model, host, at, &steps);

		for (size_t i = 0; i + 1 < count; i++)
			doubt_namesakes(scan, steps[i].raw_symbol);
	}
}

/*
 * Every function that ran has a hook. Warns if the disassembly missed one of those.
 */
static void check_method(const struct scan *scan, uint32_t object,
			 GHashTable *instrumented)
{
	for_each_item(const uint32_t, number, scan->numbers) {
		if (!has_run(scan->coverage, *number) ||
		    g_hash_table_contains(instrumented,
					  GUINT_TO_POINTER(*number)) ||
		    (g_hash_table_size(instrumented) &&
		     !examine(scan, *number, *number).entries))
			continue;
		model_warn(
			scan->model,
			"functions of %s that were never called may be missing: its hooks cannot all be recognised, as in %s; if it is static and stripped, give its debug file to -b",
			model_object(scan->model, object)->name,
			model_function_name(scan->model, *number));
		scan->coverage->partial = true;
		return;
	}
}

static void scan_deinit(void *data)
{
	struct scan *scan = data;

	g_hash_table_unref(scan->by_name);
	g_array_unref(scan->numbers);
}

/* Appends to @scans, if the file can be read. */
static void add_uncalled(struct coverage *coverage, uint32_t object,
			 GArray *scans)
{
	GArray *numbers = coverage_list_file(coverage, object);
	g_autoptr(GHashTable) instrumented = g_hash_table_new(NULL, NULL);
	struct scan scan = { coverage, coverage->model,
			     source_program(coverage->model, object, NULL),
			     .numbers = numbers };

	if (!numbers)
		return;
	scan.by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
					     (GDestroyNotify)g_slist_free);
	index_names(&scan);
	if (hooks_can_read(scan.program))
		find_instrumented(&scan, instrumented);
	check_method(&scan, object, instrumented);
	for_each_item(const uint32_t, number, numbers)
		if (g_hash_table_contains(instrumented,
					  GUINT_TO_POINTER(*number)))
			coverage_get(coverage, *number);
	g_array_append_val(scans, scan);
}

/* The name that @number leads to if it is a stub, or NULL. The caller frees it. */
static char *stub_target(const struct model *model, uint32_t number)
{
	const struct model_function *function = model_function(model, number);
	struct objfile *program = source_program(model, function->object, NULL);
	const char *name =
		program ? objfile_name(program, function->start).name : NULL;

	if (!name || !g_str_has_suffix(name, STUB))
		return NULL;
	return g_strndup(name, strlen(name) - strlen(STUB));
}

/* The functions that a stub in @object, for @name, may lead to. */
static GPtrArray *find_targets(const struct coverage *coverage, uint32_t object,
			       const char *name)
{
	GPtrArray *targets = g_ptr_array_new();

	for (size_t i = 0; name && i < coverage->functions->len; i++) {
		struct coverage_function *one = coverage->functions->pdata[i];
		const struct model_function *function =
			model_function(coverage->model, one->function);

		if (function->object != object &&
		    !strcmp(name, function->raw_symbol))
			g_ptr_array_add(targets, one);
	}
	return targets;
}

/*
 * In a program that is not position-independent, the address of a library's
 * function may be that of the program's stub for it, and the hook reports that.
 */
static void resolve_stubs(struct coverage *coverage)
{
	for (size_t i = coverage->functions->len; i--;) {
		struct coverage_function *stub = coverage->functions->pdata[i];
		g_autofree char *name =
			stub_target(coverage->model, stub->function);
		g_autoptr(GPtrArray) targets = find_targets(
			coverage,
			model_function(coverage->model, stub->function)->object,
			name);
		struct coverage_function **real = (void *)targets->pdata;

		if (targets->len == 1) {
			real[0]->state = COVERAGE_RUN;
			real[0]->calls += stub->calls;
			drop(coverage, i);
			continue;
		}
		for (size_t j = 0; j < targets->len; j++)
			real[j]->state = MAX(real[j]->state, COVERAGE_UNKNOWN);
	}
}

/* A system library without hooks may still appear, through its header's inlines. */
static bool may_have_hooks(const struct model *model, uint32_t object)
{
	const struct objfile *program = source_program(model, object, NULL);

	return !program || objfile_imports(program, HOOKS_ENTER);
}

/* What the system's headers gave the program is not the user's to test. */
static void drop_system(struct coverage *coverage, const bool *foreign)
{
	const struct model *model = coverage->model;

	for (size_t i = coverage->functions->len; i--;) {
		const struct coverage_function *function =
			coverage->functions->pdata[i];
		uint32_t object =
			model_function(model, function->function)->object;
		const struct source_file *file =
			foreign[object] ?
				NULL :
				coverage_place(model, function->function).file;

		if (foreign[object] || (file && file->system)) {
			drop(coverage, i);
			coverage->left_out++;
		}
	}
}

bool coverage_fill_calls(struct coverage *coverage,
			 const struct coverage_request *request, GError **error)
{
	const struct model *model = coverage->model;
	g_autofree bool *used = g_new0(bool, model->objects->len);
	g_autofree bool *foreign = system_objects(model);
	g_autoptr(GArray) scans = array_of(struct scan);
	GPtrArray *all = coverage->functions;
	uint32_t builds[2];

	g_array_set_clear_func(scans, scan_deinit);
	if (request->sampled)
		return fail(
			error,
			"a call profile has no samples; leave --sampled out");
	if (!add_event(coverage, request->selection, PROF_EVENT_CALLS, error) ||
	    !add_event(coverage, request->selection, PROF_EVENT_TIME, error))
		return false;
	check_recordings(coverage);

	for_each_pointer(const struct coverage_function, function, all)
		used[model_function(model, function->function)->object] = true;
	if (coverage_find_builds(model, used, builds))
		return fail(
			error,
			"the calls are from different builds of %s, which do not merge; give the files of one, or pick its processes with --pid",
			model_object(model, builds[0])->path);
	for (uint32_t i = 1; i < model->objects->len; i++) {
		if (!used[i] ||
		    model_object(model, i)->kind != PROF_OBJECT_FILE)
			continue;
		foreign[i] = foreign[i] && !may_have_hooks(model, i);
		if (!foreign[i])
			add_uncalled(coverage, i, scans);
	}
	/* Only then is it known which functions have run. */
	resolve_stubs(coverage);
	for_each_item(struct scan, scan, scans)
		for_each_item(const uint32_t, number, scan->numbers)
			doubt_inlined(scan, *number);
	if (!request->system)
		drop_system(coverage, foreign);

	if (coverage->uncounted)
		for_each_pointer(struct coverage_function, function, all)
			function->state =
				MAX(function->state, COVERAGE_UNKNOWN);
	return true;
}
