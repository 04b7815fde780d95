// SPDX-License-Identifier: GPL-2.0
#include "record/capture/backend.h"

#include "record/capture/module.h"
#include "record/capture/perf.h"

bool backend_parse(const char *name, const struct capture_ops **backend,
		   GError **error)
{
	if (!strcmp(name, "auto"))
		*backend = NULL;
	else if (!strcmp(name, "module"))
		*backend = capture_backend;
	else if (!strcmp(name, "perf"))
		*backend = &capture_perf;
	else
		return fail(
			error,
			"'%s' is not a back end; give --backend module, perf or auto",
			name);
	return true;
}

/* What @config asks for that no other back end has, or NULL. */
static const char *wants_module_for(const struct record_config *config)
{
	for (guint i = 0; i < config->events->len; i++) {
		const struct event *event =
			&g_array_index(config->events, struct event, i);

		if (source_is_probe(event->source))
			return event->name;
	}
	if (config->cover)
		return "--cover";
	return config->nmi ? "--nmi" : NULL;
}

static bool fall_back(struct capture *capture, const GError *no_module,
		      GError **error)
{
	g_autoptr(GError) no_perf = NULL;
	g_autofree char *cause =
		g_strndup(no_module->message, strcspn(no_module->message, ";"));

	capture_close(capture);
	if (!capture_open(capture, &capture_perf, &no_perf))
		return fail(error, "%s. Nor can the module be used: %s",
			    no_perf->message, no_module->message);
	capture->why_chosen = g_intern_string(cause);
	return true;
}

bool backend_open(struct capture *capture, const struct record_config *config,
		  GError **error)
{
	const char *option = wants_module_for(config);
	g_autoptr(GError) problem = NULL;

	if (config->backend)
		return capture_open(capture, config->backend, error);
	if (capture_open(capture, capture_backend, &problem))
		return true;
	/* Whoever has loaded a module means it to be used. */
	if (!g_error_matches(problem, SPROF_ERROR, MODULE_UNAVAILABLE))
		return fail(error, "%s%s", problem->message,
			    option ? "" : "; or give --backend perf");
	if (option)
		return fail(error, "%s needs the module: %s", option,
			    problem->message);
	return fall_back(capture, problem, error);
}

void backend_announce(const struct capture *capture,
		      const struct record_config *config)
{
	if (capture->ops != &capture_perf)
		return;
	config->tell("using perf events, which lack %s%s%s%s", capture->lacks,
		     capture->why_chosen ? " (" : "", capture->why_chosen ?: "",
		     capture->why_chosen ? ")" : "");
}
