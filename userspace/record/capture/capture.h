/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where records come from. A back end is a struct capture_ops, and speaks in the
 * structures of <linux/sprof.h> whether or not it is the module.
 */
#ifndef RECORD_CAPTURE_CAPTURE_H
#define RECORD_CAPTURE_CAPTURE_H

#include <jansson.h>

#include "record/capture/cpus.h"
#include "record/capture/mounts.h"

struct capture;

/* Those that return an int give -errno on failure, with the codes of the same ioctl. */
struct capture_ops {
	const char *name; /* the description's "backend" */
	/* Sets the descriptor, which is readable when records wait, and the limits. */
	bool (*open)(struct capture *capture, GError **error);
	/* Without a @config, only as much as lets sources be tried. */
	bool (*set_up)(struct capture *capture,
		       const struct record_config *config, uint64_t ring_bytes,
		       GError **error);
	int (*follow)(struct capture *capture, uint32_t pid, bool from_exec);
	/* Returns the source's number. */
	int (*add_source)(struct capture *capture,
			  const struct sprof_source *source);

	/* Optional. After the last source, for what depends on them all. */
	bool (*complete)(struct capture *capture, GError **error);

	int (*start)(struct capture *capture);
	void (*stop)(struct capture *capture);
	/* Never waits. Returns the bytes of whole records, or 0 after the last. */
	int (*read)(struct capture *capture, void *buffer, size_t size);
	/* @date is that of @stats->now, in nanoseconds since 1970. */
	int (*stats)(struct capture *capture, struct sprof_stats *stats,
		     uint64_t *date);
	/* Never waits; sprof_stats.waits_listed tells when it is done. */
	void (*list_waits)(struct capture *capture, uint64_t before);

	/* These two are needed only with SPROF_FEATURE_INTERPRETERS. */
	int (*load_layout)(struct capture *capture,
			   const struct sprof_interpreter *interpreter);
	void (*list_waits_again)(struct capture *capture, uint64_t before);

	/*
	 * Returns an O_PATH descriptor. A back end that finds files by their paths fails with
	 * ENOENT if one is gone and ETXTBSY if it has changed, and sets @origin->path.
	 */
	int (*open_object)(struct capture *capture, uint32_t object,
			   struct sprof_origin *origin);
	int (*load_table)(struct capture *capture,
			  const struct sprof_table *table);
	void (*forget_object)(struct capture *capture, uint32_t object);
	int (*name_address)(struct capture *capture, struct sprof_ksym *ksym);
	/* Needed only with SPROF_FEATURE_COVER. */
	int (*read_coverage)(struct capture *capture,
			     struct sprof_coverage *coverage);
	/* Optional. Frees @capture->state, even if opening failed. */
	void (*close)(struct capture *capture);

	/*
	 * For a finished recording, whose processes and kernel may not be this machine's.
	 * An object is digested when a sample first needs it, and open_object() is not
	 * used. This sets @file's size and time, and *@path even if it fails.
	 */
	GBytes *(*digest_object)(struct capture *capture,
				 struct sprof_object_record *file, char **path,
				 GError **error);
	/* In place of kernel_build_id(). */
	char *(*kernel_build_id)(struct capture *capture, const char *module);
};

struct capture {
	const struct capture_ops *ops;

	/* The back end sets these. */
	void *state;
	int fd;
	struct sprof_info info;
	struct mounts lasting;
	bool lacks_ticks; /* each timer has a phase of its own */
	uint64_t memory; /* of the rings together */
	const char *lacks; /* beside the module, as a list in words; or NULL */

	const char *why_chosen; /* why the module was not used, or NULL */
	bool command_killed; /* by a signal; set before the stop */
	struct cpu_choice cpus;
	GPtrArray *warnings; /* about the set-up; the texts last for ever */

	/* What sources_add() has added. */
	GArray *events; /* struct event, as the file numbers them */
	uint8_t event_of[UINT8_MAX + 1]; /* by source */
	uint8_t type_of[UINT8_MAX + 1]; /* likewise: SPROF_SOURCE_* */
	bool uses_hardware;
	bool has_waits;
	/* The waits' ticks; see <sprof/ticks.h>. The period is 0 unless they share any. */
	struct {
		uint64_t seed;
		uint64_t period;
		uint32_t shift;
	} ticks;
};

/* Close @capture even after a failure. */
bool capture_open(struct capture *capture, const struct capture_ops *backend,
		  GError **error);
void capture_close(struct capture *capture);

/*
 * Leaves it ready for sources. The error's code is ERANGE if @config asks for something
 * outside the back end's limits.
 */
bool capture_set_up(struct capture *capture, const struct record_config *config,
		    GError **error);

/* For the file and the summary. */
void capture_warn(struct capture *capture, const char *format, ...)
	G_GNUC_PRINTF(2, 3);
/* Likewise, but whoever starts a recording in the background is told at once. */
void capture_remark(struct capture *capture, const struct record_config *config,
		    const char *text);

/* For the description of a file that begins after @origin of sampling; or NULL. */
json_t *capture_describe_ticks(const struct capture *capture, uint64_t origin);

static inline const struct event *capture_event(const struct capture *capture,
						uint8_t source)
{
	return &g_array_index(capture->events, struct event,
			      capture->event_of[source]);
}

/* Whether its PIDs and paths are those of this machine, now. */
static inline bool capture_is_live(const struct capture *capture)
{
	return !capture->ops->digest_object;
}

static inline bool capture_interprets(const struct capture *capture)
{
	return capture->info.features & SPROF_FEATURE_INTERPRETERS;
}

static inline bool capture_is_probe(const struct capture *capture,
				    uint8_t source)
{
	return source_is_probe(capture->type_of[source]);
}

static inline const __u64 *sample_frames(const struct sprof_sample *sample)
{
	return (const __u64 *)((const char *)sample + sample->head.fixed);
}

static inline const __u64 *sample_user_frames(const struct sprof_sample *sample)
{
	return sample_frames(sample) + sample->nr_kernel;
}

static inline bool frame_has_object(uint64_t frame)
{
	return !(frame & (SPROF_FRAME_ADDRESS | SPROF_FRAME_INTERPRETED));
}

/* The sample's size without anything that follows its frames. */
static inline size_t sample_bare_size(const struct sprof_sample *sample)
{
	return sample->head.fixed +
	       (sample->nr_kernel + sample->nr_user) * sizeof(__u64);
}

/* NULL if it has none. */
static inline const struct sprof_interpreted *
sample_interpreted(const struct sprof_sample *sample)
{
	if (!(sample->flags & SPROF_SAMPLE_INTERPRETED))
		return NULL;
	return (const void *)((const char *)sample + sample_bare_size(sample));
}

static inline const __u64 *
interpreted_entries(const struct sprof_interpreted *part)
{
	return (const void *)((const char *)(part + 1) +
			      part->description_bytes);
}

static inline const struct sprof_copy *
sample_copy(const struct sprof_sample *sample)
{
	const struct sprof_interpreted *part = sample_interpreted(sample);

	if (part)
		return (const void *)(interpreted_entries(part) +
				      part->nr_entries);
	return (const void *)((const char *)sample + sample_bare_size(sample));
}

#endif
