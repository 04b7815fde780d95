// SPDX-License-Identifier: GPL-2.0
/*
 * import_prefixes FILE [packed]: each prefix of a perf.data must give the samples that it
 * holds, or say that it holds none. Prints the number in the whole file.
 */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "format/reader.h"
#include "record/import/import.h"
#include "record/import/perf_data.h"

struct found {
	size_t samples;
	bool ended;
};

static void on_sample(void *found, const struct prof_sample *row)
{
	((struct found *)found)->samples++;
}

static void on_note(void *found, const struct prof_note *row)
{
	((struct found *)found)->ended |= row->kind == PROF_NOTE_END;
}

static bool import_prefix(int fd, size_t size, struct found *found)
{
	static const struct prof_visitor visitor = { .sample = on_sample,
						     .note = on_note };
	g_autoptr(GError) error = NULL;
	struct prof_damage damage;
	int profile;

	*found = (struct found){};
	g_assert(!ftruncate(fd, size));
	profile = import_perf_data(fd, NULL, &error);
	if (profile < 0) {
		g_assert(strstr(error->message, "holds no samples"));
		return false;
	}
	g_assert(prof_read(profile, &visitor, found, &damage, NULL));
	g_assert(!damage.bytes && !damage.tail && !damage.gaps);
	close(profile);
	return true;
}

static bool is_piped(const char *bytes)
{
	return ((const uint64_t *)bytes)[1] == 16;
}

/* The samples that end by @size, if none is compressed. */
static size_t count_samples(const char *bytes, size_t size)
{
	const uint64_t *header = (const void *)bytes;
	bool piped = is_piped(bytes);
	size_t at = piped ? 16 : header[5], count = 0;
	struct perf_event_header record;

	size = piped ? size : MIN(size, at + header[6]);
	for (; at + sizeof(record) <= size; at += record.size) {
		memcpy(&record, bytes + at, sizeof(record));
		count += record.type == PERF_RECORD_SAMPLE &&
			 at + record.size <= size;
	}
	return count;
}

int main(int argc, char **argv)
{
	int fd = memfd_create("perf.data", 0);
	g_autofree char *bytes = NULL;
	struct found found;
	size_t size;

	g_assert(g_file_get_contents(argv[1], &bytes, &size, NULL));
	g_assert(write(fd, bytes, size) == size);
	g_assert(import_prefix(fd, size, &found) && found.ended);
	printf("%zu\n", found.samples);
	while (size--) {
		size_t before = found.samples;

		import_prefix(fd, size, &found);
		g_assert_cmpuint(found.samples, <=, before);
		if (argc == 2)
			g_assert_cmpuint(found.samples, ==,
					 count_samples(bytes, size));
		/* Nothing marks the end of a piped file. */
		g_assert(is_piped(bytes) || !found.ended);
	}
	return 0;
}
