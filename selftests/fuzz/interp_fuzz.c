// SPDX-License-Identifier: GPL-2.0
/*
 * The input is a layout, a thread pointer, and then what each read of the process returns, in
 * turn: memory that may change at any moment. When that runs out it begins again, so that only
 * the walker's own limits end a walk. What it finds goes on through the recorder.
 */
#include "interp/walk.c"

#include "fuzz/support/fuzz.h"
#include "record/resolve/codes.h"
#include "record/resolve/interleave.h"

#define MAX_FRAMES 64
#define NATIVE_FRAMES 8
#define ROOM 8192

/* Each entry of a list takes two reads, and may lead to a state that takes four more. */
#define MAX_READS (6 * MAX_LIST_STEPS + 3 * MAX_FRAMES * 128 + 1024)

static struct cursor memory, rest;
static unsigned int reads;

bool read_target(void *to, u64 from, size_t size)
{
	require(++reads <= MAX_READS);
	if (cursor_left(&rest) < size)
		rest = memory;
	if (from < HEAP_PAGE || cursor_left(&rest) < size)
		return false;
	memcpy(to, cursor_take(&rest, size), size);
	return true;
}

static void resolve(const struct sprof_interp_walk *walk,
		    struct sprof_interpreted *part, struct lru *codes)
{
	struct {
		struct sprof_sample sample;
		__u64 frames[NATIVE_FRAMES + SPROF_MAX_ENTRIES(MAX_FRAMES)];
	} in = { .sample = { .head.fixed = sizeof(in.sample),
			     .nr_user = NATIVE_FRAMES,
			     .end = walk->thread_pointer & 2 } },
	  out;
	struct digest_interpreter interpreter = { .layout = *walk->layout,
						  .loop = { { 0, 4 } } };
	unsigned int native = 0, frames = 0;

	for (int i = 0; i < NATIVE_FRAMES; i++)
		in.frames[i] = i + 1;
	require(codes_add(codes, part));
	interleave(&in.sample, part, (struct sprof_run_placer){}, &interpreter,
		   &out.sample);
	for (unsigned int i = 0; i < part->nr_entries; i++)
		frames += !!(walk->entries[i] & SPROF_FRAME_INTERPRETED);
	require(frames <= MAX_FRAMES &&
		out.sample.nr_user == NATIVE_FRAMES + frames);
	for (unsigned int i = 0; i < out.sample.nr_user; i++) {
		if (out.frames[i] & SPROF_FRAME_INTERPRETED)
			require(codes_find(codes, out.frames[i]).line <=
				INT32_MAX);
		else
			require(out.frames[i] == ++native);
	}
	require(native == NATIVE_FRAMES);
}

static void take_sample(struct sprof_interp_walk *walk, struct lru *codes)
{
	static const __u64 sps[] = { 1, 1 << 16, 1ULL << 46, 127ULL << 40,
				     1ULL << 47 };
	g_autofree struct sprof_interpreted *part =
		g_malloc0(sizeof(*part) + ROOM +
			  SPROF_MAX_ENTRIES(MAX_FRAMES) * sizeof(u64));

	reads = 0;
	walk->placer = (struct sprof_run_placer){ sps, 0, G_N_ELEMENTS(sps) };
	walk->descriptions = part + 1;
	walk->room = ROOM;
	part->end = sprof_interp_walk(walk);
	part->description_bytes = walk->descriptions - (void *)(part + 1);
	part->nr_entries = walk->next - walk->entries;
	require(part->description_bytes <= ROOM);
	memcpy(walk->descriptions, walk->entries,
	       part->nr_entries * sizeof(u64));
	resolve(walk, part, codes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree u64 *entries = g_new(u64, SPROF_MAX_ENTRIES(MAX_FRAMES));
	g_autofree struct sprof_interp_walk *walk =
		g_new0(struct sprof_interp_walk, 1);
	struct sprof_layout layout;
	atomic64_t last_code = 0;
	struct lru codes;
	u64 holder;

	if (size < sizeof(layout))
		return 0;
	memcpy(&layout, data, sizeof(layout));
	if (!sprof_layout_is_valid(&layout))
		return 0;
	memory = cursor_over(data + sizeof(layout), size - sizeof(layout));
	walk->thread_pointer = cursor_uint(&memory, sizeof(u64));
	walk->layout = &layout;
	walk->runtime = HEAP_PAGE;
	walk->last_code = &last_code;
	walk->max_frames = MAX_FRAMES;
	walk->entries = entries;
	rest = memory;
	codes_init(&codes, 1);
	take_sample(walk, &codes);
	take_sample(walk, &codes);
	reads = 0;
	sprof_interp_find_gil(walk, walk->thread_pointer, &holder);
	lru_deinit(&codes);
	return 0;
}
