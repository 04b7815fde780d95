// SPDX-License-Identifier: GPL-2.0
/* profile get and profile reset: the calls that libcprof has counted. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "calls/save.h"
#include "cmd/profile/calls.h"
#include "record/describe.h"
#include "record/rescue.h"
#include "record/user.h"

#define MAX_WARNINGS 100

static struct record_config settings = { .memory = RECORD_DEFAULT_MEMORY };
static char *output_name;

static gboolean take_memory(const char *option, const char *value, void *data,
			    GError **error)
{
	return units_parse_size(value, &settings.memory, error) &&
	       (settings.memory ||
		fail(error, "the size for %s must be above zero", option));
}

static gboolean take_pids(const char *option, const char *value, void *data,
			  GError **error)
{
	return parse_pids(value, settings.pids, error);
}

/* reset takes only the last. */
static const GOptionEntry flags[] = {
	{ "memory", 'm', 0, G_OPTION_ARG_CALLBACK, take_memory,
	  "Most data to take (default 64M; a bare number is MiB)", "SIZE" },
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output_name,
	  "Default " DEFAULT_CALL_OUTPUT "; an older one becomes FILE.old",
	  "FILE" },
	{ "pid", 'p', 0, G_OPTION_ARG_CALLBACK, take_pids,
	  "Only these processes", "PID,..." },
	{}
};

static void parse(char **argv, const GOptionEntry *entries, const char *summary,
		  const char *examples)
{
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_autofree char *name = g_strconcat("profile ", argv[1], NULL);
	g_auto(GStrv) words = g_strdupv(argv + 1);
	GError *error = NULL;

	g_set_prgname(name);
	settings.argv = argv;
	settings.pids = g_array_new(false, false, sizeof(uint32_t));
	describe_command(context, entries, summary, examples);
	if (!g_option_context_parse_strv(context, &words, &error))
		die(EXIT_USAGE, "%s; see '%s --help'", error->message, name);
	if (words[1])
		die(EXIT_USAGE,
		    "it takes only options, not '%s'; see '%s --help'",
		    words[1], name);
	if (output_name && !*output_name)
		die(EXIT_USAGE, "-o needs the name of a file");
}

static bool is_listed(const GArray *entries, uint32_t pid)
{
	for (size_t i = 0; i < entries->len; i++)
		if (g_array_index(entries, struct folder_entry, i).pid == pid)
			return true;
	return false;
}

/* Exits unless every process that was named is there. */
static GArray *list_processes(struct folder *folder)
{
	GError *error = NULL;
	GArray *entries;

	if (!user_behind_sudo(&settings.owner, &settings.group, &error) ||
	    !folder_open(folder, &error))
		die(EXIT_FAILURE, "%s", error->message);
	entries = folder_list(folder, settings.pids, settings.owner);
	for (size_t i = 0; i < settings.pids->len; i++) {
		uint32_t pid = g_array_index(settings.pids, uint32_t, i);

		if (!is_listed(entries, pid))
			die(EXIT_FAILURE,
			    "no calls of process %u are counted; it must be yours, built with -finstrument-functions and linked with -lcprof",
			    pid);
	}
	return entries;
}

void print_call_warnings(const struct collection *collection)
{
	const GPtrArray *warnings = collection->warnings;

	for (size_t i = 0; i < MIN(warnings->len, MAX_WARNINGS); i++)
		complain("warning: %s", (char *)warnings->pdata[i]);
	if (warnings->len > MAX_WARNINGS)
		complain("warning: there were %u more warnings",
			 warnings->len - MAX_WARNINGS);
}

struct saving {
	struct collection *collection;
	json_t *description;
	struct saved saved;
};

static bool write_calls(struct output *output, void *context, GError **error)
{
	struct saving *saving = context;

	return calls_save(saving->collection, output->fd, saving->description,
			  &saving->saved, error) &&
	       output_sync(output, error);
}

bool save_calls(struct collection *collection, struct output *output,
		const struct record_config *config, FILE *to, GError **error)
{
	json_auto_t *description = describe_origin(config, "calls");
	struct saving saving = { collection, description, {} };
	g_autofree char *path = NULL, *size = NULL;

	/* A command's calls go with it; those of other processes can be got again. */
	if (config->command ?
		    !rescue_save(output, write_calls, &saving, error) :
		    !write_calls(output, &saving, error) ||
			    !output_commit(output, error))
		return false;
	path = text_printable(output->path);
	size = units_format_size(saving.saved.bytes);
	fprintf(to,
		"%s: %s, %" PRIu64 " calls on %" PRIu64
		" paths; processes: %u live, %u ended\n",
		path, size, saving.saved.calls, saving.saved.paths,
		collection->live, collection->ended);
	fflush(to);
	print_remarks(output->remarks);
	return !output->misplaced ||
	       fail(error, "the profile is not where it was asked for");
}

static bool check_collection(const struct collection *collection,
			     GError **error)
{
	g_autofree char *needed = units_format_size(collection->needed);
	g_autofree char *given = units_format_size(settings.memory);

	if (collection->needed > settings.memory)
		return fail(
			error,
			"the data needs %s, and -m allows %s; nothing was written; give -m %" PRIu64
			"M",
			needed, given,
			(uint64_t)(collection->needed / MIB + 1));
	if (collection->snapshots->len)
		return true;
	if (collection->failed)
		return fail(error, "no process could be read");
	return fail(
		error,
		"no calls have been counted; build a program with -finstrument-functions, link it with -lcprof, and run it first");
}

/* The summary must not go into a profile that is written to standard output. */
static FILE *summary_stream(const struct output *output)
{
	return output->in_place ? stderr : stdout;
}

static bool get(struct collection *collection, GError **error)
{
	struct output output;
	bool ok;

	if (!check_collection(collection, error))
		return false;
	ok = output_open(&output, output_name ?: DEFAULT_CALL_OUTPUT,
			 settings.owner, settings.group, error);
	ok = ok && save_calls(collection, &output, &settings,
			      summary_stream(&output), error);
	output_close(&output);
	return ok;
}

int run_get(char **argv)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) entries = NULL;
	struct collection collection;
	struct folder folder;

	parse(argv, flags,
	      "Saves the calls of your instrumented processes, live or ended.",
	      "  ./app; profile get; cprofalyze\n"
	      "  profile get -p \"$(pgrep -d, server)\" -o server.out");
	signals_prepare();
	entries = list_processes(&folder);
	collection_init(&collection);
	collection_take(&collection, &folder, entries, settings.memory);
	folder_close(&folder);
	get(&collection, &error);
	print_call_warnings(&collection);
	collection_deinit(&collection);
	if (error)
		complain("%s", error->message);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

int run_reset(char **argv)
{
	g_autoptr(GArray) entries = NULL;
	struct collection collection;
	struct folder folder;

	parse(argv, flags + G_N_ELEMENTS(flags) - 2,
	      "Zeroes your live instrumented processes, and forgets the ended ones.",
	      "  profile reset; ./load; profile get\n"
	      "  profile reset -p \"$(pgrep -d, server)\"");
	signals_prepare();
	entries = list_processes(&folder);
	collection_init(&collection);
	collection_reset(&collection, &folder, entries);
	if (!settings.pids->len)
		folder_sweep(&folder, settings.owner);
	folder_close(&folder);
	print_call_warnings(&collection);
	printf("Processes: %u live zeroed, %u ended forgotten\n",
	       collection.live, collection.ended);
	collection_deinit(&collection);
	return collection.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
