// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>

#include "base/cache.h"
#include "base/units.h"

#define SIZE (100 * KIB)

FIXTURE(three_fit)
{
	char *top;
	struct cache cache;
};

FIXTURE_SETUP(three_fit)
{
	self->top = g_dir_make_tmp(NULL, NULL);
	setenv("SPROF_CACHE_PATH", self->top, true);
	ASSERT_TRUE(cache_init(&self->cache, "kind", 3 * SIZE));
}

FIXTURE_TEARDOWN(three_fit)
{
	cache_deinit(&self->cache);
	g_spawn_sync(NULL, (char *[]){ "rm", "-r", self->top, NULL }, NULL,
		     G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL);
	g_free(self->top);
}

static bool fill(int fd, void *succeeds)
{
	return succeeds;
}

static bool has(const struct cache *cache, const char *name)
{
	return !faccessat(cache->directory, name, F_OK, 0);
}

static bool add_at(const struct cache *cache, const char *name, time_t when)
{
	struct timespec times[] = { { when, 0 }, { when, 0 } };

	return cache_add(cache, name, SIZE, fill, "") &&
	       !utimensat(cache->directory, name, times, 0);
}

TEST_F(three_fit, the_entry_used_longest_ago_makes_room)
{
	ASSERT_TRUE(add_at(&self->cache, "a", 1));
	ASSERT_TRUE(add_at(&self->cache, "b", 2));
	ASSERT_TRUE(add_at(&self->cache, "c", 3));
	close(cache_open(&self->cache, "a"));
	ASSERT_TRUE(add_at(&self->cache, "d", 4));
	EXPECT_TRUE(has(&self->cache, "a"));
	EXPECT_FALSE(has(&self->cache, "b"));
	EXPECT_TRUE(has(&self->cache, "c"));
	EXPECT_TRUE(has(&self->cache, "d"));
}

TEST_F(three_fit, one_large_entry_cannot_push_out_all_others)
{
	EXPECT_FALSE(cache_add(&self->cache, "a", 2 * SIZE, fill, ""));
}

TEST_F(three_fit, a_failed_entry_leaves_nothing)
{
	g_autofree char *path = cache_path(CACHE_OF_ROOT, "kind", NULL);
	g_autoptr(GDir) directory = NULL;

	EXPECT_FALSE(cache_add(&self->cache, "a", SIZE, fill, NULL));
	directory = g_dir_open(path, 0, NULL);
	EXPECT_EQ(NULL, g_dir_read_name(directory));
}

struct writers {
	const struct cache *cache;
	int count;
};

/* Starts another writer while this one is at work. */
static bool fill_and_add(int fd, void *context)
{
	struct writers *writers = context;
	char name[] = { 'a' + writers->count++, '\0' };

	if (writers->count < 9)
		cache_add(writers->cache, name, SIZE, fill_and_add, writers);
	return true;
}

TEST_F(three_fit, writers_at_work_stay_under_the_cap_together)
{
	struct writers writers = { &self->cache, 0 };

	ASSERT_TRUE(add_at(&self->cache, "old", 1));
	EXPECT_TRUE(
		cache_add(&self->cache, "first", SIZE, fill_and_add, &writers));
	EXPECT_EQ(3, writers.count);
	EXPECT_FALSE(has(&self->cache, "old"));
	EXPECT_TRUE(has(&self->cache, "first"));
}

TEST_F(three_fit, a_stuck_writer_loses_its_room_in_time)
{
	int stuck =
		openat(self->cache.directory, ".1", O_WRONLY | O_CREAT, 0600);
	time_t then = time(NULL) - 2 * CACHE_WRITER_SECONDS;

	ASSERT_EQ(0, ftruncate(stuck, 3 * SIZE));
	EXPECT_FALSE(add_at(&self->cache, "a", 1));
	futimens(stuck, (struct timespec[]){ { then, 0 }, { then, 0 } });
	EXPECT_TRUE(add_at(&self->cache, "a", 1));
	EXPECT_EQ(0, lseek(stuck, 0, SEEK_END));
	close(stuck);
}

TEST_HARNESS_MAIN
