// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: pystack FILE BASE PID THREAD [TRACE]
 *        pystack FILE <TABLES
 *
 * FILE is an interpreter, which the process PID has mapped at BASE. The first form prints the
 * stack of a thread, which is given by its pthread_t, as the module's walker finds it. TRACE
 * gets all that the walk has read, as an input for the fuzzer.
 *
 * The second reads lines of "FIRST_LINE INSTRUCTIONS HEX_TABLE", and prints each instruction's line.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>

#include "interp/walk.c"
#include "record/resolve/codes.h"
#include "record/resolve/line_table.h"

#define MAX_FRAMES 1024
#define ROOM (1 << 20)

static pid_t target;
static FILE *trace;

bool read_target(void *to, u64 from, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)from, size };

	if (process_vm_readv(target, &local, 1, &remote, 1, 0) != (ssize_t)size)
		return false;
	if (trace)
		fwrite(to, size, 1, trace);
	return true;
}

static void print_frames(const struct sprof_interp_walk *walk,
			 struct lru *codes)
{
	for (const u64 *entry = walk->next; entry-- > walk->entries;) {
		struct code_place place = codes_find(codes, *entry);

		if (*entry & SPROF_FRAME_INTERPRETED)
			printf("%s %s:%u%c", place.name, place.file, place.line,
			       entry > walk->entries ? ';' : '\n');
	}
}

/* The second walk has only what the first has described, and its hint at the thread's state. */
static int print_stack(const struct sprof_layout *layout, u64 base, u64 thread)
{
	static u64 entries[SPROF_MAX_ENTRIES(MAX_FRAMES)], record[ROOM / 8];
	static struct sprof_interp_walk walk;
	static atomic64_t last_code;
	struct sprof_interpreted *head = (void *)record;
	struct lru codes;

	walk = (struct sprof_interp_walk){
		.layout = layout,
		.runtime = base + layout->segments[0].runtime,
		.thread_pointer = thread,
		.last_code = &last_code,
		.max_frames = MAX_FRAMES,
		.entries = entries,
		.descriptions = head + 1,
		.room = ROOM - sizeof(*head)
	};
	if (trace) {
		fwrite(layout, sizeof(*layout), 1, trace);
		fwrite(&thread, sizeof(thread), 1, trace);
	}
	g_assert_true(sprof_layout_is_valid(layout));
	g_assert_cmpint(sprof_interp_walk(&walk), ==, SPROF_END_WHOLE);
	head->description_bytes = walk.descriptions - (void *)(head + 1);
	walk.room = 0;
	g_assert_cmpint(sprof_interp_walk(&walk), ==, SPROF_END_WHOLE);
	codes_init(&codes, 1);
	g_assert_true(codes_add(&codes, head));
	print_frames(&walk, &codes);
	lru_deinit(&codes);
	return 0;
}

static int print_lines(const struct sprof_layout *layout)
{
	unsigned int first, count,
		unit = layout->format == DIGEST_LINES_RANGES ? 1 : 2;
	char *hex;

	while (scanf("%u %u x%ms", &first, &count, &hex) == 3) {
		g_autoptr(GArray) rows =
			g_array_new(false, false, sizeof(struct line_row));
		size_t size = strlen(hex) / 2;

		for (size_t i = 0; i < size; i++)
			hex[i] = g_ascii_xdigit_value(hex[2 * i]) * 16 +
				 g_ascii_xdigit_value(hex[2 * i + 1]);
		line_table_decode(rows, layout->format, cursor_over(hex, size),
				  false, first);
		for (unsigned int i = 0; i < count; i++)
			printf("%u%c",
			       line_table_find((void *)rows->data, rows->len,
					       2 + unit * i),
			       i + 1 < count ? ' ' : '\n');
		free(hex);
	}
	return 0;
}

int main(int argc, char **argv)
{
	g_autoptr(GBytes) bytes =
		digest_build_early(open(argv[1], O_RDONLY), NULL);
	struct digest digest;

	if (!bytes ||
	    !digest_parse(&digest, g_bytes_get_data(bytes, NULL),
			  g_bytes_get_size(bytes), NULL) ||
	    !digest_is_early(&digest))
		return 3;
	if (argc < 5)
		return print_lines(&digest.interpreter->layout);
	target = atoi(argv[3]);
	trace = argv[5] ? fopen(argv[5], "w") : NULL;
	return print_stack(&digest.interpreter->layout,
			   strtoull(argv[2], NULL, 16),
			   strtoull(argv[4], NULL, 10));
}
