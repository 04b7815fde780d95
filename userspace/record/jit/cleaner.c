// SPDX-License-Identifier: GPL-2.0
/*
 * Each runtime creates a file in /tmp as it starts: node its perf map, and a JVM its
 * hsperfdata. That gives a PID, whose environment shows whether it is one of the command's,
 * and whose working directory is then watched too. A watch does not keep a mount busy.
 */
#include "record/jit/cleaner.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/jit/environment.h"

#define TICK_MS 500
#define TIMEOUT_MS 10000
#define MAX_GROUPS 1024
#define STAMP_LAG_S 1 /* files are stamped by a coarser clock */

/* How long files outlive their process, whose reader may not have started yet. */
#define LINGER_US (10 * (int64_t)G_USEC_PER_SEC)

#define COUNTERS "hsperfdata_"

struct order {
	uid_t uid;
	gid_t gid;
	int nr_groups;
	gid_t groups[MAX_GROUPS];
	pid_t recorder;
	bool wants_files; /* the command itself does */
	char directory[PATH_MAX];
};

struct process {
	pid_t pid;
	int dump; /* or -1 */
	int64_t ended; /* or 0 */
	bool wants_files;
};

struct cleaner {
	const struct order *order;
	time_t began;
	bool ready; /* the command may have started */
	int inotify;
	GHashTable *directories; /* paths, by watch descriptor */
	GPtrArray *unlisted; /* paths that may have files with no event */
	GHashTable *processes; /* by PID */
};

static void watch(struct cleaner *c, const char *path)
{
	int number =
		inotify_add_watch(c->inotify, path, IN_CREATE | IN_ONLYDIR);

	if (number >= 0 &&
	    g_hash_table_insert(c->directories, GINT_TO_POINTER(number),
				g_strdup(path)))
		g_ptr_array_add(c->unlisted, g_strdup(path));
}

static void watch_directory_of(struct cleaner *c, pid_t pid)
{
	g_autofree char *link = g_strdup_printf("/proc/%d/cwd", pid);
	g_autofree char *path = g_file_read_link(link, NULL);

	if (path)
		watch(c, path);
}

/* NULL if the process has ended, even if it is not yet reaped. */
static char *read_words(pid_t pid, const char *file)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file);
	g_autofree char *text = NULL;
	size_t size;

	if (!g_file_get_contents(path, &text, &size, NULL) || !size)
		return NULL;
	while (size--)
		text[size] = text[size] ?: ' ';
	return g_steal_pointer(&text);
}

static bool has_ended(pid_t pid)
{
	g_autofree char *arguments = read_words(pid, "cmdline");

	return !arguments;
}

static bool is_new_file(const struct cleaner *c, const char *path)
{
	struct stat status;

	return !lstat(path, &status) && S_ISREG(status.st_mode) &&
	       status.st_mtime >= c->began - STAMP_LAG_S;
}

static char *map_of(pid_t pid)
{
	return g_strdup_printf("/tmp/perf-%d.map", pid);
}

static struct process *add_process(struct cleaner *c, pid_t pid,
				   bool wants_files)
{
	struct process *process = g_new(struct process, 1);

	*process = (struct process){ pid, -1, 0, wants_files };
	g_hash_table_insert(c->processes, GINT_TO_POINTER(pid), process);
	return process;
}

/* NULL unless it is the command's. */
static struct process *find_process(struct cleaner *c, pid_t pid)
{
	struct process *known =
		g_hash_table_lookup(c->processes, GINT_TO_POINTER(pid));
	g_autofree char *arguments = NULL, *variables = NULL;

	if (known)
		return known;
	arguments = read_words(pid, "cmdline");
	variables = read_words(pid, "environ");
	if (!arguments || !variables ||
	    !jit_environment_is_from(variables, c->order->recorder))
		return NULL;
	watch_directory_of(c, pid);
	return add_process(c, pid,
			   jit_environment_wants_files(arguments) ||
				   jit_environment_wants_files(variables));
}

/*
 * A node that ended before it could be examined is known by having just made both a jitdump
 * in one of the command's directories and a map.
 */
static struct process *adopt(struct cleaner *c, pid_t pid,
			     const char *directory)
{
	g_autofree char *map = map_of(pid);

	if (!c->ready || !has_ended(pid) || !is_new_file(c, map))
		return NULL;
	g_ptr_array_add(c->unlisted, g_strdup(directory));
	return add_process(c, pid, c->order->wants_files);
}

/* The number in @name, if that is PREFIX NUMBER SUFFIX; else 0. */
static pid_t pid_in(const char *name, const char *prefix, const char *suffix)
{
	char *end;
	long pid;

	if (!g_str_has_prefix(name, prefix))
		return 0;
	pid = strtol(name + strlen(prefix), &end, 10);
	return pid > 0 && pid <= INT_MAX && !strcmp(end, suffix) ? pid : 0;
}

/* "isolate-ADDRESS-PID-v8.log" */
static pid_t pid_of_log(const char *name)
{
	return g_str_has_prefix(name, "isolate-0x") ?
		       pid_in(strchr(name + strlen("isolate-"), '-') ?: "", "-",
			      "-v8.log") :
		       0;
}

static void take_dump(struct process *process, const char *path)
{
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);

	/* Out of descriptors: the name is then all that a reader can go by. */
	if (fd < 0)
		return;
	if (process->dump >= 0)
		close(process->dump);
	process->dump = fd;
	unlink(path);
}

static void consider(struct cleaner *c, const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	pid_t dump = pid_in(name, "jit-", ".dump"), log = pid_of_log(name);
	pid_t pid = dump ?: log ?: pid_in(name, "perf-", ".map");
	struct process *process;

	if (g_str_has_prefix(path, "/tmp/" COUNTERS)) {
		watch(c, path);
		pid = pid_in(name, "", "");
	}
	if (!pid || !is_new_file(c, path))
		return;
	process = find_process(c, pid);
	if (!process && dump)
		process = adopt(c, pid, directory);
	if (!process || process->wants_files)
		return;
	if (dump)
		take_dump(process, path);
	else if (log)
		unlink(path);
}

static void list_directories(struct cleaner *c)
{
	while (c->unlisted->len) {
		g_autofree char *path = g_ptr_array_steal_index(c->unlisted, 0);
		g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
		const char *name;

		while (directory && (name = g_dir_read_name(directory)))
			consider(c, path, name);
	}
}

static void list_again(void *number, void *path, void *unlisted)
{
	g_ptr_array_add(unlisted, g_strdup(path));
}

static void take_event(struct cleaner *c, const struct inotify_event *event)
{
	void *key = GINT_TO_POINTER(event->wd);
	g_autofree char *directory =
		g_strdup(g_hash_table_lookup(c->directories, key));

	if (event->mask & IN_Q_OVERFLOW)
		g_hash_table_foreach(c->directories, list_again, c->unlisted);
	else if (event->mask & IN_IGNORED)
		g_hash_table_remove(c->directories, key);
	else if (directory && event->len)
		consider(c, directory, event->name);
}

static void take_events(struct cleaner *c)
{
	static union {
		struct inotify_event aligned;
		char bytes[16384];
	} buffer;
	const struct inotify_event *event;
	ssize_t size;

	while ((size = read(c->inotify, &buffer, sizeof(buffer))) > 0) {
		for (char *at = buffer.bytes; at < buffer.bytes + size;
		     at += sizeof(*event) + event->len) {
			event = (const void *)at;
			take_event(c, event);
		}
	}
	list_directories(c);
}

/* The map of a process that outlives the command stays, since it is still written. */
static void release_ended(struct cleaner *c, int64_t linger)
{
	int64_t now = g_get_monotonic_time();
	struct process *process;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, c->processes);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&process)) {
		g_autofree char *map = map_of(process->pid);

		if (!has_ended(process->pid)) {
			/* A worker thread's log goes wherever the process is by then. */
			watch_directory_of(c, process->pid);
			continue;
		}
		process->ended = process->ended ?: now;
		if (now - process->ended < linger)
			continue;
		if (!process->wants_files && is_new_file(c, map))
			unlink(map);
		if (process->dump >= 0)
			close(process->dump);
		g_hash_table_iter_remove(&iter);
	}
}

static bool become(const struct order *order)
{
	return order->uid == geteuid() ||
	       (!setgroups(order->nr_groups, order->groups) &&
		!setresgid(order->gid, order->gid, order->gid) &&
		!setresuid(order->uid, order->uid, order->uid));
}

static void clean(struct cleaner *c, int socket)
{
	struct pollfd fds[] = { { .fd = socket, .events = POLLIN },
				{ .fd = c->inotify, .events = POLLIN } };
	int64_t tick = 0;

	while (!fds[0].revents) {
		poll(fds, G_N_ELEMENTS(fds), TICK_MS);
		if (fds[0].revents || g_get_monotonic_time() >= tick) {
			release_ended(c, LINGER_US);
			tick = g_get_monotonic_time() + TICK_MS * 1000L;
		}
		take_events(c);
	}
	release_ended(c, 0);
}

/* Its one message is 0, or the errno that stopped it. */
static void run(const struct helper_request *request, int socket)
{
	struct cleaner c = {
		.order = request->data,
		.began = time(NULL),
		.directories = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.unlisted = g_ptr_array_new(),
		.processes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	int code;

	confine_limit(RLIMIT_NOFILE, RLIM_INFINITY);
	c.inotify = become(c.order) ? inotify_init1(IN_NONBLOCK) : -1;
	code = c.inotify < 0 ? errno : 0;
	if (!code) {
		watch(&c, "/tmp");
		watch(&c, c.order->directory);
		list_directories(&c);
		c.ready = true;
	}
	send(socket, &code, sizeof(code), MSG_NOSIGNAL);
	if (!code)
		clean(&c, socket);
}

static const struct helper_type cleaner_type = {
	.name = "profile-clean",
	.serve = run,
	.confinement = CONFINE_OFFLINE,
	.outlives_caller = true,
};

struct helper *jit_cleaner_start(char **command, const struct user *user,
				 GError **error)
{
	g_autofree char *arguments = g_strjoinv(" ", command);
	g_autofree char *words =
		g_strjoin(" ", arguments, getenv("NODE_OPTIONS"), NULL);
	struct order order = { .uid = user->uid,
			       .gid = user->gid,
			       .nr_groups = MAX_GROUPS,
			       .recorder = getpid(),
			       .wants_files =
				       jit_environment_wants_files(words) };
	struct helper_request request = { .data = &order,
					  .size = sizeof(order) };
	struct pollfd ready = { .events = POLLIN };
	struct helper *cleaner;
	int code = ETIMEDOUT;

	if (!user->name || getgrouplist(user->name, user->gid, order.groups,
					&order.nr_groups) < 0)
		order.nr_groups = 0;
	if (!getcwd(order.directory, sizeof(order.directory)))
		*order.directory = '\0';
	cleaner = helper_start(&cleaner_type, &request, error);
	if (!cleaner)
		return NULL;
	ready.fd = cleaner->channel;
	if (poll(&ready, 1, TIMEOUT_MS) > 0 &&
	    recv(ready.fd, &code, sizeof(code), 0) == sizeof(code) && !code)
		return cleaner;
	helper_abandon(cleaner);
	fail_code(error, code, "cannot watch for them with inotify");
	return NULL;
}

void jit_cleaner_finish(struct helper *cleaner)
{
	shutdown(cleaner->channel, SHUT_WR);
	helper_wait(cleaner, TIMEOUT_MS);
	helper_abandon(cleaner);
}

int jit_cleaner_find(pid_t cleaner, const char *name)
{
	g_autofree char *fds = g_strdup_printf("/proc/%d/fd", cleaner);
	g_autofree char *end = g_strdup_printf("/%s (deleted)", name);
	g_autoptr(GDir) directory = g_dir_open(fds, 0, NULL);
	const char *number;

	while (directory && (number = g_dir_read_name(directory))) {
		g_autofree char *link = g_build_filename(fds, number, NULL);
		g_autofree char *path = g_file_read_link(link, NULL);

		if (path && g_str_has_suffix(path, end))
			return open(link, O_PATH);
	}
	return -1;
}
