// SPDX-License-Identifier: GPL-2.0
/*
 * A flame graph as a plain picture, with no script. Its root is at the top: a
 * few deep stacks would otherwise push all else off the first screen.
 */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "export/common.h"
#include "export/export.h"
#include "export/flame.h"

/* In pixels. */
#define WIDTH 1200
#define MARGIN 10
#define SPAN (WIDTH - 2 * MARGIN)
#define HEADER 70
#define ROW 16
#define PADDING 3
#define GLYPH 6.7

/* Narrower boxes, under a quarter of a pixel, would only fill the file. */
#define LEAST_PERCENT 0.02
#define LEAST_CHARS 3
#define TITLE_CHARS 100

#define ELLIPSIS "\u2026"
#define GREY 0xdcdcdc

struct picture {
	const struct selection *selection;
	FILE *out;
	const struct flame_box *all;
	uint32_t split; /* 0 unless it is differential */
	double largest_change;
	uint32_t height;
};

static G_GNUC_PRINTF(2, 3) void put_markup(FILE *out, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_markup_vprintf_escaped(format, args);
	va_end(args);
	fputs(text, out);
}

/* "1.50 s, 12.00%" */
static char *amount(const struct picture *picture, uint64_t weight,
		    uint64_t whole)
{
	double percent = percent_of(weight, whole);

	if (!picture->selection->event->timed)
		return g_strdup_printf("%" PRIu64 ", %.2f%%", weight, percent);
	if (weight >= NS_PER_S)
		return g_strdup_printf("%.3f s, %.2f%%",
				       (double)weight / NS_PER_S, percent);
	return g_strdup_printf("%.1f ms, %.2f%%", (double)weight / NS_PER_MS,
			       percent);
}

static double change_of(const struct flame_box *box)
{
	return (double)(box->weight - box->before) - (double)box->before;
}

static char *describe(const struct picture *picture,
		      const struct flame_box *box)
{
	const struct flame_box *all = picture->all;
	g_autofree char *before = NULL, *after = NULL;

	if (!picture->split)
		return amount(picture, box->weight, all->weight);

	before = amount(picture, box->before, all->before);
	after = amount(picture, box->weight - box->before,
		       all->weight - all->before);
	if (!box->before)
		return g_strdup_printf("new; after %s", after);
	return g_strdup_printf("%+.1f%%; before %s; after %s",
			       100 * change_of(box) / box->before, before,
			       after);
}

static uint32_t blend(uint32_t from, uint32_t to, double share)
{
	uint32_t colour = 0;

	for (int shift = 0; shift < 24; shift += 8)
		colour |= lround((from >> shift & 0xff) * (1 - share) +
				 (to >> shift & 0xff) * share)
			  << shift;
	return colour;
}

static uint32_t change_colour(const struct picture *picture,
			      const struct flame_box *box)
{
	double change = change_of(box);

	if (!change)
		return GREY;
	return blend(GREY, change > 0 ? 0xff5a4a : 0x5a96ff,
		     sqrt(fabs(change) / picture->largest_change));
}

/* The shade follows the name, to set neighbours apart alike in every graph. */
static uint32_t kind_colour(const struct model *model,
			    const struct flame_box *box)
{
	enum model_function_kind kind =
		model_function(model, box->function)->kind;
	double shade = (g_str_hash(box->name) * 0x9e3779b1U >> 24) / 255.0;

	if (!box->function)
		return GREY;
	if (kind == MODEL_FUNCTION_MARKER)
		return blend(0x9cc0f0, 0xbcd6f8, shade);
	if (model_in_kernel(model, box->function))
		return blend(0x8cc88c, 0xc0e0a0, shade);
	if (kind == MODEL_FUNCTION_INLINED)
		return blend(0xf4dc78, 0xf8ecb0, shade);
	return blend(0xf08858, 0xf8bc68, shade);
}

/* In a narrow box, the start of a name is more use than its two ends. */
static char *label_for(const char *name, size_t chars)
{
	g_autofree char *start = NULL;

	if (text_width(name) <= chars)
		return g_strdup(name);

	start = g_utf8_substring(name, 0,
				 MIN((size_t)g_utf8_strlen(name, -1), chars));
	while (text_width(start) >= chars)
		*g_utf8_prev_char(start + strlen(start)) = '\0';
	return g_strconcat(start, ELLIPSIS, NULL);
}

static void put_box(const struct picture *picture, const struct flame_box *box)
{
	double scale = (double)SPAN / picture->all->weight;
	double x = MARGIN + box->start * scale, width = box->weight * scale;
	uint32_t y = HEADER + box->depth * ROW;
	int chars = (width - 2 * PADDING) / GLYPH;
	g_autofree char *figures = describe(picture, box);

	put_markup(
		picture->out,
		"<g><title>%s (%s)</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"#%06x\"/>",
		box->name, figures, x, y, width, ROW - 1,
		picture->split ? change_colour(picture, box) :
				 kind_colour(picture->selection->model, box));
	if (chars >= LEAST_CHARS) {
		g_autofree char *label = label_for(box->name, chars);

		put_markup(picture->out, "<text x=\"%.2f\" y=\"%u\">%s</text>",
			   x + PADDING, y + ROW - 5, label);
	}
	fputs("</g>\n", picture->out);
}

static char *subject(const struct picture *picture)
{
	const struct model *model = picture->selection->model;
	const char *first = model_recording(model, 0)->file;

	if (picture->split)
		return g_strdup_printf(
			"from %s to %s", first,
			model_recording(model, picture->split)->file);
	if (model->recordings->len > 1)
		return g_strdup_printf("in %u recordings",
				       model->recordings->len);
	return g_strdup_printf("in %s", first);
}

static void put_header(const struct picture *picture)
{
	const struct selection *selection = picture->selection;
	g_autofree char *figures = describe(picture, picture->all);
	g_autofree char *files = subject(picture);
	g_autofree char *shown = text_shorten(files, TITLE_CHARS);
	g_autofree char *count =
		g_strdup_printf("%zu samples", selection->count);
	const char *legend =
		picture->split ?
			"Red grew and blue shrank, callees included. Widths are the sum of both profiles." :
			"Orange is user code, yellow inlined, green the kernel, blue a wait or a cut stack.";

	put_markup(
		picture->out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\" font-family=\"monospace\" font-size=\"11\">\n"
		"<style>g rect { stroke: #fff; stroke-width: .2 } g:hover rect { stroke: #000; stroke-width: 1 }</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text x=\"%d\" y=\"22\" font-size=\"15\" font-weight=\"bold\">%s %s%s</text>\n"
		"<text x=\"%d\" y=\"40\">%s: %s</text>\n"
		"<text x=\"%d\" y=\"56\" fill=\"#555\">%s Frames under %g%% are not drawn. Point at one for its figures.</text>\n",
		WIDTH, picture->height, WIDTH, picture->height, MARGIN,
		export_measure(selection), shown,
		filter_narrows(selection->filter) ? ", filtered" : "", MARGIN,
		selection_has(selection, MODEL_HAS_CALL_COUNTS) ?
			"By call hooks" :
			count,
		figures, MARGIN, legend, LEAST_PERCENT);
}

static bool compare_svg(const struct selection *selection, uint32_t split,
			FILE *out, GError **error)
{
	g_autoptr(GArray) array = flame_boxes(
		selection, split, selection->weight * (LEAST_PERCENT / 100));
	const struct flame_box *boxes = (const void *)array->data;
	struct picture picture = {
		.selection = selection,
		.out = out,
		.all = boxes,
		.split = split,
		.height = HEADER + (boxes[array->len - 1].depth + 1) * ROW +
			  MARGIN,
	};

	for (size_t i = 0; i < array->len; i++)
		picture.largest_change = fmax(picture.largest_change,
					      fabs(change_of(&boxes[i])));
	put_header(&picture);
	for (size_t i = 0; selection->weight && i < array->len; i++)
		put_box(&picture, &boxes[i]);
	fputs("</svg>\n", out);
	return true;
}

static bool write_svg(const struct selection *selection,
		      const struct export_options *options, FILE *out,
		      GError **error)
{
	return compare_svg(selection, 0, out, error);
}

const struct exporter svg_exporter = {
	.name = "svg",
	.write = write_svg,
	.compare = compare_svg,
};
