// SPDX-License-Identifier: GPL-2.0
/* The command line: the choice of view, the shared options and the help. */
#include "cmd/sprofalyze/sprofalyze.h"

#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "cmd/message.h"
#include "load/load.h"
#include "load/series_files.h"

#define DEFAULT_WIDTH 80
#define MIN_WIDTH 40

/* In the order of --help. The first is the default. */
#define VIEWS(X)         \
	X(report)        \
	X(activity)      \
	X(critical_path) \
	X(lines)         \
	X(stacks)        \
	X(tree)          \
	X(callers)       \
	X(threads)       \
	X(annotate)      \
	X(coverage)      \
	X(diff)          \
	X(top)           \
	X(info)          \
	X(html)          \
	X(export)        \
	X(archive)       \
	/* end */

#define DECLARE(name) extern const struct view name##_view;
#define ENTRY(name) &name##_view,

VIEWS(DECLARE)

static const struct view *const views[] = { VIEWS(ENTRY) NULL };

static const struct view *view_find(const char *name)
{
	const struct view *const *view = views;

	while (*view && strcmp((*view)->name, name))
		view++;
	return *view;
}

static gboolean wants_help, wants_version;

static gboolean parse_percent(const char *option, const char *value,
			      struct request *request, GError **error)
{
	double percent = units_percentage(value);

	if (!(percent >= 0 && percent <= 100))
		return fail(
			error,
			"%s takes a percentage from 0 to 100; --pid picks a process",
			option);
	request->min_percent = percent;
	request->min_percent_given = true;
	return true;
}

static gboolean parse_width(const char *option, const char *value,
			    struct request *request, GError **error)
{
	guint64 width;

	if (!g_ascii_string_to_unsigned(value, 10, MIN_WIDTH, INT_MAX, &width,
					NULL))
		return fail(error, "%s takes a number of columns, at least %d",
			    option, MIN_WIDTH);
	request->width = width;
	return true;
}

static gboolean parse_inline(const char *option, const char *value,
			     struct request *request, GError **error)
{
	request->inlines = !strcmp(option, "--inline");
	request->no_inlines = !request->inlines;
	return true;
}

#define BARE(function) G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, function
#define FLAG(variable) 0, G_OPTION_ARG_NONE, &(variable)
#define UNFLAG(variable) G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &(variable)

static GOptionGroup *shared_options(const struct view *view,
				    struct request *request)
{
	const GOptionEntry min_percent[] = {
		{ "min-percent", 'p', PARSED_BY(parse_percent),
		  "Fold smaller rows into one (default 1)", "PERCENT" },
		{}
	};
	const GOptionEntry dump[] = { { "dump", 'd', FLAG(request->dump),
					"Print tab-separated rows", NULL },
				      {} };
	const GOptionEntry json[] = { { "json", 0, FLAG(request->json),
					"Print JSON", NULL },
				      {} };
	const GOptionEntry always[] = {
		{ "input", 'i', 0, G_OPTION_ARG_FILENAME_ARRAY,
		  &request->inputs,
		  "Read FILE or - (default " DEFAULT_OUTPUT ")", "FILE" },
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &request->output,
		  "Write to FILE", "FILE" },
		{ "binary", 'b', 0, G_OPTION_ARG_FILENAME_ARRAY,
		  &request->binaries,
		  "Also look here for binaries or debug files", "PATH" },
		{ "source", 's', 0, G_OPTION_ARG_FILENAME_ARRAY,
		  &request->sources, "Also look here for source files", "DIR" },
		{ "inline", 0, BARE(parse_inline),
		  "Show inlined calls as frames", NULL },
		{ "no-inline", 0, BARE(parse_inline),
		  "Count them as the function they are in", NULL },
		{ "native", 0, FLAG(request->native),
		  "Keep the Python interpreter's own frames", NULL },
		{ "no-pager", 0, UNFLAG(request->paged),
		  "Do not page on a terminal", NULL },
		{ "width", 0, PARSED_BY(parse_width),
		  "Shorten names to fit this width", "COLUMNS" },
		{ "help", 'h', FLAG(wants_help), "Show this help", NULL },
		{ "version", 0, FLAG(wants_version), "Show the version", NULL },
		{}
	};
	GOptionGroup *group = g_option_group_new(
		"options", "Options:", "Show the options", request, NULL);

	if (view->options)
		g_option_group_add_entries(group, view->options);
	if (view->takes & VIEW_MIN_PERCENT)
		g_option_group_add_entries(group, min_percent);
	if (view->takes & VIEW_DUMP)
		g_option_group_add_entries(group, dump);
	if (view->takes & VIEW_JSON)
		g_option_group_add_entries(group, json);
	g_option_group_add_entries(group, always);
	return group;
}

static void print_help(GOptionContext *context, const struct view *view,
		       bool named)
{
	g_autofree char *help = g_option_context_get_help(context, false, NULL);
	const char *operands = view->operands ? view->operands : "[FILE...]";

	printf("Usage: sprofalyze %s [OPTION...] %s\n\n",
	       named ? view->name : "[VIEW]", operands);
	if (named) {
		printf("Shows %s.\n", view->summary);
	} else {
		puts("Shows what 'profile' recorded. Several files are summed.\n\n"
		     "Views ('sprofalyze VIEW --help' has more; the first is the default):");
		for (const struct view *const *each = views; *each; each++)
			printf("  %-13s %s\n", (*each)->name, (*each)->summary);
	}
	/* GLib's own first paragraph is a usage line that knows no views. */
	printf("%sExamples:\n%s", strstr(help, "\n\n") + 1, view->examples);
}

static int terminal_width(const struct request *request)
{
	int columns = request->output ? 0 : terminal_columns();

	return columns ? MAX(columns, MIN_WIDTH) : DEFAULT_WIDTH;
}

/* A bare word that is no file was most likely meant as the view. */
static bool check_first_operand(const char *word, GError **error)
{
	g_auto(GStrv) series = word ? series_files(word) : NULL;

	if (!word || series || strpbrk(word, "./") || model_is_stdin(word) ||
	    !access(word, F_OK))
		return true;
	if (view_find(word))
		return fail(error, "the view comes first: 'sprofalyze %s ...'",
			    word);
	return fail(error, "'%s' is neither a view nor a file", word);
}

static bool check_places(const char *option, char **paths, bool folders,
			 GError **error)
{
	for (; paths && *paths; paths++) {
		if (access(*paths, R_OK))
			return fail_errno(error, "%s %s", option, *paths);
		if (folders && !g_file_test(*paths, G_FILE_TEST_IS_DIR))
			return fail(error,
				    "%s takes a folder, and %s is not one",
				    option, *paths);
	}
	return true;
}

static bool settle(const struct view *view, struct request *request,
		   GError **error)
{
	if (request->json && request->dump)
		return fail(error, "give either --json or --dump");
	if (request->filter.critical_path && view->takes & VIEW_LIVE)
		return fail(
			error,
			"the critical path is known only once the waits have ended; use --critical-path with another view");
	if (!check_places("-b", request->binaries, false, error) ||
	    !check_places("-s", request->sources, true, error))
		return false;
	if (!request->min_percent_given)
		request->min_percent = request->json || request->dump ? 0 : 1;
	if (!request->width)
		request->width = terminal_width(request);
	return !view->prepare || view->prepare(request, error);
}

static bool parse(char **argv, const struct view *view, bool named,
		  struct request *request, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_auto(GStrv) words = g_strdupv(argv + named);
	GOptionGroup *filters = filter_options(&request->filter);
	const GOptionEntry operands[] = { { G_OPTION_REMAINING, 0, 0,
					    G_OPTION_ARG_FILENAME_ARRAY,
					    &request->operands, NULL, NULL },
					  {} };

	g_option_context_add_main_entries(context, operands, NULL);
	g_option_context_set_help_enabled(context, false);
	g_option_context_add_group(context, shared_options(view, request));
	g_option_context_add_group(context, filters);
	if (!g_option_context_parse_strv(context, &words, error))
		return false;

	if (wants_help)
		print_help(context, view, named);
	else if (wants_version)
		help_print_version();
	if (wants_help || wants_version)
		exit(EXIT_SUCCESS);

	if (!request->operands)
		request->operands = g_new0(char *, 1);
	return (named || check_first_operand(request->operands[0], error)) &&
	       settle(view, request, error);
}

/* How many of @words, from the first, are an option that only shapes the output. */
static int count_shaping(char **words)
{
	static const char *const with_values[] = { "-o",     "--output",
						   "-p",     "--min-percent",
						   "--sort", "--width" };

	for (size_t i = 0; i < G_N_ELEMENTS(with_values); i++) {
		if (!strcmp(*words, with_values[i]))
			return words[1] ? 2 : 1;
		if (g_str_has_prefix(*words, with_values[i]))
			return 1;
	}
	return !strcmp(*words, "--brief") || !strcmp(*words, "--no-pager");
}

static char *spell_same_samples(char **words)
{
	GString *text = g_string_new(NULL);

	for (; *words; words += MAX(count_shaping(words), 1)) {
		g_autofree char *printable = text_printable(*words);
		g_autofree char *quoted = text_for_shell(printable);

		if (!count_shaping(words))
			g_string_append_printf(text, " %s", quoted);
	}
	return g_string_free(text, false);
}

const struct view *parse_command_line(char **argv, struct request *request)
{
	const struct view *named = argv[0] && argv[1] ? view_find(argv[1]) :
							NULL;
	const struct view *view = named ? named : views[0];
	GError *error = NULL;

	request->inlines = !!(view->takes & VIEW_INLINE);
	request->paged = !(view->takes & VIEW_UNPAGED);
	if (!parse(argv, view, named, request, &error))
		die(EXIT_USAGE, "%s\nTry 'sprofalyze %s%s--help'.",
		    text_printable(error->message), named ? view->name : "",
		    named ? " " : "");
	request->same_samples = spell_same_samples(argv + !!*argv + !!named);
	return view;
}
