/* SPDX-License-Identifier: GPL-2.0 */
/* A session of /dev/sprof. */
#ifndef RECORD_DEVICE_H
#define RECORD_DEVICE_H

#include <linux/sprof.h>
#include <sys/ioctl.h>

#include "record/config.h"

/* In the order in which they are added. */
enum device_source {
	DEVICE_TIMER,
	DEVICE_WAITS,
};

/* Waits are the rest of the time that the timer measures. */
static inline uint32_t device_event(uint32_t source)
{
	return source == DEVICE_WAITS ? DEVICE_TIMER : source;
}

struct device {
	int fd;
	struct sprof_info info;
	uint64_t memory; /* of the rings together */
};

/* Close it even after a failure. */
bool device_open(struct device *device, GError **error);
void device_close(struct device *device);

/*
 * Leaves the session ready to start. The error's code is ERANGE if @config asks
 * for something outside the module's limits.
 */
bool device_set_up(struct device *device, const struct record_config *config,
		   GError **error);

static inline const __u64 *sample_frames(const struct sprof_sample *sample)
{
	return (const __u64 *)((const char *)sample + sample->head.fixed);
}

static inline const __u64 *sample_user_frames(const struct sprof_sample *sample)
{
	return sample_frames(sample) + sample->nr_kernel;
}

/* The sample's size without its copy. */
static inline size_t sample_bare_size(const struct sprof_sample *sample)
{
	return sample->head.fixed +
	       (sample->nr_kernel + sample->nr_user) * sizeof(__u64);
}

static inline const struct sprof_copy *
sample_copy(const struct sprof_sample *sample)
{
	return (const void *)((const char *)sample + sample_bare_size(sample));
}

#endif
