// SPDX-License-Identifier: GPL-2.0
#include "record/jit/jit_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "record/jit/cleaner.h"
#include "record/jit/jvm_reader.h"

#define POLL_INTERVAL_MS 250

/* How long a reader outlives its process, since samples may be waiting for a binary. */
#define LINGER_MS 30000

/* Files are stamped by a clock that only moves at the kernel's tick. */
#define STAMP_LAG (20 * NS_PER_MS)

struct file {
	char name[32];
	struct jit_index *index;
	int fd; /* the index's, until all is read; -1 if there is no file */
	bool mapped; /* found through its mapping, so not looked up by name */
	bool predates; /* it was made before the process, and written since */
	GError *refusal; /* why the file now under that name is not read */
};

struct jit_reader {
	int socket;
	struct jit_target target;
	struct file files[JIT_NR_FORMATS];
	struct jvm_reader jvm;
	uint64_t polled;
	bool all_read;
	bool all_asked;
	bool expired; /* no question came for LINGER_MS */
};

/* False if the recorder has hung up. */
static bool send_answer(const struct jit_reader *reader,
			enum jit_answer_kind kind, struct prof_code code,
			const char *text)
{
	static struct jit_answer answer;
	size_t length = strnlen(text, PROF_MAX_STRING);

	answer.kind = kind;
	answer.code = code;
	memcpy(answer.text, text, length);
	if (code.lines) {
		answer.text[length++] = '\0';
		length += g_strlcpy(answer.text + length, code.lines,
				    PROF_MAX_STRING + 1);
	}
	return send(reader->socket, &answer,
		    offsetof(struct jit_answer, text) + length,
		    MSG_NOSIGNAL) > 0;
}

static void send_code(void *context, const struct prof_code *code)
{
	send_answer(context, JIT_ANSWER_CODE, *code, code->name);
}

static bool send_growth(void *context, uint32_t count)
{
	return send_answer(context, JIT_ANSWER_GROWN,
			   (struct prof_code){ .size = count }, "");
}

static void warn(const struct jit_reader *reader, enum jit_answer_kind kind,
		 const struct file *file, const char *problem)
{
	g_autofree char *text = g_strdup_printf("%s: %s", file->name, problem);

	send_answer(reader, kind, (struct prof_code){}, text);
}

static bool is_superseded(const struct jit_reader *reader,
			  const struct file *file)
{
	return file == &reader->files[JIT_MAP] &&
	       jvm_reader_has_map(&reader->jvm);
}

static void send_problems(const struct jit_reader *reader,
			  enum jit_answer_kind kind)
{
	if (reader->jvm.problem)
		warn(reader, kind, &reader->files[JIT_MAP],
		     reader->jvm.problem);
	for (int i = 0; i < JIT_NR_FORMATS; i++) {
		const struct file *file = &reader->files[i];
		g_autofree char *remarks = jit_index_remarks(file->index);

		if (is_superseded(reader, file))
			continue;
		if (file->refusal)
			warn(reader, kind, file, file->refusal->message);
		if (i == JIT_DUMP && reader->files[JIT_MAP].fd >= 0 &&
		    jit_index_lags(file->index))
			warn(reader, kind, file,
			     "its end was still in the runtime's buffer, so the code compiled last has names but no lines; node writes that only if it exits by itself, as with process.exit()");
		else if (remarks)
			warn(reader, kind, file, remarks);
		if (file->predates)
			warn(reader, kind, file,
			     "it was created before the process began, so some names may be an earlier process's; delete old files before recording");
	}
}

/* The latest time that a file timestamp can mean. Some file systems keep only seconds. */
static int64_t stamped_by(int64_t seconds, int64_t nanoseconds)
{
	return CLAMP(seconds, 0, UINT32_MAX) * NS_PER_S +
	       (nanoseconds ?: (long)NS_PER_S) + STAMP_LAG;
}

static int64_t written_by(const struct stat *status)
{
	return stamped_by(status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
}

static bool was_created_before(int fd, int64_t time)
{
	struct statx status;

	return !statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) &&
	       status.stx_mask & STATX_BTIME &&
	       stamped_by(status.stx_btime.tv_sec, status.stx_btime.tv_nsec) <
		       time;
}

/* Closes @path_fd. */
static void consider(struct jit_reader *reader, struct file *file, int path_fd)
{
	struct stat found, held;

	if (path_fd < 0)
		return;
	if (!fstat(path_fd, &found) &&
	    (file->fd < 0 || fstat(file->fd, &held) ||
	     found.st_ino != held.st_ino || found.st_dev != held.st_dev)) {
		int64_t began = reader->target.began;
		bool stale = written_by(&found) < began;
		int fd;

		g_clear_error(&file->refusal);
		fd = jit_target_open(&reader->target, path_fd, &file->refusal);
		if (fd >= 0) {
			file->fd = fd;
			file->predates = !stale && found.st_size &&
					 was_created_before(fd, began);
			jit_index_open(file->index, fd,
				       stale ? found.st_size : 0);
		}
	}
	close(path_fd);
}

static void look_in(struct jit_reader *reader, struct file *file, int directory)
{
	if (!file->mapped)
		consider(reader, file,
			 jit_target_locate(directory, file->name));
}

static bool read_file(struct jit_reader *reader, struct file *file, bool last,
		      GError **error)
{
	struct jit_times times = { .born = reader->target.born,
				   .since = reader->polled,
				   .offset = reader->target.clock_offset };
	struct stat status;
	int64_t age;

	if (file->fd < 0)
		return true;
	if (fstat(file->fd, &status))
		return fail_errno(error, "cannot examine it");
	age = g_get_real_time() * NS_PER_US - written_by(&status);
	times.settled = jit_target_now(&reader->target);
	if (age > 0 && (uint64_t)age < times.settled - times.since)
		times.settled -= age;
	return jit_index_read(file->index, status.st_size, &times, last, error);
}

/* Questions may still come, but the process's file systems must be free to go. */
static bool close_files(struct jit_reader *reader, GError **error)
{
	close(reader->target.directory);
	for (int i = 0; i < JIT_NR_FORMATS; i++)
		if (!jit_index_close(reader->files[i].index, error))
			return false;
	send_answer(reader, JIT_ANSWER_ENDED, (struct prof_code){}, "");
	return true;
}

/* Stops for good when the process ends: later writes come from one that reused the PID. */
static bool read_files(struct jit_reader *reader, GError **error)
{
	uint64_t now = jit_target_now(&reader->target);
	bool ended;

	if (reader->all_read)
		return true;
	if (!jit_target_has_ended(&reader->target) &&
	    !jvm_reader_update(&reader->jvm, reader->all_asked ? now : 0,
			       error))
		return false;
	ended = jit_target_has_ended(&reader->target);
	if (ended && !jvm_reader_finish(&reader->jvm, error))
		return false;
	reader->all_read = reader->all_asked || ended;
	for (int i = 0; i < JIT_NR_FORMATS; i++) {
		struct file *file = &reader->files[i];

		if (is_superseded(reader, file))
			continue;
		look_in(reader, file, reader->target.directory);
		if (!read_file(reader, file, reader->all_read, error)) {
			g_prefix_error(error, "%s: ", file->name);
			return false;
		}
	}
	reader->polled = now;
	return !reader->all_read || reader->all_asked ||
	       close_files(reader, error);
}

static bool has_files(const struct jit_reader *reader)
{
	return reader->files[JIT_MAP].fd >= 0 ||
	       reader->files[JIT_DUMP].fd >= 0 ||
	       jvm_reader_has_map(&reader->jvm);
}

/* Waits for questions, a timeout or the end of the process. Returns how many came. */
static size_t
receive_questions(struct jit_reader *reader,
		  struct jit_question questions[JIT_MAX_QUESTIONS])
{
	struct pollfd fds[] = {
		{ .fd = reader->socket, .events = POLLIN },
		{ .fd = reader->target.pidfd, .events = POLLIN },
	};
	bool lingering = reader->all_read;
	ssize_t size;

	poll(fds, lingering ? 1 : 2, lingering ? LINGER_MS : POLL_INTERVAL_MS);
	size = recv(reader->socket, questions,
		    JIT_MAX_QUESTIONS * sizeof(*questions), MSG_DONTWAIT);
	if (size > 0)
		return size / sizeof(*questions);
	reader->expired = size && lingering;
	reader->all_asked = !size || lingering || errno != EAGAIN;
	return 0;
}

static bool answer_question(struct jit_reader *reader,
			    const struct jit_question *question, GError **error)
{
	if (question->address == JIT_FENCE) {
		if (!reader->all_read &&
		    !jvm_reader_update(&reader->jvm, question->segment, error))
			return false;
		send_problems(reader, JIT_ANSWER_SO_FAR);
		send_answer(reader, JIT_ANSWER_FENCE,
			    (struct prof_code){ .rank = question->time }, "");
		return true;
	}
	for (int i = 0; i < JIT_NR_FORMATS; i++)
		if (!jit_index_ask(reader->files[i].index, question, error))
			return false;
	return jit_index_ask(reader->jvm.index, question, error);
}

static bool serve(struct jit_reader *reader, GError **error)
{
	static struct jit_question questions[JIT_MAX_QUESTIONS];
	size_t count = 0;

	while (read_files(reader, error)) {
		if (reader->all_asked ||
		    (reader->all_read && !has_files(reader)))
			return true;
		for (size_t i = 0; i < count; i++)
			if (!answer_question(reader, &questions[i], error))
				return false;
		count = receive_questions(reader, questions);
	}
	return false;
}

/* Runs as root, since the process may have changed its user after creating the files. */
static void open_files(struct jit_reader *reader, int cwd, pid_t cleaner)
{
	struct file *map = &reader->files[JIT_MAP];
	struct file *dump = &reader->files[JIT_DUMP];
	const struct jit_target *target = &reader->target;

	g_snprintf(map->name, sizeof(map->name), "perf-%u.map",
		   target->inner_pid);
	g_snprintf(dump->name, sizeof(dump->name), "jit-%u.dump",
		   target->inner_pid);
	look_in(reader, map, target->directory);
	consider(reader, dump, target->mapped_dump);
	/* A recorded command shares the recorder's directory, where node writes. */
	if (dump->fd < 0 && jit_target_has_ended(target))
		look_in(reader, dump, cwd);
	close(cwd);
	/* Last, since the cleaner opens a jitdump before it removes the name. */
	if (dump->fd < 0 && cleaner) {
		int kept = jit_cleaner_find(cleaner, dump->name);

		if (kept >= 0)
			jit_detach(&kept, target->pid);
		consider(reader, dump, kept);
	}
	dump->mapped = dump->fd >= 0;
	look_in(reader, dump, target->directory);
}

static bool follow_files(struct jit_reader *reader, const struct jit_job *job,
			 const struct packet_fds *fds, GError **error)
{
	bool ok;

	for (int i = 0; i < JIT_NR_FORMATS; i++)
		reader->files[i] = (struct file){
			.index = jit_index_create(i, send_code, send_growth,
						  reader),
			.fd = -1,
		};
	jvm_reader_init(
		&reader->jvm, &reader->target, reader->files[JIT_MAP].name,
		jit_index_create(JIT_ROWS, send_code, send_growth, reader),
		fds->count > 1 ? fds->fds[1] : -1);
	open_files(reader, fds->fds[0], job->cleaner);
	ok = jit_target_confine(&reader->target, error) && serve(reader, error);
	send_problems(reader, JIT_ANSWER_WARNING);
	for (int i = 0; i < JIT_NR_FORMATS; i++) {
		g_clear_error(&reader->files[i].refusal);
		jit_index_destroy(reader->files[i].index);
	}
	jvm_reader_deinit(&reader->jvm);
	return ok;
}

static void run(const struct helper_request *request, int socket)
{
	const struct jit_job *job = request->data;
	struct jit_reader reader = { .socket = socket };
	enum jit_answer_kind last = JIT_ANSWER_DONE;
	g_autoptr(GError) error = NULL;

	if (jit_target_find(&reader.target, job->pid, job->born, job->user,
			    &error))
		follow_files(&reader, job, &request->fds, &error);
	if (error)
		last = JIT_ANSWER_FAILED;
	else if (reader.expired)
		last = JIT_ANSWER_EXPIRED;
	send_answer(&reader, last, (struct prof_code){},
		    error ? error->message : "");
}

static const struct helper_type jit_reader = {
	.name = "profile-jit",
	.serve = run,
	.confinement = CONFINE_READER,
	.max = JIT_MAX_READERS,
	.max_per_user = JIT_MAX_READERS / 2,
};

struct helper *jit_reader_start(const struct jit_job *job,
				const struct helper *attacher, GError **error)
{
	struct helper_request request = {
		.data = job,
		.size = sizeof(*job),
		.fds = { 1, { open("/proc/self/cwd", O_PATH | O_CLOEXEC) } },
		.user = jit_job_user(job),
	};
	struct helper *reader;

	if (attacher)
		request.fds.fds[request.fds.count++] = attacher->channel;
	reader = helper_start(&jit_reader, &request, error);
	close(request.fds.fds[0]);
	return reader;
}
