// SPDX-License-Identifier: GPL-2.0
#include "record/describe.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

json_t *describe_text(const char *bytes)
{
	g_autofree char *valid = g_utf8_make_valid(bytes, -1);

	return json_string(valid);
}

static json_t *describe_words(char **words)
{
	json_t *array = json_array();

	for (; words && *words; words++)
		json_array_append_new(array, describe_text(*words));
	return array;
}

json_t *describe_list(const GPtrArray *texts)
{
	json_t *array = json_array();

	for (guint i = 0; texts && i < texts->len; i++)
		json_array_append_new(array, describe_text(texts->pdata[i]));
	return array;
}

static json_t *describe_pids(const GArray *pids)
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
	return describe_text(model);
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
	json_object_set_new(all, "host", describe_text(system.nodename));
	json_object_set_new(all, "kernel", describe_text(system.release));
	json_object_set_new(all, "arch", describe_text(system.machine));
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

json_t *describe_recording(const struct record_config *config,
			   const struct device *device)
{
	json_t *all = describe_origin(config, "sampled");

	json_object_set_new(all, "cpu_list",
			    describe_text(device->cpus.list ?: ""));
	json_object_set_new(all, "wall", json_boolean(config->wall));
	json_object_set_new(all, "memory", json_integer(device->memory));
	json_object_set_new(all, "depth", json_integer(config->depth));
	json_object_set_new(all, "cgroup", describe_text(config->cgroup ?: ""));
	if (config->cover)
		json_object_set_new(all, "cover", describe_list(config->cover));
	json_object_set(all, "events", device->events);
	return all;
}
