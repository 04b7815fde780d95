// SPDX-License-Identifier: GPL-2.0
#include "record/device.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "record/loader.h"

#define DEVICE "/dev/sprof"
#define FEATURES \
	(SPROF_FEATURE_SPOOL | SPROF_FEATURE_NAMES | SPROF_FEATURE_MORE_STACKS)
#define OPEN_FLAGS (O_RDWR | O_NONBLOCK | O_CLOEXEC)

static bool is_absent(int code)
{
	return code == ENOENT || code == ENODEV || code == ENXIO;
}

static bool explain_open(GError **error)
{
	int code = errno;

	if (is_absent(code))
		return fail(
			error,
			"the sprof module is loaded, but there is no " DEVICE
			"; in a container, pass the device in");
	if ((code == EACCES || code == EPERM) && geteuid())
		return fail(error, "profiling needs root; run this with sudo");
	if (code == EACCES || code == EPERM)
		return fail(
			error,
			"not permitted to open " DEVICE
			"; it needs CAP_SYS_ADMIN and CAP_SYSLOG, and a kernel that is not locked down");
	errno = code;
	return fail_errno(error, "cannot open " DEVICE);
}

static bool size_rings(struct device *device,
		       const struct record_config *config, __u64 *ring_bytes,
		       GError **error)
{
	const struct sprof_info *info = &device->info;
	g_autofree char *asked = NULL, *least = NULL, *most = NULL;
	unsigned int cpus = device->cpus.online;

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

static bool check_limits(const struct sprof_info *info,
			 const struct record_config *config, GError **error)
{
	if (info->abi != SPROF_ABI_VERSION)
		return fail(
			error,
			"the module speaks interface %u and this program %u; use both from one release",
			info->abi, SPROF_ABI_VERSION);
	if (FEATURES & ~info->features)
		return fail(
			error,
			"the loaded module is from an earlier release; unload it with 'rmmod sprof', and load this release's");
	if (config->depth > info->max_depth)
		return out_of_range(
			error,
			"a depth of %u is out of range; give --depth from 1 to %u",
			config->depth, info->max_depth);
	return true;
}

/* With @may_shrink, the rings are halved until they fit in memory. */
static bool set_up(struct device *device, struct sprof_setup *setup,
		   bool may_shrink, GError **error)
{
	int result;

	while ((result = ioctl(device->fd, SPROF_IOC_SETUP, setup)) &&
	       errno == ENOMEM && may_shrink &&
	       setup->ring_bytes / 2 >= device->info.min_ring_bytes)
		setup->ring_bytes /= 2;
	if (!result) {
		device->memory = setup->ring_bytes * device->cpus.online;
		return true;
	}
	if (errno == EBUSY)
		return fail(
			error,
			"%u recordings are running, which is the limit; see 'profile status' and stop one",
			device->info.max_sessions);
	if (errno == ENOMEM)
		return fail(
			error,
			"the buffer may take at most half of the free memory, and half of this cgroup's limit; %s",
			may_shrink ? "sample fewer CPUs with -C" :
				     "give a smaller -m");
	return fail_errno(error, "cannot set up the sample buffer");
}

static bool add_rings(struct device *device, const struct record_config *config,
		      GError **error)
{
	struct sprof_setup setup = {
		.size = sizeof(setup),
		.flags = SPROF_SETUP_NAMES | SPROF_SETUP_MORE_STACKS |
			 (config->pids->len ? SPROF_SETUP_FOLLOW : 0),
		.depth = config->depth,
		.copy_bytes = device->info.max_copy_bytes,
		.cgroup = config->cgroup_id,
	};

	if (device->cpus.list) {
		setup.cpus = (uintptr_t)device->cpus.bitmap;
		setup.cpus_bytes = (device->info.nr_cpus + 7) / 8;
	}
	return size_rings(device, config, &setup.ring_bytes, error) &&
	       set_up(device, &setup, !config->memory, error);
}

static bool follow_processes(struct device *device,
			     const struct record_config *config, GError **error)
{
	for (guint i = 0; i < config->pids->len; i++) {
		struct sprof_follow follow = {
			.size = sizeof(follow),
			.flags = config->command ? SPROF_FOLLOW_FROM_EXEC : 0,
			.pid = g_array_index(config->pids, uint32_t, i),
		};

		if (!ioctl(device->fd, SPROF_IOC_FOLLOW, &follow))
			continue;
		if (errno == ESRCH)
			return fail(
				error,
				"there is no process %u; 'ps -e' lists them",
				follow.pid);
		return fail_errno(error, "cannot follow process %u",
				  follow.pid);
	}
	return true;
}

bool device_open(struct device *device, GError **error)
{
	*device = (struct device){ .events = json_array(),
				   .warnings = g_ptr_array_new(),
				   .waits = -1 };
	device->fd = open(DEVICE, OPEN_FLAGS);
	if (device->fd < 0 && is_absent(errno)) {
		if (!loader_load(error))
			return false;
		device->fd = open(DEVICE, OPEN_FLAGS);
	}
	if (device->fd < 0)
		return explain_open(error);
	device->info = (struct sprof_info){ .size = sizeof(device->info) };
	return !ioctl(device->fd, SPROF_IOC_INFO, &device->info) ||
	       fail_errno(error, "cannot query " DEVICE);
}

void device_remark(struct device *device, const struct record_config *config,
		   const char *text)
{
	g_ptr_array_add(device->warnings, (char *)g_intern_string(text));
	/* Otherwise the same terminal sees the warnings, when the recording ends. */
	if (config->leave_result)
		config->tell("%s", text);
}

bool device_set_up(struct device *device, const struct record_config *config,
		   GError **error)
{
	if (!check_limits(&device->info, config, error) ||
	    !cpus_choose(&device->cpus, config, "/sys", device->info.nr_cpus,
			 error))
		return false;
	if (device->cpus.remark)
		device_remark(device, config, device->cpus.remark);
	return add_rings(device, config, error) &&
	       mounts_init(&device->lasting, device->fd, config, error) &&
	       follow_processes(device, config, error);
}

bool device_set_up_bare(struct device *device, GError **error)
{
	struct sprof_setup setup = { .size = sizeof(setup),
				     .ring_bytes = device->info.min_ring_bytes,
				     .depth = 1 };

	return set_up(device, &setup, false, error);
}

void device_close(struct device *device)
{
	if (device->fd >= 0)
		close(device->fd);
	device->fd = -1;
	cpus_clear(&device->cpus);
	g_clear_pointer(&device->events, json_decref);
	g_clear_pointer(&device->warnings, g_ptr_array_unref);
}

const char *device_event_text(const struct device *device, uint8_t source,
			      const char *key)
{
	json_t *event =
		json_array_get(device->events, device->event_of[source]);

	return json_string_value(json_object_get(event, key));
}
