// SPDX-License-Identifier: GPL-2.0
/* profile stop, status, mark and snapshot. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/profile/profile.h"
#include "record/control/control.h"
#include "record/control/registry.h"
#include "record/output/flight.h"

#define STATUS_SECONDS 10
#define SNAPSHOT_SECONDS 120
#define STOP_SECONDS 150

/* A recording that has ended answers with what it left. NULL: there is none. */
static json_t *ask(const char *name, const char *request, int seconds,
		   GError **error)
{
	json_t *answer = control_ask(name, request, NULL, seconds, NULL, error);

	if (!g_error_matches(*error, SPROF_ERROR, ENOENT))
		return answer;
	g_clear_error(error);
	return registry_load_result(name);
}

static GStrv list_names(void)
{
	GError *error = NULL;
	GStrv names = registry_list(&error);

	if (!names)
		die(EXIT_FAILURE, "%s", error->message);
	return names;
}

/* Who has started a recording with sudo, and forgets it now, must not think it gone. */
static const char *of_others(void)
{
	return geteuid() ? ", or add sudo to reach root's" : "";
}

static int nothing_to_stop(const char *name)
{
	g_auto(GStrv) names = list_names();
	g_autofree char *others = g_strjoinv(", ", names);

	if (*others)
		complain(
			"nothing to stop under the name '%s'; give --name one of: %s",
			name, others);
	else
		complain(
			"nothing to stop: no recording is running; begin one with 'profile start'%s",
			of_others());
	return EXIT_FAILURE;
}

int run_stop(struct options *options)
{
	const char *name = options->config.name ?: REGISTRY_DEFAULT_NAME;
	GError *error = NULL;
	json_auto_t *result = ask(name, "stop", STOP_SECONDS, &error);

	if (error)
		die(EXIT_FAILURE, "%s", error->message);
	if (!result)
		return nothing_to_stop(name);
	registry_drop_result(name);
	if (!print_summary(stdout, result))
		return EXIT_FAILURE;
	print_findings(stdout, result);
	return EXIT_SUCCESS;
}

int run_status(struct options *options)
{
	const char *only = options->config.name;
	g_auto(GStrv) names = list_names();
	bool any = false, failed = false;

	for (char **name = names; *name; name++) {
		g_autoptr(GError) error = NULL;
		json_auto_t *status = NULL;

		if (only && strcmp(only, *name))
			continue;
		status = ask(*name, "status", STATUS_SECONDS, &error);
		if (status)
			print_status(status);
		if (error)
			complain("%s", error->message);
		any |= status || error;
		failed |= !!error;
	}
	if (!any && only)
		die(EXIT_FAILURE,
		    "there is no recording '%s'; 'profile status' lists them all",
		    only);
	if (!any)
		puts(geteuid() ?
			     "No recording of yours is running; add sudo to see root's." :
			     "No recording is running.");
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static bool is_running(const char *name)
{
	int fd = registry_connect(name, NULL);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

static bool keeps(const char *name)
{
	json_auto_t *status =
		control_ask(name, "status", NULL, STATUS_SECONDS, NULL, NULL);

	return json_object_get(status, "keep");
}

/* Among those that @suit: the default, or the only one. NULL if there is none. */
static char *choose_recording(bool (*suit)(const char *name))
{
	g_autoptr(GPtrArray) running = g_ptr_array_new();
	g_auto(GStrv) names = list_names();

	for (char **name = names; *name; name++) {
		if (!suit(*name))
			continue;
		if (!strcmp(*name, REGISTRY_DEFAULT_NAME))
			return g_strdup(*name);
		g_ptr_array_add(running, *name);
	}
	if (running->len <= 1)
		return running->len ? g_strdup(running->pdata[0]) : NULL;
	g_ptr_array_add(running, NULL);
	die(EXIT_FAILURE,
	    "several recordings are running; give --name one of: %s",
	    g_strjoinv(", ", (char **)running->pdata));
}

/* Silent, since its output would mingle with a recorded command's. */
int run_mark(struct options *options)
{
	g_autofree char *name = g_strdup(options->config.name) ?:
					choose_recording(is_running);
	json_auto_t *arguments = json_pack("{ss}", "text", options->operand);
	GError *error = NULL;

	if (!name)
		die(EXIT_FAILURE,
		    "nothing to mark: no recording is running; begin one with 'profile start'%s",
		    of_others());
	json_decref(control_ask(name, "mark", arguments, STATUS_SECONDS, NULL,
				&error));
	if (g_error_matches(error, SPROF_ERROR, ENOENT))
		die(EXIT_FAILURE,
		    "nothing to mark: recording '%s' is not running; 'profile status' lists them all",
		    name);
	if (error)
		die(EXIT_FAILURE, "%s", error->message);
	return EXIT_SUCCESS;
}

static bool save_snapshot(const char *name, struct output *output,
			  GError **error)
{
	/* The summary must not go into a profile on standard output. */
	FILE *to = output->in_place ? stderr : stdout;
	struct packet_fds pieces = {};
	json_auto_t *plan = control_ask(name, "snapshot", NULL,
					SNAPSHOT_SECONDS, &pieces, error);
	json_auto_t *saved = NULL;

	if (plan)
		saved = snapshot_save(plan, &pieces, output, error);
	packet_close_fds(&pieces);
	if (!saved || !output_commit(output, error))
		return false;
	sync_directory(output->directory);
	json_object_set_new(saved, "file", text_to_json(output->path));
	print_snapshot(to, saved);
	print_remarks(output->remarks);
	return true;
}

int run_snapshot(struct options *options)
{
	const struct record_config *config = &options->config;
	g_autofree char *name = g_strdup(config->name) ?:
							 choose_recording(keeps);
	g_autoptr(GError) error = NULL;
	struct output output;

	if (!name)
		die(EXIT_FAILURE,
		    "nothing to save: no recording with --keep is running; begin one with 'profile start --keep 1m'%s",
		    of_others());
	signals_prepare();
	if (output_open(&output, config->output, config->owner, config->group,
			&error)) {
		output.policy.spares_snapshots = !config->chose_output;
		save_snapshot(name, &output, &error);
	}
	output_close(&output);
	if (g_error_matches(error, SPROF_ERROR, ENOENT))
		complain(
			"nothing to save: recording '%s' is not running; 'profile status' lists them all",
			name);
	else if (error)
		complain("%s", error->message);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
