// SPDX-License-Identifier: GPL-2.0
#include "jit/watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/expendable.h"
#include "base/units.h"
#include "jit/target.h"

#define LOOK_INTERVAL_MS 250

/* After its process has ended. Samples can wait almost this long for a binary. */
#define LINGER_MS 30000

/* Files are stamped by a clock that only moves at the kernel's tick. */
#define STAMP_LAG (20 * NS_PER_MS)

struct file {
	char name[32];
	struct jit_listing *listing;
	int fd; /* the listing's, until all is read; -1 until one is found */
	bool mapped; /* so it is not to be looked for by name */
	bool predates; /* it was made before the process, and written since */
	GError *refusal; /* of what has that name now */
};

struct watcher {
	int socket;
	struct jit_target target;
	struct file files[JIT_NR_FORMATS];
	uint64_t looked;
	bool all_read;
	bool all_asked;
	bool expired; /* no question came for LINGER_MS */
};

/* False if the recorder has hung up. */
static bool say(const struct watcher *watcher, enum jit_answer_kind kind,
		struct prof_code code, const char *text)
{
	static struct jit_answer answer;
	size_t length = strnlen(text, PROF_MAX_STRING);

	answer.kind = kind;
	answer.code = code;
	memcpy(answer.text, text, length);
	return send(watcher->socket, &answer,
		    offsetof(struct jit_answer, text) + length,
		    MSG_NOSIGNAL) > 0;
}

static void tell(void *context, const struct prof_code *code)
{
	say(context, JIT_ANSWER_CODE, *code, code->name);
}

static bool grow(void *context, uint32_t count)
{
	return say(context, JIT_ANSWER_GROWN,
		   (struct prof_code){ .size = count }, "");
}

static void warn(const struct watcher *watcher, enum jit_answer_kind kind,
		 const struct file *file, const char *problem)
{
	g_autofree char *text = g_strdup_printf("%s: %s", file->name, problem);

	say(watcher, kind, (struct prof_code){}, text);
}

static void tell_problems(const struct watcher *watcher,
			  enum jit_answer_kind kind)
{
	for (int i = 0; i < JIT_NR_FORMATS; i++) {
		const struct file *file = &watcher->files[i];
		g_autofree char *remarks = jit_listing_remarks(file->listing);

		if (file->refusal)
			warn(watcher, kind, file, file->refusal->message);
		if (remarks)
			warn(watcher, kind, file, remarks);
		if (file->predates)
			warn(watcher, kind, file,
			     "it was created before the process began, so some names may be an earlier process's; delete old files before recording");
	}
}

/* The latest moment that a stamp can mean. Some file systems keep only seconds. */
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
static void consider(struct watcher *watcher, struct file *file, int path_fd)
{
	struct stat found, held;

	if (path_fd < 0)
		return;
	if (!fstat(path_fd, &found) &&
	    (file->fd < 0 || fstat(file->fd, &held) ||
	     found.st_ino != held.st_ino || found.st_dev != held.st_dev)) {
		int64_t began = watcher->target.began;
		bool stale = written_by(&found) < began;
		int fd;

		g_clear_error(&file->refusal);
		fd = jit_target_open(&watcher->target, path_fd, &file->refusal);
		if (fd >= 0) {
			file->fd = fd;
			file->predates = !stale && found.st_size &&
					 was_created_before(fd, began);
			jit_listing_open(file->listing, fd,
					 stale ? found.st_size : 0);
		}
	}
	close(path_fd);
}

static void look_in(struct watcher *watcher, struct file *file, int folder)
{
	if (!file->mapped)
		consider(watcher, file, jit_target_locate(folder, file->name));
}

static bool read_file(struct watcher *watcher, struct file *file, bool last,
		      GError **error)
{
	struct jit_times times = { .born = watcher->target.born,
				   .since = watcher->looked,
				   .offset = watcher->target.clock_offset };
	struct stat status;
	int64_t age;

	if (file->fd < 0)
		return true;
	if (fstat(file->fd, &status))
		return fail_errno(error, "cannot examine it");
	age = g_get_real_time() * NS_PER_US - written_by(&status);
	times.settled = jit_target_now(&watcher->target);
	if (age > 0 && (uint64_t)age < times.settled - times.since)
		times.settled -= age;
	return jit_listing_read(file->listing, status.st_size, &times, last,
				error);
}

/* Questions may still come, but the process's file systems must be free to go. */
static bool close_files(struct watcher *watcher, GError **error)
{
	close(watcher->target.folder);
	for (int i = 0; i < JIT_NR_FORMATS; i++)
		if (!jit_listing_close(watcher->files[i].listing, error))
			return false;
	say(watcher, JIT_ANSWER_ENDED, (struct prof_code){}, "");
	return true;
}

/* Once the process has ended, whatever is written is some other's. */
static bool read_files(struct watcher *watcher, GError **error)
{
	uint64_t now = jit_target_now(&watcher->target);

	if (watcher->all_read)
		return true;
	watcher->all_read = watcher->all_asked ||
			    jit_target_has_ended(&watcher->target);
	for (int i = 0; i < JIT_NR_FORMATS; i++) {
		struct file *file = &watcher->files[i];

		look_in(watcher, file, watcher->target.folder);
		if (!read_file(watcher, file, watcher->all_read, error)) {
			g_prefix_error(error, "%s: ", file->name);
			return false;
		}
	}
	watcher->looked = now;
	return !watcher->all_read || watcher->all_asked ||
	       close_files(watcher, error);
}

static bool has_files(const struct watcher *watcher)
{
	return watcher->files[JIT_MAP].fd >= 0 ||
	       watcher->files[JIT_DUMP].fd >= 0;
}

/* Returns how many have come, after a wait that the process's end cuts short. */
static size_t hear(struct watcher *watcher,
		   struct jit_question questions[JIT_MAX_QUESTIONS])
{
	struct pollfd fds[] = {
		{ .fd = watcher->socket, .events = POLLIN },
		{ .fd = watcher->target.pidfd, .events = POLLIN },
	};
	bool lingering = watcher->all_read;
	ssize_t size;

	poll(fds, lingering ? 1 : 2, lingering ? LINGER_MS : LOOK_INTERVAL_MS);
	size = recv(watcher->socket, questions,
		    JIT_MAX_QUESTIONS * sizeof(*questions), MSG_DONTWAIT);
	if (size > 0)
		return size / sizeof(*questions);
	watcher->expired = size && lingering;
	watcher->all_asked = !size || lingering || errno != EAGAIN;
	return 0;
}

static bool answer_question(struct watcher *watcher,
			    const struct jit_question *question, GError **error)
{
	if (question->address == JIT_FENCE) {
		tell_problems(watcher, JIT_ANSWER_SO_FAR);
		say(watcher, JIT_ANSWER_FENCE,
		    (struct prof_code){ .rank = question->time }, "");
		return true;
	}
	for (int i = 0; i < JIT_NR_FORMATS; i++)
		if (!jit_listing_ask(watcher->files[i].listing, question,
				     error))
			return false;
	return true;
}

static bool serve(struct watcher *watcher, GError **error)
{
	static struct jit_question questions[JIT_MAX_QUESTIONS];
	size_t count = 0;

	while (read_files(watcher, error)) {
		if (watcher->all_asked ||
		    (watcher->all_read && !has_files(watcher)))
			return true;
		for (size_t i = 0; i < count; i++)
			if (!answer_question(watcher, &questions[i], error))
				return false;
		count = hear(watcher, questions);
	}
	return false;
}

/* While still root, since a process may have dropped that after making them. */
static void open_files(struct watcher *watcher)
{
	struct file *map = &watcher->files[JIT_MAP];
	struct file *dump = &watcher->files[JIT_DUMP];
	const struct jit_target *target = &watcher->target;

	g_snprintf(map->name, sizeof(map->name), "perf-%u.map",
		   target->inner_pid);
	g_snprintf(dump->name, sizeof(dump->name), "jit-%u.dump",
		   target->inner_pid);
	look_in(watcher, map, target->folder);
	consider(watcher, dump, target->mapped_dump);
	/* A recorded command shares the recorder's folder, where node writes. */
	if (dump->fd < 0 && jit_target_has_ended(target))
		look_in(watcher, dump, AT_FDCWD);
	dump->mapped = dump->fd >= 0;
	look_in(watcher, dump, target->folder);
}

static bool watch(struct watcher *watcher, GError **error)
{
	bool ok;

	for (int i = 0; i < JIT_NR_FORMATS; i++) {
		watcher->files[i] = (struct file){
			.listing = jit_listing_create(i, tell, watcher),
			.fd = -1,
		};
		jit_listing_on_growth(watcher->files[i].listing, grow);
	}
	open_files(watcher);
	ok = jit_target_confine(&watcher->target, error) &&
	     serve(watcher, error);
	tell_problems(watcher, JIT_ANSWER_WARNING);
	for (int i = 0; i < JIT_NR_FORMATS; i++) {
		g_clear_error(&watcher->files[i].refusal);
		jit_listing_destroy(watcher->files[i].listing);
	}
	return ok;
}

void jit_watch(int socket, const struct jit_job *job)
{
	struct watcher watcher = { .socket = socket };
	enum jit_answer_kind last = JIT_ANSWER_DONE;
	g_autoptr(GError) error = NULL;

	become_expendable();
	if (jit_target_find(&watcher.target, job->pid, job->born, job->user,
			    &error))
		watch(&watcher, &error);
	if (error)
		last = JIT_ANSWER_FAILED;
	else if (watcher.expired)
		last = JIT_ANSWER_EXPIRED;
	say(&watcher, last, (struct prof_code){}, error ? error->message : "");
}
