// SPDX-License-Identifier: GPL-2.0
/*
 * pprof's gzipped protocol buffer. Messages that follow each other are read as
 * one, so each row is written when it is first needed, and none is kept.
 */
#include <fcntl.h>
#include <pprof.pb-c.h>
#include <zlib.h>

#include "export/common.h"
#include "export/export.h"
#include "format/pairs.h"
#include "model/system.h"

/* Mappings have the model's numbers for objects, and locations for frames. */
struct writer {
	ProtobufCBuffer buffer; /* first, for append() */
	gzFile gzip;
	const struct model *model;
	size_t first_value; /* 1 to leave out the count of samples */
	GHashTable *strings;
	struct pairs functions; /* the model's, and the file's string */
	GHashTable *objects; /* see find_objects() */
	bool *mapped;
	bool *located;
	GArray *frames;
	GArray *locations;
};

/* The samples of one thread with one stack. */
struct sum {
	int64_t count;
	uint64_t weight;
};

/* An error stays with the stream until it is closed. */
static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *data)
{
	gzfwrite(data, 1, size, ((struct writer *)buffer)->gzip);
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

	if (!*object->path)
		return 0;
	if (writer->mapped[number])
		return number;

	writer->mapped[number] = true;
	mapping.id = number;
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
	return number;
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
	g_autofree char *longer = NULL;

	if (g_hash_table_lookup(writer->objects, name))
		return name;
	longer = g_strdup_printf("%s (%s)", name,
				 model_object_name(model, function));
	return g_string_chunk_insert_const(model->strings, longer);
}

static uint64_t function_id(struct writer *writer, uint32_t number,
			    const struct source_file *file)
{
	const struct model *model = writer->model;
	Pprof__Function function = PPROF__FUNCTION__INIT;
	uint32_t known = writer->functions.count;
	const char *name, *symbol;

	function.filename = file ? string_id(writer, file->path) : 0;
	function.id =
		pairs_intern(&writer->functions, number, function.filename);
	if (function.id <= known)
		return function.id;

	name = name_of(writer, number);
	symbol = model_text(model, model_function(model, number)->raw_symbol);
	function.name = string_id(writer, name);
	/* If the two are equal, pprof cuts "<...>" and "(...)" out of the name. */
	if (symbol != name || !strpbrk(name, "<("))
		function.system_name = string_id(writer, symbol);
	put_row(writer, function, &function);
	return function.id;
}

/* @frames are a real one, last, and the calls that were inlined into it. */
static uint64_t location_id(struct writer *writer, const uint32_t *frames,
			    size_t count)
{
	const struct model *model = writer->model;
	const struct prof_frame *frame = model_frame(model, *frames);
	Pprof__Location location = PPROF__LOCATION__INIT;
	g_autofree Pprof__Line **list = NULL;
	g_autofree Pprof__Line *lines = NULL;

	if (writer->located[*frames])
		return *frames;

	writer->located[*frames] = true;
	lines = g_new(Pprof__Line, count);
	list = g_new(Pprof__Line *, count);
	for (size_t i = 0; i < count; i++) {
		struct source_line line = export_line(model, frames[i]);

		list[i] = &lines[i];
		pprof__line__init(&lines[i]);
		lines[i].line = line.number;
		lines[i].function_id = function_id(
			writer, model_frame(model, frames[i])->function,
			line.file);
	}
	location.id = *frames;
	location.mapping_id = mapping_id(writer, frame->object);
	/* The format wants an address within the call, not after it. */
	if (export_has_address(model, *frames))
		location.address =
			frame->address - !!(frame->flags & PROF_FRAME_RETURN);
	location.n_line = count;
	location.line = list;
	put_row(writer, location, &location);
	return location.id;
}

static void locate(struct writer *writer, uint32_t stack)
{
	const struct model *model = writer->model;
	const uint32_t *frames;

	export_unwind(model, stack, writer->frames);
	frames = (const void *)writer->frames->data;
	g_array_set_size(writer->locations, 0);
	for (size_t i = 0, first = 0; i < writer->frames->len; i++) {
		uint32_t function = model_frame(model, frames[i])->function;
		uint64_t id;

		if (model_is_inlined(model, function))
			continue;
		id = location_id(writer, frames + first, i + 1 - first);
		g_array_append_val(writer->locations, id);
		first = i + 1;
	}
}

static Pprof__Label label(struct writer *writer, const char *key,
			  const char *text, uint32_t number)
{
	Pprof__Label made = PPROF__LABEL__INIT;

	made.key = string_id(writer, key);
	made.str = string_id(writer, text);
	made.num = number;
	return made;
}

static void put_sample(struct writer *writer, uint32_t stack,
		       const struct model_thread *thread, const struct sum *sum)
{
	Pprof__Label process = label(writer, "process", thread->process, 0);
	Pprof__Label name = label(writer, "thread", thread->name, 0);
	Pprof__Label pid = label(writer, "pid", "", thread->pid);
	Pprof__Label tid = label(writer, "tid", "", thread->tid);
	Pprof__Label host = label(writer, "host", thread->host, 0);
	Pprof__Label cgroup = label(writer, "cgroup", thread->cgroup, 0);
	Pprof__Label *labels[] = { &process, &name, &pid, &tid, &host, &cgroup };
	int64_t values[] = { sum->count, MIN(sum->weight, INT64_MAX) };
	Pprof__Sample sample = PPROF__SAMPLE__INIT;

	locate(writer, stack);
	sample.n_location_id = writer->locations->len;
	sample.location_id = (void *)writer->locations->data;
	sample.n_value = G_N_ELEMENTS(values) - writer->first_value;
	sample.value = values + writer->first_value;
	sample.n_label = G_N_ELEMENTS(labels) - !*thread->cgroup;
	sample.label = labels;
	put_row(writer, sample, &sample);
}

static void put_samples(struct writer *writer,
			const struct selection *selection)
{
	g_autofree struct sum *sums = g_new0(struct sum, selection->count + 1);
	struct pairs keys;

	pairs_init(&keys);
	for (size_t i = 0; i < selection->count; i++) {
		const struct pick *pick = &selection->picks[i];
		struct sum *sum = &sums[pairs_intern(&keys, pick->sample->stack,
						     pick->sample->thread)];

		sum->count++;
		sum->weight += pick->weight;
	}
	for (uint32_t i = 1; i <= keys.count; i++)
		put_sample(writer, keys.items[i].first,
			   model_thread(writer->model, keys.items[i].second),
			   &sums[i]);
	pairs_deinit(&keys);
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

	for (size_t i = 0; i < model->recordings->len; i++) {
		uint64_t started = model_described_count(
			model_recording(model, i), "started");

		if (started && (!earliest || started < earliest))
			earliest = started;
	}
	return earliest ? earliest + selection->filter->from : 0;
}

static Pprof__ValueType value_type(struct writer *writer, const char *type,
				   const char *unit)
{
	Pprof__ValueType made = PPROF__VALUE_TYPE__INIT;

	made.type = string_id(writer, type);
	made.unit = string_id(writer, unit);
	return made;
}

static void put_header(struct writer *writer, const struct selection *selection)
{
	const struct model_event *event = selection->event;
	const char *clock = selection->filter->wall || model_is_hooked(event) ?
				    "wall" :
				    "cpu";
	Pprof__ValueType count = value_type(writer, "samples", "count");
	Pprof__ValueType weight =
		selection_is_timed(selection) ?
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

static void put_profile(const struct selection *selection, gzFile gzip)
{
	const struct model *model = selection->model;
	g_autoptr(GHashTable) strings =
		g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) frames = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint64_t));
	g_autofree bool *mapped = g_new0(bool, model->objects->len);
	g_autofree bool *located = g_new0(bool, model->frames->len);
	g_autoptr(GHashTable) objects = find_objects(selection);
	struct writer writer = {
		.buffer.append = append,
		.gzip = gzip,
		.first_value = model_is_hooked(selection->event),
		.model = model,
		.strings = strings,
		.objects = objects,
		.mapped = mapped,
		.located = located,
		.frames = frames,
		.locations = ids,
	};

	pairs_init(&writer.functions);
	string_id(&writer, "");
	put_header(&writer, selection);
	put_program(&writer, selection);
	put_samples(&writer, selection);
	pairs_deinit(&writer.functions);
}

static bool write_pprof(const struct selection *selection, FILE *out,
			GError **error)
{
	gzFile gzip = gzdopen(fcntl(fileno(out), F_DUPFD_CLOEXEC, 0), "w");
	int status;

	if (!gzip)
		return fail_errno(error, "cannot compress the output");

	put_profile(selection, gzip);
	gzerror(gzip, &status);
	if (gzclose(gzip) != Z_OK || status != Z_OK)
		return fail_errno(error, "the output is incomplete");
	return true;
}

const struct exporter pprof_exporter = {
	.name = "pprof",
	.binary = true,
	.write = write_pprof,
};
