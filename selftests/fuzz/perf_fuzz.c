// SPDX-License-Identifier: GPL-2.0
/*
 * The input is a perf.data. All from there to the profile is real, but no path in the input
 * leads to a file of this machine: every build ID finds one small made-up binary.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "digest/digest.h"
#include "fuzz/support/fuzz.h"
#include "record/import/import.h"
#include "debuginfo/search.h"
#include "elf/kallsyms.h"

MOCK(search_build);
MOCK(digest_build);
MOCK(kallsyms_read);
MOCK(g_intern_string);
MOCK(stat);
MOCK(lstat);

/* libFuzzer's own calls come to the mocks too. */
static bool importing;

bool __wrap_search_build(const struct recorded_file *file,
			 const char *const *places,
			 const struct search_spec *spec, void *result,
			 GError **error)
{
	if (file->kind != RECORDED_FILE)
		return fail(error, "it was not found");
	*(int *)result = fuzz_file(NULL, 0);
	return true;
}

/* It has no rows, so stacks are walked by frame pointers. */
GBytes *__wrap_digest_build(int fd, GError **error)
{
	static const struct elf_segment segment = { 0, 0, 1 << 20 };
	static const struct digest_function function = { 256, 256, 1, 0, 0 };

	return digest_pack(&(struct digest){ .segments = &segment,
					     .nr_segments = 1,
					     .functions = &function,
					     .nr_functions = 1,
					     .names = "\0f",
					     .names_size = 3 });
}

struct kallsyms *__wrap_kallsyms_read(const char *path, GError **error)
{
	static const struct kallsym symbols[] = {
		{ 0x1000, "_text", "", 'T' },
		{ 0x1000, "alias", "", 'T' },
		{ 0x200000, "data", "", 'D' },
		{ 0x400000, "driver", "module", 't' },
		{ 0x2000000, "_end", "", 'T' },
	};
	struct kallsyms *kallsyms = g_new(struct kallsyms, 1);

	kallsyms->list = g_array_new(false, false, sizeof(*symbols));
	kallsyms->strings = g_string_chunk_new(1);
	g_array_append_vals(kallsyms->list, symbols, G_N_ELEMENTS(symbols));
	return kallsyms;
}

/* GLib leaks its table of these, by design, each time that it grows. */
const char *__wrap_g_intern_string(const char *text)
{
	static GStringChunk *texts;

	texts = texts ?: g_string_chunk_new(4096);
	return text ? g_string_chunk_insert_const(texts, text) : NULL;
}

static int find_nothing(void)
{
	errno = ENOENT;
	return -1;
}

int __wrap_stat(const char *path, struct stat *status)
{
	return importing ? find_nothing() : fstatat(AT_FDCWD, path, status, 0);
}

int __wrap_lstat(const char *path, struct stat *status)
{
	return importing ? find_nothing() :
			   fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GError) error = NULL;
	int fd = fuzz_file(data, size);
	int profile;

	importing = true;
	profile = import_perf_data(fd, NULL, &error);
	importing = false;
	require((profile < 0) != !error);
	/* The pipeline must accept whatever the decoder makes. */
	require(!error || !strstr(error->message, "malformed record"));
	if (profile >= 0) {
		fuzz_read_back(profile);
		close(profile);
	}
	close(fd);
	return 0;
}
