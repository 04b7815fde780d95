// SPDX-License-Identifier: GPL-2.0
/* Files on FUSE mounts that never answer. The test makes the ticks. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/cache.h"
#include "helper/path_fd.h"
#include "host/support/private.h"
#include "record/binaries/binary_cache.h"
#include "record/binaries/digest_queue.h"

#define HOSTILE 4242
#define INNOCENT 4343
#define FILES 40
#define MOUNTS 8
#define NEEDS "needs /dev/fuse, and root for a mount namespace"

struct file {
	struct digest_job job;
	struct sprof_object_record record;
	bool done;
	char problem[128];
};

static const struct mounts no_mounts;
static char server_path[32]; /* also serves as a sound ELF file */
static struct file files[MOUNTS * FILES + 2];
static unsigned int nr_files, nr_done, nr_stalled;
static struct pollfd servers[MOUNTS];
static int nr_servers;
static struct digest_queue *queue;

static void note_done(void *context, struct digest_job *reading, GBytes *digest,
		      GError *error)
{
	struct file *file = (struct file *)reading;

	file->done = true;
	nr_done++;
	g_strlcpy(file->problem, digest ? "" : error->message,
		  sizeof(file->problem));
	g_bytes_unref(digest);
	g_clear_error(&error);
}

static bool begin(unsigned int max_waiting)
{
	g_autofree char *path =
		g_build_filename(getenv("WORKLOADS"), "stalled", NULL);

	/* By descriptor, since the new /tmp may hide the build directory. */
	sprintf(server_path, "/proc/self/fd/%d", open(path, O_PATH));
	queue = digest_queue_create(max_waiting, note_done, NULL);
	return !access("/dev/fuse", R_OK | W_OK) && enter_private_tmp();
}

/* Returns the directory, which is named by a number. */
static int mount_stalled(void)
{
	g_autofree char *directory = g_strdup_printf("%d", nr_servers);
	char *argv[4] = { server_path, directory, server_path };
	char ready[sizeof("ready")];
	int out;

	g_assert(!mkdir(directory, 0755));
	g_assert(g_spawn_async_with_pipes(
		NULL, argv, NULL,
		G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_DO_NOT_REAP_CHILD,
		NULL, NULL, NULL, NULL, &out, NULL, NULL));
	g_assert(read(out, ready, sizeof(ready)) == sizeof(ready));
	servers[nr_servers] = (struct pollfd){ .fd = out, .events = POLLIN };
	return nr_servers++;
}

/* As if @user had just run it. */
static struct file *meet(const char *path, uid_t user)
{
	struct file *file = &files[nr_files++];
	int fd = open(path, O_RDONLY);
	struct stat status;

	g_assert(!fstat(fd, &status));
	close(fd);
	file->record = (struct sprof_object_record){
		.object = nr_files,
		.file_size = status.st_size,
		.mtime_sec = status.st_mtim.tv_sec,
		.mtime_nsec = status.st_mtim.tv_nsec,
		.uid = user,
	};
	file->job = (struct digest_job){ .path_fd = open(path, O_PATH),
					 .file = &file->record };
	return file;
}

static struct file *meet_stalled(int directory, int number, uid_t user)
{
	g_autofree char *path = g_strdup_printf("%d/%d", directory, number + 1);

	return meet(path, user);
}

static struct file *want(struct file *file)
{
	digest_queue_add(queue, &file->job);
	digest_queue_hurry(&file->job);
	return file;
}

static void want_a_stalled_mount(uid_t user)
{
	int directory = mount_stalled();

	for (int i = 0; i < FILES; i++)
		want(meet_stalled(directory, i, user));
}

static void hear_servers(int timeout)
{
	char line[sizeof("stalled")];

	poll(servers, nr_servers, timeout);
	for (int i = 0; i < nr_servers; i++)
		nr_stalled += servers[i].revents &&
			      read(servers[i].fd, line, sizeof(line)) > 0;
}

/* Until every reader that can start has ended or stalled. Then time passes. */
static void tick(unsigned int count)
{
	static unsigned int timed_out;

	while (count) {
		struct quota_key all = { &digest_worker, QUOTA_ANY, QUOTA_ANY };

		digest_queue_run(queue);
		if (quota_of(all).running + timed_out != nr_stalled) {
			hear_servers(1);
			g_main_context_iteration(NULL, false);
			continue;
		}
		clock_ticks++;
		helpers_reap();
		digest_queue_tick(queue);
		count--;
		timed_out = 0;
		for (unsigned int i = 0; i < nr_files; i++)
			timed_out += !!strstr(files[i].problem, "took over");
	}
}

static bool is_read_within_a_second(uid_t user)
{
	struct file *file = want(meet(server_path, user));

	tick(TICKS_PER_S + 1);
	return file->done && !*file->problem;
}

TEST(a_stalled_mount_holds_up_no_other_file_of_its_user)
{
	if (!begin(1000))
		SKIP(return, NEEDS);
	want_a_stalled_mount(HOSTILE);
	tick(DIGEST_TIMEOUT - 4 * TICKS_PER_S);
	EXPECT_TRUE(is_read_within_a_second(HOSTILE));
	EXPECT_EQ(1, nr_done);

	tick(DIGEST_TIMEOUT);
	EXPECT_EQ(nr_files, nr_done);
	EXPECT_STREQ("reading it took over 20 seconds", files[0].problem);
	EXPECT_STREQ("its file system does not answer",
		     files[FILES - 1].problem);
	EXPECT_EQ(8, nr_stalled);
	EXPECT_TRUE(is_read_within_a_second(HOSTILE));
	digest_queue_destroy(queue);
}

TEST(many_stalled_mounts_hold_up_no_other_user)
{
	if (!begin(1000))
		SKIP(return, NEEDS);
	for (int i = 0; i < MOUNTS; i++)
		want_a_stalled_mount(HOSTILE);
	tick(DIGEST_TIMEOUT - 4 * TICKS_PER_S);
	EXPECT_TRUE(is_read_within_a_second(INNOCENT));

	tick(5 * DIGEST_TIMEOUT);
	EXPECT_EQ(nr_files, nr_done);
	EXPECT_LE(nr_stalled, 64);
	EXPECT_TRUE(is_read_within_a_second(INNOCENT));
	digest_queue_destroy(queue);
}

TEST(a_flood_of_files_is_refused_to_its_own_user_only)
{
	if (!begin(FILES - 1))
		SKIP(return, NEEDS);
	want_a_stalled_mount(HOSTILE);
	EXPECT_EQ(1, nr_done);
	EXPECT_TRUE(!!strstr(files[FILES - 1].problem, "too many files"));
	EXPECT_TRUE(is_read_within_a_second(INNOCENT));
	digest_queue_destroy(queue);
}

static struct file *meet_unwanted(bool may_wait)
{
	struct file *file = meet(server_path, INNOCENT);

	file->job.may_wait = may_wait;
	digest_queue_add(queue, &file->job);
	return file;
}

TEST(a_file_that_no_sample_needs_is_put_off)
{
	struct file *needed, *idle;

	if (!begin(1000))
		SKIP(return, NEEDS);
	needed = meet_unwanted(true);
	idle = meet_unwanted(true);
	tick(10 * TICKS_PER_S);
	EXPECT_EQ(0, nr_done);

	digest_queue_hurry(&needed->job);
	tick(1);
	EXPECT_TRUE(needed->done && !idle->done);
	tick(20 * TICKS_PER_S);
	EXPECT_TRUE(idle->done);
	meet_unwanted(false);
	tick(1);
	EXPECT_EQ(3, nr_done);
	digest_queue_destroy(queue);
}

TEST(files_that_are_put_off_leave_room_for_others)
{
	if (!begin(8))
		SKIP(return, NEEDS);
	for (int i = 0; i < FILES; i++) {
		meet_unwanted(true);
		tick(1);
	}
	EXPECT_EQ(FILES - 2, nr_done);
	for (int i = 0; i < FILES; i++)
		EXPECT_STREQ("", files[i].problem);
	digest_queue_destroy(queue);
}

static char *keep(struct binary_cache *cache, const struct file *file)
{
	g_autofree char *cache_key = binary_cache_take(
		cache, file->job.path_fd, "/gone", &file->record, false);

	return cache_path(CACHE_OF_ROOT, CACHE_BINARIES, cache_key);
}

TEST(stalled_copies_keep_no_other_users_from_being_made)
{
	g_autofree char *copy = NULL;
	static struct binary_cache *cache; /* destroying it would wait for them */
	int directory;

	if (!begin(0))
		SKIP(return, NEEDS);
	setenv("SPROF_CACHE_PATH", "/tmp/cache", true);
	cache = binary_cache_create(&no_mounts);
	directory = mount_stalled();
	for (int i = 0; i < FILES; i++)
		g_free(keep(cache, meet_stalled(directory, i, HOSTILE)));
	copy = keep(cache, meet(server_path, INNOCENT));
	while (access(copy, R_OK))
		hear_servers(1);
}

static void check_closed(const struct helper_request *request, int socket)
{
	char byte;

	packet_receive(socket, &byte, 1, NULL);
	_exit(!access(request->data, F_OK) ||
	      !path_fd_mount(request->fds.fds[1]));
}

TEST(a_given_descriptor_is_closed_by_the_helper_last)
{
	static const struct helper_type checker = {
		"checker", .serve = check_closed, .confinement = CONFINE_NONE
	};
	int fds[] = { open("/", O_PATH), open("/", O_PATH) }, status;
	g_autofree char *link =
		g_strdup_printf("/proc/%d/fd/%d", getpid(), fds[0]);
	struct helper_request request = { link, strlen(link),
					  .fds = { 2, { fds[0], fds[1] } } };
	struct helper *helper = helper_start(&checker, &request, NULL);
	pid_t child = helper->pid;

	close(fds[0]);
	helper_release(helper);
	ASSERT_EQ(child, waitpid(child, &status, 0));
	EXPECT_EQ(0, status);
	EXPECT_EQ(0, close(fds[1]));
}

TEST_HARNESS_MAIN
