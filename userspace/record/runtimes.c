// SPDX-License-Identifier: GPL-2.0
#include "record/runtimes.h"

#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "jit/nursery.h"

/* No sample is written this much later than one that was taken after it. */
#define DISORDER (60 * NS_PER_S)
#define FORGET_AFTER (60 * TICKS_PER_S)
#define FINISH_TIMEOUT (20 * TICKS_PER_S)

/*
 * So that no program can fill the disk through its names, each question earns
 * some bytes of answers. What is taken beyond those is a debt.
 */
#define EARNED_BY_QUESTION (4 * KIB)
#define MAX_DEBT (64 * MIB)
#define MAX_DEBTS (256 * MIB)

#define USER_WATCHERS (RUNTIMES_MAX_WATCHERS / 2)
#define MAX_WARNINGS 20
#define MAX_WARNING_BYTES 512

/* What one round takes, lest the rings wait. */
#define ROUND_WATCHERS 16
#define ROUND_ANSWERS 128

/* Memory that all share. When there is too little, whoever has most loses it. */
enum pool {
	INDEXED, /* pieces of code and addresses, in the watchers */
	UNSENT, /* questions */
	NR_POOLS
};

static const struct {
	uint64_t size;
	const char *excuse;
} pools[NR_POOLS] = {
	[INDEXED] = { 16000000,
		      "all processes together list too much code, and it lists most" },
	[UNSENT] = { 2000000, "reading them is stuck" },
};

struct runtime {
	struct jit_job job; /* first, as the key */
	int socket; /* -1 once the watcher has finished */
	GArray *unsent; /* struct jit_question */
	uint64_t holds[NR_POOLS];
	int64_t balance; /* bytes of answers */
	uint64_t used; /* the tick at which it was last sampled */
	uint64_t ended; /* a tick after that of its end, or 0 */
	uint64_t passed; /* the latest fence */
	char *problem; /* why it has no watcher, or NULL */
	uint64_t told; /* the latest file that says so */
	uid_t user;
	bool has_names;
	bool all_asked;
};

struct file {
	struct prof_writer *writer;
	uint64_t origin;
};

struct runtimes {
	struct file file;
	struct file copy; /* its writer may be NULL */
	uid_t user;
	int64_t clock_offset; /* from the module's clock to this process's */
	uint64_t files;
	uint64_t segment;
	uint64_t fence;
	uint64_t tick;
	uint64_t deadline; /* a tick; 0 until the questions end */
	struct jit_nursery nursery;
	int epoll;
	GHashTable *all;
	GPtrArray *watched; /* those with a socket */
	uint64_t held[NR_POOLS];
	uint64_t debts;
	GPtrArray *warnings;
	unsigned int nr_warnings; /* about this file, shown or not */
	unsigned int nr_so_far; /* likewise, for the latest fence */
	struct jit_answer answer;
};

static uint64_t file_time(const struct file *file, uint64_t time)
{
	return time - MIN(time, file->origin);
}

/* By the module's clock. */
static uint64_t now(const struct runtimes *runtimes)
{
	return g_get_monotonic_time() * NS_PER_US - runtimes->clock_offset;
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
static void add_warning(struct runtimes *runtimes, char *text)
{
	write_warning(&runtimes->file, now(runtimes), text);
	write_warning(&runtimes->copy, now(runtimes), text);
	if (runtimes->warnings->len <= MAX_WARNINGS &&
	    !g_ptr_array_find_with_equal_func(runtimes->warnings, text,
					      g_str_equal, NULL))
		g_ptr_array_add(runtimes->warnings, text);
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

static void warn(struct runtimes *runtimes, const struct runtime *runtime,
		 const char *what, const char *why)
{
	if (runtimes->nr_warnings++ < MAX_WARNINGS)
		add_warning(runtimes, explain(runtime, what, why));
}

/* Later files and the summary hear of it at a later fence, or the watcher's end. */
static void warn_so_far(struct runtimes *runtimes,
			const struct runtime *runtime, const char *why)
{
	const struct file *file = runtimes->copy.writer ? &runtimes->copy :
							  &runtimes->file;
	g_autofree char *text = explain(runtime, "", why);

	if (runtimes->nr_so_far < MAX_WARNINGS)
		write_warning(file, now(runtimes), text);
	else if (runtimes->nr_so_far == MAX_WARNINGS)
		write_warning(file, now(runtimes),
			      "there were more problems with JIT names");
	runtimes->nr_so_far++;
}

static void tell_problem(struct runtimes *runtimes, struct runtime *runtime)
{
	runtime->told = runtimes->files;
	warn(runtimes, runtime, " are missing", runtime->problem);
}

static void set_problem(struct runtimes *runtimes, struct runtime *runtime,
			const char *why)
{
	runtime->problem = g_strndup(why, MAX_WARNING_BYTES);
	tell_problem(runtimes, runtime);
}

static void write_code(const struct file *file, struct prof_code code)
{
	code.since = file_time(file, code.since);
	code.settled = file_time(file, code.settled);
	if (file->writer)
		prof_add_code(file->writer, &code);
}

/* @code has the module's times. */
static void add_code(struct runtimes *runtimes, const struct runtime *runtime,
		     struct prof_code code)
{
	code.pid = runtime->job.pid;
	code.born = runtime->job.born;
	write_code(&runtimes->file, code);
	write_code(&runtimes->copy, code);
}

static void hang_up(struct runtimes *runtimes, struct runtime *runtime)
{
	epoll_ctl(runtimes->epoll, EPOLL_CTL_DEL, runtime->socket, NULL);
	close(runtime->socket);
	runtime->socket = -1;
	g_clear_pointer(&runtime->unsent, g_array_unref);
	g_ptr_array_remove_fast(runtimes->watched, runtime);
	for (int pool = 0; pool < NR_POOLS; pool++)
		runtimes->held[pool] -= runtime->holds[pool];
}

/* Nobody will tell when code is replaced, so the names so far must lapse. */
static void give_up(struct runtimes *runtimes, struct runtime *runtime,
		    const char *why)
{
	struct prof_code nothing = { .size = UINT64_MAX,
				     .rank = UINT64_MAX,
				     .since = now(runtimes) };

	if (runtime->has_names)
		add_code(runtimes, runtime, nothing);
	set_problem(runtimes, runtime, why);
	hang_up(runtimes, runtime);
}

/* May give any runtime up. */
static void take(struct runtimes *runtimes, struct runtime *runtime,
		 enum pool pool, uint32_t count)
{
	runtime->holds[pool] += count;
	runtimes->held[pool] += count;
	if (runtimes->held[pool] <= pools[pool].size)
		return;
	for (guint i = 0; i < runtimes->watched->len; i++) {
		struct runtime *other = runtimes->watched->pdata[i];

		if (other->holds[pool] > runtime->holds[pool])
			runtime = other;
	}
	give_up(runtimes, runtime, pools[pool].excuse);
}

static uint64_t debt(const struct runtime *runtime)
{
	return MAX(-runtime->balance, 0);
}

static void earn(struct runtimes *runtimes, struct runtime *runtime,
		 int64_t bytes)
{
	runtimes->debts -= debt(runtime);
	runtime->balance += bytes;
	runtimes->debts += debt(runtime);
}

/* A refused answer costs nothing, and what has been earned is never refused. */
static bool pay(struct runtimes *runtimes, struct runtime *runtime,
		int64_t bytes)
{
	earn(runtimes, runtime, -bytes);
	if (debt(runtime) <= MAX_DEBT && runtimes->debts <= MAX_DEBTS)
		return true;
	give_up(runtimes, runtime,
		debt(runtime) > MAX_DEBT ?
			"it renames its code too often" :
			"all processes together rename their code too often");
	earn(runtimes, runtime, bytes);
	return false;
}

static bool listen_for(struct runtimes *runtimes, struct runtime *runtime,
		       int operation, uint32_t events)
{
	struct epoll_event event = { events, { .ptr = runtime } };

	return !epoll_ctl(runtimes->epoll, operation, runtime->socket, &event);
}

/* The kernel knows this without asking the process. */
static uid_t user_of(const struct jit_job *job)
{
	g_autofree char *path = g_strdup_printf("/proc/%u", job->pid);
	struct stat status;

	return stat(path, &status) ? job->user : status.st_uid;
}

static bool has_room_for(const struct runtimes *runtimes, uid_t user)
{
	struct runtime *const *watched = (void *)runtimes->watched->pdata;
	unsigned int count = 0;

	for (guint i = 0; i < runtimes->watched->len; i++)
		count += watched[i]->user == user;
	return count < USER_WATCHERS &&
	       runtimes->watched->len < RUNTIMES_MAX_WATCHERS;
}

static void start_watcher(struct runtimes *runtimes, struct runtime *runtime)
{
	g_autoptr(GError) error = NULL;

	runtime->user = user_of(&runtime->job);
	if (has_room_for(runtimes, runtime->user))
		runtime->socket = jit_nursery_start(&runtimes->nursery,
						    &runtime->job, &error);
	else
		fail(&error,
		     "too many processes generate code at once; record fewer with -p");
	if (error) {
		set_problem(runtimes, runtime, error->message);
		return;
	}
	g_ptr_array_add(runtimes->watched, runtime);
	runtime->unsent =
		g_array_new(false, false, sizeof(struct jit_question));
	if (runtimes->epoll < 0)
		runtimes->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (!listen_for(runtimes, runtime, EPOLL_CTL_ADD, EPOLLIN))
		give_up(runtimes, runtime, g_strerror(errno));
}

static struct runtime *find_runtime(struct runtimes *runtimes,
				    const struct sprof_sample *sample)
{
	struct jit_job job = { sample->born, sample->pid, runtimes->user };
	struct runtime *runtime = g_hash_table_lookup(runtimes->all, &job);

	if (!runtime) {
		runtime = g_new(struct runtime, 1);
		*runtime = (struct runtime){ .job = job,
					     .socket = -1,
					     .passed = runtimes->fence };
		g_hash_table_add(runtimes->all, runtime);
		if (!job.pid)
			set_problem(
				runtimes, runtime,
				"it is outside the recorder's PID namespace; record from the host");
		else if (!runtimes->deadline)
			start_watcher(runtimes, runtime);
	}
	runtime->used = runtimes->tick;
	return runtime;
}

void runtimes_expect(struct runtimes *runtimes,
		     const struct sprof_sample *sample)
{
	const __u64 *frames = sample_user_frames(sample);
	/* An address that was never looked up is not JIT code. */
	int count = sample->nr_user - (sample->end == SPROF_END_NO_MAPS);

	for (int i = 0; i < count; i++) {
		if (frames[i] & SPROF_FRAME_ADDRESS) {
			find_runtime(runtimes, sample);
			return;
		}
	}
}

static void queue_question(struct runtimes *runtimes, struct runtime *runtime,
			   const struct jit_question *question)
{
	g_array_append_vals(runtime->unsent, question, 1);
	if (runtime->unsent->len == 1)
		listen_for(runtimes, runtime, EPOLL_CTL_MOD,
			   EPOLLIN | EPOLLOUT);
}

void runtimes_ask(struct runtimes *runtimes, const struct sprof_sample *sample,
		  uint64_t address)
{
	struct runtime *runtime = find_runtime(runtimes, sample);
	struct jit_question question = {
		.address = address,
		.time = MAX(runtimes->file.origin,
			    sample->time - MIN(sample->time, DISORDER)),
		.segment = runtimes->segment,
	};

	if (runtime->problem && runtime->told != runtimes->files)
		tell_problem(runtimes, runtime);
	if (runtime->socket < 0)
		return;
	earn(runtimes, runtime, EARNED_BY_QUESTION);
	queue_question(runtimes, runtime, &question);
	take(runtimes, runtime, UNSENT, 1);
}

/* A watcher that can be asked no more passes by ending. */
uint64_t runtimes_fence(struct runtimes *runtimes)
{
	struct jit_question fence = { JIT_FENCE, ++runtimes->fence, 0 };

	runtimes->nr_so_far = 0;
	for (guint i = 0; i < runtimes->watched->len; i++) {
		struct runtime *runtime = runtimes->watched->pdata[i];

		if (runtime->all_asked)
			continue;
		queue_question(runtimes, runtime, &fence);
		runtime->holds[UNSENT]++;
		runtimes->held[UNSENT]++;
	}
	return runtimes->fence;
}

bool runtimes_passed(const struct runtimes *runtimes, uint64_t fence)
{
	struct runtime *const *watched = (void *)runtimes->watched->pdata;

	for (guint i = 0; i < runtimes->watched->len; i++)
		if (watched[i]->passed < fence)
			return false;
	return true;
}

/* If the watcher has ended, its last answer tells why. */
static void send_questions(struct runtimes *runtimes, struct runtime *runtime)
{
	GArray *unsent = runtime->unsent;
	size_t count = MIN(unsent->len, JIT_MAX_QUESTIONS);

	if (count) {
		if (send(runtime->socket, unsent->data,
			 count * sizeof(struct jit_question),
			 MSG_NOSIGNAL) < 0 &&
		    errno == EAGAIN)
			return;
		g_array_remove_range(unsent, 0, count);
		runtime->holds[UNSENT] -= count;
		runtimes->held[UNSENT] -= count;
	}
	if (unsent->len)
		return;
	/* An array keeps the room that it once needed. */
	g_free(g_array_steal(unsent, NULL));
	listen_for(runtimes, runtime, EPOLL_CTL_MOD, EPOLLIN);
	if (runtime->all_asked)
		shutdown(runtime->socket, SHUT_WR);
}

static void end_questions(struct runtimes *runtimes, struct runtime *runtime)
{
	runtime->all_asked = true;
	send_questions(runtimes, runtime);
}

static void take_answer(struct runtimes *runtimes, struct runtime *runtime,
			const struct jit_answer *answer, size_t size)
{
	struct prof_code code = answer->code;

	switch (answer->kind) {
	case JIT_ANSWER_CODE:
		if (!pay(runtimes, runtime, size))
			break;
		code.name = answer->text;
		add_code(runtimes, runtime, code);
		runtime->has_names = true;
		break;
	case JIT_ANSWER_WARNING:
		warn(runtimes, runtime, "", answer->text);
		break;
	case JIT_ANSWER_SO_FAR:
		warn_so_far(runtimes, runtime, answer->text);
		break;
	case JIT_ANSWER_GROWN:
		take(runtimes, runtime, INDEXED, code.size);
		break;
	case JIT_ANSWER_FENCE:
		runtime->passed = code.rank;
		break;
	case JIT_ANSWER_ENDED:
		runtime->ended = runtimes->tick + 1;
		break;
	case JIT_ANSWER_EXPIRED:
		/* That is worth a warning only if another question comes. */
		runtime->problem = g_strdup(
			"some of its samples were written too long after it ended");
		runtime->told = UINT64_MAX;
		hang_up(runtimes, runtime);
		break;
	case JIT_ANSWER_DONE:
		hang_up(runtimes, runtime);
		break;
	default:
		give_up(runtimes, runtime, answer->text);
	}
}

static void take_answers(struct runtimes *runtimes, struct runtime *runtime)
{
	const ssize_t head = offsetof(struct jit_answer, text);
	struct jit_answer *answer = &runtimes->answer;

	for (int i = 0; i < ROUND_ANSWERS && runtime->socket >= 0; i++) {
		ssize_t size = recv(runtime->socket, answer,
				    head + PROF_MAX_STRING, 0);

		/* A reset only means unread questions; answers may follow it. */
		if (size < 0 && (errno == EAGAIN || errno == ECONNRESET))
			return;
		if (size < head) {
			give_up(runtimes, runtime,
				"the process that read them died");
		} else {
			answer->text[size - head] = '\0';
			take_answer(runtimes, runtime, answer, size);
		}
	}
}

void runtimes_prepare(const struct runtimes *runtimes, struct pollfd *fd)
{
	*fd = (struct pollfd){ .fd = runtimes->epoll, .events = POLLIN };
}

void runtimes_dispatch(struct runtimes *runtimes, const struct pollfd *fd)
{
	struct epoll_event events[ROUND_WATCHERS];
	int count = fd->revents ? epoll_wait(runtimes->epoll, events,
					     ROUND_WATCHERS, 0) :
				  0;

	for (int i = 0; i < count; i++) {
		struct runtime *runtime = events[i].data.ptr;

		/* Another's answer may have had it given up. */
		if (runtime->socket >= 0 && events[i].events & EPOLLOUT)
			send_questions(runtimes, runtime);
		if (events[i].events & ~EPOLLOUT)
			take_answers(runtimes, runtime);
	}
}

static gboolean expire(void *key, void *value, void *context)
{
	struct runtimes *runtimes = context;
	struct runtime *runtime = key;

	if (runtime->socket >= 0 && runtimes->deadline &&
	    runtimes->tick >= runtimes->deadline)
		give_up(runtimes, runtime, "reading them took too long");
	if (runtime->socket >= 0 ||
	    runtimes->tick - runtime->used <= FORGET_AFTER)
		return false;
	/* While it lives, a second watcher would use the first one's ranks again. */
	return !runtime->has_names ||
	       (kill(runtime->job.pid, 0) && errno == ESRCH);
}

void runtimes_tick(struct runtimes *runtimes)
{
	runtimes->tick++;
	g_hash_table_foreach_remove(runtimes->all, expire, runtimes);
}

/* The rings have been emptied since, if it ended before the tick before this. */
void runtimes_caught_up(struct runtimes *runtimes)
{
	for (guint i = 0; i < runtimes->watched->len; i++) {
		struct runtime *runtime = runtimes->watched->pdata[i];

		if (runtime->ended && runtime->ended < runtimes->tick)
			end_questions(runtimes, runtime);
	}
}

void runtimes_end_file(struct runtimes *runtimes)
{
	if (runtimes->nr_warnings > MAX_WARNINGS)
		add_warning(
			runtimes,
			g_strdup_printf(
				"there were %u more problems with JIT names",
				runtimes->nr_warnings - MAX_WARNINGS));
	runtimes->nr_warnings = 0;
	runtimes->files++;
}

bool runtimes_finish(struct runtimes *runtimes)
{
	if (!runtimes->deadline) {
		runtimes->deadline = runtimes->tick + FINISH_TIMEOUT;
		for (guint i = 0; i < runtimes->watched->len; i++)
			end_questions(runtimes, runtimes->watched->pdata[i]);
	}
	if (runtimes->watched->len)
		return false;
	runtimes_end_file(runtimes);
	return true;
}

const GPtrArray *runtimes_warnings(const struct runtimes *runtimes)
{
	return runtimes->warnings;
}

void runtimes_set_clock(struct runtimes *runtimes, uint64_t time)
{
	runtimes->clock_offset = g_get_monotonic_time() * NS_PER_US - time;
}

void runtimes_set_origin(struct runtimes *runtimes, uint64_t time)
{
	runtimes->file.origin = time;
}

void runtimes_copy_to(struct runtimes *runtimes, struct prof_writer *writer,
		      uint64_t origin)
{
	runtimes->copy = (struct file){ writer, origin };
}

void runtimes_next_segment(struct runtimes *runtimes)
{
	runtimes->segment++;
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

struct runtimes *runtimes_create(struct prof_writer *writer, uid_t user)
{
	struct runtimes *runtimes = g_new0(struct runtimes, 1);

	runtimes->file.writer = writer;
	runtimes->user = user;
	runtimes->epoll = -1;
	runtimes->all = g_hash_table_new_full(g_int64_hash, same_job,
					      runtime_free, NULL);
	runtimes->watched = g_ptr_array_new();
	runtimes->warnings = g_ptr_array_new_with_free_func(g_free);
	return runtimes;
}

void runtimes_destroy(struct runtimes *runtimes)
{
	while (runtimes->watched->len)
		hang_up(runtimes, runtimes->watched->pdata[0]);
	g_ptr_array_unref(runtimes->watched);
	jit_nursery_stop(&runtimes->nursery);
	if (runtimes->epoll >= 0)
		close(runtimes->epoll);
	g_hash_table_unref(runtimes->all);
	g_ptr_array_unref(runtimes->warnings);
	g_free(runtimes);
}
