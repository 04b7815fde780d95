/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Profiles in memory, summed. A view loads a model (load/load.h), selects and
 * weighs samples (query/selection.h) and aggregates them (query/calltree.h).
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
#include "model/attrs.h"
#include "model/containers.h"

struct model_object {
	uint32_t kind; /* enum prof_object_kind */
	uint32_t flags; /* PROF_OBJECT_* */
	const char *name; /* the last part of @path; "" for markers */
	const char *path;
	const char *raw_path; /* for open() */
	const char *build_id;
	const char *problem;
	GPtrArray *cache_keys; /* of all its recorders' copies; ends with NULL */
	const char *release; /* raw, of the kernel it ran under; or NULL */
	uint64_t size;
	uint64_t mtime;
	uint32_t pid;
};

#define MODEL_SIGNAL_FRAME "<signal frame>"
#define MODEL_JIT "[jit]" /* the object of generated code that has a name */
#define MODEL_INLINED " (inlined)"

enum model_function_kind {
	MODEL_FUNCTION_NAMED,
	MODEL_FUNCTION_UNNAMED, /* only its bounds are known: "lib+0xstart" */
	MODEL_FUNCTION_UNKNOWN, /* an object's code in no function: "[lib]" */
	MODEL_FUNCTION_MARKER, /* not code: "[cut]", "[wait:file]" and so on */
	MODEL_FUNCTION_INLINED, /* all its copies in an object; see expand_inlined_calls() */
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
	uint32_t column; /* and the place on that line, in a script; or 0 */
	const char *parameters; /* of a Java method, as in "(int)"; or NULL */

	bool by_address; /* only its address tells it from another of its name */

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
	const char *args;
	const char *host;
	uint32_t identity; /* the first row of this thread; a rename adds a row */
	uint32_t process_id; /* from 1: tells apart processes that had one PID */
};

/* The marker that stands for the callers of a MODEL_END_STACKLESS wait. */
#define MODEL_NO_STACK "[no stack]"

/* Ends of stacks that only the model knows. */
enum {
	MODEL_END_OTHER =
		PROF_END_INTERPRETED + 1, /* a newer recorder's reason */
	MODEL_END_DAMAGED,
	MODEL_END_STACKLESS, /* a wait whose stack perf events could not take */
	MODEL_END_LIMIT,
};

static inline bool model_end_is_cut(unsigned int end)
{
	return end > PROF_END_NONE && end < MODEL_END_STACKLESS;
}

/* A flag beside PROF_SAMPLE_*: a frame of its stack has PROF_FRAME_GUESSED. */
#define MODEL_SAMPLE_GUESSED (1U << 15)

/* In place of a sample's CPU, which perf does not record unless it is asked to. */
#define MODEL_NO_CPU UINT16_MAX

/* Another, in the place of PROF_SAMPLE_OPEN: the wait ended, but its back end saw no waker. */
#define MODEL_SAMPLE_WAKER_UNSEEN PROF_SAMPLE_OPEN

/* What ended a blocked wait. */
enum model_waker {
	MODEL_WAKER_THREAD,
	MODEL_WAKER_INTERRUPT,
	MODEL_WAKER_NOBODY, /* the wait did not end */
	MODEL_WAKER_UNKNOWN, /* it ended, and that is all that was recorded */
};

/*
 * As struct prof_sample, in less room. None is OPEN: the loader makes those into UNFINISHED
 * waits, and series_join() makes one of the parts that a wait has in consecutive files.
 */
struct model_sample {
	uint64_t time; /* since its recording, or its series, began */
	uint64_t weight;
	const struct sample_attr *attr; /* to change it, use model_own_attr() */
	uint32_t stack;
	uint16_t flags;
	uint8_t end : 5;
	uint8_t kind : 3; /* enum wait_kind */
	uint8_t state : 2;
	uint8_t cause : 5;
	/* It timed out, and has the cause and the waker of the try that succeeded. */
	uint8_t retried : 1;
};

/*
 * What the samples of an event can tell. Views ask for these, and never for the
 * name of a source, so a new source needs only a line in load/events.c.
 */
#define MODEL_HAS_SAMPLING \
	(1U << 0) /* weights are estimates, and some may be lost */
#define MODEL_HAS_ADDRESSES \
	(1U << 1) /* stacks were unwound, so frames have lines */
#define MODEL_HAS_STATES (1U << 2) /* on-CPU time is told from off-CPU time */
#define MODEL_HAS_KERNEL (1U << 3) /* kernel mode is told from user mode */
#define MODEL_HAS_IRQS_OFF \
	(1U << 4) /* code with interrupts off is sampled too */
#define MODEL_HAS_CALL_COUNTS (1U << 5) /* see analysis/callpaths.h */

/* Events of the same name and unit are one. */
struct model_event {
	const char *name;
	const char *unit;
	const char *source;
	const char *counters; /* the CPU's own names for it, or else @name */
	uint64_t period; /* the nominal weight of a sample: the least, if several */
	unsigned int has; /* MODEL_HAS_* */
	bool timed; /* its weights are nanoseconds */
	bool probe; /* its weights are hits, which views count in place of samples */
	bool on_function; /* it is a probe, and counts the calls of a function */
	bool uneven; /* the recordings differ in their periods */
};

/*
 * The instants at which all CPUs and threads were sampled. Tick n is at the recording's
 * own time sprof_tick_time(seed, period, shift, n) - origin; see <sprof/ticks.h>. Every
 * wait that covers it is in the file, if none was lost and @shift is at least the one here
 * plus the tallies' wait_shift.
 */
struct model_ticks {
	uint64_t seed;
	uint64_t period; /* 0 if the threads had clocks of their own */
	uint64_t origin; /* how long sampling had run when the file begins */
	unsigned int shift;
};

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
	GArray *tallies; /* struct prof_tally, with the model's event numbers */
	GArray *notes; /* struct prof_note */
	GArray *births; /* struct prof_birth; one thread may have several */
	GBytes *converted; /* the profile that was made of a perf.data; or NULL */

	/* From the description; 0 or NULL where it is silent. Strings are raw. */
	GArray *events; /* struct model_event, as its rows number them */
	const char *release; /* of the kernel */
	const char *
		backend; /* NULL only if it holds no samples, but counts of calls */
	const char *lacks; /* what that back end could not record */
	const char *series; /* identifies the run of the recorder that wrote it */
	uint64_t part; /* its number in that series */
	uint64_t offset; /* from the start of that series, if @has_offset */
	uint64_t started; /* in nanoseconds since 1970 */
	uint64_t cpu_count;
	uint32_t command_pid; /* with @of_command */
	struct model_ticks ticks;
	bool has_offset;
	bool system_wide;
	bool of_command; /* it lasted as long as a command ran */
	bool wall; /* waits were recorded */
	bool cpus_unknown; /* its samples are on MODEL_NO_CPU */
	bool lacks_wakers;
	bool open_waits; /* and those in progress, before the recording stopped */
	bool snapshot; /* it was taken from a flight recorder */
	bool counts_calls;
	bool missed_calls;
	bool covers; /* it was made with --cover, even if nothing was probed */
};

/* A function that one recording probed block by block; see model/covered.h. */
struct covered {
	uint32_t recording;
	uint32_t function; /* functions of one name each have their own */
	uint32_t owner; /* the function that this is a cold part of, or 0 */
	GArray *blocks; /* by address */
	GArray *instructions; /* struct instruction, likewise */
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
	GPtrArray *covered; /* struct covered */

	struct attrs *attrs; /* of the samples */

	/* More places to look for files: NULL, or NULL-terminated lists, only lent. */
	char *const *binaries;
	char *const *sources;

	uint32_t nr_processes;
	uint32_t unsampled_stack; /* "[no sample]", for time that no sample stands for */
	GHashTable *last_tries; /* see wait_woken_at() */
	GPtrArray *warnings; /* sentences that the user must see */
	GStringChunk *strings;
	struct source *source; /* see source_attach() */
	void (*free_source)(struct source *source);
	const char *empty_file; /* one that was left out for being so, or NULL */
	bool inlined; /* inlined calls have frames */
	bool folded; /* an interpreter's own frames have been taken out */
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

#define for_each_recording(recording, model) \
	for_each_item(struct model_recording, recording, (model)->recordings)
/* The moments that "profile mark" labelled, in the order in which it did. */
#define for_each_mark(mark, recording)                            \
	for_each_item(struct prof_note, mark, (recording)->notes) \
		if (mark->kind == PROF_NOTE_MARK)
#define for_each_sample(sample, model) \
	for_each_item(struct model_sample, sample, (model)->samples)

/*
 * The walk for a value that is memoised by stack, and derived from the parent's.
 * It climbs from @leaf until @known, an expression in @at, holds. Then it sets @at
 * to each stack that it passed, outermost first. @path is an empty GArray of
 * uint32_t, and is empty again afterwards.
 */
#define for_each_new_stack(at, stacks, leaf, path, known)                  \
	for (uint32_t at = stack_climb(at, stacks, leaf, path, known); at; \
	     at = stack_descend(path))

#define stack_climb(at, stacks, leaf, path, known)                           \
	({                                                                   \
		for ((at) = (leaf); (at) && !(known);) {                     \
			g_array_append_val(path, at);                        \
			(at) = g_array_index(stacks, struct model_stack, at) \
				       .parent;                              \
		}                                                            \
		stack_descend(path);                                         \
	})

static inline uint32_t stack_descend(GArray *path)
{
	return path->len ? g_array_index(path, uint32_t, --path->len) : 0;
}

/* The function at the leaf of @stack. */
static inline uint32_t model_leaf(const struct model *model, uint32_t stack)
{
	return model_frame(model, model_stack(model, stack)->frame)->function;
}

/* What stands for @function in all builds of its file; see unify_builds(). */
static inline uint32_t model_common(const struct model *model,
				    uint32_t function)
{
	return model_function(model, function)->common ?: function;
}

/* Gives @sample a copy of its attributes that no other has, and returns that. */
static inline struct sample_attr *model_own_attr(const struct model *model,
						 struct model_sample *sample)
{
	struct sample_attr *attr = attrs_add(model->attrs, sample->attr);

	sample->attr = attr;
	return attr;
}

/* When what @sample stands for began; a rotated file's first waits began before it. */
static inline uint64_t model_since(const struct model_sample *sample)
{
	return sample->time - MIN(sample->attr->span, sample->time);
}

static inline enum model_waker model_waker_of(const struct model_sample *wait)
{
	if (wait->flags & PROF_SAMPLE_WOKEN_BY_IRQ)
		return MODEL_WAKER_INTERRUPT;
	if (wait->flags & MODEL_SAMPLE_WAKER_UNSEEN)
		return MODEL_WAKER_UNKNOWN;
	return wait->attr->waker ? MODEL_WAKER_THREAD : MODEL_WAKER_NOBODY;
}

static inline bool model_knows_waker(const struct model_sample *wait)
{
	return model_waker_of(wait) < MODEL_WAKER_NOBODY;
}

static inline bool model_is_complete(const struct model_recording *recording)
{
	return recording->end_reason && !recording->damaged;
}

/* Whether @function has no symbol, and is named for its object. */
static inline bool model_is_unnamed(const struct model *model,
				    uint32_t function)
{
	enum model_function_kind kind = model_function(model, function)->kind;

	return kind == MODEL_FUNCTION_UNNAMED || kind == MODEL_FUNCTION_UNKNOWN;
}

/* Whether @object is an interpreter and nothing else, unlike a program that has one linked in. */
static inline bool model_is_interpreter(const struct model_object *object)
{
	return object->flags & PROF_OBJECT_INTERPRETER &&
	       strcasestr(object->name, "python");
}

/* Whether it is interpreted code, whose object is a source file and whose addresses are lines. */
static inline bool model_is_script(const struct model *model, uint32_t function)
{
	return model_object(model, model_function(model, function)->object)
		       ->kind == PROF_OBJECT_SCRIPT;
}

static inline bool model_is_inlined(const struct model *model,
				    uint32_t function)
{
	return model_function(model, function)->kind == MODEL_FUNCTION_INLINED;
}

/* The name of @thread's process with its arguments, cut if long: "perl gen.pl". */
const char *model_process_label(const struct model *model,
				const struct model_thread *thread);
/* That for a main thread; for any other, its name. */
const char *model_thread_label(const struct model *model,
			       const struct model_thread *thread);

/* " on HOST" in a sum of several hosts; else "". */
const char *model_on_host(const struct model *model, const char *host);

/* Whether @recording has an event of that name. */
bool model_has_event(const struct model_recording *recording,
		     const struct model_event *event);

bool model_in_kernel(const struct model *model, uint32_t function);
/* A kernel function that is known by name alone. The offsets of its frames mean nothing. */
bool model_is_wchan(const struct model *model, uint32_t number);

/*
 * What views call a function: demangled, and with whatever tells it from others
 * (see disambiguate_names()). An inlined function's ends in " (inlined)".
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

/* Formatted and interned. Arguments must be printable. */
const char *model_format(const struct model *model, const char *format, ...)
	G_GNUC_PRINTF(2, 3);

/* "a, b and 3 more", interned, with at most @most of the printable @names. */
const char *model_list(const struct model *model, const GPtrArray *names,
		       unsigned int most);

/* @raw interned as it is. NULL stays NULL. */
const char *model_raw(const struct model *model, const char *raw);

/* @symbol demangled, printable and interned. */
const char *model_demangle(const struct model *model, const char *symbol,
			   bool with_parameters);

/* The command shows it, even if a view adds it. Arguments must be printable. */
void model_warn(const struct model *model, const char *format, ...)
	G_GNUC_PRINTF(2, 3);

/* Words that also serve as JSON keys. */
const char *model_end_name(unsigned int end);
const char *model_cause_name(enum prof_cause cause);
const char *model_state_name(enum prof_state state);
const char *model_waker_name(enum model_waker waker);

#endif
