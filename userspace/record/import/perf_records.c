// SPDX-License-Identifier: GPL-2.0
/*
 * The data of a perf.data file. With "perf record -z", the payloads of the compressed
 * records are together one zstd stream, and a record within it may span two of them.
 */
#include "record/import/perf_data.h"

#include <unistd.h>
#include <zstd.h>

#include "base/units.h"

#define MAX_RECORD (64 * KIB)
#define WINDOW (512 * KIB)

/* Bytes that have been read or unpacked, and are yet to be passed on. */
struct window {
	size_t at, end;
	uint8_t bytes[WINDOW];
};

struct reader {
	struct perf_data *file;
	perf_record_fn *take;
	void *context;
	GError *error;
	uint64_t offset; /* in the file, of the next record */
	ZSTD_DCtx *zstd;
	struct window stored, unpacked;
	uint64_t aligned[MAX_RECORD / 8];
};

static void make_room(struct window *window)
{
	memmove(window->bytes, window->bytes + window->at,
		window->end - window->at);
	window->end -= window->at;
	window->at = 0;
}

static bool damaged(struct reader *r, const char *how)
{
	r->file->damage = how;
	r->file->damage_at = r->offset;
	return false;
}

/* The next record if all of it is in @window, or NULL. It may be misaligned. */
static const void *take_record(struct reader *r, struct window *window,
			       struct perf_event_header *header)
{
	const uint8_t *start = window->bytes + window->at;
	size_t left = window->end - window->at;

	if (left < sizeof(*header))
		return NULL;
	memcpy(header, start, sizeof(*header));
	/* Only perf's own records may have any length. */
	if (header->size < sizeof(*header) || !header->type ||
	    (header->type < PERF_DATA_ATTR && header->size % 8)) {
		damaged(r, "a record has an impossible size or type");
		return NULL;
	}
	if (left < header->size)
		return NULL;
	window->at += header->size;
	return start;
}

static bool pass_on(struct reader *r, const void *bytes, size_t size)
{
	const struct perf_event_header *record =
		(uintptr_t)bytes % 8 ? memcpy(r->aligned, bytes, size) : bytes;

	switch (record->type) {
	case PERF_DATA_ATTR:
	case PERF_DATA_BUILD_ID:
	case PERF_DATA_EVENT_UPDATE:
	case PERF_DATA_FEATURE:
		return r->file->read_once ||
		       perf_data_describe(r->file, record, &r->error);
	default:
		r->take(r->context, record);
		return true;
	}
}

static bool unpack(struct reader *r, uint32_t type, struct cursor c)
{
	ZSTD_outBuffer out = { r->unpacked.bytes, WINDOW, 0 };
	struct perf_event_header header;
	const void *record;
	ZSTD_inBuffer in;

	if (type == PERF_DATA_COMPRESSED2)
		c = cursor_slice(&c, cursor_uint(&c, 8));
	in = (ZSTD_inBuffer){ c.at, cursor_left(&c), 0 };
	r->zstd = r->zstd ?: ZSTD_createDCtx();
	while (!r->file->damage && (in.pos < in.size || out.pos == WINDOW)) {
		make_room(&r->unpacked);
		out.pos = r->unpacked.end;
		if (ZSTD_isError(ZSTD_decompressStream(r->zstd, &out, &in)))
			return damaged(r, "compressed data cannot be unpacked");
		r->unpacked.end = out.pos;
		while ((record = take_record(r, &r->unpacked, &header)))
			if (!pass_on(r, record, header.size))
				return false;
	}
	return !r->file->damage;
}

/* Two kinds of record are followed by bytes that their size leaves out. */
static bool skip_payload(struct reader *r, uint32_t type, struct cursor c)
{
	uint64_t size = type == PERF_DATA_AUXTRACE     ? cursor_uint(&c, 8) :
			type == PERF_DATA_TRACING_DATA ? cursor_uint(&c, 4) :
							 0;

	if (size > r->file->data_end - r->offset) {
		r->file->cut = true;
		return false;
	}
	r->offset += size;
	r->stored.at += MIN(size, r->stored.end - r->stored.at);
	return true;
}

static bool handle(struct reader *r, const struct perf_event_header *header,
		   const uint8_t *record)
{
	struct cursor body = cursor_over(record + sizeof(*header),
					 header->size - sizeof(*header));
	bool packed = header->type == PERF_DATA_COMPRESSED ||
		      header->type == PERF_DATA_COMPRESSED2;

	if (packed ? !unpack(r, header->type, body) :
		     !pass_on(r, record, header->size))
		return false;
	r->offset += header->size;
	return skip_payload(r, header->type, body);
}

/* False at the end of the data. */
static bool read_more(struct reader *r)
{
	struct window *window = &r->stored;
	uint64_t from;
	ssize_t size;

	make_room(window);
	from = r->offset + window->end;
	size = pread(r->file->fd, window->bytes + window->end,
		     MIN(WINDOW - window->end, r->file->data_end - from), from);
	if (size < 0)
		return fail_errno(&r->error, "cannot read it");
	window->end += size;
	if (!size &&
	    (r->offset < r->file->data_end || r->unpacked.at < r->unpacked.end))
		r->file->cut = true;
	return size;
}

static bool step(struct reader *r)
{
	struct perf_event_header header;
	const void *record = take_record(r, &r->stored, &header);

	return record ? handle(r, &header, record) :
			!r->file->damage && read_more(r);
}

bool perf_data_read(struct perf_data *file, perf_record_fn *take, void *context,
		    GError **error)
{
	g_autofree struct reader *r = g_new0(struct reader, 1);

	r->file = file;
	r->take = take;
	r->context = context;
	r->offset = file->data_start;
	file->damage = NULL;
	while (step(r))
		;
	ZSTD_freeDCtx(r->zstd);
	file->read_once = true;
	if (r->error)
		g_propagate_error(error, r->error);
	return !r->error;
}
