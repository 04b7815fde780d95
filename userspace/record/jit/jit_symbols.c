// SPDX-License-Identifier: GPL-2.0
#include "record/jit/jit_symbols.h"

#include <errno.h>
#include <glib-unix.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/sort.h"
#include "base/text.h"
#include "record/clock.h"
#include "record/jit/jvm_attach.h"

/* No sample is written this much later than one that was taken after it. */
#define DISORDER (60 * NS_PER_S)
#define FORGET_AFTER (60 * TICKS_PER_S)
#define FINISH_TIMEOUT (20 * TICKS_PER_S)

/*
 * So that no program can fill the disk with names. Once a file has this many bytes of
 * them, a process that has written more than a small share gets no more.
 */
#define MAX_FILE_BYTES (256 * MIB)
#define SMALL_SHARE (MAX_FILE_BYTES / JIT_MAX_READERS)

#define MAX_WARNINGS 20
#define MAX_WARNING_BYTES 512

/* Limits for one round of the main loop, so that the rings are drained in time. */
#define ROUND_READERS 16
#define ROUND_ANSWERS 128

/* Budgets that all runtimes share. When one runs out, its largest user is given up. */
enum pool {
	INDEXED, /* pieces of code and addresses, in the readers */
	UNSENT, /* questions */
	NR_POOLS
};

static const struct {
	uint64_t size;
	const char *reason;
} pools[NR_POOLS] = {
	[INDEXED] = { 16000000,
		      "all processes together list too much code, and it lists most" },
	[UNSENT] = { 2000000, "reading them is stuck" },
};

struct runtime {
	struct jit_job job; /* first, as the key */
	struct helper *reader; /* NULL once it has finished */
	struct helper *attacher; /* with --jit, while there is a reader */
	GArray *unsent; /* struct jit_question */
	uint64_t holds[NR_POOLS];
	uint64_t bytes; /* of its names in this file */
	uint64_t used; /* the tick at which it was last sampled */
	uint64_t ended; /* a tick after that of its end, or 0 */
	uint64_t passed; /* the latest fence */
	char *problem; /* why it has no reader, or NULL */
	uint64_t warned_file; /* the last file that has a warning of @problem */
	bool has_names;
	bool all_asked;
};

struct file {
	struct prof_writer *writer;
	uint64_t origin;
};

struct jit_symbols {
	struct file file;
	struct file copy; /* its writer may be NULL */
	uid_t user;
	bool attaches;
	pid_t cleaner;
	int64_t clock_offset; /* from the module's clock to this process's */
	uint64_t files;
	uint64_t segment;
	uint64_t fence;
	uint64_t deadline; /* a tick; 0 until the questions end */
	int epoll; /* so that the main loop polls one descriptor for all readers */
	guint watch;
	GHashTable *all;
	GPtrArray *active; /* those with a reader */
	uint64_t held[NR_POOLS];
	uint64_t bytes; /* of the names in this file */
	GPtrArray *warnings;
	unsigned int nr_warnings; /* about this file, shown or not */
	unsigned int nr_so_far; /* likewise, for the latest fence */
	jit_ask_fn *diverted; /* or NULL */
	void *context;
	struct jit_answer answer;
};

static uint64_t file_time(const struct file *file, uint64_t time)
{
	return time - MIN(time, file->origin);
}

/* By the module's clock. */
static uint64_t now(const struct jit_symbols *jit)
{
	return g_get_monotonic_time() * NS_PER_US - jit->clock_offset;
}

static void write_warning(const struct file *file, uint64_t time,
			  const char *text)
{
	struct prof_note note = { file_time(file, time), PROF_NOTE_WARNING,
				  text };

	if (file->writer)
		prof_add_note(file->writer, &note);
}

/* Takes @text. */
static void add_warning(struct jit_symbols *jit, char *text)
{
	write_warning(&jit->file, now(jit), text);
	write_warning(&jit->copy, now(jit), text);
	if (jit->warnings->len <= MAX_WARNINGS &&
	    !g_ptr_array_find_with_equal_func(jit->warnings, text, g_str_equal,
					      NULL))
		g_ptr_array_add(jit->warnings, text);
	else
		g_free(text);
}

static char *explain(const struct runtime *runtime, const char *what,
		     const char *why)
{
	g_autofree char *start = g_strndup(why, MAX_WARNING_BYTES);
	g_autofree char *shown = text_printable(start);

	return g_strdup_printf("JIT names of process %u%s: %s",
			       runtime->job.pid, what, shown);
}

static void warn(struct jit_symbols *jit, const struct runtime *runtime,
		 const char *what, const char *why)
{
	if (jit->nr_warnings++ < MAX_WARNINGS)
		add_warning(jit, explain(runtime, what, why));
}

/* Warns only in the file that a fence ends. The reader repeats the warning later. */
static void warn_so_far(struct jit_symbols *jit, const struct runtime *runtime,
			const char *why)
{
	const struct file *file = jit->copy.writer ? &jit->copy : &jit->file;
	g_autofree char *text = explain(runtime, "", why);

	if (jit->nr_so_far < MAX_WARNINGS)
		write_warning(file, now(jit), text);
	else if (jit->nr_so_far == MAX_WARNINGS)
		write_warning(file, now(jit),
			      "there were more problems with JIT names");
	jit->nr_so_far++;
}

static void report_problem(struct jit_symbols *jit, struct runtime *runtime)
{
	runtime->warned_file = jit->files;
	warn(jit, runtime, " are missing", runtime->problem);
}

static void set_problem(struct jit_symbols *jit, struct runtime *runtime,
			const char *why)
{
	runtime->problem = g_strndup(why, MAX_WARNING_BYTES);
	report_problem(jit, runtime);
}

static void write_code(const struct file *file, struct prof_code code)
{
	code.since = file_time(file, code.since);
	code.settled = file_time(file, code.settled);
	if (file->writer)
		prof_add_code(file->writer, &code);
}

/* @code has the module's times. */
static void add_code(struct jit_symbols *jit, const struct runtime *runtime,
		     struct prof_code code)
{
	code.pid = runtime->job.pid;
	code.born = runtime->job.born;
	write_code(&jit->file, code);
	write_code(&jit->copy, code);
}

static void hang_up(struct jit_symbols *jit, struct runtime *runtime)
{
	epoll_ctl(jit->epoll, EPOLL_CTL_DEL, runtime->reader->channel, NULL);
	g_clear_pointer(&runtime->reader, helper_abandon);
	g_clear_pointer(&runtime->attacher, helper_abandon);
	g_clear_pointer(&runtime->unsent, g_array_unref);
	g_ptr_array_remove_fast(jit->active, runtime);
	for (int pool = 0; pool < NR_POOLS; pool++)
		jit->held[pool] -= runtime->holds[pool];
}

/* Without a reader, replaced code would go unnoticed, so the known names are voided. */
static void give_up(struct jit_symbols *jit, struct runtime *runtime,
		    const char *why)
{
	struct prof_code nothing = { .size = UINT64_MAX,
				     .rank = UINT64_MAX,
				     .since = now(jit) };

	if (runtime->has_names)
		add_code(jit, runtime, nothing);
	set_problem(jit, runtime, why);
	hang_up(jit, runtime);
}

/* Charges @count to @pool. That may give up any runtime, including this one. */
static void take(struct jit_symbols *jit, struct runtime *runtime,
		 enum pool pool, uint32_t count)
{
	runtime->holds[pool] += count;
	jit->held[pool] += count;
	if (jit->held[pool] <= pools[pool].size)
		return;
	for_each_pointer(struct runtime, other, jit->active)
		if (other->holds[pool] > runtime->holds[pool])
			runtime = other;
	give_up(jit, runtime, pools[pool].reason);
}

static void add_name(struct jit_symbols *jit, struct runtime *runtime,
		     const struct jit_answer *answer, size_t size)
{
	size_t length = size - offsetof(struct jit_answer, text);
	struct prof_code code = answer->code;

	jit->bytes += size;
	runtime->bytes += size;
	if (jit->bytes > MAX_FILE_BYTES && runtime->bytes > SMALL_SHARE) {
		give_up(jit, runtime,
			"all processes together rename their code too often");
		return;
	}
	code.name = answer->text;
	code.lines = answer->text + MIN(strlen(answer->text) + 1, length);
	add_code(jit, runtime, code);
	runtime->has_names = true;
}

static bool listen_for(struct jit_symbols *jit, struct runtime *runtime,
		       int operation, uint32_t events)
{
	struct epoll_event event = { events, { .ptr = runtime } };

	return !epoll_ctl(jit->epoll, operation, runtime->reader->channel,
			  &event);
}

static void start_reader(struct jit_symbols *jit, struct runtime *runtime)
{
	g_autoptr(GError) error = NULL;

	if (jit->attaches)
		runtime->attacher = jvm_attach_start(&runtime->job, &error);
	if (!error)
		runtime->reader = jit_reader_start(&runtime->job,
						   runtime->attacher, &error);
	if (error) {
		g_clear_pointer(&runtime->attacher, helper_abandon);
		set_problem(
			jit, runtime,
			error->code == EDQUOT ?
				"too many processes generate code at once; record fewer with -p" :
				error->message);
		return;
	}
	g_ptr_array_add(jit->active, runtime);
	runtime->unsent =
		g_array_new(false, false, sizeof(struct jit_question));
	if (!listen_for(jit, runtime, EPOLL_CTL_ADD, EPOLLIN))
		give_up(jit, runtime, g_strerror(errno));
}

static struct runtime *find_runtime(struct jit_symbols *jit,
				    const struct sprof_sample *sample)
{
	struct jit_job job = { sample->born, sample->pid, jit->user,
			       jit->cleaner };
	struct runtime *runtime = g_hash_table_lookup(jit->all, &job);

	if (!runtime) {
		runtime = g_new(struct runtime, 1);
		*runtime = (struct runtime){ .job = job, .passed = jit->fence };
		g_hash_table_add(jit->all, runtime);
		if (!job.pid)
			set_problem(
				jit, runtime,
				"it is outside the recorder's PID namespace; record from the host");
		else if (!jit->deadline)
			start_reader(jit, runtime);
	}
	runtime->used = clock_ticks;
	return runtime;
}

void jit_symbols_expect(struct jit_symbols *jit,
			const struct sprof_sample *sample)
{
	const __u64 *frames = sample_user_frames(sample);
	/* An address that was never looked up is not JIT code. */
	int count = sample->nr_user - (sample->end == SPROF_END_NO_MAPS);

	for (int i = 0; i < count && !jit->diverted; i++) {
		if (frames[i] & SPROF_FRAME_ADDRESS) {
			find_runtime(jit, sample);
			return;
		}
	}
}

static void queue_question(struct jit_symbols *jit, struct runtime *runtime,
			   const struct jit_question *question)
{
	g_array_append_vals(runtime->unsent, question, 1);
	if (runtime->unsent->len == 1)
		listen_for(jit, runtime, EPOLL_CTL_MOD, EPOLLIN | EPOLLOUT);
}

static void ask_reader(struct jit_symbols *jit,
		       const struct sprof_sample *sample, uint64_t address)
{
	struct runtime *runtime = find_runtime(jit, sample);
	struct jit_question question = {
		.address = address,
		.time = MAX(jit->file.origin,
			    sample->time - MIN(sample->time, DISORDER)),
		.segment = jit->segment,
	};

	if (runtime->problem && runtime->warned_file != jit->files)
		report_problem(jit, runtime);
	if (!runtime->reader)
		return;
	queue_question(jit, runtime, &question);
	take(jit, runtime, UNSENT, 1);
}

void jit_symbols_ask(struct jit_symbols *jit, const struct sprof_sample *sample,
		     uint64_t address)
{
	if (jit->diverted)
		jit->diverted(jit->context, sample, address);
	else
		ask_reader(jit, sample, address);
}

void jit_symbols_attach(struct jit_symbols *jit, pid_t cleaner)
{
	jit->attaches = true;
	jit->cleaner = cleaner;
}

void jit_symbols_divert(struct jit_symbols *jit, jit_ask_fn *ask, void *context)
{
	jit->diverted = ask;
	jit->context = context;
}

/* A reader that takes no more questions passes the fence when it exits. */
uint64_t jit_symbols_fence(struct jit_symbols *jit)
{
	struct jit_question fence = { JIT_FENCE, ++jit->fence, now(jit) };

	jit->nr_so_far = 0;
	for_each_pointer(struct runtime, runtime, jit->active) {
		if (runtime->all_asked)
			continue;
		queue_question(jit, runtime, &fence);
		runtime->holds[UNSENT]++;
		jit->held[UNSENT]++;
	}
	return jit->fence;
}

bool jit_symbols_passed(const struct jit_symbols *jit, uint64_t fence)
{
	for_each_pointer(struct runtime, runtime, jit->active)
		if (runtime->passed < fence)
			return false;
	return true;
}

/* If the reader has ended, its last answer tells why. */
static void send_questions(struct jit_symbols *jit, struct runtime *runtime)
{
	GArray *unsent = runtime->unsent;
	size_t count = MIN(unsent->len, JIT_MAX_QUESTIONS);

	if (count) {
		if (send(runtime->reader->channel, unsent->data,
			 count * sizeof(struct jit_question),
			 MSG_NOSIGNAL | MSG_DONTWAIT) < 0 &&
		    errno == EAGAIN)
			return;
		g_array_remove_range(unsent, 0, count);
		runtime->holds[UNSENT] -= count;
		jit->held[UNSENT] -= count;
	}
	if (unsent->len)
		return;
	/* An array keeps the room that it once needed. */
	g_free(g_array_steal(unsent, NULL));
	listen_for(jit, runtime, EPOLL_CTL_MOD, EPOLLIN);
	if (runtime->all_asked)
		shutdown(runtime->reader->channel, SHUT_WR);
}

static void end_questions(struct jit_symbols *jit, struct runtime *runtime)
{
	runtime->all_asked = true;
	send_questions(jit, runtime);
}

static void take_answer(struct jit_symbols *jit, struct runtime *runtime,
			const struct jit_answer *answer, size_t size)
{
	struct prof_code code = answer->code;

	switch (answer->kind) {
	case JIT_ANSWER_CODE:
		add_name(jit, runtime, answer, size);
		break;
	case JIT_ANSWER_WARNING:
		warn(jit, runtime, "", answer->text);
		break;
	case JIT_ANSWER_SO_FAR:
		warn_so_far(jit, runtime, answer->text);
		break;
	case JIT_ANSWER_GROWN:
		take(jit, runtime, INDEXED, code.size);
		break;
	case JIT_ANSWER_FENCE:
		runtime->passed = code.rank;
		break;
	case JIT_ANSWER_ENDED:
		runtime->ended = clock_ticks + 1;
		break;
	case JIT_ANSWER_EXPIRED:
		/* That is worth a warning only if another question comes. */
		runtime->problem = g_strdup(
			"some of its samples were written too long after it ended");
		runtime->warned_file = UINT64_MAX;
		hang_up(jit, runtime);
		break;
	case JIT_ANSWER_DONE:
		hang_up(jit, runtime);
		break;
	default:
		give_up(jit, runtime, answer->text);
	}
}

static void take_answers(struct jit_symbols *jit, struct runtime *runtime)
{
	const ssize_t head = offsetof(struct jit_answer, text);
	struct jit_answer *answer = &jit->answer;

	for (int i = 0; i < ROUND_ANSWERS && runtime->reader; i++) {
		ssize_t size = recv(runtime->reader->channel, answer,
				    head + sizeof(answer->text) - 1,
				    MSG_DONTWAIT);

		/* A reset only means unread questions; answers may follow it. */
		if (size < 0 && (errno == EAGAIN || errno == ECONNRESET))
			return;
		if (size < head) {
			give_up(jit, runtime,
				"the process that read them died");
		} else {
			answer->text[size - head] = '\0';
			take_answer(jit, runtime, answer, size);
		}
	}
}

static gboolean on_readers(int epoll, GIOCondition condition, void *jit)
{
	struct epoll_event events[ROUND_READERS];
	int count = epoll_wait(epoll, events, ROUND_READERS, 0);

	for (int i = 0; i < count; i++) {
		struct runtime *runtime = events[i].data.ptr;

		/* An earlier event may have given this runtime up. */
		if (runtime->reader && events[i].events & EPOLLOUT)
			send_questions(jit, runtime);
		if (events[i].events & ~EPOLLOUT)
			take_answers(jit, runtime);
	}
	return G_SOURCE_CONTINUE;
}

static gboolean expire(void *key, void *value, void *context)
{
	struct jit_symbols *jit = context;
	struct runtime *runtime = key;

	if (runtime->reader && jit->deadline && clock_ticks >= jit->deadline)
		give_up(jit, runtime, "reading them took too long");
	if (runtime->reader || clock_ticks - runtime->used <= FORGET_AFTER)
		return false;
	/* While it lives, a second reader would use the first one's ranks again. */
	return !runtime->has_names ||
	       (kill(runtime->job.pid, 0) && errno == ESRCH);
}

void jit_symbols_tick(struct jit_symbols *jit)
{
	g_hash_table_foreach_remove(jit->all, expire, jit);
}

/* A full tick after a process has ended, its last samples have left the rings. */
void jit_symbols_caught_up(struct jit_symbols *jit)
{
	for_each_pointer(struct runtime, runtime, jit->active)
		if (runtime->ended && runtime->ended < clock_ticks)
			end_questions(jit, runtime);
}

void jit_symbols_end_file(struct jit_symbols *jit)
{
	if (jit->nr_warnings > MAX_WARNINGS)
		add_warning(
			jit,
			g_strdup_printf(
				"there were %u more problems with JIT names",
				jit->nr_warnings - MAX_WARNINGS));
	jit->nr_warnings = 0;
	jit->files++;
	jit->bytes = 0;
	for_each_pointer(struct runtime, runtime, jit->active)
		runtime->bytes = 0;
}

bool jit_symbols_finish(struct jit_symbols *jit)
{
	if (!jit->deadline) {
		jit->deadline = clock_ticks + FINISH_TIMEOUT;
		for_each_pointer(struct runtime, runtime, jit->active)
			end_questions(jit, runtime);
	}
	if (jit->active->len)
		return false;
	jit_symbols_end_file(jit);
	return true;
}

const GPtrArray *jit_symbols_warnings(const struct jit_symbols *jit)
{
	return jit->warnings;
}

void jit_symbols_set_clock(struct jit_symbols *jit, uint64_t time)
{
	jit->clock_offset = g_get_monotonic_time() * NS_PER_US - time;
}

void jit_symbols_set_origin(struct jit_symbols *jit, uint64_t time)
{
	jit->file.origin = time;
}

void jit_symbols_copy_to(struct jit_symbols *jit, struct prof_writer *writer,
			 uint64_t origin)
{
	jit->copy = (struct file){ writer, origin };
}

void jit_symbols_next_segment(struct jit_symbols *jit)
{
	jit->segment++;
}

static gboolean same_job(const void *a, const void *b)
{
	const struct jit_job *x = a, *y = b;

	return x->born == y->born && x->pid == y->pid;
}

static void runtime_free(void *data)
{
	struct runtime *runtime = data;

	g_free(runtime->problem);
	g_free(runtime);
}

struct jit_symbols *jit_symbols_create(struct prof_writer *writer, uid_t user)
{
	struct jit_symbols *jit = g_new0(struct jit_symbols, 1);

	jit->file.writer = writer;
	jit->user = user;
	jit->epoll = epoll_create1(EPOLL_CLOEXEC);
	jit->watch = g_unix_fd_add(jit->epoll, G_IO_IN, on_readers, jit);
	jit->all = g_hash_table_new_full(g_int64_hash, same_job, runtime_free,
					 NULL);
	jit->active = g_ptr_array_new();
	jit->warnings = g_ptr_array_new_with_free_func(g_free);
	return jit;
}

void jit_symbols_destroy(struct jit_symbols *jit)
{
	while (jit->active->len)
		hang_up(jit, jit->active->pdata[0]);
	g_ptr_array_unref(jit->active);
	g_source_remove(jit->watch);
	close(jit->epoll);
	g_hash_table_unref(jit->all);
	g_ptr_array_unref(jit->warnings);
	g_free(jit);
}
