/* SPDX-License-Identifier: GPL-2.0 */
/* A session of /dev/sprof. */
#ifndef RECORD_DEVICE_H
#define RECORD_DEVICE_H

#include <errno.h>
#include <jansson.h>
#include <linux/sprof.h>
#include <sys/ioctl.h>

#include "record/cpus.h"
#include "record/mounts.h"

struct device {
	int fd;
	struct sprof_info info;
	struct cpu_choice cpus;
	struct mounts lasting;
	uint64_t memory; /* of the rings together */

	/* What sources_add() has added. */
	json_t *events; /* as the file describes them */
	uint8_t event_of[UINT8_MAX + 1]; /* by source */
	uint8_t type_of[UINT8_MAX + 1]; /* likewise: SPROF_SOURCE_* */
	int waits; /* that source, or -1 */
	bool uses_hardware;
	GPtrArray *warnings; /* about those; the texts last for ever */
};

/* Loads the module if need be. Close it even after a failure. */
bool device_open(struct device *device, GError **error);
void device_close(struct device *device);

/*
 * Leaves the session ready for sources. The error's code is ERANGE if @config asks
 * for something outside the module's limits.
 */
bool device_set_up(struct device *device, const struct record_config *config,
		   GError **error);
/* With the least that lets sources be tried. */
bool device_set_up_bare(struct device *device, GError **error);

/* A warning that whoever starts the recording should have at once. */
void device_remark(struct device *device, const struct record_config *config,
		   const char *text);

/* A text from the description of @source's event, or NULL. */
const char *device_event_text(const struct device *device, uint8_t source,
			      const char *key);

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
