// SPDX-License-Identifier: GPL-2.0
/* profile get and profile reset: the calls that libcprof has counted. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "calls/calls.h"
#include "cmd/profile/profile.h"
#include "record/describe.h"
#include "record/output/output.h"

#define MAX_WARNINGS 100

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
			     uint64_t limit, GError **error)
{
	g_autofree char *needed = units_format_size(collection->needed);
	g_autofree char *given = units_format_size(limit);

	if (collection->needed > limit)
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

static bool get(struct collection *collection,
		const struct record_config *config, GError **error)
{
	struct output output;
	bool ok;

	if (!check_collection(collection, config->memory, error))
		return false;
	ok = output_open(&output,
			 config->chose_output ? config->output :
						DEFAULT_CALL_OUTPUT,
			 config->owner, config->group, error);
	/* The summary must not go into a profile on standard output. */
	ok = ok && save_calls(collection, &output, config,
			      output.in_place ? stderr : stdout, error);
	output_close(&output);
	return ok;
}

int run_get(struct options *options)
{
	struct record_config *config = &options->config;
	g_autoptr(GError) error = NULL;
	struct collection collection;

	config->memory = config->memory ?: RECORD_DEFAULT_MEMORY;
	signals_prepare();
	collection_init(&collection);
	if (!calls_get(&collection, config->pids, config->owner, config->memory,
		       &error))
		die(EXIT_FAILURE, "%s", error->message);
	get(&collection, config, &error);
	print_call_warnings(&collection);
	collection_deinit(&collection);
	if (error)
		complain("%s", error->message);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

int run_reset(struct options *options)
{
	struct record_config *config = &options->config;
	g_autoptr(GError) error = NULL;
	struct collection collection;

	signals_prepare();
	collection_init(&collection);
	if (!calls_reset(&collection, config->pids, config->owner, &error))
		die(EXIT_FAILURE, "%s", error->message);
	print_call_warnings(&collection);
	printf("Processes: %u live zeroed, %u ended forgotten\n",
	       collection.live, collection.ended);
	collection_deinit(&collection);
	return collection.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
