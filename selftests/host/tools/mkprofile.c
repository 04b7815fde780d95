// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: mkprofile FILE <SCRIPT
 *
 * Writes a profile whose contents a test knows. A line is a statement, in words
 * quoted as for a shell; names also take C's escapes (\n, \033). KEY is a member
 * of the row's structure in format/schema.h.
 *
 *   describe JSON                        adds to the description; comes first
 *   object PATH [KEY=VALUE...]           before the first frame in it
 *   function PATH NAME [KEY=VALUE...]    likewise
 *   thread PID TID NAME [KEY=VALUE...]   of the samples that follow
 *   sample COUNT STACK [KEY=VALUE...]    each 1 ms after the last, of 1 ms
 *   tally [KEY=VALUE...]                 from the last one's time until now
 *   code NAME [KEY=VALUE...]             generated code
 *   covered PATH NAME [KEY=VALUE...]     owner=1: a part of the last without it
 *   block OFFSET SIZE STATE [KEY=VALUE...]        of the last covered; STATE is
 *                                                 not-run, unknown or run
 *   instruction OFFSET SIZE MNEMONIC [KEY=VALUE...]   likewise
 *   birth TIME CREATOR                   of the current thread, by that earlier TID
 *   warn TEXT | mark TEXT
 *   flush | segment
 *   cut                                  leaves out the closing note
 *
 * A STACK is FRAME;FRAME;..., root first, and a FRAME is [PATH!]NAME[:ADDRESS].
 * PATH is /bin/app by default; [kernel] is the kernel. NAME may be +START for
 * an unnamed function, ? for none, or <signal> for a signal trampoline. A
 * FRAME that begins with ~ was guessed. A sample's waker=TID names an earlier thread.
 */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/units.h"
#include "format/writer.h"

struct field {
	const char *key;
	size_t offset;
	size_t size; /* 0 for a string */
};

#define NUMBER(row, key)                               \
	{                                              \
#key, offsetof(struct row, key),       \
			sizeof(((struct row *)0)->key) \
	}
#define STRING(row, key)                           \
	{                                          \
#key, offsetof(struct row, key), 0 \
	}

static const struct field object_fields[] = { NUMBER(prof_object, kind),
					      NUMBER(prof_object, flags),
					      STRING(prof_object, build_id),
					      STRING(prof_object, problem),
					      NUMBER(prof_object, size),
					      NUMBER(prof_object, mtime),
					      NUMBER(prof_object, pid),
					      STRING(prof_object, ticket),
					      {} };

static const struct field function_fields[] = { NUMBER(prof_function, start),
						NUMBER(prof_function, size),
						STRING(prof_function, name),
						STRING(prof_function, file),
						STRING(prof_function, folded),
						NUMBER(prof_function, slot),
						{} };

static const struct field thread_fields[] = { NUMBER(prof_thread, born),
					      STRING(prof_thread, process),
					      STRING(prof_thread, cgroup),
					      STRING(prof_thread, args),
					      {} };

static const struct field sample_fields[] = { NUMBER(prof_sample, time),
					      NUMBER(prof_sample, weight),
					      NUMBER(prof_sample, cpu),
					      NUMBER(prof_sample, event),
					      NUMBER(prof_sample, flags),
					      NUMBER(prof_sample, end),
					      NUMBER(prof_sample, state),
					      NUMBER(prof_sample, cause),
					      NUMBER(prof_sample, span),
					      NUMBER(prof_sample, waker),
					      {} };

static const struct field tally_fields[] = { NUMBER(prof_tally, since),
					     NUMBER(prof_tally, time),
					     NUMBER(prof_tally, cpu),
					     NUMBER(prof_tally, event),
					     NUMBER(prof_tally, taken),
					     NUMBER(prof_tally, lost),
					     NUMBER(prof_tally, lost_weight),
					     NUMBER(prof_tally, idle),
					     NUMBER(prof_tally, idle_weight),
					     NUMBER(prof_tally, late),
					     NUMBER(prof_tally, slowed),
					     NUMBER(prof_tally, cost),
					     NUMBER(prof_tally, waits_taken),
					     NUMBER(prof_tally, waits_lost),
					     NUMBER(prof_tally,
						    waits_lost_weight),
					     NUMBER(prof_tally, unsampled),
					     NUMBER(prof_tally, throttled),
					     NUMBER(prof_tally, wait_shift),
					     {} };

static const struct field code_fields[] = { NUMBER(prof_code, pid),
					    NUMBER(prof_code, born),
					    NUMBER(prof_code, start),
					    NUMBER(prof_code, size),
					    NUMBER(prof_code, rank),
					    NUMBER(prof_code, since),
					    NUMBER(prof_code, settled),
					    STRING(prof_code, lines),
					    {} };

static const struct field covered_fields[] = { NUMBER(prof_covered, owner),
					       NUMBER(prof_covered, namesakes),
					       NUMBER(prof_covered, rank),
					       {} };

static const struct field block_fields[] = { NUMBER(prof_basic_block, doubt),
					     {} };

static const struct field instruction_fields[] = {
	NUMBER(prof_instruction, flags),
	STRING(prof_instruction, operands),
	STRING(prof_instruction, target),
	NUMBER(prof_instruction, target_offset),
	{}
};

static const char default_description[] =
	"{\"version\": \"0\", \"kind\": \"sampled\", \"host\": \"synthetic\","
	" \"scope\": \"command\", \"events\": [{\"name\": \"timer\","
	" \"source\": \"hrtimer\", \"unit\": \"ns\", \"period\": 1000000,"
	" \"frequency\": 1000}]}";

static struct prof_writer *writer;
static json_t *description;
static GStringChunk *strings;
static GHashTable *rows; /* of this segment, by their spelling */
static uint32_t thread, covered, owner;
static uint64_t now, tallied;
static unsigned int line_number;
static bool cut;

static void check(bool ok, const char *problem)
{
	if (ok)
		return;
	fprintf(stderr, "mkprofile: line %u: %s\n", line_number, problem);
	exit(1);
}

static uint64_t number(const char *text)
{
	char *end;
	uint64_t value = strtoull(text, &end, 0);

	check(*text && !*end, "not an integer");
	return value;
}

static const char *unescape(const char *text)
{
	g_autofree char *raw = g_strcompress(text);

	return g_string_chunk_insert_const(strings, raw);
}

static void set_fields(void *row, const struct field *fields, char **words)
{
	for (; *words; words++) {
		char *value = *words, *key = strsep(&value, "=");
		const struct field *field = fields;
		uint64_t n;

		while (field->key && strcmp(field->key, key))
			field++;
		check(field->key && value, "not a known KEY=VALUE");
		if (!field->size) {
			*(const char **)(row + field->offset) = unescape(value);
			continue;
		}
		n = number(value);
		memcpy(row + field->offset, &n, field->size);
	}
}

/* Where the number of the row so spelled is kept: 0 until it is added. */
static G_GNUC_PRINTF(1, 2) uint32_t *row_of(const char *format, ...)
{
	uint32_t *row;
	va_list args;
	char *key;

	va_start(args, format);
	key = g_strdup_vprintf(format, args);
	va_end(args);
	row = g_hash_table_lookup(rows, key);
	if (row) {
		g_free(key);
		return row;
	}
	row = g_new0(uint32_t, 1);
	g_hash_table_insert(rows, key, row);
	return row;
}

static uint32_t add_object(const char *path, char **words)
{
	uint32_t *row = row_of("object %s", path);
	struct prof_object object = { .path = unescape(path) };

	if (!strcmp(path, "[kernel]"))
		object.kind = PROF_OBJECT_KERNEL;
	if (words)
		set_fields(&object, object_fields, words);
	if (words || !*row)
		*row = prof_add_object(writer, &object);
	return *row;
}

static uint32_t add_function(uint32_t object, const char *name, char **words)
{
	uint32_t *row = row_of("function %u %s", object, name);
	struct prof_function function = { .object = object };

	/* Without a size it would be a wchan. */
	if (object == *row_of("object [kernel]"))
		function.size = 4096;
	if (*name == '+')
		function.start = number(name);
	else
		function.name = unescape(name);
	if (words)
		set_fields(&function, function_fields, words);
	if (words || !*row)
		*row = prof_add_function(writer, &function);
	return *row;
}

static uint32_t add_frame(char *text, bool leaf)
{
	bool guessed = *text == '~' && text++;
	const char *path = strchr(text, '!') ? strsep(&text, "!") : "/bin/app";
	const char *name = strsep(&text, ":");
	struct prof_frame frame = {
		.object = add_object(path, NULL),
		.address = text ? number(text) : 0,
		.flags = (leaf ? 0 : PROF_FRAME_RETURN) |
			 (guessed ? PROF_FRAME_GUESSED : 0),
	};
	uint32_t *row = row_of("frame %u %s %s %u", frame.object, name,
			       text ? text : "", frame.flags);

	if (!strcmp(name, "<signal>"))
		frame.flags |= PROF_FRAME_SIGNAL;
	else if (strcmp(name, "?"))
		frame.function = add_function(frame.object, name, NULL);
	if (!*row)
		*row = prof_add_frame(writer, &frame);
	return *row;
}

static void add_thread(struct prof_thread row, char **words)
{
	row.process = row.name;
	set_fields(&row, thread_fields, words);
	thread = prof_add_thread(writer, &row);
	*row_of("thread %u", row.tid) = thread;
}

static void add_samples(uint64_t count, char *frames, char **words)
{
	struct prof_sample sample = { .time = now + NS_PER_MS,
				      .weight = NS_PER_MS };

	if (!thread)
		add_thread((struct prof_thread){ 100, 100, .name = "app" },
			   (char *[]){ NULL });
	while (frames && *frames) {
		char *text = strsep(&frames, ";");

		sample.flags = g_str_has_prefix(text, "[kernel]!") ?
				       PROF_SAMPLE_KERNEL :
				       0;
		sample.stack = prof_intern_stack(writer, sample.stack,
						 add_frame(text, !frames));
	}
	set_fields(&sample, sample_fields, words);
	sample.thread = thread;
	if (sample.waker)
		sample.waker = *row_of("thread %u", sample.waker);
	for (; count--; sample.time += NS_PER_MS) {
		prof_add_sample(writer, &sample);
		now = MAX(now, sample.time);
	}
}

static void add_tally(char **words)
{
	struct prof_tally tally = { .since = tallied, .time = now };

	set_fields(&tally, tally_fields, words);
	prof_add_tally(writer, &tally);
	tallied = tally.time;
	now = MAX(now, tally.time);
}

static void add_code(const char *name, char **words)
{
	struct prof_code code = { .name = unescape(name) };

	set_fields(&code, code_fields, words);
	prof_add_code(writer, &code);
}

/* Naming a covered function again returns to it, for its blocks' new states. */
static void add_covered(uint32_t function, char **words)
{
	struct prof_covered new = { .function = function };
	uint32_t *row;

	set_fields(&new, covered_fields, words);
	if (new.owner)
		new.owner = owner;
	row = row_of("covered %u %u", function, new.rank);
	if (!*row)
		*row = prof_add_covered(writer, &new);
	covered = *row;
	if (!new.owner)
		owner = covered;
}

static void add_block(char **words)
{
	static const char *const states[] = { "not-run", "unknown", "run" };
	struct prof_basic_block block = { covered, number(words[0]),
					  .size = number(words[1]) };

	while (strcmp(states[block.state], words[2]))
		check(++block.state < G_N_ELEMENTS(states), "no such state");
	set_fields(&block, block_fields, words + 3);
	prof_add_basic_block(writer, &block);
}

static void add_instruction(char **words)
{
	struct prof_instruction instruction = { covered, number(words[0]),
						number(words[1]),
						.mnemonic =
							unescape(words[2]) };

	set_fields(&instruction, instruction_fields, words + 3);
	prof_add_instruction(writer, &instruction);
}

static void add_note(enum prof_note_kind kind, const char *text)
{
	prof_add_note(writer, &(struct prof_note){ now, kind, unescape(text) });
}

static void next_segment(void)
{
	check(prof_writer_next_segment(writer, NULL), "cannot write");
	g_hash_table_remove_all(rows);
	thread = 0;
	covered = 0;
	owner = 0;
}

static void start(int fd)
{
	if (!writer)
		writer = prof_writer_create(fd, description, NULL);
	check(writer, "cannot write");
}

static void obey(char **words, int count)
{
	if (!strcmp(words[0], "object") && count > 1)
		add_object(words[1], words + 2);
	else if (!strcmp(words[0], "function") && count > 2)
		add_function(add_object(words[1], NULL), words[2], words + 3);
	else if (!strcmp(words[0], "thread") && count > 3)
		add_thread((struct prof_thread){ number(words[1]),
						 number(words[2]),
						 .name = unescape(words[3]) },
			   words + 4);
	else if (!strcmp(words[0], "sample") && count > 2)
		add_samples(number(words[1]), words[2], words + 3);
	else if (!strcmp(words[0], "tally"))
		add_tally(words + 1);
	else if (!strcmp(words[0], "code") && count > 1)
		add_code(words[1], words + 2);
	else if (!strcmp(words[0], "covered") && count > 2)
		add_covered(add_function(add_object(words[1], NULL), words[2],
					 NULL),
			    words + 3);
	else if (!strcmp(words[0], "block") && count > 3)
		add_block(words + 1);
	else if (!strcmp(words[0], "instruction") && count > 3)
		add_instruction(words + 1);
	else if (!strcmp(words[0], "birth") && count == 3)
		prof_add_birth(
			writer,
			&(struct prof_birth){ number(words[1]), thread,
					      *row_of("thread %s", words[2]) });
	else if (!strcmp(words[0], "warn") && count == 2)
		add_note(PROF_NOTE_WARNING, words[1]);
	else if (!strcmp(words[0], "mark") && count == 2)
		add_note(PROF_NOTE_MARK, words[1]);
	else if (!strcmp(words[0], "flush"))
		check(prof_writer_flush(writer, NULL), "cannot write");
	else if (!strcmp(words[0], "segment"))
		next_segment();
	else if (!strcmp(words[0], "cut"))
		cut = true;
	else
		check(false, "no such statement");
}

static void read_line(char *line, int fd)
{
	g_auto(GStrv) words = NULL;
	int count;

	line_number++;
	if (!*g_strstrip(line) || *line == '#')
		return;
	check(g_shell_parse_argv(line, &count, &words, NULL), "bad quoting");
	if (!strcmp(words[0], "describe") && count == 2 && !writer) {
		check(!json_object_update_new(description,
					      json_loads(words[1], 0, NULL)),
		      "not a JSON object");
		return;
	}
	start(fd);
	obey(words, count);
}

int main(int argc, char **argv)
{
	g_autofree char *line = NULL;
	size_t size = 0;
	int fd;

	check(argc == 2, "usage: mkprofile FILE <SCRIPT");
	fd = creat(argv[1], 0644);
	description = json_loads(default_description, 0, NULL);
	strings = g_string_chunk_new(4096);
	rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

	while (getline(&line, &size, stdin) > 0)
		read_line(line, fd);
	start(fd);
	if (!cut)
		add_note(PROF_NOTE_END, "the script ended");
	check(prof_writer_flush(writer, NULL), "cannot write");
	prof_writer_destroy(writer);
	return close(fd);
}
