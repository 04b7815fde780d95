// SPDX-License-Identifier: GPL-2.0
#include "record/capture/capture.h"

#include <inttypes.h>
#include <unistd.h>

static bool size_rings(struct capture *capture,
		       const struct record_config *config, uint64_t *ring_bytes,
		       GError **error)
{
	const struct sprof_info *info = &capture->info;
	g_autofree char *asked = NULL, *least = NULL, *most = NULL;
	unsigned int cpus = capture->cpus.online;

	*ring_bytes = cpus_ring_size(config, cpus);
	if (*ring_bytes >= info->min_ring_bytes &&
	    *ring_bytes <= info->max_ring_bytes)
		return true;
	asked = units_format_size(config->memory);
	least = units_format_size(info->min_ring_bytes * cpus);
	most = units_format_size(info->max_ring_bytes * cpus);
	return out_of_range(
		error,
		"a buffer of %s is out of range for %u CPU%s; give -m from %s to %s",
		asked, cpus, cpus == 1 ? "" : "s", least, most);
}

static bool follow_processes(struct capture *capture,
			     const struct record_config *config, GError **error)
{
	for (guint i = 0; i < config->pids->len; i++) {
		uint32_t pid = g_array_index(config->pids, uint32_t, i);
		int result =
			capture->ops->follow(capture, pid, config->command);

		if (result == -ESRCH)
			return fail(
				error,
				"there is no process %u; 'ps -e' lists them",
				pid);
		if (result)
			return fail_code(error, -result,
					 "cannot follow process %u", pid);
	}
	return true;
}

bool capture_open(struct capture *capture, const struct capture_ops *backend,
		  GError **error)
{
	*capture = (struct capture){
		.ops = backend,
		.fd = -1,
		.warnings = g_ptr_array_new(),
		.events = g_array_new(false, false, sizeof(struct event)),
	};
	return backend->open(capture, error);
}

void capture_close(struct capture *capture)
{
	if (capture->ops->close)
		capture->ops->close(capture);
	if (capture->fd >= 0)
		close(capture->fd);
	cpus_clear(&capture->cpus);
	g_array_unref(capture->events);
	g_ptr_array_unref(capture->warnings);
}

void capture_warn(struct capture *capture, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	g_ptr_array_add(capture->warnings, (char *)g_intern_string(text));
}

void capture_remark(struct capture *capture, const struct record_config *config,
		    const char *text)
{
	capture_warn(capture, "%s", text);
	/* Otherwise the same terminal sees the warnings, when the recording ends. */
	if (config->leave_result)
		config->tell("%s", text);
}

bool capture_set_up(struct capture *capture, const struct record_config *config,
		    GError **error)
{
	const struct sprof_info *info = &capture->info;
	uint64_t ring_bytes;

	if (config->depth > info->max_depth)
		return out_of_range(
			error,
			"a depth of %u is out of range; give --depth from 1 to %u",
			config->depth, info->max_depth);
	if (!cpus_choose(&capture->cpus, config, "/sys", info->nr_cpus, error))
		return false;
	if (capture->cpus.remark)
		capture_remark(capture, config, capture->cpus.remark);
	return size_rings(capture, config, &ring_bytes, error) &&
	       capture->ops->set_up(capture, config, ring_bytes, error) &&
	       follow_processes(capture, config, error);
}

json_t *capture_describe_ticks(const struct capture *capture, uint64_t origin)
{
	if (!capture->ticks.period)
		return NULL;
	return json_pack("{so sI si sI}", "seed",
			 json_sprintf("%" PRIx64, capture->ticks.seed),
			 "period", (json_int_t)capture->ticks.period, "shift",
			 capture->ticks.shift, "origin", (json_int_t)origin);
}
