// SPDX-License-Identifier: GPL-2.0
/* Digests of the vDSO, and of files and digests that are damaged. */
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "host/support/digests.h"

#define ROUNDS 3000

/* Small, and with every part that a digest is made from. */
#define SPECIMEN "/usr/bin/true"

/* If set, libelf's reads count it down, and the file is emptied at the last. */
static int reads_until_emptied;

ssize_t pread(int fd, void *buffer, size_t size, off_t offset)
{
	if (reads_until_emptied && !--reads_until_emptied && ftruncate(fd, 0))
		return -1;
	return syscall(SYS_pread64, fd, buffer, size, offset);
}

static GBytes *build_from(const void *data, size_t size, GError **error)
{
	int fd = memfd_create("elf", 0);
	GBytes *bytes;

	g_assert_true(write(fd, data, size) == (ssize_t)size);
	bytes = digest_build(fd, error);
	close(fd);
	return bytes;
}

/* The builder either refuses with a reason or makes what the parser accepts. */
static bool survives(const void *data, size_t size)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GBytes) bytes = build_from(data, size, &error);
	struct digest digest;

	if (!bytes)
		return error;
	return digest_parse(&digest, g_bytes_get_data(bytes, NULL),
			    g_bytes_get_size(bytes), NULL);
}

static void damage(GRand *rand, uint8_t *data, size_t size)
{
	size_t at = g_rand_int_range(rand, 0, size);

	for (int n = g_rand_int_range(rand, 1, 9); n-- && at < size; at++)
		data[at] = g_rand_boolean(rand) ? 0xff : g_rand_int(rand);
}

/* Touches all that the digest points to, and checks what the header promises. */
static bool is_sound(const struct digest *d, const char *end)
{
	for (uint32_t i = 0; i < d->nr_functions; i++) {
		const struct digest_function *f = &d->functions[i];

		if (d->names + f->name >= end ||
		    !memchr(d->names + f->name, 0, end - d->names - f->name) ||
		    digest_function(d, f->start) != f ||
		    digest_function(d, f->start + f->size - 1) != f)
			return false;
	}
	for (uint32_t i = 0; i < d->rows.nr_rows; i++)
		if (d->rows.indices[i] >= d->rows.nr_rules ||
		    !sprof_rule_valid(
			    sprof_rows_find(&d->rows, d->rows.offsets[i])))
			return false;
	return true;
}

TEST(the_vdso_is_read_from_memory)
{
	void *vdso = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD);
	uint64_t offset = (uint64_t)dlsym(vdso, "__vdso_clock_gettime") -
			  getauxval(AT_SYSINFO_EHDR);
	struct digest digest;
	g_autoptr(GBytes) bytes = digest_of_vdso(&digest);
	const struct digest_function *function;
	uint64_t address;

	ASSERT_TRUE(digest_address(&digest, offset, &address));
	function = digest_function(&digest, address);
	ASSERT_NE(NULL, function);
	EXPECT_STREQ("clock_gettime", digest.names + function->name);
	EXPECT_EQ(8, sprof_rows_find(&digest.rows, offset)->cfa_offset);
	EXPECT_FALSE(digest_address(&digest, 1 << 30, &address));
}

TEST(other_kinds_of_file_are_refused)
{
	g_autoptr(GError) text = NULL;
	g_autoptr(GError) fifo = NULL;
	int ends[2];

	EXPECT_EQ(NULL, build_from("#!/bin/sh\n", 10, &text));
	EXPECT_STREQ("it is not an ELF file", text->message);
	ASSERT_EQ(0, pipe(ends));
	EXPECT_EQ(NULL, digest_build(ends[0], &fifo));
	EXPECT_STREQ("it is not a regular file", fifo->message);
}

TEST(a_file_may_be_cut_anywhere)
{
	g_autofree char *data = NULL;
	size_t size;

	ASSERT_TRUE(g_file_get_contents(SPECIMEN, &data, &size, NULL));
	for (size_t cut = 0; cut < size; cut += 61)
		ASSERT_TRUE(survives(data, cut));
}

TEST(a_file_that_changes_while_it_is_read_is_refused)
{
	g_autofree char *data = NULL;
	size_t size;

	ASSERT_TRUE(g_file_get_contents(SPECIMEN, &data, &size, NULL));
	for (int reads = 1; reads < 12; reads++) {
		reads_until_emptied = reads;
		ASSERT_EQ(NULL, build_from(data, size, NULL));
	}
}

TEST(a_file_may_be_damaged_anywhere)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	g_autofree char *data = NULL;
	size_t size;

	ASSERT_TRUE(g_file_get_contents(SPECIMEN, &data, &size, NULL));
	for (int round = 0; round < ROUNDS; round++) {
		g_autofree uint8_t *copy = g_memdup2(data, size);

		/* The headers are few bytes, and decide the most. */
		damage(rand, copy, 1024);
		damage(rand, copy + size - 2048, 2048);
		for (int i = 0; i < round % 64; i++)
			damage(rand, copy, size);
		ASSERT_TRUE(survives(copy, size));
	}
}

TEST(a_digest_of_the_wrong_length_is_refused)
{
	struct digest digest;
	g_autoptr(GBytes) bytes = digest_of_path(&digest, SPECIMEN);
	size_t size = g_bytes_get_size(bytes);
	g_autofree char *longer = g_malloc0(size + 8);

	memcpy(longer, g_bytes_get_data(bytes, NULL), size);
	for (size_t length = 0; length <= size + 8; length++)
		ASSERT_EQ(length == size,
			  digest_parse(&digest, longer, length, NULL));
}

TEST(a_damaged_digest_is_refused_or_sound)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	struct digest digest;
	g_autoptr(GBytes) bytes = digest_of_path(&digest, SPECIMEN);
	size_t size = g_bytes_get_size(bytes);

	for (int round = 0; round < 10 * ROUNDS; round++) {
		g_autofree char *copy =
			g_memdup2(g_bytes_get_data(bytes, NULL), size);

		damage(rand, (uint8_t *)copy, size);
		if (digest_parse(&digest, copy, size, NULL))
			ASSERT_TRUE(is_sound(&digest, copy + size));
	}
}

TEST_HARNESS_MAIN
