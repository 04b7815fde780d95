// SPDX-License-Identifier: GPL-2.0
#include "record/resolve/interleave.h"

struct merge {
	const __u64 *native;
	unsigned int nr_native;
	unsigned int taken; /* of those */
	uint32_t object;
	bool whole; /* the native stack is */
	__u64 *next;
};

/* Takes the native frames before @end, and then @count interpreted ones. */
static void take(struct merge *merge, unsigned int end, const __u64 *frames,
		 size_t count)
{
	end = CLAMP(end, merge->taken, merge->nr_native);
	merge->next = mempcpy(merge->next, merge->native + merge->taken,
			      (end - merge->taken) * sizeof(__u64));
	merge->next = mempcpy(merge->next, frames, count * sizeof(__u64));
	merge->taken = end;
}

static bool is_in_interpreter(const struct merge *merge, unsigned int i)
{
	return frame_has_object(merge->native[i]) &&
	       SPROF_FRAME_OBJECT(merge->native[i]) == merge->object;
}

/*
 * No native frame is theirs. If the native stack is cut, theirs were beyond the cut. If not,
 * their place among the native frames is a guess, though their own order is right.
 */
static void take_homeless(struct merge *merge, const __u64 *frames,
			  size_t count)
{
	unsigned int end = merge->taken;

	if (!merge->whole || !count) {
		take(merge, count ? merge->nr_native : end, frames, count);
		return;
	}
	while (!merge->taken && end < merge->nr_native &&
	       !is_in_interpreter(merge, end++))
		;
	take(merge, end, frames, count);
	merge->next[-1] |= SPROF_FRAME_GUESSED;
}

static void take_runs(struct merge *merge, const __u64 *entries, size_t count,
		      struct sprof_run_placer *placer)
{
	size_t first = 0;

	for (size_t i = 0; i < count; i++) {
		__u64 end = entries[i];

		if (end & SPROF_FRAME_INTERPRETED)
			continue;
		if (!(end & SPROF_RUN_PLACED))
			end = sprof_place_run(placer, end);
		if (end & SPROF_RUN_PLACED)
			take(merge, (uint16_t)end + 1, entries + first,
			     i - first);
		else
			take_homeless(merge, entries + first, i - first);
		first = i + 1;
	}
	take_homeless(merge, entries + first, count - first);
}

static bool is_in_loop(const struct merge *merge, unsigned int i,
		       const struct digest_range loop[2])
{
	uint32_t offset = SPROF_FRAME_OFFSET(merge->native[i]) -
			  sprof_frame_lag(merge->native[i]);

	return is_in_interpreter(merge, i) &&
	       (offset - loop[0].offset < loop[0].size ||
		offset - loop[1].offset < loop[1].size);
}

/*
 * Each frame has a call of the loop to itself. The innermost call has no frame yet, or any
 * more, while it begins and ends. So two stacks that are whole are paired from the outside.
 */
static void take_singly(struct merge *merge, const __u64 *frames, size_t count,
			bool whole, const struct digest_range loop[2])
{
	size_t calls = 0, done = 0;

	for (unsigned int i = 0; i < merge->nr_native; i++)
		calls += is_in_loop(merge, i, loop);
	for (unsigned int i = 0; i < merge->nr_native; i++) {
		size_t left = count - done, run = MIN(left, 1);

		if (!is_in_loop(merge, i, loop))
			continue;
		/* Throwing into a generator adds frames that have no call, and nothing says which. */
		if (whole)
			run = left >= calls ? left - calls + 1 : 0;
		take(merge, i + 1, frames + done, run);
		if (run > 1)
			merge->next[-1] |= SPROF_FRAME_GUESSED;
		done += run;
		calls--;
	}
	take_homeless(merge, frames + done, count - done);
}

void interleave(const struct sprof_sample *sample,
		const struct sprof_interpreted *part,
		struct sprof_run_placer placer,
		const struct digest_interpreter *interpreter,
		struct sprof_sample *out)
{
	const __u64 *entries = interpreted_entries(part);
	const __u64 *native = sample_user_frames(sample);
	__u64 *first = mempcpy(out, sample, (char *)native - (char *)sample);
	struct merge merge = { .native = native,
			       .nr_native = sample->nr_user,
			       .object = part->object,
			       .whole = sample->end == SPROF_END_WHOLE,
			       .next = first };

	if (interpreter && !digest_marks_runs(interpreter))
		take_singly(&merge, entries, part->nr_entries,
			    merge.whole && part->end == SPROF_END_WHOLE,
			    interpreter->loop);
	else
		take_runs(&merge, entries, part->nr_entries, &placer);
	take(&merge, merge.nr_native, entries, 0);
	out->nr_user = merge.next - first;
	out->flags &= ~SPROF_SAMPLE_INTERPRETED;
	out->name_bytes = 0;
	out->head.size = sample_bare_size(out);
	if (merge.whole)
		out->end = part->end;
}
