// SPDX-License-Identifier: GPL-2.0
#include "format/scan.h"

#include <errno.h>
#include <unistd.h>

#define READ_SIZE (256U << 10)

static const struct {
	const char *magic;
	const char *what;
} foreigners[] = {
	{ "PERFILE2", "perf's data; give sprofalyze its file" },
	{ "stat\n", "a MINIX profile; read it with MINIX's sprofalyze" },
	{ "call\n", "a MINIX call profile; read it with MINIX's cprofalyze" },
	{ "gmon", "gprof's data; read it with gprof" },
	{ "\177ELF", "a program or library; profile it with 'profile record'" },
	{ "\x1f\x8b", "compressed with gzip; if it holds one, unpack it" },
};

void prof_scan_init(struct prof_scan *scan, int fd)
{
	*scan = (struct prof_scan){
		.fd = fd,
		.window = g_byte_array_sized_new(READ_SIZE),
	};
}

void prof_scan_deinit(struct prof_scan *scan)
{
	g_byte_array_unref(scan->window);
}

static size_t available(const struct prof_scan *scan)
{
	return scan->window->len - scan->at;
}

static void read_more(struct prof_scan *scan)
{
	GByteArray *window = scan->window;
	size_t had;
	ssize_t n;

	if (scan->at >= available(scan)) {
		g_byte_array_remove_range(window, 0, scan->at);
		scan->at = 0;
	}
	had = window->len;
	g_byte_array_set_size(window, had + READ_SIZE);
	n = TEMP_FAILURE_RETRY(read(scan->fd, window->data + had, READ_SIZE));
	if (n < 0)
		scan->read_errno = errno;
	g_byte_array_set_size(window, had + MAX(n, 0));
	scan->at_end = n < 0 ||
		       (!n && !(scan->wait && scan->wait(scan->context)));
}

/* The next @size bytes, or NULL if the input ends first. */
static const uint8_t *peek(struct prof_scan *scan, size_t size)
{
	while (available(scan) < size && !scan->at_end)
		read_more(scan);
	return available(scan) < size ? NULL : scan->window->data + scan->at;
}

static void advance(struct prof_scan *scan, size_t size)
{
	scan->at += size;
	scan->offset += size;
}

static bool starts_with(struct prof_scan *scan, const char *magic)
{
	const uint8_t *bytes = peek(scan, strlen(magic));

	return bytes && !memcmp(bytes, magic, strlen(magic));
}

static bool peek_file_header(struct prof_scan *scan,
			     struct prof_file_header *header)
{
	if (!starts_with(scan, PROF_MAGIC) || !peek(scan, sizeof(*header)))
		return false;

	memcpy(header, peek(scan, sizeof(*header)), sizeof(*header));
	return header->crc == prof_header_crc(header);
}

static bool peek_chunk_header(struct prof_scan *scan, size_t ahead,
			      struct prof_chunk_header *header)
{
	const uint8_t *bytes = peek(scan, ahead + sizeof(*header));

	if (!bytes || memcmp(bytes + ahead, PROF_SYNC, sizeof(header->sync)))
		return false;

	memcpy(header, bytes + ahead, sizeof(*header));
	return header->crc == prof_header_crc(header) &&
	       header->size <= PROF_MAX_CHUNK &&
	       header->packed_size <= PROF_MAX_CHUNK;
}

static bool check_reads(const struct prof_scan *scan, GError **error)
{
	if (scan->read_errno == EISDIR)
		return fail(error, "this is a folder; name a profile in it");

	errno = scan->read_errno;
	return !errno || fail_errno(error, "cannot read it");
}

static bool fail_for_no_data(GError **error, const char *message)
{
	g_set_error_literal(error, SPROF_ERROR, ENODATA, message);
	return false;
}

bool prof_scan_identify(struct prof_scan *scan, GError **error)
{
	size_t header_size = sizeof(struct prof_file_header);
	struct prof_chunk_header first;

	/* One sound chunk makes up for a damaged file header. */
	if (peek_chunk_header(scan, header_size, &first) ||
	    (starts_with(scan, PROF_MAGIC) && peek(scan, header_size)))
		return true;
	if (!check_reads(scan, error))
		return false;
	if (!available(scan))
		return fail_for_no_data(error,
					"the file is empty; record it again");
	if (!memcmp(peek(scan, 1), PROF_MAGIC,
		    MIN(available(scan), strlen(PROF_MAGIC))))
		return fail_for_no_data(
			error,
			"the file is cut within its header, and holds no data");

	for (size_t i = 0; i < G_N_ELEMENTS(foreigners); i++)
		if (starts_with(scan, foreigners[i].magic))
			return fail(error, "not a sprof profile: this is %s",
				    foreigners[i].what);
	return fail(error, "not a sprof profile; 'profile record' makes one");
}

/* Takes a whole chunk, or else gives up as few bytes as it can. */
static const void *take_chunk(struct prof_scan *scan,
			      const struct prof_chunk_header *header)
{
	size_t size = sizeof(*header) + header->packed_size;
	const uint8_t *bytes = peek(scan, size);

	if (bytes && header->packed_crc == crc32(0, bytes + sizeof(*header),
						 header->packed_size)) {
		advance(scan, size);
		scan->tail = 0;
		return bytes + sizeof(*header);
	}

	if (!bytes)
		scan->tail = MAX(scan->tail, available(scan));
	/*
	 * If bytes went missing, the next chunk starts inside this one. Looking
	 * only one level deep keeps the work linear.
	 */
	if (!bytes || scan->offset >= scan->suspect) {
		scan->suspect = scan->offset + size;
		size = 1;
	}
	advance(scan, size);
	scan->skipped += size;
	return NULL;
}

static void skip_byte(struct prof_scan *scan)
{
	size_t left = available(scan);

	if (left < sizeof(struct prof_chunk_header) &&
	    !memcmp(peek(scan, 1), PROF_SYNC, MIN(left, strlen(PROF_SYNC))))
		scan->tail = MAX(scan->tail, left);
	advance(scan, 1);
	scan->skipped++;
}

const void *prof_scan_next(struct prof_scan *scan,
			   struct prof_chunk_header *header, GError **error)
{
	struct prof_file_header file;

	while (peek(scan, 1)) {
		if (peek_chunk_header(scan, 0, header)) {
			const void *payload = take_chunk(scan, header);

			if (payload)
				return payload;
		} else if (!peek_file_header(scan, &file)) {
			skip_byte(scan);
		} else if (file.version <= PROF_VERSION) {
			advance(scan, sizeof(file));
			scan->files++;
			scan->tail = 0;
		} else {
			fail(error,
			     "this profile has the newer format %u, and this sprof reads up to %u; upgrade sprof",
			     file.version, PROF_VERSION);
			return NULL;
		}
	}
	scan->skipped -= scan->tail;
	check_reads(scan, error);
	return NULL;
}
