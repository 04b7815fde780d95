// SPDX-License-Identifier: GPL-2.0
/* Objects and their pins: CLAIM and FORGET. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>

#include "support/object.h"

static struct session *following(void)
{
	return RUN(.flags = SPROF_SETUP_FOLLOW);
}

static bool is_file(int fd, const struct stat *file)
{
	struct stat other;

	return !fstat(fd, &other) && other.st_dev == file->st_dev &&
	       other.st_ino == file->st_ino;
}

static GBytes *contents(const char *path)
{
	size_t size;
	char *bytes;

	must(g_file_get_contents(path, &bytes, &size, NULL));
	return g_bytes_new_take(bytes, size);
}

TEST(claim_gives_a_path_descriptor_once)
{
	struct session *s = following();
	struct tower tower = tower_start(s, workload("tower"));
	int fd = object_claim(s, tower.object);

	EXPECT_EQ(SPROF_OBJECT_FILE, object_of(s, &tower.file)->kind);
	EXPECT_TRUE(is_file(fd, &tower.file));
	EXPECT_TRUE(fcntl(fd, F_GETFL) & O_PATH);
	EXPECT_EQ(FD_CLOEXEC, fcntl(fd, F_GETFD));
	tower_samples(s, &tower, 10);
	EXPECT_EQ(-ESTALE, object_claim(s, tower.object));
}

TEST(claim_reaches_a_deleted_file_whose_process_has_gone)
{
	const char *path = copy_of_workload("tower");
	GBytes *original = contents(path);
	struct session *s = following();
	struct tower tower = tower_start(s, path);
	int fd;

	end_child(tower.pid);
	ASSERT_EQ(0, unlink(path));
	session_stop(s);
	fd = object_claim(s, tower.object);
	ASSERT_GE(fd, 0);
	EXPECT_TRUE(g_bytes_equal(
		original, contents(g_strdup_printf("/proc/self/fd/%d", fd))));
}

TEST(a_claim_with_no_free_descriptor_keeps_the_pin)
{
	struct session *s = following();
	struct tower tower = tower_start_copy(s);
	struct rlimit limit;

	end_child(tower.pid);
	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, limit.rlim_max });
	EXPECT_EQ(-EMFILE, object_claim(s, tower.object));
	setrlimit(RLIMIT_NOFILE, &limit);
	EXPECT_TRUE(is_file(object_claim(s, tower.object), &tower.file));
}

TEST(an_object_is_unknown_until_its_record_is_read)
{
	struct session *s = following();

	tower_spawn(s, workload("tower"));
	session_compute(s, 50);
	EXPECT_EQ(-ENOENT, object_claim(s, 1));
	EXPECT_EQ(-ENOENT, object_forget(s, 1));
	until(s->objects->len)
		session_wait(s);
	EXPECT_EQ(0, object_forget(s, 1));
	EXPECT_EQ(-ENOENT, object_claim(s, 0));
}

TEST(processes_share_the_object_of_a_file)
{
	struct session *s = following();
	struct tower first = tower_start(s, workload("tower"));
	struct tower second = tower_start(s, workload("tower"));

	tower_samples(s, &second, 10);
	EXPECT_EQ(first.object, object_of(s, &second.file)->object);
}

TEST(a_rewritten_file_is_a_new_object)
{
	const char *path = copy_of_workload("tower");
	struct session *s = following();
	struct tower old = tower_start(s, path);

	end_child(old.pid);
	close(object_claim(s, old.object));
	/* The kernel lets go of a program's file a moment after its end. */
	until(!truncate(path, old.file.st_size + 4096))
		nap();
	EXPECT_GT(tower_start(s, path).object, old.object);
	unlink(path);
}

TEST(a_forgotten_file_comes_back_under_a_new_number)
{
	struct session *s = following();
	struct tower tower = tower_start_copy(s);
	uint32_t old = tower.object;

	ASSERT_EQ(0, object_forget(s, old));
	EXPECT_EQ(-ENOENT, object_forget(s, old));
	EXPECT_EQ(-ENOENT, object_claim(s, old));
	until(object_of(s, &tower.file)->object != old)
		session_wait(s);
	tower.object = object_of(s, &tower.file)->object;
	EXPECT_GT(tower.object, old);
	tower_samples(s, &tower, 10);
	EXPECT_TRUE(is_file(object_claim(s, tower.object), &tower.file));
}

static uint32_t vdso_of(struct session *s)
{
	const struct sprof_object_record *object;

	for_each_record(object, s->objects)
		if (object->kind == SPROF_OBJECT_VDSO)
			return object->object;
	return 0;
}

TEST(the_vdso_is_an_object_with_nothing_to_claim)
{
	struct session *s = RUN();

	until(vdso_of(s)) {
		for (int i = 0; i < 10000; i++)
			now();
		session_read(s);
	}
	EXPECT_EQ(-ESTALE, object_claim(s, vdso_of(s)));
}

/* Runs a program from a file system of its own, which only a pin keeps busy. */
static struct tower pin_mount(struct session *s)
{
	GBytes *program = contents(workload("tower"));
	struct tower tower;

	must(!unshare(CLONE_NEWNS));
	must(!mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	must(!mount("none", "/mnt", "tmpfs", 0, NULL));
	must(g_file_set_contents_full(
		"/mnt/tower", g_bytes_get_data(program, NULL),
		g_bytes_get_size(program), 0, 0755, NULL));
	tower = tower_start(s, "/mnt/tower");
	end_child(tower.pid);
	return tower;
}

/* Sooner than the pin would have expired. */
static bool unmounts_soon(void)
{
	for (int tries = 0; tries < 300; tries++, nap())
		if (!umount("/mnt"))
			return true;
	return false;
}

TEST(claim_forget_and_close_each_let_the_mount_go)
{
	struct session *s = following();
	struct tower tower = pin_mount(s);

	EXPECT_EQ(-1, umount("/mnt"));
	close(object_claim(s, tower.object));
	EXPECT_TRUE(unmounts_soon());

	tower = pin_mount(s);
	/* A list of mappings that is still to be made would pin it anew. */
	session_stop(s);
	EXPECT_EQ(0, object_forget(s, tower.object));
	EXPECT_TRUE(unmounts_soon());

	s = following();
	pin_mount(s);
	close(s->fd);
	EXPECT_TRUE(unmounts_soon());
}

static unsigned int count_files(struct session *s)
{
	return s->objects->len - !!vdso_of(s);
}

TEST(a_pin_expires_and_a_later_sample_renews_it)
{
	struct session *s = following();
	struct tower tower = tower_start_copy(s);

	suspend(tower.pid);
	pin_mount(s);
	session_read(s);
	until(session_stats(s).pins_expired >= count_files(s))
		usleep(100000);
	EXPECT_TRUE(unmounts_soon());
	EXPECT_EQ(-ESTALE, object_claim(s, tower.object));
	resume(tower.pid);
	tower_samples(s, &tower, 1);
	EXPECT_TRUE(is_file(object_claim(s, tower.object), &tower.file));
}

TEST_HARNESS_MAIN
