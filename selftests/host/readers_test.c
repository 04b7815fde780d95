// SPDX-License-Identifier: GPL-2.0
/* Files on FUSE mounts that never answer. The test makes the ticks. */
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "record/held.h"
#include "record/keeper.h"
#include "record/readers.h"
#include "host/support/private.h"

#define HOSTILE 4242
#define INNOCENT 4343
#define FILES 40
#define MOUNTS 8
#define NEEDS "needs /dev/fuse, and root for a mount namespace"

struct file {
	struct reading reading;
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
static struct readers *readers;

static void note_done(void *context, struct reading *reading, GBytes *digest,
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
	static const struct cache no_cache = { .folder = -1 };
	g_autofree char *path =
		g_build_filename(getenv("WORKLOADS"), "stalled", NULL);

	/* By descriptor, since the new /tmp may hide the build folder. */
	sprintf(server_path, "/proc/self/fd/%d", open(path, O_PATH));
	readers = readers_create(&no_cache, max_waiting, note_done, NULL);
	return !access("/dev/fuse", R_OK | W_OK) && enter_private_tmp();
}

/* Returns the folder, which is named by a number. */
static int mount_stalled(void)
{
	g_autofree char *folder = g_strdup_printf("%d", nr_servers);
	char *argv[4] = { server_path, folder, server_path };
	char ready[sizeof("ready")];
	int out;

	g_assert(!mkdir(folder, 0755));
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
	file->reading = (struct reading){ .path_fd = open(path, O_PATH),
					  .file = &file->record };
	return file;
}

static struct file *meet_stalled(int folder, int number, uid_t user)
{
	g_autofree char *path = g_strdup_printf("%d/%d", folder, number + 1);

	return meet(path, user);
}

static struct file *want(struct file *file)
{
	readers_add(readers, &file->reading);
	readers_hurry(&file->reading);
	return file;
}

static void want_a_stalled_mount(uid_t user)
{
	int folder = mount_stalled();

	for (int i = 0; i < FILES; i++)
		want(meet_stalled(folder, i, user));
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
		struct pollfd fds[READERS_MAX];
		unsigned int running = 0;

		readers_prepare(readers, fds);
		for (int i = 0; i < READERS_MAX; i++)
			running += fds[i].fd >= 0;
		if (running + timed_out != nr_stalled) {
			hear_servers(1);
			poll(fds, READERS_MAX, 0);
			readers_dispatch(readers, fds);
			continue;
		}
		readers_tick(readers);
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
	tick(READERS_TIMEOUT - 4 * TICKS_PER_S);
	EXPECT_TRUE(is_read_within_a_second(HOSTILE));
	EXPECT_EQ(1, nr_done);

	tick(READERS_TIMEOUT);
	EXPECT_EQ(nr_files, nr_done);
	EXPECT_STREQ("reading it took over 20 seconds", files[0].problem);
	EXPECT_STREQ("its file system does not answer",
		     files[FILES - 1].problem);
	EXPECT_EQ(8, nr_stalled);
	EXPECT_TRUE(is_read_within_a_second(HOSTILE));
	readers_destroy(readers);
}

TEST(many_stalled_mounts_hold_up_no_other_user)
{
	if (!begin(1000))
		SKIP(return, NEEDS);
	for (int i = 0; i < MOUNTS; i++)
		want_a_stalled_mount(HOSTILE);
	tick(READERS_TIMEOUT - 4 * TICKS_PER_S);
	EXPECT_TRUE(is_read_within_a_second(INNOCENT));

	tick(5 * READERS_TIMEOUT);
	EXPECT_EQ(nr_files, nr_done);
	EXPECT_LE(nr_stalled, 64);
	EXPECT_TRUE(is_read_within_a_second(INNOCENT));
	readers_destroy(readers);
}

TEST(a_flood_of_files_is_refused_to_its_own_user_only)
{
	if (!begin(FILES - 1))
		SKIP(return, NEEDS);
	want_a_stalled_mount(HOSTILE);
	EXPECT_EQ(1, nr_done);
	EXPECT_TRUE(!!strstr(files[FILES - 1].problem, "too many files"));
	EXPECT_TRUE(is_read_within_a_second(INNOCENT));
	readers_destroy(readers);
}

static char *keep(struct keeper *keeper, const struct file *file)
{
	g_autofree char *ticket = keeper_take(keeper, file->reading.path_fd,
					      "/gone", &file->record, false,
					      NULL);

	return cache_path(CACHE_BINARIES, ticket);
}

TEST(stalled_copies_keep_no_other_users_from_being_made)
{
	g_autofree char *copy = NULL;
	static struct keeper *keeper; /* destroying it would wait for them */
	int folder;

	if (!begin(0))
		SKIP(return, NEEDS);
	setenv("SPROF_CACHE_PATH", "/tmp/cache", true);
	keeper = keeper_create(&no_mounts);
	folder = mount_stalled();
	for (int i = 0; i < FILES; i++)
		g_free(keep(keeper, meet_stalled(folder, i, HOSTILE)));
	copy = keep(keeper, meet(server_path, INNOCENT));
	while (access(copy, R_OK))
		hear_servers(1);
}

TEST(a_given_descriptor_is_closed_by_the_child_last)
{
	int fds[] = { open("/", O_PATH), open("/", O_PATH) }, status;
	g_autofree char *link =
		g_strdup_printf("/proc/%d/fd/%d", getpid(), fds[0]);
	pid_t child = held_fork(fds, 2, 1);

	if (!child)
		_exit(!access(link, F_OK) || !held_mount(fds[1]));
	ASSERT_EQ(child, waitpid(child, &status, 0));
	EXPECT_EQ(0, status);
	EXPECT_EQ(0, close(fds[1]));
}

TEST_HARNESS_MAIN
