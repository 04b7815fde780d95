// SPDX-License-Identifier: GPL-2.0
/*
 * What must hold for every profile, tried on random ones. The truth is the list
 * of samples that a profile was written from. $SEED picks other profiles.
 */
#include <sys/mman.h>

#include "base/units.h"
#include "export/export.h"
#include "format/block.h"
#include "format/writer.h"
#include "load/load.h"
#include "view/view.h"

#define ROUNDS 40
#define PREFIX_ROUNDS 2
#define MAX_SAMPLES 200
#define MAX_DEPTH 6
#define FUNCTIONS 5 /* so few that stacks recur and share callers */
#define THREADS 4
#define THREADS_A_PROCESS 2

extern const struct view callers_view, report_view, threads_view, tree_view;

static const char *const functions[FUNCTIONS] = { "a", "b", "c", "d", "e" };
static const char *const processes[] = { "first", "second" };

struct fact {
	uint64_t time;
	uint32_t ticks; /* its weight, in periods */
	uint32_t thread;
	uint32_t cpu;
	char stack[MAX_DEPTH + 1]; /* a letter a function, root first */
	uint64_t stored; /* the size of the file once it holds this */
};

FIXTURE(profile)
{
	GRand *random;
	uint32_t seed;
	int fd;
	struct fact facts[MAX_SAMPLES];
	uint32_t count;
	struct request request;
};

typedef FIXTURE_DATA(profile) profile_t;

static void unload(profile_t *self)
{
	g_clear_pointer(&self->request.selection, selection_destroy);
	g_clear_pointer(&self->request.model, model_destroy);
}

FIXTURE_SETUP(profile)
{
	*self = (profile_t){ .seed = atoi(getenv("SEED") ?: "1"),
			     .fd = memfd_create("profile", 0),
			     .request.json = true };
	self->random = g_rand_new_with_seed(self->seed);
}

FIXTURE_TEARDOWN(profile)
{
	if (!_metadata->passed)
		TH_LOG("with SEED=%u", self->seed);
	unload(self);
	g_rand_free(self->random);
	close(self->fd);
}

static uint32_t below(profile_t *self, uint32_t limit)
{
	return g_rand_int_range(self->random, 0, limit);
}

static const char *process_of(const struct fact *fact)
{
	return processes[fact->thread / THREADS_A_PROCESS];
}

static struct fact invent(profile_t *self)
{
	struct fact fact = { .time = below(self, NS_PER_S),
			     .ticks = 1 + below(self, 3),
			     .thread = below(self, THREADS),
			     .cpu = below(self, 3) };

	for (int i = below(self, MAX_DEPTH); i >= 0; i--)
		fact.stack[i] = *functions[below(self, FUNCTIONS)];
	return fact;
}

/* Rows are added anew each time: the model must see that they are the same. */
static void write_fact(profile_t *self, struct prof_writer *writer,
		       const struct fact *fact)
{
	struct prof_object object = { .path = "/bin/app" };
	struct prof_thread thread = {
		.pid = 1 + fact->thread / THREADS_A_PROCESS,
		.tid = 1 + fact->thread,
		.name = process_of(fact),
		.process = process_of(fact),
	};
	struct prof_sample sample = { .time = fact->time,
				      .weight = fact->ticks * NS_PER_MS,
				      .thread =
					      prof_add_thread(writer, &thread),
				      .cpu = fact->cpu };

	for (const char *letter = fact->stack; *letter; letter++) {
		struct prof_function function = {
			prof_add_object(writer, &object), 16, *letter * 16,
			.name = functions[*letter - 'a']
		};
		struct prof_frame frame = {
			function.object, prof_add_function(writer, &function),
			function.start + below(self, 16), 0
		};

		sample.stack = prof_intern_stack(
			writer, sample.stack, prof_add_frame(writer, &frame));
	}
	prof_add_sample(writer, &sample);
}

static void write_profile(profile_t *self, uint32_t most)
{
	json_auto_t *description = json_pack("{s:[{s:s, s:s, s:i}]}", "events",
					     "name", "timer", "unit", "ns",
					     "period", (int)NS_PER_MS);
	struct prof_writer *writer;
	uint32_t stored = 0;

	g_assert_true(!ftruncate(self->fd, 0) && !lseek(self->fd, 0, SEEK_SET));
	writer = prof_writer_create(self->fd, description, NULL);
	self->count = 1 + below(self, most);
	for (uint32_t i = 0; i < self->count; i++) {
		self->facts[i] = invent(self);
		write_fact(self, writer, &self->facts[i]);
		if (i + 1 < self->count && below(self, 5))
			continue;
		prof_writer_flush(writer, NULL);
		while (stored <= i)
			self->facts[stored++].stored = prof_writer_size(writer);
		if (!below(self, 3))
			prof_writer_next_segment(writer, NULL);
	}
	prof_writer_destroy(writer);
}

static struct model *load(profile_t *self)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", self->fd);

	unload(self);
	self->request.model = model_load((char *[]){ path, NULL }, NULL);
	return self->request.model;
}

static bool sample_is(const struct model *model,
		      const struct model_sample *sample,
		      const struct fact *fact)
{
	const struct model_thread *thread =
		model_thread(model, sample->attr->thread);
	uint32_t stack = sample->stack;

	for (int i = strlen(fact->stack) - 1; i >= 0; i--) {
		if (!stack ||
		    *model_function_name(model, model_leaf(model, stack)) !=
			    fact->stack[i])
			return false;
		stack = model_stack(model, stack)->parent;
	}
	return !stack && sample->time == fact->time &&
	       sample->weight == fact->ticks * NS_PER_MS &&
	       sample->attr->cpu == fact->cpu &&
	       thread->tid == 1 + fact->thread &&
	       !strcmp(thread->process, process_of(fact));
}

/* Whether the file's first @size bytes read as the facts stored by then. */
static bool reads_truly(profile_t *self, uint64_t size)
{
	const struct model *model;
	uint32_t i = 0;

	g_assert_true(!ftruncate(self->fd, size));
	model = load(self);
	if (!model || model_recording(model, 0)->damaged)
		return false;
	for (; i < self->count && self->facts[i].stored <= size; i++)
		if (i >= model->samples->len ||
		    !sample_is(model, model_sample(model, i), &self->facts[i]))
			return false;
	return i == model->samples->len;
}

TEST_F(profile, samples_read_as_they_were_written)
{
	for (int round = 0; round < ROUNDS; round++) {
		write_profile(self, MAX_SAMPLES);
		ASSERT_TRUE(reads_truly(self, lseek(self->fd, 0, SEEK_END)));
	}
}

TEST_F(profile, every_prefix_holds_what_was_flushed_within_it)
{
	for (int round = 0; round < PREFIX_ROUNDS; round++) {
		write_profile(self, MAX_SAMPLES / 8);
		for (uint64_t size = lseek(self->fd, 0, SEEK_END);
		     size >= sizeof(struct prof_file_header); size--)
			ASSERT_TRUE(reads_truly(self, size));
	}
}

/* Of any length, so that every length of LEB128 and both signs of a step occur. */
static uint64_t any_number(profile_t *self)
{
	uint64_t number = g_rand_int(self->random);

	number = (number << 32 | g_rand_int(self->random)) >> below(self, 64);
	return below(self, 4) ? number : ~number;
}

static void fill_column(profile_t *self, const struct prof_block *block,
			const struct prof_column *column)
{
	static const char *const texts[] = { "", "x", "\xff\n\033", "a b;c" };
	bool blank = !below(self, 4);

	for (uint32_t row = 0; row < block->count; row++) {
		uint64_t value = blank ? 0 : any_number(self);

		if (column->coding == PROF_CODING_STRING)
			value = (uintptr_t)texts[value % G_N_ELEMENTS(texts)];
		memcpy(block->rows + row * prof_tables[block->table].row_size +
			       column->offset,
		       &value, column->size);
	}
}

static bool same_column(const struct prof_block *a, const struct prof_block *b,
			const struct prof_column *column)
{
	for (uint32_t row = 0; row < a->count; row++) {
		size_t at =
			row * prof_tables[a->table].row_size + column->offset;
		void *x = a->rows + at, *y = b->rows + at;

		if (column->coding == PROF_CODING_STRING ?
			    strcmp(*(char **)x, *(char **)y) :
			    memcmp(x, y, column->size))
			return false;
	}
	return true;
}

TEST_F(profile, every_cell_of_every_table_reads_as_it_was_written)
{
	for (int round = 0; round < ROUNDS * PROF_TABLE_LIMIT; round++) {
		uint32_t id = 1 + round % (PROF_TABLE_LIMIT - 1);
		const struct prof_table *table = &prof_tables[id];
		g_autofree void *rows = g_malloc(MAX_SAMPLES * table->row_size);
		struct prof_block block = { id, 1 + below(self, INT32_MAX),
					    1 + below(self, MAX_SAMPLES),
					    rows };
		g_autoptr(GByteArray) bytes = g_byte_array_new();
		g_autoptr(GByteArray) space = g_byte_array_new();
		struct prof_block got;
		struct cursor in;

		for (unsigned int i = 0; i < table->nr_columns; i++)
			fill_column(self, &block, &table->columns[i]);
		ASSERT_EQ(block.count, prof_block_encode(&block, bytes));
		in = cursor_over(bytes->data, bytes->len);
		ASSERT_TRUE(prof_block_decode(&got, &in, space));
		ASSERT_TRUE(!cursor_left(&in) && got.table == id &&
			    got.first == block.first &&
			    got.count == block.count);
		for (unsigned int i = 0; i < table->nr_columns; i++)
			ASSERT_TRUE(
				same_column(&block, &got, &table->columns[i]));
	}
}

/* Writes a profile, and selects all of it or a stretch of its time. */
static void select_some(profile_t *self)
{
	struct request *request = &self->request;
	bool all = below(self, 2);

	write_profile(self, MAX_SAMPLES);
	request->filter.from = all ? 0 : below(self, self->facts[0].time + 1);
	request->filter.until = all ? 0 : self->facts[0].time + 1;
	load(self);
	request->selection =
		selection_create(request->model, &request->filter, NULL);
}

/* The selected ticks of @process, or of all, on stacks that match a glob. */
static json_int_t ticks_of(const profile_t *self, const char *process,
			   const char *format, const char *part)
{
	g_autofree char *pattern = g_strdup_printf(format, part);
	const struct filter *filter = &self->request.filter;
	json_int_t ticks = 0;

	for (uint32_t i = 0; i < self->count; i++) {
		const struct fact *fact = &self->facts[i];

		if (fact->time >= filter->from &&
		    (!filter->until || fact->time < filter->until) &&
		    (!process || !strcmp(process, process_of(fact))) &&
		    !fnmatch(pattern, fact->stack, 0))
			ticks += fact->ticks;
	}
	return ticks;
}

static json_int_t all_ticks(const profile_t *self)
{
	return ticks_of(self, NULL, "%s", "*");
}

static json_t *show(profile_t *self, const struct view *view,
		    const char *operand)
{
	struct request request = self->request;
	g_autofree char *text = NULL;
	size_t size;

	request.operands = (char *[]){ (char *)operand, NULL };
	request.out = open_memstream(&text, &size);
	if (!view->prepare || view->prepare(&request, NULL))
		view->run(&request, NULL);
	fclose(request.out);
	return json_loads(text, 0, NULL);
}

static const char *text_at(const json_t *row, const char *key)
{
	return json_string_value(json_object_get(row, key));
}

static json_int_t number_at(const json_t *row, const char *key)
{
	return json_integer_value(json_object_get(row, key));
}

static json_int_t sum_of(const json_t *json, const char *list, const char *key)
{
	json_int_t sum = 0;
	json_t *row;
	size_t i;

	json_array_foreach(json_object_get(json, list), i, row)
		sum += number_at(row, key);
	return sum;
}

TEST_F(profile, the_report_counts_a_function_once_a_sample)
{
	for (int round = 0; round < ROUNDS; round++) {
		json_auto_t *json = NULL;
		json_t *row;
		size_t i;

		select_some(self);
		json = show(self, &report_view, NULL);
		ASSERT_EQ(all_ticks(self),
			  sum_of(json, "functions", "self_samples"));
		json_array_foreach(json_object_get(json, "functions"), i, row) {
			const char *process = text_at(row, "process");
			const char *name = text_at(row, "function");

			ASSERT_EQ(ticks_of(self, process, "*%s", name),
				  number_at(row, "self_samples"));
			ASSERT_EQ(ticks_of(self, process, "*%s*", name),
				  number_at(row, "total_samples"));
		}
	}
}

TEST_F(profile, each_node_of_the_tree_has_the_samples_of_its_path)
{
	for (int round = 0; round < ROUNDS; round++) {
		char path[MAX_DEPTH + 1];
		json_auto_t *json = NULL;
		json_t *row;
		size_t i;

		select_some(self);
		json = show(self, &tree_view, NULL);
		ASSERT_EQ(all_ticks(self),
			  sum_of(json, "nodes", "self_samples"));
		json_array_foreach(json_object_get(json, "nodes"), i, row) {
			const char *process = text_at(row, "process");
			json_int_t depth = number_at(row, "depth");

			ASSERT_LE(depth, MAX_DEPTH);
			if (depth)
				path[depth - 1] = *text_at(row, "function");
			path[depth] = '\0';
			ASSERT_EQ(ticks_of(self, process, "%s", path),
				  number_at(row, "self_samples"));
			ASSERT_EQ(ticks_of(self, process, "%s*", path),
				  number_at(row, "total_samples"));
		}
	}
}

/* @call is a format for the other function's name. */
static bool calls_are_true(const profile_t *self, const json_t *rows,
			   const char *call)
{
	size_t listed = 0, wanted = 0, i;
	json_t *row;

	json_array_foreach(rows, i, row) {
		const char *name = text_at(row, "function");

		if (name && ticks_of(self, NULL, call, name) !=
				    number_at(row, "samples"))
			return false;
		listed += !!name;
	}
	for (i = 0; i < FUNCTIONS; i++)
		wanted += !!ticks_of(self, NULL, call, functions[i]);
	return listed == wanted;
}

TEST_F(profile, each_caller_and_callee_has_the_samples_of_its_call)
{
	for (int round = 0; round < ROUNDS; round++) {
		g_autofree char *from = NULL, *to = NULL;
		json_auto_t *json = NULL;
		const char *name;

		select_some(self);
		name = functions[self->facts[0].stack[0] - 'a'];
		from = g_strconcat("*%s", name, "*", NULL);
		to = g_strconcat("*", name, "%s*", NULL);
		json = show(self, &callers_view, name);
		ASSERT_EQ(ticks_of(self, NULL, "*%s*", name),
			  number_at(json, "total_samples"));
		ASSERT_EQ(ticks_of(self, NULL, "*%s", name),
			  number_at(json, "self_samples"));
		ASSERT_TRUE(calls_are_true(
			self, json_object_get(json, "callers"), from));
		ASSERT_TRUE(calls_are_true(
			self, json_object_get(json, "callees"), to));
	}
}

TEST_F(profile, processes_threads_and_cpus_add_up_to_the_same)
{
	for (int round = 0; round < ROUNDS; round++) {
		json_auto_t *json = NULL;
		json_int_t weight;
		json_t *row;
		size_t i;

		select_some(self);
		json = show(self, &threads_view, NULL);
		weight = all_ticks(self) * NS_PER_MS;
		ASSERT_EQ(weight, sum_of(json, "processes", "weight"));
		ASSERT_EQ(weight, sum_of(json, "threads", "weight"));
		ASSERT_EQ(weight, sum_of(json, "cpus", "weight"));
		json_array_foreach(json_object_get(json, "processes"), i, row)
			ASSERT_EQ(ticks_of(self, text_at(row, "process"), "%s",
					   "*") *
					  NS_PER_MS,
				  number_at(row, "weight"));
	}
}

TEST_F(profile, each_folded_line_has_the_samples_of_its_stack)
{
	for (int round = 0; round < ROUNDS; round++) {
		g_autofree char *text = NULL;
		json_int_t sum = 0;
		char *rest, *line;
		size_t size;
		FILE *out = open_memstream(&text, &size);

		select_some(self);
		exporter_find("folded", NULL)
			->write(self->request.selection,
				&(struct export_options){}, out, NULL);
		fclose(out);
		for (rest = text; *(line = strsep(&rest, "\n"));) {
			g_auto(GStrv) names =
				g_strsplit(strsep(&line, " "), ";", 0);
			g_autofree char *stack = g_strjoinv("", names + 1);

			ASSERT_EQ(ticks_of(self, names[0], "%s", stack),
				  atoll(line));
			sum += atoll(line);
		}
		ASSERT_EQ(all_ticks(self), sum);
	}
}

TEST_HARNESS_MAIN
