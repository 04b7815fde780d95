// SPDX-License-Identifier: GPL-2.0
#include "record/resolve/probe_frames.h"

#include "elf/demangle.h"

static void *key_of(uint32_t cpu, uint8_t source)
{
	return (void *)((uintptr_t)cpu << 8 | source);
}

/* trace_EVENT() is meant to be inlined, but the compiler may decline. */
static bool is_wrapper(const char *function, const char *event)
{
	g_autofree char *wrapper =
		g_strconcat("trace_", strchr(event, ':') + 1, NULL);

	return g_str_has_prefix(function, wrapper) &&
	       demangle_original_length(function) == strlen(wrapper);
}

static bool is_tracing(const char *function, const char *event)
{
	static const char *const prefixes[] = {
		"perf_trace_",
		"do_perf_trace_",
		"__traceiter_",
		"__do_trace_",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(function, prefixes[i]))
			return true;
	return is_wrapper(function, event);
}

static bool frame_is_tracing(struct probe_frames *probes,
			     const struct sprof_sample *sample, unsigned int i)
{
	struct kernel_address *known = kernel_look_up(
		probes->kernel, sample_frames(sample)[i] - (i > 0),
		sample->time);
	const char *event =
		capture_event(probes->capture, sample->source)->name;

	if (!known->tracing)
		known->tracing =
			is_tracing(known->function.name ?: "", event) ? 1 : -1;
	return known->tracing > 0;
}

unsigned int probe_frames_tracing(struct probe_frames *probes,
				  const struct sprof_sample *sample)
{
	unsigned int count = 0;

	if (probes->capture->type_of[sample->source] != SPROF_SOURCE_TRACEPOINT)
		return 0;
	while (count + 1 < sample->nr_kernel &&
	       frame_is_tracing(probes, sample, count))
		count++;
	return count;
}

void probe_frames_note(struct probe_frames *probes,
		       const struct sprof_sample *sample)
{
	void *key = key_of(sample->cpu, sample->source);
	GByteArray *kept = g_hash_table_lookup(probes->latest, key);

	if (!kept) {
		kept = g_byte_array_new();
		g_hash_table_insert(probes->latest, key, kept);
	} else if (((struct sprof_sample *)kept->data)->time > sample->time) {
		/* This one had to wait for a file to be read. */
		return;
	}
	g_byte_array_append(g_byte_array_set_size(kept, 0),
			    (const void *)sample, sample_bare_size(sample));
}

static void keep_alive(void *key, void *kept, void *objects)
{
	objects_use_sample(objects, (void *)((GByteArray *)kept)->data);
}

void probe_frames_keep_alive(struct probe_frames *probes,
			     struct objects *objects)
{
	g_hash_table_foreach(probes->latest, keep_alive, objects);
}

struct sprof_sample *probe_frames_take_latest(struct probe_frames *probes,
					      uint32_t cpu, uint8_t source)
{
	void *kept;

	if (!g_hash_table_steal_extended(probes->latest, key_of(cpu, source),
					 NULL, &kept))
		return NULL;
	return (void *)g_byte_array_free(kept, false);
}

void probe_frames_init(struct probe_frames *probes,
		       const struct capture *capture, struct kernel *kernel)
{
	*probes = (struct probe_frames){
		.capture = capture,
		.kernel = kernel,
		.latest = g_hash_table_new_full(
			NULL, NULL, NULL, (GDestroyNotify)g_byte_array_unref),
	};
}

void probe_frames_deinit(struct probe_frames *probes)
{
	g_hash_table_destroy(probes->latest);
}
