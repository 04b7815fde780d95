// SPDX-License-Identifier: GPL-2.0
/*
 * pprof's gzipped protocol buffer. Messages that follow each other are read as
 * one, so each row is written when it is first needed, and none is kept.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <pprof.pb-c.h>
#include <zlib.h>

#include "export/common.h"
#include "export/pprof_rows.h"
#include "format/pairs.h"
#include "source/source.h"

/* Parca demands that the IDs of each table run 1, 2, 3, in the order of its rows. */
struct writer {
	ProtobufCBuffer buffer; /* first, for append() */
	gzFile gzip; /* NULL to only find the @size */
	uint64_t size;
	const struct model *model;
	const struct pprof_rows *rows;
	size_t first_value; /* 1 to leave out the count of samples */
	GHashTable *strings;
	GHashTable *objects; /* see find_objects() */
	struct pairs mappings; /* the model's object */
	struct pairs functions; /* the model's, and the file's string */
	struct pairs chains; /* a frame, and the chain that it was inlined into */
	struct pairs locations; /* a chain */
	GArray *frames;
	GArray *stack; /* of locations */
};

/* An error stays with the stream until it is closed. */
static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *data)
{
	struct writer *writer = (struct writer *)buffer;

	writer->size += size;
	if (writer->gzip)
		gzfwrite(data, 1, size, writer->gzip);
}

#define put_row(writer, field, row)                                       \
	do {                                                              \
		Pprof__Profile part = PPROF__PROFILE__INIT;               \
		typeof(*part.field) rows[] = { row };                     \
                                                                          \
		part.n_##field = 1;                                       \
		part.field = rows;                                        \
		pprof__profile__pack_to_buffer(&part, &(writer)->buffer); \
	} while (0)

/* @text must outlive the writer. */
static uint32_t string_id(struct writer *writer, const char *text)
{
	uint32_t id = g_hash_table_size(writer->strings);
	void *known;

	if (g_hash_table_lookup_extended(writer->strings, text, NULL, &known))
		return GPOINTER_TO_UINT(known);

	g_hash_table_insert(writer->strings, (char *)text,
			    GUINT_TO_POINTER(id));
	put_row(writer, string_table, (char *)text);
	return id;
}

static uint64_t mapping_id(struct writer *writer, uint32_t number)
{
	const struct model_object *object = model_object(writer->model, number);
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;
	uint32_t known = writer->mappings.count;

	if (!*object->path)
		return 0;
	mapping.id = pairs_intern(&writer->mappings, number, 0);
	if (mapping.id <= known)
		return mapping.id;

	/* Spanning all memory tells pprof that addresses are the file's own. */
	mapping.memory_limit = UINT64_MAX;
	mapping.filename = string_id(writer, object->path);
	mapping.build_id = string_id(writer, object->build_id);
	mapping.has_functions = true;
	mapping.has_filenames = source_has_lines(writer->model, number);
	mapping.has_line_numbers = mapping.has_filenames;
	mapping.has_inline_frames = mapping.has_filenames &&
				    writer->model->inlined;
	put_row(writer, mapping, &mapping);
	return mapping.id;
}

/* By a function's name: the one object that has it, or NULL if several do. */
static GHashTable *find_objects(const struct selection *selection)
{
	g_autofree bool *selected = selection_frames(selection);
	GHashTable *objects = g_hash_table_new(NULL, NULL);
	const struct model *model = selection->model;

	for (uint32_t i = 1; i < model->frames->len; i++) {
		uint32_t function = model_frame(model, i)->function;
		const char *name = model_plain_name(model, function);
		const char *object = model_object_name(model, function);
		void *known;

		if (!selected[i])
			continue;
		if (g_hash_table_lookup_extended(objects, name, NULL, &known) &&
		    known != object)
			object = NULL;
		g_hash_table_insert(objects, (char *)name, (char *)object);
	}
	return objects;
}

/* pprof adds up the functions of one name, even those of different programs. */
static const char *name_of(const struct writer *writer, uint32_t function)
{
	const struct model *model = writer->model;
	const char *name = model_plain_name(model, function);

	if (g_hash_table_lookup(writer->objects, name))
		return name;
	return model_format(model, "%s (%s)", name,
			    model_object_name(model, function));
}

/* @number is 0 for PPROF_ELIDED. */
static uint64_t function_id(struct writer *writer, uint32_t number,
			    const struct source_file *file)
{
	const struct model *model = writer->model;
	Pprof__Function function = PPROF__FUNCTION__INIT;
	uint32_t known = writer->functions.count;
	const char *name = "[elided]", *symbol = name;

	function.filename = file ? string_id(writer, file->path) : 0;
	function.id =
		pairs_intern(&writer->functions, number, function.filename);
	if (function.id <= known)
		return function.id;

	if (number) {
		name = name_of(writer, number);
		symbol = model_text(model,
				    model_function(model, number)->raw_symbol);
	}
	function.name = string_id(writer, name);
	/* If the two are equal, pprof cuts "<...>" and "(...)" out of the name. */
	if (symbol != name || !strpbrk(name, "<("))
		function.system_name = string_id(writer, symbol);
	put_row(writer, function, &function);
	return function.id;
}

static Pprof__Line line_of(struct writer *writer, uint32_t frame)
{
	Pprof__Line made = PPROF__LINE__INIT;
	struct source_line line = {};
	uint32_t function = 0;

	if (frame != PPROF_ELIDED) {
		function = model_frame(writer->model, frame)->function;
		line = export_line(writer->model, frame);
	}
	made.line = line.number;
	made.function_id = function_id(writer, function, line.file);
	return made;
}

/* @frames are a real one, last, and the calls that were inlined into it. */
static uint64_t location_id(struct writer *writer, const uint32_t *frames,
			    size_t count)
{
	const struct model *model = writer->model;
	const struct prof_frame *frame = model_frame(model, *frames);
	Pprof__Location location = PPROF__LOCATION__INIT;
	uint32_t known = writer->locations.count, chain = 0;
	g_autofree Pprof__Line **list = NULL;
	g_autofree Pprof__Line *lines = NULL;

	for (size_t i = count; i--;)
		chain = pairs_intern(&writer->chains, frames[i], chain);
	location.id = pairs_intern(&writer->locations, chain, 0);
	if (location.id <= known)
		return location.id;

	lines = g_new(Pprof__Line, count);
	list = g_new(Pprof__Line *, count);
	for (size_t i = 0; i < count; i++) {
		lines[i] = line_of(writer, frames[i]);
		list[i] = &lines[i];
	}
	if (*frames != PPROF_ELIDED) {
		location.mapping_id = mapping_id(writer, frame->object);
		/* The format wants an address within the call, not after it. */
		if (!writer->rows->by_line &&
		    export_has_address(model, *frames))
			location.address = source_address(frame);
	}
	location.n_line = count;
	location.line = list;
	put_row(writer, location, &location);
	return location.id;
}

/* Whether @frames[0] is a call that was inlined into @frames[1]. */
static bool is_inlined_call(const struct model *model, const uint32_t *frames)
{
	return frames[0] != PPROF_ELIDED && frames[1] != PPROF_ELIDED &&
	       model_is_inlined(model, model_frame(model, frames[0])->function);
}

static void locate(struct writer *writer, const struct pprof_row *row)
{
	const uint32_t *frames;

	pprof_rows_unwind(writer->rows, row, writer->frames);
	frames = (const void *)writer->frames->data;
	g_array_set_size(writer->stack, 0);
	for (size_t i = 0, first = 0; i < writer->frames->len; i++) {
		uint64_t id;

		if (i + 1 < writer->frames->len &&
		    is_inlined_call(writer->model, frames + i))
			continue;
		id = location_id(writer, frames + first, i + 1 - first);
		g_array_append_val(writer->stack, id);
		first = i + 1;
	}
}

static void put_sample(struct writer *writer, const struct pprof_row *row)
{
	const struct model_thread *thread = &g_array_index(writer->rows->series,
							   struct pprof_series,
							   row->series)
						     .labels;
	const struct {
		const char *key;
		const char *text;
		uint32_t number;
	} all[] = {
		{ "process", thread->process, 0 },
		{ "thread", thread->name, 0 },
		{ "pid", "", thread->pid },
		{ "tid", "", thread->tid },
		{ "host", thread->host, 0 },
		{ "cgroup", thread->cgroup, 0 },
	};
	Pprof__Label labels[G_N_ELEMENTS(all)], *list[G_N_ELEMENTS(all)];
	int64_t values[] = { row->count, MIN(row->weight, INT64_MAX) };
	Pprof__Sample sample = PPROF__SAMPLE__INIT;

	for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
		if (!*all[i].text && !all[i].number)
			continue;
		pprof__label__init(&labels[i]);
		labels[i].key = string_id(writer, all[i].key);
		labels[i].str = string_id(writer, all[i].text);
		labels[i].num = all[i].number;
		list[sample.n_label++] = &labels[i];
	}
	locate(writer, row);
	sample.n_location_id = writer->stack->len;
	sample.location_id = (void *)writer->stack->data;
	sample.n_value = G_N_ELEMENTS(values) - writer->first_value;
	sample.value = values + writer->first_value;
	sample.label = list;
	put_row(writer, sample, &sample);
}

/* Readers take the first mapping for the program: give them the busiest. */
static void put_program(struct writer *writer,
			const struct selection *selection)
{
	const struct model *model = writer->model;
	g_autofree uint64_t *weights = g_new0(uint64_t, model->objects->len);
	g_autofree bool *system = system_objects(model);
	uint32_t busiest = 0;

	for (size_t i = 0; i < selection->count; i++) {
		uint32_t stack = selection->picks[i].sample->stack, own = 0;

		for (; stack; stack = model_stack(model, stack)->parent) {
			uint32_t frame = model_stack(model, stack)->frame;
			uint32_t object = model_frame(model, frame)->object;

			own = system[object] ? own : object;
		}
		weights[own] += own ? selection->picks[i].weight : 0;
		if (weights[own] > weights[busiest])
			busiest = own;
	}
	if (busiest)
		mapping_id(writer, busiest);
}

/* In nanoseconds since 1970, or 0 if no recording says. */
static int64_t start_time(const struct selection *selection)
{
	const struct model *model = selection->model;
	uint64_t earliest = 0;

	for_each_recording(recording, model)
		if (recording->started)
			earliest =
				MIN(earliest ?: UINT64_MAX, recording->started);
	return earliest ? earliest + selection->filter->from : 0;
}

static Pprof__ValueType value_type(struct writer *writer, const char *type,
				   const char *unit)
{
	Pprof__ValueType made = PPROF__VALUE_TYPE__INIT;
	g_autofree char *word = g_strdup(type);

	/* Pyroscope refuses "-", and both stores put ":" between the parts of a type. */
	g_strcanon(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
	made.type = string_id(writer, model_text(writer->model, word));
	made.unit = string_id(writer, unit);
	return made;
}

static void put_header(struct writer *writer, const struct selection *selection)
{
	const struct model_event *event = selection->event;
	const char *clock =
		selection->filter->wall ||
				!selection_has(selection, MODEL_HAS_STATES) ?
			"wall" :
			"cpu";
	Pprof__ValueType count = value_type(writer, "samples", "count");
	Pprof__ValueType weight =
		selection->event->timed ?
			value_type(writer, clock, "nanoseconds") :
			value_type(writer, event->name, event->unit);
	Pprof__ValueType *types[] = { &count, &weight };
	Pprof__Profile header = PPROF__PROFILE__INIT;

	header.n_sample_type = G_N_ELEMENTS(types) - writer->first_value;
	header.sample_type = types + writer->first_value;
	header.default_sample_type = weight.type;
	header.period_type = &weight;
	header.period = event->period;
	header.time_nanos = start_time(selection);
	header.duration_nanos = selection->duration;
	pprof__profile__pack_to_buffer(&header, &writer->buffer);
}

static void put_comments(struct writer *writer)
{
	g_autoptr(GPtrArray) notes = pprof_rows_notes(writer->rows);

	for_each_pointer(const char, note, notes)
		put_row(writer, comment, string_id(writer, note));
}

/* Returns the size before compression. Without @gzip, that is all it does. */
static uint64_t put_profile(const struct pprof_rows *rows, gzFile gzip)
{
	const struct selection *selection = rows->selection;
	g_autoptr(GHashTable) strings =
		g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) frames = array_of(uint32_t);
	g_autoptr(GArray) stack = array_of(uint64_t);
	g_autoptr(GHashTable) objects = find_objects(selection);
	struct writer writer = {
		.buffer.append = append,
		.gzip = gzip,
		.first_value = !selection_has(selection, MODEL_HAS_SAMPLING),
		.model = selection->model,
		.rows = rows,
		.strings = strings,
		.objects = objects,
		.frames = frames,
		.stack = stack,
	};
	struct pairs *tables[] = { &writer.mappings, &writer.functions,
				   &writer.chains, &writer.locations };

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		pairs_init(tables[i]);
	string_id(&writer, "");
	put_header(&writer, selection);
	put_comments(&writer);
	put_program(&writer, selection);
	for_each_item(const struct pprof_row, row, rows->rows)
		put_sample(&writer, row);
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		pairs_deinit(tables[i]);
	return writer.size;
}

static bool shrink_to_limits(struct pprof_rows *rows,
			     const struct export_options *options,
			     GError **error)
{
	g_autoptr(GPtrArray) notes = NULL;

	while (rows->rows->len > options->max_rows ||
	       put_profile(rows, NULL) > options->max_size)
		if (!pprof_rows_shrink(rows))
			return fail(
				error,
				"with one row for each series, the export still has %" PRIu64
				" bytes; raise --max-size, or lower --max-series",
				put_profile(rows, NULL));

	notes = pprof_rows_notes(rows);
	for_each_pointer(const char, note, notes)
		model_warn(rows->selection->model, "to fit the limits, %s",
			   note);
	return true;
}

static bool put_compressed(const struct pprof_rows *rows, FILE *out,
			   GError **error)
{
	gzFile gzip = gzdopen(fcntl(fileno(out), F_DUPFD_CLOEXEC, 0), "w");
	int status;

	if (!gzip)
		return fail_errno(error, "cannot compress the output");

	put_profile(rows, gzip);
	gzerror(gzip, &status);
	if (gzclose(gzip) != Z_OK || status != Z_OK)
		return fail_errno(error, "the output is incomplete");
	return true;
}

static bool write_pprof(const struct selection *selection,
			const struct export_options *options, FILE *out,
			GError **error)
{
	struct pprof_rows rows;
	bool ok;

	pprof_rows_init(&rows, selection, options);
	ok = (!options->fit || shrink_to_limits(&rows, options, error)) &&
	     put_compressed(&rows, out, error);
	pprof_rows_deinit(&rows);
	return ok;
}

const struct exporter pprof_exporter = {
	.name = "pprof",
	.binary = true,
	.can_fit = true,
	.write = write_pprof,
};
