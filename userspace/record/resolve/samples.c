// SPDX-License-Identifier: GPL-2.0
/*
 * Most samples repeat an earlier stack, but for the instruction at its leaf. So
 * a direct-mapped cache leads from the callers, as the module gives them, to
 * their row in one look-up. Only a miss goes through them frame by frame, from
 * where they part from those of the miss before.
 */
#include "record/resolve/samples.h"

#include "record/resolve/probe_frames.h"
#include "record/resolve/waits.h"

#define SLOT_BITS 14
#define MARK_INTERVAL (4 * TICKS_PER_S)
#define ARENA_FRAMES (4 * MIB / sizeof(__u64))
#define TRAIL_FRAMES 256

/* These bound the memory of the recorder, and of whoever reads a segment. */
#define SEGMENT_STACKS 500000
#define SEGMENT_ROWS 200000

/* A steady load reaches neither, and a row's number has only 32 bits. */
#define SEGMENT_BYTES (256 * MIB)

#define SAME(a, b) G_STATIC_ASSERT((int)(a) == (int)(b))
SAME(SPROF_END_WHOLE, PROF_END_WHOLE);
SAME(SPROF_END_NONE, PROF_END_NONE);
SAME(SPROF_END_DEPTH, PROF_END_DEPTH);
SAME(SPROF_END_NO_RULE, PROF_END_NO_RULE);
SAME(SPROF_END_UNSUPPORTED, PROF_END_UNSUPPORTED);
SAME(SPROF_END_UNREADABLE, PROF_END_UNREADABLE);
SAME(SPROF_END_BAD_FRAME, PROF_END_BAD_FRAME);
SAME(SPROF_END_NO_TABLE, PROF_END_NO_TABLE);
SAME(SPROF_END_NO_MAPS, PROF_END_NO_MAPS);
SAME(SPROF_END_COMPAT, PROF_END_COMPAT);
SAME(SPROF_END_MOVED, PROF_END_MOVED);
SAME(SPROF_END_ENTRY, PROF_END_ENTRY);
SAME(SPROF_END_COPY, PROF_END_COPY);
SAME(SPROF_END_CHAIN, PROF_END_CHAIN);
SAME(SPROF_END_ABSENT, PROF_END_ABSENT);
SAME(SPROF_END_INTERPRETED, PROF_END_INTERPRETED);
SAME(SPROF_SAMPLE_KERNEL, PROF_SAMPLE_KERNEL);
SAME(SPROF_SAMPLE_SOFTIRQ, PROF_SAMPLE_SOFTIRQ);
SAME(SPROF_SAMPLE_KERNEL_CUT, PROF_SAMPLE_KERNEL_CUT);
SAME(SPROF_SAMPLE_OLD_MAPS, PROF_SAMPLE_OLD_MAPS);

#define SHARED_FLAGS                                  \
	(SPROF_SAMPLE_KERNEL | SPROF_SAMPLE_SOFTIRQ | \
	 SPROF_SAMPLE_KERNEL_CUT | SPROF_SAMPLE_OLD_MAPS)

struct slot {
	uint32_t stack; /* of the callers; 0: empty */
	uint32_t frames; /* index into the arena */
	uint32_t thread; /* if the frames mean this in one process only */
	uint32_t tick; /* when its objects were last marked as in use */
	uint16_t nr_kernel; /* both count the leaf too */
	uint16_t nr_user;
	uint16_t leaf; /* the frames before it are left out */
};

/* The outer end of a stack, as far as it means the same in every process. */
struct trail {
	unsigned int length;
	struct {
		__u64 frame;
		uint32_t stack;
	} steps[TRAIL_FRAMES];
};

struct samples {
	const struct capture *capture;
	struct prof_writer *writer;
	struct objects *objects;
	struct kernel *kernel;
	struct dictionary *dictionary;
	struct waits waits;
	struct probe_frames probes;
	uint64_t origin;
	struct sample_counts written;
	uint32_t nr_stacks;
	uint32_t arena_used;
	struct trail trail;
	struct slot slots[1 << SLOT_BITS];
	__u64 arena[ARENA_FRAMES];
};

void samples_forget_stacks(struct samples *samples)
{
	if (samples->arena_used)
		memset(samples->slots, 0, sizeof(samples->slots));
	samples->arena_used = 0;
	samples->trail.length = 0;
}

static unsigned int count_frames(const struct sprof_sample *sample)
{
	return sample->nr_kernel + sample->nr_user;
}

static struct slot *find_slot(struct samples *samples,
			      const struct sprof_sample *sample)
{
	const __u64 *frames = sample_frames(sample);
	unsigned int count = count_frames(sample);
	uint64_t hash = 0;

#pragma GCC unroll 4
	for (unsigned int i = 1; i < count; i++)
		hash = (hash + frames[i]) * 0x9e3779b97f4a7c15;
	return &samples->slots[hash >> (64 - SLOT_BITS)];
}

static bool slot_holds(const struct samples *samples, const struct slot *slot,
		       const struct sprof_sample *sample, unsigned int leaf,
		       uint32_t thread)
{
	return slot->stack && slot->leaf == leaf &&
	       slot->nr_kernel == sample->nr_kernel &&
	       slot->nr_user == sample->nr_user &&
	       (!slot->thread || slot->thread == thread) &&
	       !memcmp(samples->arena + slot->frames, sample_frames(sample) + 1,
		       (count_frames(sample) - 1) * sizeof(__u64));
}

static void fill_slot(struct samples *samples, struct slot *slot,
		      const struct sprof_sample *sample, unsigned int leaf,
		      const struct prof_sample *row)
{
	unsigned int count = count_frames(sample) - 1;
	const __u64 *user = sample_user_frames(sample);
	uint64_t any = 0;

	for (unsigned int i = 0; i < sample->nr_user; i++)
		any |= user[i];
	if (samples->arena_used + count > ARENA_FRAMES)
		samples_forget_stacks(samples);
	*slot = (struct slot){
		.stack = row->stack,
		.frames = samples->arena_used,
		.thread = any & SPROF_FRAME_ADDRESS ? row->thread : 0,
		.tick = clock_ticks,
		.nr_kernel = sample->nr_kernel,
		.nr_user = sample->nr_user,
		.leaf = leaf,
	};
	memcpy(samples->arena + slot->frames, sample_frames(sample) + 1,
	       count * sizeof(__u64));
	samples->arena_used += count;
}

/* The stack of the sample's frame @i, called from @callers. */
static uint32_t push_frame(struct samples *samples,
			   const struct sprof_sample *sample, unsigned int i,
			   uint32_t callers)
{
	uint64_t frame = sample_frames(sample)[i];
	uint32_t row;

	if (i < sample->nr_kernel) {
		row = dictionary_kernel_frame(samples->dictionary, frame, i > 0,
					      sample->time);
	} else {
		/* An address that was never looked up is not JIT code. */
		if (!callers && sample->end == SPROF_END_NO_MAPS &&
		    frame & SPROF_FRAME_ADDRESS)
			frame = SPROF_FRAME_EXACT;
		row = dictionary_user_frame(samples->dictionary, sample, frame);
	}
	return prof_intern_stack(samples->writer, callers, row);
}

/*
 * Sets @stack to that of as many outer callers as fit the trail, and returns how
 * many. Their objects must be ready, or their names would be missing for good.
 */
static unsigned int follow_trail(struct samples *samples,
				 const struct sprof_sample *sample,
				 unsigned int leaf, uint32_t *stack)
{
	unsigned int root = count_frames(sample) - 1, n = 0;
	unsigned int most =
		MIN(MIN(sample->nr_user, root - leaf), TRAIL_FRAMES);
	const __u64 *frames = sample_frames(sample);
	struct trail *trail = &samples->trail;

	while (n < MIN(most, trail->length) &&
	       trail->steps[n].frame == frames[root - n])
		n++;
	*stack = n ? trail->steps[n - 1].stack : 0;
	for (; n < most && !(frames[root - n] & SPROF_FRAME_ADDRESS); n++) {
		*stack = push_frame(samples, sample, root - n, *stack);
		trail->steps[n].frame = frames[root - n];
		trail->steps[n].stack = *stack;
	}
	trail->length = n;
	return n;
}

/* The callers' objects are loaded; this checks the leaf's. */
static bool leaf_is_ready(struct samples *samples,
			  const struct sprof_sample *sample)
{
	const __u64 *frames = sample_frames(sample);
	uint64_t leaf = frames[0];
	const struct object *object;

	if (sample->nr_kernel || !frame_has_object(leaf))
		return true;
	if (sample->nr_user > 1 && frame_has_object(frames[1]) &&
	    SPROF_FRAME_OBJECT(frames[1]) == SPROF_FRAME_OBJECT(leaf))
		return true;
	object = objects_use(samples->objects, SPROF_FRAME_OBJECT(leaf));
	return object && object->ready;
}

/* Sets @row's stack to that of frame @leaf's callers. Returns as samples_write(). */
static uint32_t intern_callers(struct samples *samples,
			       const struct sprof_sample *sample,
			       unsigned int leaf, bool force,
			       struct prof_sample *row)
{
	struct slot *slot = find_slot(samples, sample);
	bool cacheable = sample->end != SPROF_END_NO_MAPS &&
			 (!sample->nr_kernel ||
			  kernel_is_current(samples->kernel, sample->time));
	unsigned int done = 0;
	uint32_t unready;

	if (cacheable && slot_holds(samples, slot, sample, leaf, row->thread) &&
	    leaf_is_ready(samples, sample)) {
		if ((uint32_t)clock_ticks - slot->tick >= MARK_INTERVAL) {
			objects_use_sample(samples->objects, sample);
			slot->tick = clock_ticks;
		}
		row->stack = slot->stack;
		return 0;
	}
	unready = objects_use_sample(samples->objects, sample);
	if (unready && !force)
		return unready;
	if (!unready)
		done = follow_trail(samples, sample, leaf, &row->stack);
	for (unsigned int i = count_frames(sample) - 1 - done; i > leaf; i--)
		row->stack = push_frame(samples, sample, i, row->stack);
	if (cacheable && !unready)
		fill_slot(samples, slot, sample, leaf, row);
	return 0;
}

/* The host's frames only say how the guest was entered. */
static void enter_guest(struct samples *samples, struct prof_sample *row)
{
	row->flags = (row->flags & ~PROF_SAMPLE_KERNEL) | PROF_SAMPLE_GUEST;
	row->stack =
		prof_intern_stack(samples->writer, row->stack,
				  dictionary_guest_frame(samples->dictionary));
}

uint32_t samples_write(struct samples *samples,
		       const struct sprof_sample *sample, bool force)
{
	struct prof_sample row = {
		.time = sample->time - MIN(sample->time, samples->origin),
		.weight = sample->weight,
		.thread = dictionary_thread(samples->dictionary, sample),
		.cpu = sample->cpu,
		.event = samples->capture->event_of[sample->source],
		.flags = (sample->flags & SHARED_FLAGS) |
			 (sample->flags & SAMPLE_FROM_COPY ?
				  PROF_SAMPLE_FROM_COPY :
				  0) |
			 (sample->flags & SPROF_SAMPLE_IRQS_OFF ?
				  PROF_SAMPLE_IRQS_OFF :
				  0),
		.end = sample->end,
	};
	bool probe = capture_is_probe(samples->capture, sample->source);

	if (count_frames(sample)) {
		unsigned int leaf =
			probe ? probe_frames_tracing(&samples->probes, sample) :
				0;
		uint32_t unready =
			intern_callers(samples, sample, leaf, force, &row);

		if (unready)
			return unready;
		row.stack = push_frame(samples, sample, leaf, row.stack);
	}
	if (sample->flags & SPROF_SAMPLE_GUEST)
		enter_guest(samples, &row);
	samples->nr_stacks = MAX(samples->nr_stacks, row.stack);
	if (sample->head.type == SPROF_RECORD_WAIT) {
		const struct sprof_wait *wait = (const void *)sample;

		waits_write(&samples->waits, wait, &row, samples->origin);
		samples->written.waits +=
			!(wait->flags & (SPROF_WAIT_OPEN | WAIT_IS_FIRST_PART));
	} else {
		prof_add_sample(samples->writer, &row);
		samples->written.samples++;
	}
	if (probe)
		probe_frames_note(&samples->probes, sample);
	return 0;
}

bool samples_repeat(struct samples *samples, uint32_t cpu, uint8_t source,
		    uint64_t weight)
{
	g_autofree struct sprof_sample *sample =
		probe_frames_take_latest(&samples->probes, cpu, source);

	if (!sample)
		return false;
	sample->weight = weight;
	samples_write(samples, sample, true);
	return true;
}

struct sample_counts samples_written(const struct samples *samples)
{
	return samples->written;
}

void samples_set_origin(struct samples *samples, uint64_t time)
{
	samples->origin = time;
	dictionary_set_origin(samples->dictionary, time);
}

void samples_tick(struct samples *samples)
{
	probe_frames_keep_alive(&samples->probes, samples->objects);
}

bool samples_next_segment(struct samples *samples, GError **error)
{
	dictionary_clear(samples->dictionary);
	samples_forget_stacks(samples);
	samples->nr_stacks = 0;
	return prof_writer_next_segment(samples->writer, error);
}

bool samples_flush(struct samples *samples, GError **error)
{
	if (samples->nr_stacks < SEGMENT_STACKS &&
	    prof_writer_segment_size(samples->writer) < SEGMENT_BYTES &&
	    dictionary_size(samples->dictionary) < SEGMENT_ROWS)
		return prof_writer_flush(samples->writer, error);
	return samples_next_segment(samples, error);
}

struct samples *samples_create(struct capture *capture,
			       struct prof_writer *writer,
			       struct objects *objects,
			       struct dictionary *dictionary,
			       struct kernel *kernel)
{
	struct samples *samples = g_new0(struct samples, 1);

	samples->capture = capture;
	samples->writer = writer;
	samples->objects = objects;
	samples->kernel = kernel;
	samples->dictionary = dictionary;
	samples->waits =
		(struct waits){ writer, samples->dictionary, samples->kernel };
	probe_frames_init(&samples->probes, capture, samples->kernel);
	return samples;
}

void samples_destroy(struct samples *samples)
{
	probe_frames_deinit(&samples->probes);
	g_free(samples);
}
