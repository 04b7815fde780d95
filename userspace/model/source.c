// SPDX-License-Identifier: GPL-2.0
#include "model/source.h"

#include "elf/lines.h"
#include "elf/program.h"
#include "format/pairs.h"
#include "model/overloads.h"
#include "model/packages.h"
#include "model/recorded.h"
#include "model/system.h"

/* The shares of a selection from which an object's lack of lines matters. */
#define OWN_PERCENT 1
#define SYSTEM_PERCENT 10

#define MOST_LISTED 3U

/* A declaration further above than this is most likely in another file. */
#define MAX_PREAMBLE 20

struct binary {
	bool tried;
	struct lines *lines;
	char *problem;
	bool stripped; /* is all that @problem says */
	bool told; /* the user has heard of @problem */
	struct program *program;
	GError *no_program;
	GHashTable *files; /* by the address of the path that @lines gave */
};

struct chain {
	bool known;
	uint32_t first; /* in the steps */
	uint32_t count;
};

struct source {
	char *const *places;
	bool kernel; /* its frames are looked up too */
	GArray *binaries; /* struct binary, by object */
	GArray *by_frame; /* struct chain */
	GArray *by_place;
	GArray *steps;
	struct pairs halves; /* object and the top of an address */
	struct pairs addresses; /* numbers the places */
	struct pairs lines; /* file and line number */
	GPtrArray *files;
	GHashTable *file_numbers; /* by path; from 1 */
	struct overloads overloads;
	size_t steps_noted; /* in @overloads */
	size_t functions_noted;
};

static void clear_binary(void *data)
{
	struct binary *binary = data;

	lines_close(binary->lines);
	program_close(binary->program);
	g_clear_error(&binary->no_program);
	g_free(binary->problem);
	g_clear_pointer(&binary->files, g_hash_table_unref);
}

struct source *source_create(void)
{
	struct source *source = g_new(struct source, 1);

	*source = (struct source){
		.binaries = g_array_new(false, true, sizeof(struct binary)),
		.by_frame = g_array_new(false, true, sizeof(struct chain)),
		.by_place = g_array_new(false, true, sizeof(struct chain)),
		.steps = g_array_new(false, false, sizeof(struct source_step)),
		.files = g_ptr_array_new_with_free_func(g_free),
		.file_numbers = g_hash_table_new_full(g_str_hash, g_str_equal,
						      g_free, NULL),
	};
	g_array_set_clear_func(source->binaries, clear_binary);
	pairs_init(&source->halves);
	pairs_init(&source->addresses);
	pairs_init(&source->lines);
	overloads_init(&source->overloads);
	return source;
}

void source_destroy(struct source *source)
{
	overloads_deinit(&source->overloads);
	pairs_deinit(&source->lines);
	pairs_deinit(&source->addresses);
	pairs_deinit(&source->halves);
	g_hash_table_unref(source->file_numbers);
	g_ptr_array_unref(source->files);
	g_array_unref(source->steps);
	g_array_unref(source->by_place);
	g_array_unref(source->by_frame);
	g_array_unref(source->binaries);
	g_free(source);
}

void source_set_places(struct model *model, char *const *places)
{
	model->source->places = places;
}

void source_include_kernel(struct model *model)
{
	model->source->kernel = true;
}

/* Zeroed at first. Valid until the next call for @array. */
static void *slot(GArray *array, uint32_t index)
{
	if (index >= array->len)
		g_array_set_size(array, index + 1);
	return array->data + (size_t)index * g_array_get_element_size(array);
}

static bool is_kernel(const struct model_object *object)
{
	return object->kind == PROF_OBJECT_KERNEL ||
	       object->kind == PROF_OBJECT_KMOD;
}

static struct binary *binary_of(const struct model *model, uint32_t number)
{
	const struct model_object *object = model_object(model, number);
	struct binary *binary = slot(model->source->binaries, number);
	g_autoptr(GError) error = NULL;

	if (binary->tried || (object->kind != PROF_OBJECT_FILE &&
			      !(is_kernel(object) && model->source->kernel)))
		return binary;

	binary->tried = true;
	binary->lines = recorded_lines(model, number, model->source->places,
				       false, &error);
	if (binary->lines) {
		binary->files = g_hash_table_new(NULL, NULL);
	} else {
		binary->problem = g_strdup(error->message);
		binary->stripped = error->code == SEARCH_STRIPPED;
	}
	return binary;
}

const char *source_take_problem(const struct model *model, uint32_t object)
{
	struct binary *binary = binary_of(model, object);

	binary->told = true;
	return binary->problem;
}

uint64_t source_built(const struct model *model, uint32_t object)
{
	const struct lines *lines = binary_of(model, object)->lines;

	/* The recorder sees no file for the kernel's code. */
	if (lines && is_kernel(model_object(model, object)))
		return lines_mtime(lines);
	return model_object(model, object)->mtime;
}

struct program *source_program(const struct model *model, uint32_t object,
			       GError **error)
{
	struct binary *binary = slot(model->source->binaries, object);

	if (!binary->program && !binary->no_program)
		binary->program = recorded_program(model, object,
						   model->source->places,
						   &binary->no_program);
	if (binary->no_program)
		g_propagate_error(error, g_error_copy(binary->no_program));
	return binary->program;
}

bool source_has_lines(const struct model *model, uint32_t object)
{
	return binary_of(model, object)->lines;
}

const struct lines *source_lines(const struct model *model, uint32_t object)
{
	return binary_of(model, object)->lines;
}

/* A relative path means something only within its object, or the kernel's tree. */
static uint32_t intern_file(const struct model *model, uint32_t object,
			    const char *raw)
{
	uint32_t kind = model_object(model, object)->kind;
	bool absolute = g_path_is_absolute(raw);
	bool shared = absolute || kind == PROF_OBJECT_KERNEL ||
		      kind == PROF_OBJECT_KMOD;
	g_autofree char *path = absolute ? g_canonicalize_filename(raw, NULL) :
					   g_strdup(raw);
	g_autofree char *key =
		g_strdup_printf("%u %s", shared ? 0 : object, path);
	g_autofree char *name = g_path_get_basename(path);
	struct source *source = model->source;
	uint32_t number = GPOINTER_TO_UINT(
		g_hash_table_lookup(source->file_numbers, key));
	struct source_file *file;

	if (number)
		return number;

	file = g_new(struct source_file, 1);
	*file = (struct source_file){
		.name = model_text(model, name),
		.path = model_text(model, path),
		.raw_path = raw,
		.object = object,
		.system = system_has_source(path),
	};
	g_ptr_array_add(source->files, file);
	g_hash_table_insert(source->file_numbers, g_steal_pointer(&key),
			    GUINT_TO_POINTER(source->files->len));
	return source->files->len;
}

static uint32_t intern_line(const struct model *model, uint32_t object,
			    const struct lines_frame *found)
{
	GHashTable *files = binary_of(model, object)->files;
	uint32_t file;

	if (!found->file || !found->line)
		return 0;

	file = GPOINTER_TO_UINT(g_hash_table_lookup(files, found->file));
	if (!file) {
		file = intern_file(model, object, found->file);
		g_hash_table_insert(files, (char *)found->file,
				    GUINT_TO_POINTER(file));
	}
	return pairs_intern(&model->source->lines, file, found->line);
}

static struct chain chain_at(const struct model *model, uint32_t object,
			     uint64_t address)
{
	struct lines *lines = binary_of(model, object)->lines;
	struct source *source = model->source;
	const struct lines_frame *found;
	struct chain *chain;
	uint32_t half;

	if (!lines)
		return (struct chain){ .known = true };

	half = pairs_intern(&source->halves, object, address >> 32);
	chain = slot(source->by_place,
		     pairs_intern(&source->addresses, half, address));
	if (chain->known)
		return *chain;

	*chain = (struct chain){ true, source->steps->len,
				 lines_find(lines, address, &found) };
	for (size_t i = 0; i < chain->count; i++) {
		struct source_step step = {
			found[i].function ?: "[unknown]",
			intern_line(model, object, &found[i]),
			found[i].declared, found[i].declared_in
		};

		g_array_append_val(source->steps, step);
	}
	return *chain;
}

/* What turns an address in a function's frames into one in its lines. */
static bool find_shift(const struct model *model, uint32_t number,
		       uint64_t *shift)
{
	const struct model_function *function = model_function(model, number);
	const struct lines *lines = binary_of(model, function->object)->lines;

	*shift = 0;
	return lines &&
	       (!model_in_kernel(model, number) ||
		lines_locate(lines, function->raw_symbol, function->size,
			     function->namesakes, function->rank, shift));
}

static struct chain chain_in(const struct model *model, uint32_t function,
			     uint64_t address)
{
	uint64_t shift;

	if (!find_shift(model, function, &shift))
		return (struct chain){ .known = !model_in_kernel(model,
								 function) };
	return chain_at(model, model_function(model, function)->object,
			address + shift);
}

static struct chain chain_of(const struct model *model, uint32_t number)
{
	const struct prof_frame *frame = model_frame(model, number);
	struct chain *chain = slot(model->source->by_frame, number);

	if (!chain->known && !(frame->flags & PROF_FRAME_SIGNAL))
		*chain =
			chain_in(model, frame->function, source_address(frame));
	return *chain;
}

static size_t steps_of(const struct model *model, struct chain chain,
		       const struct source_step **steps)
{
	*steps = chain.count ? slot(model->source->steps, chain.first) : NULL;
	return chain.count;
}

size_t source_chain(const struct model *model, uint32_t frame,
		    const struct source_step **steps)
{
	return steps_of(model, chain_of(model, frame), steps);
}

size_t source_chain_at(const struct model *model, uint32_t object,
		       uint64_t address, const struct source_step **steps)
{
	return steps_of(model, chain_at(model, object, address), steps);
}

size_t source_chain_in(const struct model *model, uint32_t function,
		       uint64_t address, const struct source_step **steps)
{
	return steps_of(model, chain_in(model, function, address), steps);
}

uint64_t source_next_in(const struct model *model, uint32_t function,
			uint64_t address)
{
	uint32_t object = model_function(model, function)->object;
	uint64_t shift, next;

	if (!find_shift(model, function, &shift))
		return UINT64_MAX;
	next = lines_next(binary_of(model, object)->lines, address + shift);
	return next == UINT64_MAX ? next : next - shift;
}

void source_narrow(struct model *model, uint32_t copy, uint32_t frame,
		   size_t step)
{
	struct chain one = { true, chain_of(model, frame).first + step, 1 };

	*(struct chain *)slot(model->source->by_frame, copy) = one;
}

uint32_t source_line_of(const struct model *model, uint32_t frame)
{
	const struct source_step *steps;
	size_t count = source_chain(model, frame, &steps);

	return count ? steps[count - 1].line : 0;
}

struct source_line source_line(const struct model *model, uint32_t line)
{
	struct pair pair = model->source->lines.items[line];

	return (struct source_line){
		model->source->files->pdata[pair.first - 1], pair.second
	};
}

uint32_t source_first_line(uint32_t first, uint32_t declared)
{
	if (declared && declared < first && first - declared <= MAX_PREAMBLE)
		return declared;
	return first;
}

const char *source_file_label(const struct model *model,
			      const struct source_file *file)
{
	const GPtrArray *files = model->source->files;
	const char *label = g_strrstr(file->path, file->name) ?: file->path;

	for (size_t i = 0; i < files->len; i++) {
		const struct source_file *other = files->pdata[i];

		if (other->name != file->name || other->path == file->path)
			continue;
		while (label > file->path &&
		       g_str_has_suffix(other->path, label - 1))
			for (label--; label > file->path && label[-1] != '/';)
				label--;
	}
	return label;
}

uint32_t source_line_limit(const struct model *model)
{
	return model->source->lines.count + 1;
}

const char *source_step_name(const struct model *model,
			     const struct source_step *step)
{
	struct source *source = model->source;
	const struct source_step *steps = (void *)source->steps->data;

	while (source->steps_noted < source->steps->len)
		overloads_note(&source->overloads, model,
			       steps[source->steps_noted++].raw_symbol);
	while (source->functions_noted + 1 < model->functions->len)
		overloads_note(&source->overloads, model,
			       model_function(model, ++source->functions_noted)
				       ->raw_symbol);
	return overloads_name(&source->overloads, model, step->raw_symbol);
}

const char *source_frame_name(const struct model *model, uint32_t frame)
{
	uint32_t function = model_frame(model, frame)->function;
	const struct source_step *steps;
	size_t count = source_chain(model, frame, &steps);

	if (count && !*model_function(model, function)->raw_symbol)
		return source_step_name(model, &steps[count - 1]);
	return model_plain_name(model, function);
}

static uint32_t object_at(const struct model *model, uint32_t stack)
{
	return model_frame(model, model_stack(model, stack)->frame)->object;
}

/*
 * A system library is on every stack, and weighs only as the leaf. Any other
 * object weighs with all that it calls, once for each time it is entered.
 */
static uint64_t *weigh_objects(const struct selection *selection)
{
	const struct model *model = selection->model;
	g_autofree uint64_t *below = g_new0(uint64_t, model->stacks->len);
	g_autofree bool *system = system_objects(model);
	uint64_t *weights = g_new0(uint64_t, model->objects->len);

	for (size_t i = 0; i < selection->count; i++) {
		const struct pick *pick = &selection->picks[i];
		uint32_t leaf = object_at(model, pick->sample->stack);

		below[pick->sample->stack] += pick->weight;
		if (system[leaf])
			weights[leaf] +=
				pick->weight * OWN_PERCENT / SYSTEM_PERCENT;
	}
	for (size_t i = model->stacks->len - 1; i; i--) {
		uint32_t parent = model_stack(model, i)->parent;
		uint32_t object = object_at(model, i);

		below[parent] += below[i];
		if (!system[object] &&
		    (!parent || object_at(model, parent) != object))
			weights[object] += below[i];
	}
	return weights;
}

/* The lines are in the binary, so nothing else would show that these are lost. */
static void warn_of_split_files(const struct model *model, uint32_t object,
				struct binary *binary)
{
	GHashTableIter iter;
	void *name, *path;

	g_hash_table_iter_init(&iter, lines_split_files(binary->lines));
	while (!binary->told && g_hash_table_iter_next(&iter, &name, &path)) {
		if (path)
			continue;
		model_warn(
			model,
			"no inlined calls for parts of %s: %s is missing, or from another build, and no .dwp package has it",
			model_object(model, object)->name,
			model_text(model, name));
		binary->told = true;
	}
}

static void warn_of_stripped(const struct model *model, GPtrArray *names,
			     const char *remedy)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < MIN(names->len, MOST_LISTED); i++)
		g_string_append_printf(text, "%s%s", i ? ", " : "",
				       (char *)names->pdata[i]);
	if (names->len > MOST_LISTED)
		g_string_append_printf(text, " and %u more",
				       names->len - MOST_LISTED);
	if (names->len)
		model_warn(model, "no source lines for %s: %s", text->str,
			   remedy);
}

void source_warn(const struct selection *selection)
{
	const struct model *model = selection->model;
	GArray *binaries = model->source->binaries;
	g_autoptr(GPtrArray) own = g_ptr_array_new();
	g_autoptr(GPtrArray) installed = g_ptr_array_new();
	g_autofree uint64_t *weights = NULL;

	for (size_t i = 0; i < binaries->len; i++) {
		const struct model_object *object = model_object(model, i);
		struct binary *binary = slot(binaries, i);

		if (binary->lines)
			warn_of_split_files(model, i, binary);
		if (!binary->problem || binary->told)
			continue;
		if (!weights)
			weights = weigh_objects(selection);
		if (percent_of(weights[i], selection->weight) < OWN_PERCENT)
			continue;
		if (binary->stripped)
			g_ptr_array_add(packages_may_own(object) ? installed :
								   own,
					(char *)object->name);
		else
			model_warn(model, "no source lines for %s: %s",
				   object->name, binary->problem);
		binary->told = true;
	}
	warn_of_stripped(model, own,
			 own->len > 1 ? "build them with -g" :
					"build it with -g");
	warn_of_stripped(model, installed,
			 "'sprofalyze info' says what to install");
}
