// SPDX-License-Identifier: GPL-2.0
/*
 * The input is a struct choice, and then a profile: either as it is stored, or as
 * unpacked.h describes. It is loaded, and shown by the chosen view. No binary is
 * ever found, so no path in the input leads to a file of this machine.
 */
#include <unistd.h>
#include <zstd.h>

#include "base/units.h"
#include "debuginfo/search.h"
#include "export/export.h"
#include "format/layout.h"
#include "fuzz/support/fuzz.h"
#include "fuzz/support/unpacked.h"
#include "html/html.h"
#include "source/missing.h"
#include "view/paths.h"
#include "view/render/code.h"
#include "view/request.h"

MOCK(search_build);
MOCK(packages_for_debugging);

extern const struct view activity_view, callers_view, coverage_view,
	critical_path_view, info_view, lines_view, report_view, stacks_view,
	threads_view, tree_view;

static const struct view *const views[] = {
	&report_view,	&activity_view,	     &lines_view,   &stacks_view,
	&tree_view,	&callers_view,	     &threads_view, &info_view,
	&coverage_view, &critical_path_view,
};

static const char *const exports[] = { "folded",    "svg",   "pprof",
				       "callgrind", "jsonl", "speedscope",
				       "firefox" };

#define CHOICE_JSON (1U << 0)
#define CHOICE_DUMP (1U << 1)
#define CHOICE_WALL (1U << 2)
#define CHOICE_TIME (1U << 3)
#define CHOICE_USER (1U << 4)
#define CHOICE_LAST_EVENT (1U << 5)
/* With the bit above, an enum paths_order. For a view: it gets no operand. */
#define CHOICE_ORDER (1U << 6)

struct choice {
	uint8_t view;
	uint8_t flags;
};

/* A choice of a view counts on past those two lists. */
enum {
	FIRST_EXPORT = G_N_ELEMENTS(views),
	PAGE = FIRST_EXPORT + G_N_ELEMENTS(exports),
	CALL_PATHS,
	NR_CHOICES
};

bool __wrap_search_build(const struct recorded_file *file,
			 const char *const *places,
			 const struct search_spec *spec, void *result,
			 GError **error)
{
	return fail(error, "it is not here");
}

GHashTable *__wrap_packages_for_debugging(const GPtrArray *paths)
{
	return g_hash_table_new(NULL, NULL);
}

static void put(int fd, const void *data, size_t size)
{
	require(write(fd, data, size) == size);
}

static void put_chunk(int fd, const struct unpacked_header *from,
		      const void *payload, size_t size)
{
	g_autofree void *packed = g_malloc(ZSTD_compressBound(size));
	struct prof_chunk_header header = {
		.sync = PROF_SYNC,
		.type = from->type,
		.recording = from->recording,
		.segment = from->segment,
		.sequence = from->sequence,
		.size = size,
		.packed_size = ZSTD_compress(packed, ZSTD_compressBound(size),
					     payload, size, ZSTD_minCLevel()),
	};

	header.packed_crc = crc32(0, packed, header.packed_size);
	header.crc = prof_header_crc(&header);
	put(fd, &header, sizeof(header));
	put(fd, packed, header.packed_size);
}

static int pack(struct cursor in)
{
	struct prof_file_header header = { PROF_MAGIC, PROF_VERSION, 0 };
	const struct unpacked_header *chunk;
	int fd = fuzz_file(NULL, 0);
	struct cursor payload;

	header.crc = prof_header_crc(&header);
	put(fd, &header, sizeof(header));
	while ((chunk = unpacked_take(&in, &payload)))
		put_chunk(fd, chunk, payload.at, cursor_left(&payload));
	return fd;
}

/* What model.h promises to views. */
static void check_model(const struct model *model)
{
	for (uint32_t i = 1; i < model->stacks->len; i++) {
		uint32_t function = model_leaf(model, i);

		require(model_stack(model, i)->parent < i);
		require(function && function < model->functions->len);
		require(g_utf8_validate(model_function_name(model, function),
					-1, NULL));
	}
	for (size_t i = 0; i < model->samples->len; i++) {
		const struct model_sample *sample = model_sample(model, i);

		require(sample->stack && sample->stack < model->stacks->len);
		require(sample->attr->thread &&
			sample->attr->thread < model->threads->len);
		require(sample->attr->waker < model->threads->len);
		require(sample->attr->event < model->events->len);
	}
}

static void check_selection(const struct selection *selection)
{
	unsigned __int128 sum = 0;

	for (size_t i = 0; i < selection->count; i++)
		sum += selection->picks[i].weight;
	require(sum == selection->weight);
}

static void export(const struct request *request, const char *name,
		   bool compare)
{
	const struct exporter *exporter = exporter_find(name, NULL);
	struct export_options options = { .no_source = true,
					  .fit = compare,
					  .max_rows = 4,
					  .max_series = 2,
					  .max_size = 1000 };

	if (compare && exporter->compare)
		exporter->compare(request->selection,
				  request->model->recordings->len / 2,
				  request->out, NULL);
	else
		exporter->write(request->selection, &options, request->out,
				NULL);
}

static void show(const struct request *request, unsigned int number,
		 uint8_t flags)
{
	struct html_page page = { .cpu = { request->selection, "" },
				  .spell_place = place_spell_function };
	struct paths_options paths = { .order = flags / CHOICE_ORDER,
				       .limit = UINT32_MAX,
				       .functions = request->dump,
				       .threads = request->filter.wall,
				       .json = request->json };

	if (number < FIRST_EXPORT)
		views[number]->run(request, NULL);
	else if (number < PAGE)
		export(request, exports[number - FIRST_EXPORT], request->dump);
	else if (number == PAGE)
		html_write(&page, request->out, NULL);
	else
		paths_print(request->model, &paths, request->out);
}

/* A terminal would obey what a name smuggles in. */
static void check_text(const char *text, size_t size)
{
	require(!memchr(text, '\033', size));
	require(g_utf8_validate_len(text, size, NULL));
}

static void select_and_show(struct request *request, unsigned int number,
			    uint8_t flags)
{
	g_autofree char *text = NULL;
	size_t size;

	request->selection =
		selection_create(request->model, &request->filter, NULL);
	if (!request->selection)
		return;
	check_selection(request->selection);
	request->out = open_memstream(&text, &size);
	show(request, number, flags);
	fclose(request->out);
	if (number < FIRST_EXPORT || number >= PAGE)
		check_text(text, size);
	if (number < FIRST_EXPORT && size && request->json)
		require(strchr("{[", *text) && text[size - 1] == '\n');
	selection_destroy(request->selection);
}

static void analyse(struct model *model, struct choice choice)
{
	static const struct view other = { .takes = VIEW_CALLS };
	unsigned int number = choice.view % NR_CHOICES;
	const struct view *view = number < FIRST_EXPORT ? views[number] :
							  &other;
	struct request request = {
		.operands =
			(char *[]){ choice.flags & CHOICE_ORDER ? NULL : "*a*",
				    NULL },
		.filter.wall = choice.flags & CHOICE_WALL,
		.filter.from = choice.flags & CHOICE_TIME ? NS_PER_MS : 0,
		.filter.until = choice.flags & CHOICE_TIME ? NS_PER_S : 0,
		.filter.mode = choice.flags & CHOICE_USER ? FILTER_USER : 0,
		.json = choice.flags & CHOICE_JSON,
		.dump = choice.flags & CHOICE_DUMP &&
			!(choice.flags & CHOICE_JSON),
		.min_percent = 1,
		.width = 80,
		.model = model,
	};

	if (choice.flags & CHOICE_LAST_EVENT)
		request.filter.event =
			model_event(model, model->events->len - 1)->name;
	if ((!view->prepare || view->prepare(&request, NULL)) &&
	    request_check_kind(&request, view, NULL))
		select_and_show(&request, number, choice.flags);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor in = cursor_over(data, size);
	const struct choice *choice = cursor_take(&in, sizeof(*choice));
	g_autoptr(GError) error = NULL;
	struct model *model;
	int fd;

	if (!choice)
		return 0;
	fd = unpacked_is(in) ? pack(in) : fuzz_file(in.at, cursor_left(&in));
	model = fuzz_load(fd, &error);
	close(fd);
	if (!model)
		return 0;
	check_model(model);
	analyse(model, *choice);
	model_destroy(model);
	return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room,
			       unsigned int seed)
{
	size_t skip = sizeof(struct choice), changed = 0;

	if (seed % 4 && size > skip)
		changed = unpacked_mutate(data + skip, size - skip, room - skip,
					  seed);
	return changed ? skip + changed : LLVMFuzzerMutate(data, size, room);
}
