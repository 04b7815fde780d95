// SPDX-License-Identifier: GPL-2.0
/* cprofalyze: the calls and the time on each path of a call profile. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/message.h"
#include "view/paths.h"
#include "view/request.h"

static struct paths_options options = { .limit = UINT32_MAX };
static gboolean orders[PATHS_BY_TIME + 1], version;
static char **operands;

static gboolean parse_limit(const char *option, const char *value, void *data,
			    GError **error)
{
	guint64 limit;

	if (!g_ascii_string_to_unsigned(value, 10, 1, G_MAXUINT64, &limit,
					NULL))
		return fail(error, "%s takes a number of rows, such as 20",
			    option);
	options.limit = MIN(limit, UINT32_MAX);
	return true;
}

static const GOptionEntry entries[] = {
	{ "functions", 'f', 0, G_OPTION_ARG_NONE, &options.functions,
	  "A row for each function, not each path", NULL },
	{ "alphabetical", 'a', 0, G_OPTION_ARG_NONE,
	  &orders[PATHS_ALPHABETICAL], "Order by name, as a tree (the default)",
	  NULL },
	{ "as-seen", 'o', 0, G_OPTION_ARG_NONE, &orders[PATHS_AS_SEEN],
	  "Order as first called", NULL },
	{ "by-calls", 'c', 0, G_OPTION_ARG_NONE, &orders[PATHS_BY_CALLS],
	  "Order by calls", NULL },
	{ "by-time", 't', 0, G_OPTION_ARG_NONE, &orders[PATHS_BY_TIME],
	  "Order by self time", NULL },
	{ "full-paths", 'i', 0, G_OPTION_ARG_NONE, &options.full,
	  "Spell paths out, in place of indenting", NULL },
	{ "number", 'n', PARSED_BY(parse_limit), "At most N rows in each table",
	  "N" },
	{ "threads", 0, 0, G_OPTION_ARG_NONE, &options.threads,
	  "A table for each thread, not each process", NULL },
	{ "json", 0, 0, G_OPTION_ARG_NONE, &options.json, "Print JSON", NULL },
	{ "version", 0, 0, G_OPTION_ARG_NONE, &version, "Show the version",
	  NULL },
	{ G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands,
	  NULL, "[FILE...]" },
	{}
};

static void parse(int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	GError *error = NULL;
	int chosen = 0;

	help_use_ascii();
	g_option_context_set_summary(
		context,
		"Shows the calls and the time on each path. Several files are summed;\nthe default is " DEFAULT_CALL_OUTPUT
		".");
	g_option_context_set_description(
		context,
		"Examples:\n"
		"  profile record --calls -- ./app; cprofalyze\n"
		"  cprofalyze -f -c -n 20    the most called functions\n"
		"  cprofalyze -t -n 20       the most costly paths\n");
	g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, &argc, &argv, &error))
		die(EXIT_USAGE, "%s\nTry 'cprofalyze --help'.",
		    text_printable(error->message));
	for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
		chosen += orders[i];
		options.order = orders[i] ? i : options.order;
	}
	if (chosen > 1)
		die(EXIT_USAGE, "give only one of -a, -o, -c and -t");
}

/* MINIX's cprofalyze had to be told the speed of the CPU first. */
static bool is_megahertz(const char *word)
{
	return g_ascii_isdigit(*word) &&
	       !word[strspn(word, G_CSET_DIGITS ".")] && access(word, F_OK);
}

static char *const *input_paths(void)
{
	static char *const usual[] = { DEFAULT_CALL_OUTPUT, NULL };
	char *const *paths = operands;

	if (paths && is_megahertz(*paths))
		paths++;
	return paths && *paths ? paths : usual;
}

static void check_kind(const struct model *model)
{
	for_each_recording(recording, model) {
		if (!recording->description)
			die(EXIT_FAILURE,
			    "%s is too damaged to tell calls from times; 'sprofalyze info' shows what is left",
			    recording->file);
		if (!recording->counts_calls)
			die(EXIT_FAILURE,
			    "%s is a sampled profile, and counts no calls; read it with sprofalyze",
			    recording->file);
	}
}

int main(int argc, char **argv)
{
	static const struct request request;
	static struct model *model;
	GError *error = NULL;

	g_set_prgname("cprofalyze");
	exit_when_out_of_memory(EXIT_FAILURE);
	signal(SIGPIPE, SIG_DFL);
	parse(argc, argv);
	if (version) {
		help_print_version();
		return EXIT_SUCCESS;
	}
	model = request_load(&request, input_paths(), &error);
	if (!model)
		die(EXIT_FAILURE, "%s%s", error->message,
		    error->code == ENOENT ?
			    "\nName a call profile, or make one with 'profile record --calls -- COMMAND'." :
			    "");
	check_kind(model);
	for (size_t i = 0; i < model->warnings->len; i++)
		complain("warning: %s", (char *)model->warnings->pdata[i]);
	if (!model->samples->len)
		complain("warning: there are no calls");

	options.width = terminal_columns();
	paths_print(model, &options, stdout);
	if (fflush(stdout) || ferror(stdout))
		die(EXIT_FAILURE, "the output is incomplete: %s",
		    g_strerror(errno));
	model_destroy(model);
	return EXIT_SUCCESS;
}
