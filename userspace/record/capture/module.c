// SPDX-License-Identifier: GPL-2.0
#include "record/capture/module.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DEVICE "/dev/sprof"
#define FEATURES                                                \
	(SPROF_FEATURE_SPOOL | SPROF_FEATURE_NAMES |            \
	 SPROF_FEATURE_MORE_STACKS | SPROF_FEATURE_OPEN_WAITS | \
	 SPROF_FEATURE_INTERPRETERS)
#define OPEN_FLAGS (O_RDWR | O_NONBLOCK | O_CLOEXEC)

static bool is_absent(int code)
{
	return code == ENOENT || code == ENODEV || code == ENXIO;
}

static bool unavailable(const char *why, GError **error)
{
	g_set_error_literal(error, SPROF_ERROR, MODULE_UNAVAILABLE, why);
	return false;
}

static bool explain_open(GError **error)
{
	if (is_absent(errno))
		return unavailable(
			"the sprof module is loaded, but there is no " DEVICE
			"; in a container, pass the device in",
			error);
	if ((errno == EACCES || errno == EPERM) && geteuid())
		return unavailable(
			"the sprof module needs root; run this with sudo",
			error);
	if (errno == EACCES || errno == EPERM)
		return unavailable(
			"not permitted to open " DEVICE
			"; it needs CAP_SYS_ADMIN and CAP_SYSLOG, and a kernel that is not locked down",
			error);
	return fail_errno(error, "cannot open " DEVICE);
}

static int request(const struct capture *capture, unsigned long command,
		   const void *argument)
{
	int result = ioctl(capture->fd, command, argument);

	return result < 0 ? -errno : result;
}

static bool check_release(const struct sprof_info *info, GError **error)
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
	return true;
}

static bool module_open(struct capture *capture, GError **error)
{
	g_autoptr(GError) cause = NULL;

	capture->fd = open(DEVICE, OPEN_FLAGS);
	if (capture->fd < 0 && is_absent(errno)) {
		if (!loader_load(&cause))
			return unavailable(cause->message, error);
		capture->fd = open(DEVICE, OPEN_FLAGS);
	}
	if (capture->fd < 0)
		return explain_open(error);
	capture->info.size = sizeof(capture->info);
	if (request(capture, SPROF_IOC_INFO, &capture->info))
		return fail_errno(error, "cannot query " DEVICE);
	return check_release(&capture->info, error);
}

/* With @may_shrink, the rings are halved until they fit in memory. */
static bool add_rings(struct capture *capture, struct sprof_setup *setup,
		      bool may_shrink, GError **error)
{
	int result;

	while ((result = request(capture, SPROF_IOC_SETUP, setup)) &&
	       errno == ENOMEM && may_shrink &&
	       setup->ring_bytes / 2 >= capture->info.min_ring_bytes)
		setup->ring_bytes /= 2;
	if (!result) {
		capture->memory = setup->ring_bytes * capture->cpus.online;
		return true;
	}
	if (errno == EBUSY)
		return fail(
			error,
			"%u recordings are running, which is the limit; see 'profile status' and stop one, or give --backend perf",
			capture->info.max_sessions);
	if (errno == ENOMEM)
		return fail(
			error,
			"the buffer may take at most half of the free memory, and half of this cgroup's limit; %s",
			may_shrink ? "sample fewer CPUs with -C" :
				     "give a smaller -m");
	return fail_errno(error, "cannot set up the sample buffer");
}

static bool add_spool(struct capture *capture,
		      const struct record_config *config, GError **error)
{
	int fds[MOUNTS_MAX];
	struct sprof_spool_setup spool = {
		.size = sizeof(spool),
		.lasting = (uintptr_t)fds,
		.nr_lasting = mounts_find(&capture->lasting, config, fds),
	};
	bool ok = !request(capture, SPROF_IOC_SPOOL, &spool) ||
		  fail_errno(error, "cannot make room for copies of programs");

	while (spool.nr_lasting)
		close(fds[--spool.nr_lasting]);
	return ok;
}

static bool module_set_up(struct capture *capture,
			  const struct record_config *config,
			  uint64_t ring_bytes, GError **error)
{
	struct sprof_setup setup = { .size = sizeof(setup),
				     .ring_bytes = ring_bytes,
				     .depth = 1 };

	if (!config)
		return add_rings(capture, &setup, false, error);
	setup.flags = SPROF_SETUP_NAMES | SPROF_SETUP_MORE_STACKS |
		      SPROF_SETUP_TASKS | SPROF_SETUP_INTERPRETERS |
		      (config->pids->len ? SPROF_SETUP_FOLLOW : 0);
	setup.depth = config->depth;
	setup.copy_bytes = capture->info.max_copy_bytes;
	setup.cgroup = config->cgroup_id;
	if (capture->cpus.list) {
		setup.cpus = (uintptr_t)capture->cpus.bitmap;
		setup.cpus_bytes = (capture->info.nr_cpus + 7) / 8;
	}
	return add_rings(capture, &setup, !config->memory, error) &&
	       add_spool(capture, config, error);
}

static int module_follow(struct capture *capture, uint32_t pid, bool from_exec)
{
	struct sprof_follow follow = {
		.size = sizeof(follow),
		.flags = from_exec ? SPROF_FOLLOW_FROM_EXEC : 0,
		.pid = pid,
	};

	return request(capture, SPROF_IOC_FOLLOW, &follow);
}

static int module_add_source(struct capture *capture,
			     const struct sprof_source *source)
{
	return request(capture, SPROF_IOC_SOURCE, source);
}

static int module_start(struct capture *capture)
{
	return request(capture, SPROF_IOC_START, NULL);
}

static void module_stop(struct capture *capture)
{
	request(capture, SPROF_IOC_STOP, NULL);
}

static int module_read(struct capture *capture, void *buffer, size_t size)
{
	ssize_t result = read(capture->fd, buffer, size);

	return result < 0 ? -errno : (int)result;
}

static int module_stats(struct capture *capture, struct sprof_stats *stats,
			uint64_t *date)
{
	int result = request(capture, SPROF_IOC_STATS, stats);

	*date = g_get_real_time() * NS_PER_US;
	return result;
}

static void module_list_waits(struct capture *capture, uint64_t before)
{
	struct sprof_list_waits list = { .size = sizeof(list),
					 .before = before };

	request(capture, SPROF_IOC_LIST_WAITS, &list);
}

static void module_list_waits_again(struct capture *capture, uint64_t before)
{
	struct sprof_list_waits list = { sizeof(list), SPROF_LIST_AGAIN,
					 before };

	request(capture, SPROF_IOC_LIST_WAITS, &list);
}

static int module_load_layout(struct capture *capture,
			      const struct sprof_interpreter *interpreter)
{
	return request(capture, SPROF_IOC_INTERPRETER, interpreter);
}

static int module_open_object(struct capture *capture, uint32_t object,
			      struct sprof_origin *origin)
{
	struct sprof_fetch fetch = { .size = sizeof(fetch),
				     .object = object,
				     .origin = (uintptr_t)origin };

	return request(capture, SPROF_IOC_FETCH, &fetch);
}

static int module_load_table(struct capture *capture,
			     const struct sprof_table *table)
{
	return request(capture, SPROF_IOC_TABLE, table);
}

static void module_forget_object(struct capture *capture, uint32_t object)
{
	struct sprof_object_id id = { .size = sizeof(id), .object = object };

	request(capture, SPROF_IOC_FORGET, &id);
}

static int module_name_address(struct capture *capture, struct sprof_ksym *ksym)
{
	return request(capture, SPROF_IOC_KSYM, ksym);
}

static int module_read_coverage(struct capture *capture,
				struct sprof_coverage *coverage)
{
	return request(capture, SPROF_IOC_COVERAGE, coverage);
}

const struct capture_ops capture_module = {
	.name = "module",
	.open = module_open,
	.set_up = module_set_up,
	.follow = module_follow,
	.add_source = module_add_source,
	.start = module_start,
	.stop = module_stop,
	.read = module_read,
	.stats = module_stats,
	.list_waits = module_list_waits,
	.load_layout = module_load_layout,
	.list_waits_again = module_list_waits_again,
	.open_object = module_open_object,
	.load_table = module_load_table,
	.forget_object = module_forget_object,
	.name_address = module_name_address,
	.read_coverage = module_read_coverage,
};

const struct capture_ops *capture_backend = &capture_module;
