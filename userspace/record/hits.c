// SPDX-License-Identifier: GPL-2.0
#include "record/hits.h"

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

static bool is_plumbing(const char *function, const char *event)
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

static bool frame_is_plumbing(struct hits *hits,
			      const struct sprof_sample *sample, unsigned int i)
{
	uint64_t address = sample_frames(sample)[i] - (i > 0);
	struct kernel_function function;
	void *known;
	bool found;

	if (g_hash_table_lookup_extended(hits->plumbing, (void *)address, NULL,
					 &known))
		return known;
	found = kernel_find(hits->kernel, address, sample->time, &function) &&
		is_plumbing(function.name,
			    device_event_text(hits->device, sample->source,
					      "name"));
	g_hash_table_insert(hits->plumbing, (void *)address,
			    GINT_TO_POINTER(found));
	return found;
}

unsigned int hits_plumbing(struct hits *hits, const struct sprof_sample *sample)
{
	unsigned int count = 0;

	if (hits->device->type_of[sample->source] != SPROF_SOURCE_TRACEPOINT)
		return 0;
	while (count + 1 < sample->nr_kernel &&
	       frame_is_plumbing(hits, sample, count))
		count++;
	return count;
}

void hits_forget_kernel(struct hits *hits)
{
	g_hash_table_remove_all(hits->plumbing);
}

void hits_note(struct hits *hits, const struct sprof_sample *sample)
{
	void *key = key_of(sample->cpu, sample->source);
	GByteArray *kept = g_hash_table_lookup(hits->latest, key);

	if (!kept) {
		kept = g_byte_array_new();
		g_hash_table_insert(hits->latest, key, kept);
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

void hits_keep_alive(struct hits *hits, struct objects *objects)
{
	g_hash_table_foreach(hits->latest, keep_alive, objects);
}

struct sprof_sample *hits_take_latest(struct hits *hits, uint32_t cpu,
				      uint8_t source)
{
	void *kept;

	if (!g_hash_table_steal_extended(hits->latest, key_of(cpu, source),
					 NULL, &kept))
		return NULL;
	return (void *)g_byte_array_free(kept, false);
}

void hits_init(struct hits *hits, const struct device *device,
	       struct kernel *kernel)
{
	*hits = (struct hits){
		.device = device,
		.kernel = kernel,
		.plumbing = g_hash_table_new(NULL, NULL),
		.latest = g_hash_table_new_full(
			NULL, NULL, NULL, (GDestroyNotify)g_byte_array_unref),
	};
}

void hits_deinit(struct hits *hits)
{
	g_hash_table_destroy(hits->plumbing);
	g_hash_table_destroy(hits->latest);
}
