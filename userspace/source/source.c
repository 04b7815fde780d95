// SPDX-License-Identifier: GPL-2.0
#include "source/source.h"

#include "debuginfo/lines.h"
#include "debuginfo/objfile.h"
#include "elf/demangle.h"
#include "format/pairs.h"
#include "source/object_files.h"

/* A declaration further above than this is most likely in another file. */
#define MAX_PREAMBLE 20

struct chain {
	bool known;
	uint32_t first; /* in the steps */
	uint32_t count;
};

struct source {
	bool kernel; /* its frames are looked up too */
	GArray *binaries; /* struct source_binary, by object */
	GArray *by_frame; /* struct chain */
	GArray *by_place;
	GArray *steps;
	struct pairs halves; /* object and the top of an address */
	struct pairs addresses; /* numbers the places */
	struct pairs lines; /* file and line number */
	struct pairs placements; /* frame and line, of source_place_frame() */
	GArray *placed; /* the frame that each of those gave */
	GPtrArray *files;
	GHashTable *file_numbers; /* by path; from 1 */

	/* To tell overloads apart among symbols that are no functions of the model. */
	GHashTable *noted; /* symbols, by address */
	GHashTable *signatures; /* by name: the only one, or NULL for several */
	size_t steps_noted;
	size_t functions_noted;
};

static void free_file(void *data)
{
	struct source_file *file = data;

	g_clear_pointer(&file->lines, g_array_unref);
	g_free(file->contents);
	g_free(file);
}

static void clear_binary(void *data)
{
	struct source_binary *binary = data;

	lines_close(binary->lines);
	objfile_close(binary->program);
	g_clear_error(&binary->no_program);
	g_free(binary->problem);
	g_clear_pointer(&binary->files, g_hash_table_unref);
}

static void source_destroy(struct source *source)
{
	g_hash_table_unref(source->signatures);
	g_hash_table_unref(source->noted);
	g_array_unref(source->placed);
	pairs_deinit(&source->placements);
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

void source_attach(struct model *model)
{
	struct source *source = g_new(struct source, 1);

	*source = (struct source){
		.binaries = array_of(struct source_binary),
		.by_frame = array_of(struct chain),
		.by_place = array_of(struct chain),
		.steps = array_of(struct source_step),
		.placed = array_of(uint32_t),
		.noted = g_hash_table_new(NULL, NULL),
		.signatures = g_hash_table_new(NULL, NULL),
		.files = g_ptr_array_new_with_free_func(free_file),
		.file_numbers = string_table(),
	};
	g_array_set_clear_func(source->binaries, clear_binary);
	pairs_init(&source->halves);
	pairs_init(&source->addresses);
	pairs_init(&source->lines);
	pairs_init(&source->placements);
	model->source = source;
	model->free_source = source_destroy;
}

void source_include_kernel(struct model *model)
{
	model->source->kernel = true;
}

static bool is_kernel(const struct model_object *object)
{
	return object->kind == PROF_OBJECT_KERNEL ||
	       object->kind == PROF_OBJECT_KMOD;
}

static struct source_binary *binary_of(const struct model *model,
				       uint32_t number)
{
	const struct model_object *object = model_object(model, number);
	struct source_binary *binary =
		array_slot(model->source->binaries, number);
	g_autoptr(GError) error = NULL;

	if (binary->tried || (object->kind != PROF_OBJECT_FILE &&
			      !(is_kernel(object) && model->source->kernel)))
		return binary;

	binary->tried = true;
	binary->lines = object_lines(model, number, false, &error);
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
	struct source_binary *binary = binary_of(model, object);

	binary->told = true;
	return binary->problem;
}

uint64_t source_built(const struct model *model, uint32_t object)
{
	const struct lines *lines = binary_of(model, object)->lines;

	/* The recorder sees no file for the kernel's code. */
	if (lines && is_kernel(model_object(model, object)))
		return lines_debuginfo(lines)->mtime;
	return model_object(model, object)->mtime;
}

struct objfile *source_program(const struct model *model, uint32_t object,
			       GError **error)
{
	struct source_binary *binary =
		array_slot(model->source->binaries, object);

	if (!binary->program && !binary->no_program)
		binary->program =
			object_code(model, object, &binary->no_program);
	if (binary->no_program)
		g_propagate_error(error, g_error_copy(binary->no_program));
	return binary->program;
}

bool source_has_lines(const struct model *model, uint32_t object)
{
	const struct source_binary *binary = binary_of(model, object);

	return binary->lines || binary->stored ||
	       model_object(model, object)->kind == PROF_OBJECT_SCRIPT;
}

bool source_peek_lines(const struct model *model, uint32_t object)
{
	struct source_binary *binary =
		array_slot(model->source->binaries, object);

	if (binary->tried ||
	    model_object(model, object)->kind != PROF_OBJECT_FILE)
		return source_has_lines(model, object);
	if (!binary->peeked)
		binary->lines = object_lines(model, object, true, NULL);
	binary->peeked = true;
	if (binary->lines) {
		binary->tried = true;
		binary->files = g_hash_table_new(NULL, NULL);
	}
	return binary->lines;
}

const struct lines *source_lines(const struct model *model, uint32_t object)
{
	return binary_of(model, object)->lines;
}

/* A relative path means something only within its object, or the kernel's tree. */
static uint32_t intern_file(const struct model *model, uint32_t object,
			    const char *raw)
{
	bool absolute = g_path_is_absolute(raw);
	bool shared = absolute || is_kernel(model_object(model, object)) ||
		      model_object(model, object)->kind == PROF_OBJECT_SCRIPT;
	g_autofree char *path = absolute ? g_canonicalize_filename(raw, NULL) :
					   g_strdup(raw);
	g_autofree char *name = g_path_get_basename(path);
	struct source *source = model->source;
	uint32_t number = intern_number(
		source->file_numbers,
		g_strdup_printf("%u %s", shared ? 0 : object, path),
		source->files->len + 1);
	struct source_file *file;

	if (number <= source->files->len)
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
	return number;
}

static uint32_t intern_line(const struct model *model, uint32_t object,
			    const struct lines_frame *found)
{
	GHashTable *files = binary_of(model, object)->files;
	uint32_t file;

	if (!found->file || !found->line)
		return 0;

	file = number_of(files, found->file) ?:
					       intern_number(files, found->file,
							     intern_file(model, object, found->file));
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
	chain = array_slot(source->by_place,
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
	if (!lines || !model_in_kernel(model, number))
		return lines;
	return !model_is_wchan(model, number) &&
	       lines_locate(lines, function->raw_symbol, function->size,
			    function->namesakes, function->rank, shift);
}

/* The profile has all that there is to know. */
static struct chain chain_in_script(const struct model *model, uint32_t number,
				    uint64_t line)
{
	const struct model_function *function = model_function(model, number);
	const char *path = model_object(model, function->object)->raw_path;
	struct source_step step = { function->raw_symbol, 0, function->start,
				    path };
	struct source *source = model->source;

	if (!line || line > INT32_MAX)
		return (struct chain){ .known = true };
	step.line = pairs_intern(&source->lines,
				 intern_file(model, function->object, path),
				 line);
	return (struct chain){ true,
			       g_array_append_val(source->steps, step)->len - 1,
			       1 };
}

static struct chain chain_in(const struct model *model, uint32_t function,
			     uint64_t address)
{
	uint64_t shift;

	if (model_is_script(model, function))
		return chain_in_script(model, function, address);
	if (!find_shift(model, function, &shift))
		return (struct chain){ .known = !model_in_kernel(model,
								 function) };
	return chain_at(model, model_function(model, function)->object,
			address + shift);
}

static struct chain chain_of(const struct model *model, uint32_t number)
{
	const struct prof_frame *frame = model_frame(model, number);
	struct chain *chain = array_slot(model->source->by_frame, number);

	if (!chain->known && !(frame->flags & PROF_FRAME_SIGNAL))
		*chain =
			chain_in(model, frame->function, source_address(frame));
	return *chain;
}

static size_t steps_of(const struct model *model, struct chain chain,
		       const struct source_step **steps)
{
	*steps = chain.count ? array_slot(model->source->steps, chain.first) :
			       NULL;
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

const struct source_step *source_entry(const struct model *model,
				       uint32_t function)
{
	const struct source_step *steps;
	size_t count = source_chain_in(model, function,
				       model_function(model, function)->start,
				       &steps);

	return count ? &steps[count - 1] : NULL;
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

	*(struct chain *)array_slot(model->source->by_frame, copy) = one;
}

uint32_t source_place_frame(struct model *model, uint32_t frame,
			    const char *raw_file, uint32_t line)
{
	struct prof_frame row = *model_frame(model, frame);
	const struct model_function *function =
		model_function(model, row.function);
	struct source_binary *binary = binary_of(model, row.object);
	struct source_step step = { .raw_symbol = function->raw_symbol,
				    .declared = function->declared };
	struct source *source = model->source;
	uint32_t *placed;

	binary->stored |= line;
	binary->files = binary->files ?: g_hash_table_new(NULL, NULL);
	step.line = intern_line(model, row.object,
				&(struct lines_frame){ .file = raw_file,
						       .line = line });
	placed = array_slot(source->placed, pairs_intern(&source->placements,
							 frame, step.line));
	if (*placed)
		return *placed;
	if (((struct chain *)array_slot(source->by_frame, frame))->known) {
		frame = model->frames->len;
		g_array_append_val(model->frames, row);
	}
	*(struct chain *)array_slot(source->by_frame, frame) =
		(struct chain){ true, source->steps->len, !!step.line };
	g_array_append_val(source->steps, step);
	*placed = frame;
	return frame;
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

	for_each_pointer(const struct source_file, other, files) {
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

static void note_overload(const struct model *model, const char *symbol)
{
	const char *name, *signature;
	void *known;

	if (!demangle_is_mangled(symbol) ||
	    !g_hash_table_add(model->source->noted, (char *)symbol))
		return;
	name = model_demangle(model, symbol, false);
	signature = model_demangle(model, symbol, true);
	if (g_hash_table_lookup_extended(model->source->signatures, name, NULL,
					 &known) &&
	    known != signature)
		signature = NULL;
	g_hash_table_insert(model->source->signatures, (char *)name,
			    (char *)signature);
}

const char *source_symbol_name(const struct model *model, const char *symbol)
{
	struct source *source = model->source;
	const struct source_step *steps = (void *)source->steps->data;
	const char *name = model_demangle(model, symbol, false);

	while (source->steps_noted < source->steps->len)
		note_overload(model, steps[source->steps_noted++].raw_symbol);
	while (source->functions_noted + 1 < model->functions->len)
		note_overload(model,
			      model_function(model, ++source->functions_noted)
				      ->raw_symbol);
	note_overload(model, symbol);
	if (!demangle_is_mangled(symbol) ||
	    g_hash_table_lookup(source->signatures, name))
		return name;
	return model_demangle(model, symbol, true);
}

const char *source_frame_name(const struct model *model, uint32_t frame)
{
	uint32_t function = model_frame(model, frame)->function;
	const struct source_step *steps;
	size_t count = source_chain(model, frame, &steps);

	if (count && !*model_function(model, function)->raw_symbol &&
	    *steps[count - 1].raw_symbol)
		return source_symbol_name(model, steps[count - 1].raw_symbol);
	return model_plain_name(model, function);
}

GArray *source_binaries(const struct model *model)
{
	return model->source->binaries;
}
