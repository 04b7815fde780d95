// SPDX-License-Identifier: GPL-2.0
/* Each segment becomes a segment, so a copy takes the memory of just one. */
#include "format/excerpt.h"

#include "format/glance.h"
#include "format/reader.h"
#include "format/writer.h"

#define FLUSH_BYTES (1U << 20)
#define ENDING                                            \
	(PROF_SAMPLE_WOKEN_BY_IRQ | PROF_SAMPLE_TIMEOUT | \
	 PROF_SAMPLE_WAKER_EXITED)
#define DAMAGED "the recording is damaged"

struct copy {
	struct prof_excerpt *excerpt;
	struct prof_writer *writer;
	bool described; /* a piece has begun a segment */
	GHashTable *warnings; /* every piece may repeat them */
	GError *error;
};

static struct prof_writer *writer_of(void *context)
{
	return ((struct copy *)context)->writer;
}

static uint64_t shift(const struct copy *copy, uint64_t time)
{
	return time - MIN(time, copy->excerpt->from);
}

static void flush(struct copy *copy)
{
	prof_writer_flush(copy->writer, copy->error ? NULL : &copy->error);
}

static void on_describe(void *context, json_t *description)
{
	struct copy *copy = context;
	GError **error = copy->error ? NULL : &copy->error;

	if (copy->described)
		prof_writer_next_segment(copy->writer, error);
	copy->described = true;
}

static uint32_t on_object(void *context, const struct prof_object *row)
{
	return prof_add_object(writer_of(context), row);
}

static uint32_t on_function(void *context, const struct prof_function *row)
{
	return prof_add_function(writer_of(context), row);
}

static uint32_t on_frame(void *context, const struct prof_frame *row)
{
	return prof_add_frame(writer_of(context), row);
}

static uint32_t on_stack(void *context, const struct prof_stack *row)
{
	return prof_intern_stack(writer_of(context), row->parent, row->frame);
}

static uint32_t on_thread(void *context, const struct prof_thread *row)
{
	return prof_add_thread(writer_of(context), row);
}

/* A wait keeps the share of its weight that lies within the stretch. */
static bool clip(const struct prof_excerpt *excerpt, struct prof_sample *sample)
{
	uint64_t begin = MAX(sample->time - MIN(sample->time, sample->span),
			     excerpt->from);
	uint64_t end = excerpt->ended ? sample->time :
					MIN(sample->time, excerpt->until);

	if (sample->flags & PROF_SAMPLE_OPEN && begin < excerpt->until)
		end = begin;
	if (end < begin || (sample->span && end == begin))
		return false;
	if (sample->state != PROF_STATE_RUNNING && begin == excerpt->from)
		sample->flags |= PROF_SAMPLE_CONTINUED;
	if (end < sample->time) {
		sample->flags = (sample->flags & ~ENDING) |
				PROF_SAMPLE_UNFINISHED;
		sample->waker = 0;
	}
	if (sample->span)
		sample->weight = (unsigned __int128)sample->weight *
				 (end - begin) / sample->span;
	sample->span = end - begin;
	sample->time = end - excerpt->from;
	return true;
}

static void on_sample(void *context, const struct prof_sample *row)
{
	struct prof_sample sample = *row;
	struct copy *copy = context;

	if (!clip(copy->excerpt, &sample))
		return;
	prof_add_sample(copy->writer, &sample);
	copy->excerpt->samples += sample.state == PROF_STATE_RUNNING;
	if (prof_writer_pending(copy->writer) >= FLUSH_BYTES)
		flush(copy);
}

static void on_tally(void *context, const struct prof_tally *row)
{
	struct copy *copy = context;
	struct prof_excerpt *excerpt = copy->excerpt;
	struct prof_tally tally = *row;

	if (row->time > excerpt->until)
		return;
	tally.since = shift(copy, row->since);
	tally.time = shift(copy, row->time);
	prof_add_tally(copy->writer, &tally);
	excerpt->lost += row->lost;
	excerpt->waits += row->waits_taken - row->waits_lost;
	excerpt->waits_lost += row->waits_lost;
}

static void on_birth(void *context, const struct prof_birth *row)
{
	struct copy *copy = context;
	struct prof_birth birth = *row;

	birth.time = shift(copy, row->time);
	if (row->time >= copy->excerpt->from &&
	    row->time <= copy->excerpt->until)
		prof_add_birth(copy->writer, &birth);
}

/* A warning may come a little after its cause, so late ones are kept. */
static void on_note(void *context, const struct prof_note *row)
{
	struct copy *copy = context;
	struct prof_note note = *row;
	bool wanted =
		row->kind == PROF_NOTE_WARNING ?
			g_hash_table_add(copy->warnings, g_strdup(row->text)) :
			row->time <= copy->excerpt->until;

	note.time = shift(copy, MIN(row->time, copy->excerpt->until));
	if (wanted)
		prof_add_note(copy->writer, &note);
}

static void on_code(void *context, const struct prof_code *row)
{
	struct prof_code code = *row;

	code.since = shift(context, row->since);
	code.settled = shift(context, row->settled);
	prof_add_code(writer_of(context), &code);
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
	.note = on_note,
	.birth = on_birth,
	.code = on_code,
};

static void copy_piece(struct copy *copy, int piece)
{
	struct prof_damage damage;
	GError *error = NULL;

	if (prof_read(piece, &visitor, copy, &damage, &error) &&
	    (damage.bytes || damage.gaps))
		fail(&error, DAMAGED);
	if (error)
		g_propagate_error(copy->error ? NULL : &copy->error, error);
}

static void end_copy(struct copy *copy)
{
	const struct prof_excerpt *excerpt = copy->excerpt;
	struct prof_note note = { .time = excerpt->until - excerpt->from };
	const json_t *text;
	size_t i;

	json_array_foreach(excerpt->warnings, i, text) {
		note.kind = PROF_NOTE_WARNING;
		note.text = json_string_value(text);
		prof_add_note(copy->writer, &note);
	}
	note.kind = PROF_NOTE_END;
	note.text = excerpt->reason;
	prof_add_note(copy->writer, &note);
	flush(copy);
}

bool prof_excerpt_write(struct prof_excerpt *excerpt, const int *pieces,
			size_t count, int fd, GError **error)
{
	g_autoptr(GHashTable) warnings =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	json_auto_t *description = prof_description(pieces[0]);
	struct copy copy = { .excerpt = excerpt, .warnings = warnings };

	if (!description)
		return fail(error, DAMAGED);
	json_object_update(description, excerpt->changes);
	copy.writer = prof_writer_create(fd, description, error);
	if (!copy.writer)
		return false;
	for (size_t i = 0; i < count && !copy.error; i++)
		copy_piece(&copy, pieces[i]);
	if (!copy.error)
		end_copy(&copy);
	excerpt->bytes = prof_writer_size(copy.writer);
	prof_writer_destroy(copy.writer);
	if (copy.error)
		g_propagate_error(error, copy.error);
	return !copy.error;
}
