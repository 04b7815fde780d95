/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Profiles in memory, summed. A view loads a model (model/load.h), selects and
 * weighs samples (model/select.h) and aggregates them (model/calltree.h).
 *
 * Nothing here needs checking. Every sample has a thread and a stack, every
 * frame a function, every function an object; what a file lacks is "[unknown]".
 * Stacks already hold their markers, such as "[cut]". Objects, functions,
 * frames, stacks and threads are numbered from 1, and all but stacks are unique
 * across files. Strings are printable unless marked raw, and are interned: equal
 * strings are equal pointers.
 */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include <jansson.h>

#include "base/error.h"
#include "format/schema.h"

struct model_object {
	uint32_t kind; /* enum prof_object_kind */
	uint32_t flags; /* PROF_OBJECT_* */
	const char *name; /* the last part of @path; "" for markers */
	const char *path;
	const char *raw_path; /* for open() */
	const char *build_id;
	const char *problem;
	GPtrArray *tickets; /* of all its recorders' copies; ends with NULL */
	const char *release; /* raw, of the kernel it ran under; or NULL */
	uint64_t size;
	uint64_t mtime;
	uint32_t pid;
};

#define MODEL_SIGNAL_FRAME "<signal frame>"
#define MODEL_INLINED " (inlined)"

enum model_function_kind {
	MODEL_FUNCTION_NAMED,
	MODEL_FUNCTION_UNNAMED, /* only its bounds are known: "lib+0xstart" */
	MODEL_FUNCTION_UNKNOWN, /* an object's code in no function: "[lib]" */
	MODEL_FUNCTION_MARKER, /* not code: "[cut]", "[wait:file]" and so on */
	MODEL_FUNCTION_INLINED, /* all its copies in an object; see inline.h */
};

struct model_function {
	enum model_function_kind kind;
	uint32_t object;
	uint64_t start;
	uint32_t size;
	uint32_t slot; /* as in struct prof_function */
	uint32_t namesakes; /* these two as in struct prof_covered, or 0 */
	uint32_t rank;
	uint32_t common; /* read it with model_common() */
	const char *raw_symbol;
	const char *raw_folded; /* as in struct prof_function, or NULL */
	const char *file; /* likewise */
	const char *declared_in; /* by debug information, if that was read */
	uint32_t declared; /* the line there */

	bool by_address; /* nothing else tells it from a namesake */

	/* Read these with model_base_name() and so on. */
	const char *base_name;
	const char *local_name;
	const char *origin_name;
	const char *plain_name;
	const char *name;
};

/* A parent's number is lower than its child's; that of a root is 0. */
struct model_stack {
	uint32_t parent;
	uint32_t frame;
};

/* As struct prof_thread, and where it ran. */
struct model_thread {
	uint32_t pid;
	uint32_t tid;
	uint64_t born;
	const char *name;
	const char *process;
	const char *cgroup;
	const char *host;
};

/* Ends of stacks that only the model knows. */
enum {
	MODEL_END_OTHER = PROF_END_ENTRY + 1, /* a newer recorder's reason */
	MODEL_END_DAMAGED,
	MODEL_END_LIMIT,
};

/* A flag beside PROF_SAMPLE_*: a frame of its stack has PROF_FRAME_GUESSED. */
#define MODEL_SAMPLE_GUESSED (1U << 15)

/* As struct prof_sample, in less room. */
struct model_sample {
	uint64_t time; /* since its recording, or its series, began */
	uint64_t weight;
	uint64_t span; /* may reach back past time 0: see model_since() */
	uint32_t stack;
	uint32_t thread;
	uint32_t waker;
	uint32_t recording;
	uint16_t cpu;
	uint16_t event;
	uint16_t flags;
	uint8_t end;
	uint8_t state : 2;
	uint8_t cause : 6;
};

/* Events of the same name and unit are one. */
struct model_event {
	const char *name;
	const char *unit;
	const char *source;
	const char *counters; /* the CPU's own names for it, or else @name */
	uint64_t period; /* the nominal weight of a sample: the least, if several */
	bool probe; /* its weights are hits, which views count in place of samples */
	bool uneven; /* the recordings differ in their periods */
};

/* A call profile's events are measured in full: its samples are call paths. */
static inline bool model_is_hooked(const struct model_event *event)
{
	return !strcmp(event->source, PROF_SOURCE_HOOKS);
}

struct model_recording {
	const char *file;
	uint32_t input; /* which of the files given that is, from 0 */
	const char *host;
	uint32_t leader; /* the first of its series (see series.h); else itself */
	json_t *description; /* raw; NULL if it was lost to damage */
	const char *end_reason; /* NULL if the file is cut or still growing */
	uint64_t begins; /* in its series; else 0 */
	uint64_t duration;
	bool damaged;
	bool system_wide;
	bool wall;
	GArray *tallies; /* struct prof_tally, with the model's event numbers */
	GArray *notes; /* struct prof_note */
};

struct model {
	GArray *objects; /* struct model_object */
	GArray *functions; /* struct model_function */
	GArray *frames; /* struct prof_frame */
	GArray *stacks; /* struct model_stack */
	GArray *threads; /* struct model_thread */

	/* These are numbered from 0. */
	GArray *samples; /* struct model_sample */
	GArray *events; /* struct model_event */
	GArray *recordings; /* struct model_recording */
	GPtrArray *covered; /* see model/covered.h */

	GPtrArray *warnings; /* sentences that the user must see */
	GStringChunk *strings;
	struct source *source; /* see model/source.h */
	const char *empty_file; /* one that was left out for being so, or NULL */
	bool inlined; /* inlined calls have frames */
	bool several_hosts; /* so a PID needs its host */
};

struct model *model_create(void);
void model_destroy(struct model *model);

#define model_object(m, n) \
	(&g_array_index((m)->objects, struct model_object, n))
#define model_function(m, n) \
	(&g_array_index((m)->functions, struct model_function, n))
#define model_frame(m, n) (&g_array_index((m)->frames, struct prof_frame, n))
#define model_stack(m, n) (&g_array_index((m)->stacks, struct model_stack, n))
#define model_thread(m, n) \
	(&g_array_index((m)->threads, struct model_thread, n))
#define model_sample(m, n) \
	(&g_array_index((m)->samples, struct model_sample, n))
#define model_event(m, n) (&g_array_index((m)->events, struct model_event, n))
#define model_recording(m, n) \
	(&g_array_index((m)->recordings, struct model_recording, n))

/* The function at the leaf of @stack. */
static inline uint32_t model_leaf(const struct model *model, uint32_t stack)
{
	return model_frame(model, model_stack(model, stack)->frame)->function;
}

/* What stands for @function in all builds of its file; see model/builds.h. */
static inline uint32_t model_common(const struct model *model,
				    uint32_t function)
{
	return model_function(model, function)->common ?: function;
}

/* When what @sample stands for began; a rotated file's first waits began before it. */
static inline uint64_t model_since(const struct model_sample *sample)
{
	return sample->time - MIN(sample->span, sample->time);
}

static inline bool model_is_complete(const struct model_recording *recording)
{
	return recording->end_reason && !recording->damaged;
}

static inline bool model_is_inlined(const struct model *model,
				    uint32_t function)
{
	return model_function(model, function)->kind == MODEL_FUNCTION_INLINED;
}

/* For a GHashTable of struct model_thread that holds one of each process... */
guint model_hash_process(const void *thread);
gboolean model_same_process(const void *a, const void *b);
/* ...or of each thread, however often it was renamed. */
guint model_hash_thread(const void *thread);
gboolean model_same_thread(const void *a, const void *b);

/* " on HOST" in a sum of several hosts; else "". */
const char *model_on_host(const struct model *model, const char *host);

/* Of the description, raw; NULL unless @key is a string, or 0 unless a count. */
const char *model_described(const struct model_recording *recording,
			    const char *key);
uint64_t model_described_count(const struct model_recording *recording,
			       const char *key);

bool model_in_kernel(const struct model *model, uint32_t function);

/*
 * What views call a function: demangled, and with whatever tells it from others
 * (see model/distinct.h). An inlined function's ends in " (inlined)".
 */
const char *model_function_name(const struct model *model, uint32_t number);
/* Without that mark, for formats that have their own. */
const char *model_plain_name(const struct model *model, uint32_t number);
/* Without its object either, which the caller shows in another way. */
const char *model_local_name(const struct model *model, uint32_t number);
/* Without the suffix of a clone either, as in "f.cold". */
const char *model_origin_name(const struct model *model, uint32_t number);
/* Only demangled. Several functions may have it. */
const char *model_base_name(const struct model *model, uint32_t number);
const char *model_object_name(const struct model *model, uint32_t function);

/* @raw, printable and interned. */
const char *model_text(const struct model *model, const char *raw);

/* Likewise, for a symbol. */
const char *model_demangle(const struct model *model, const char *symbol,
			   bool with_parameters);

/* The command shows it, even if a view adds it. Arguments must be printable. */
void model_warn(const struct model *model, const char *format, ...)
	G_GNUC_PRINTF(2, 3);

/* Words that also serve as JSON keys. */
const char *model_end_name(unsigned int end);
const char *model_cause_name(enum prof_cause cause);
const char *model_state_name(enum prof_state state);

#endif
