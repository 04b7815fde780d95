// SPDX-License-Identifier: GPL-2.0
#include "record/describe.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

json_t *describe_words(char **words)
{
	json_t *array = json_array();

	for (; words && *words; words++)
		json_array_append_new(array, text_to_json(*words));
	return array;
}

json_t *describe_pids(const GArray *pids)
{
	json_t *array = json_array();

	for (guint i = 0; i < pids->len; i++)
		json_array_append_new(
			array, json_integer(g_array_index(pids, uint32_t, i)));
	return array;
}

/* Reads no further than the first CPU: the file is slow on a large machine. */
static json_t *describe_cpu(void)
{
	FILE *file = fopen("/proc/cpuinfo", "re");
	char line[256], model[256] = "";

	while (file && fgets(line, sizeof(line), file) &&
	       sscanf(line, "model name : %255[^\n]", model) != 1)
		;
	if (file)
		fclose(file);
	return text_to_json(model);
}

static const char *scope(const struct record_config *config)
{
	if (config->command)
		return "command";
	if (config->cgroup && !config->pids->len)
		return "cgroup";
	return config->pids->len ? "processes" : "system";
}

json_t *describe_origin(const struct record_config *config, const char *kind)
{
	json_t *all = json_object();
	struct utsname system;

	uname(&system);
	json_object_set_new(all, "version", json_string(SPROF_VERSION));
	json_object_set_new(all, "kind", json_string(kind));
	json_object_set_new(all, "host", text_to_json(system.nodename));
	json_object_set_new(all, "kernel", text_to_json(system.release));
	json_object_set_new(all, "arch", text_to_json(system.machine));
	json_object_set_new(all, "cpu_model", describe_cpu());
	json_object_set_new(all, "cpus",
			    json_integer(sysconf(_SC_NPROCESSORS_ONLN)));
	json_object_set_new(
		all, "started",
		json_integer(g_get_real_time() * NS_PER_US + config->delay));
	json_object_set_new(all, "recorder", describe_words(config->argv));
	json_object_set_new(all, "scope", json_string(scope(config)));
	json_object_set_new(all, "command", describe_words(config->command));
	json_object_set_new(all, "pids", describe_pids(config->pids));
	return all;
}

static json_t *describe_event(const struct event *event)
{
	json_t *json = json_pack("{ss ss ss}", "name", event->name, "source",
				 event->source_name, "unit",
				 event_counts(event) ? "count" : "ns");

	if (event->period)
		json_object_set_new(json, "period",
				    json_integer(event->period));
	if (event->frequency)
		json_object_set_new(json, "frequency",
				    json_integer(event->frequency));
	if (event->file)
		json_object_set_new(json, "file", text_to_json(event->file));
	if (event->counters)
		json_object_set_new(json, "counters",
				    json_string(event->counters));
	return json;
}

json_t *describe_events(const struct capture *capture)
{
	const struct event *events = (void *)capture->events->data;
	json_t *array = json_array();

	for (guint i = 0; i < capture->events->len; i++)
		json_array_append_new(array, describe_event(&events[i]));
	return array;
}

json_t *describe_recording(const struct record_config *config,
			   const struct capture *capture)
{
	json_t *all = describe_origin(config, "sampled");

	json_object_set_new(all, "backend", json_string(capture->ops->name));
	if (capture->lacks)
		json_object_set_new(all, "lacks", json_string(capture->lacks));
	json_object_set_new(all, "cpu_list",
			    text_to_json(capture->cpus.list ?: ""));
	json_object_set_new(all, "wall", json_boolean(config->wall));
	if (config->wall)
		json_object_set_new(all, "open_waits", json_true());
	if (config->args)
		json_object_set_new(all, "args", json_true());
	if (config->jit)
		json_object_set_new(all, "jit", json_true());
	json_object_set_new(all, "ticks", capture_describe_ticks(capture, 0));
	json_object_set_new(all, "memory", json_integer(capture->memory));
	json_object_set_new(all, "depth", json_integer(config->depth));
	json_object_set_new(all, "cgroup", text_to_json(config->cgroup ?: ""));
	if (config->cover)
		json_object_set_new(all, "cover", texts_to_json(config->cover));
	json_object_set_new(all, "events", describe_events(capture));
	return all;
}
