// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: lengthen PROFILE TIMES >LONGER
 *
 * Writes what the recorder would have, had the same work been done TIMES over, by new
 * processes. Each round has the segments of the original, and so its own rows of stacks.
 *
 * A real recording keeps finding new stacks: that of a compiler has 1.67 times as many
 * after each doubling of its length. So some rounds put theirs under a new root frame.
 */
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "format/glance.h"
#include "format/reader.h"
#include "format/writer.h"

#define FLUSH_BYTES (1U << 20)
#define GROWTH 0.75 /* distinct stacks grow with this power of the length */

static struct prof_writer *writer;
static uint64_t begins, ends; /* of this round */
static uint64_t root_address; /* likewise */
static uint32_t root; /* in this segment */
static bool described;

static void on_describe(void *context, json_t *description)
{
	if (described)
		g_assert(prof_writer_next_segment(writer, NULL));
	described = true;
	root = prof_intern_stack(
		writer, 0,
		prof_add_frame(writer, &(struct prof_frame){
					       .address = root_address }));
}

static uint32_t on_object(void *context, const struct prof_object *row)
{
	return prof_add_object(writer, row);
}

static uint32_t on_function(void *context, const struct prof_function *row)
{
	return prof_add_function(writer, row);
}

static uint32_t on_frame(void *context, const struct prof_frame *row)
{
	return prof_add_frame(writer, row);
}

static uint32_t on_stack(void *context, const struct prof_stack *row)
{
	return prof_intern_stack(writer, row->parent ?: root, row->frame);
}

static uint32_t on_thread(void *context, const struct prof_thread *row)
{
	struct prof_thread thread = *row;

	thread.born += begins;
	return prof_add_thread(writer, &thread);
}

static void on_sample(void *context, const struct prof_sample *row)
{
	struct prof_sample sample = *row;

	sample.time += begins;
	prof_add_sample(writer, &sample);
	if (prof_writer_pending(writer) >= FLUSH_BYTES)
		g_assert(prof_writer_flush(writer, NULL));
}

static void on_tally(void *context, const struct prof_tally *row)
{
	struct prof_tally tally = *row;

	tally.since += begins;
	tally.time += begins;
	prof_add_tally(writer, &tally);
}

static void on_birth(void *context, const struct prof_birth *row)
{
	struct prof_birth birth = *row;

	birth.time += begins;
	prof_add_birth(writer, &birth);
}

static void on_note(void *context, const struct prof_note *row)
{
	if (row->kind == PROF_NOTE_END)
		ends = begins + row->time;
}

static const struct prof_visitor visitor = {
	.describe = on_describe,
	.object = on_object,
	.function = on_function,
	.frame = on_frame,
	.stack = on_stack,
	.thread = on_thread,
	.sample = on_sample,
	.tally = on_tally,
	.birth = on_birth,
	.note = on_note,
};

int main(int argc, char **argv)
{
	struct prof_note end = { .kind = PROF_NOTE_END, .text = "stopped" };
	int fd = argc == 3 ? open(argv[1], O_RDONLY | O_CLOEXEC) : -1;
	json_auto_t *description = fd < 0 ? NULL : prof_description(fd);
	struct prof_damage damage;

	g_assert(description);
	writer = prof_writer_create(STDOUT_FILENO, description, NULL);
	g_assert(writer);
	for (long done = 0; done < strtol(argv[2], NULL, 10); done++) {
		root_address = ceil(pow(done + 1, GROWTH));
		g_assert(!lseek(fd, 0, SEEK_SET));
		g_assert(prof_read(fd, &visitor, NULL, &damage, NULL));
		g_assert(!damage.bytes && !damage.gaps && ends > begins);
		begins = ends;
	}
	end.time = ends;
	prof_add_note(writer, &end);
	g_assert(prof_writer_flush(writer, NULL));
	prof_writer_destroy(writer);
	return 0;
}
