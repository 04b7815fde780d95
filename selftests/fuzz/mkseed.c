// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: mkseed calls|digest|profile FILE >SEED
 *        mkseed records COMMAND >SEED
 *
 * Puts what sprof makes into the form, and the size, that a fuzz target takes.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <zstd.h>

#include "calls/snapshot.h"
#include "digest/digest.h"
#include "format/scan.h"
#include "fuzz/records.h"
#include "fuzz/support/unpacked.h"
#include "record/capture/module.h"

#define MAX_SAMPLES 3 /* and as many waits */
#define MAX_RECORD_BYTES (4 * KIB)
#define COPY_BYTES 256

static void put(const void *data, size_t size)
{
	if (size && fwrite(data, size, 1, stdout) != 1)
		err(1, "cannot write the seed");
}

static int open_file(const char *path)
{
	int fd = open(path, O_RDONLY);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static void put_range(int fd, uint64_t offset, size_t size)
{
	g_autofree void *bytes = g_malloc0(size);

	if (pread(fd, bytes, size, offset) < 0)
		err(1, "cannot read");
	put(bytes, size);
}

/* Without its holes, and on the clock that needs no measuring. */
static void seed_calls(const char *path)
{
	struct cprof_header header, moved;
	int fd = open_file(path);
	GError *error = NULL;

	if (!snapshot_read_header(fd, &header, &error))
		errx(1, "%s: %s", path, error->message);
	moved = header;
	moved.clock = CPROF_CLOCK_MONOTONIC;
	moved.records_offset = header.names_end;
	moved.baselines_offset = snapshot_size(&header);
	put(&moved, sizeof(moved));
	put_range(fd, sizeof(header), header.names_end - sizeof(header));
	put_range(fd, header.records_offset,
		  header.nr_records * sizeof(struct cprof_record));
}

static void seed_digest(const char *path)
{
	GError *error = NULL;
	g_autoptr(GBytes) digest = digest_build(open_file(path), &error);

	if (!digest)
		errx(1, "%s: %s", path, error->message);
	put(g_bytes_get_data(digest, NULL), g_bytes_get_size(digest));
}

static void seed_profile(const char *path)
{
	struct prof_chunk_header chunk;
	struct prof_scan scan;
	const void *packed;

	prof_scan_init(&scan, open_file(path));
	while ((packed = prof_scan_next(&scan, &chunk, NULL))) {
		struct unpacked_header header = { chunk.type, chunk.recording,
						  chunk.segment,
						  chunk.sequence };
		g_autofree void *payload = g_malloc(chunk.size);

		if (ZSTD_decompress(payload, chunk.size, packed,
				    chunk.packed_size) != chunk.size)
			errx(1, "%s is damaged", path);
		put(PROF_SYNC, strlen(PROF_SYNC));
		put(&header, sizeof(header));
		put(payload, chunk.size);
	}
	prof_scan_deinit(&scan);
}

static int call(int fd, unsigned long request, void *argument)
{
	int result = ioctl(fd, request, argument);

	if (result < 0)
		err(1, "ioctl %#lx", request);
	return result;
}

#define CALL(fd, request, type, ...)                                      \
	call(fd, SPROF_IOC_##request,                                     \
	     &(struct sprof_##type){ .size = sizeof(struct sprof_##type), \
				     __VA_ARGS__ })

/* No table is loaded, so every sample comes with a copy of its stack. */
static void sample(int fd, const char *command)
{
	CALL(fd, SETUP, setup, .flags = SPROF_SETUP_FOLLOW,
	     .ring_bytes = 16 * MIB, .depth = RECORD_DEFAULT_DEPTH,
	     .copy_bytes = COPY_BYTES);
	CALL(fd, SOURCE, source, .type = SPROF_SOURCE_TIMER,
	     .period = 50 * NS_PER_MS);
	CALL(fd, SOURCE, source, .type = SPROF_SOURCE_WAIT,
	     .period = 50 * NS_PER_MS);
	CALL(fd, FOLLOW, follow, .pid = getpid());
	call(fd, SPROF_IOC_START, NULL);
	if (system(command))
		errx(1, "'%s' failed", command);
	call(fd, SPROF_IOC_STOP, NULL);
}

/* A large digest is left out, as if the file could not be read. */
static void add_digest(GByteArray *out, int device,
		       const struct sprof_object_record *record)
{
	struct sprof_record head = { FUZZ_RECORD_DIGEST, sizeof(head),
				     sizeof(head) };
	g_autoptr(GBytes) digest = NULL;
	g_autofree char *path = NULL;

	if (record->kind != SPROF_OBJECT_FILE)
		return;
	path = g_strdup_printf("/proc/self/fd/%d",
			       CALL(device, CLAIM, object_id,
				    .object = record->object));
	digest = digest_build(open_file(path), NULL);
	if (digest && g_bytes_get_size(digest) < MAX_RECORD_BYTES)
		head.size += g_bytes_get_size(digest);
	g_byte_array_append(out, (void *)&head, sizeof(head));
	if (head.size > sizeof(head))
		g_byte_array_append(out, g_bytes_get_data(digest, NULL),
				    head.size - sizeof(head));
}

static GByteArray *read_records(const struct capture *device)
{
	GByteArray *all = g_byte_array_new();
	g_autofree void *buffer = g_malloc(device->info.max_record_bytes);
	ssize_t size;

	fcntl(device->fd, F_SETFL, 0);
	while ((size = read(device->fd, buffer,
			    device->info.max_record_bytes)) > 0)
		g_byte_array_append(all, buffer, size);
	return all;
}

/* Of samples and waits, a few from all over the recording. */
static bool is_wanted(const struct sprof_record *record, size_t at, size_t end)
{
	static unsigned int taken[2];
	unsigned int *count = &taken[record->type == SPROF_RECORD_WAIT];

	if (record->size > MAX_RECORD_BYTES)
		return false;
	if (record->type != SPROF_RECORD_SAMPLE &&
	    record->type != SPROF_RECORD_WAIT)
		return true;
	if (at < end / 2 + end / 2 / MAX_SAMPLES * *count)
		return false;
	return ++*count;
}

static void seed_records(const char *command)
{
	struct sprof_record ticks = { FUZZ_RECORD_TICKS, 1, sizeof(ticks) };
	g_autoptr(GByteArray) digests = g_byte_array_new();
	g_autoptr(GByteArray) records = NULL;
	const struct sprof_record *record;
	struct capture device;
	GError *error = NULL;

	if (!capture_open(&device, &capture_module, &error))
		errx(1, "%s", error->message);
	sample(device.fd, command);
	records = read_records(&device);
	for (size_t at = 0; at < records->len; at += record->size) {
		record = (void *)records->data + at;
		if (is_wanted(record, at, records->len))
			put(record, record->size);
		if (record->type == SPROF_RECORD_OBJECT)
			add_digest(digests, device.fd, (void *)record);
	}
	put(&ticks, sizeof(ticks));
	put(digests->data, digests->len);
	capture_close(&device);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*make)(const char *argument);
	} kinds[] = { { "calls", seed_calls },
		      { "digest", seed_digest },
		      { "profile", seed_profile },
		      { "records", seed_records } };

	for (size_t i = 0; argc == 3 && i < G_N_ELEMENTS(kinds); i++) {
		if (strcmp(argv[1], kinds[i].name))
			continue;
		kinds[i].make(argv[2]);
		return !!fclose(stdout);
	}
	errx(2, "usage: mkseed calls|digest|profile FILE, or records COMMAND");
}
