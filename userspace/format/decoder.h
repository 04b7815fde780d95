/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The half of reading that needs no dictionaries: it finds chunks, unpacks them and
 * decodes their blocks. It can therefore run ahead of the other half, in a thread.
 */
#ifndef FORMAT_DECODER_H
#define FORMAT_DECODER_H

#include "format/block.h"
#include "format/scan.h"

/* Each chunk gives one piece that opens it, and then one for each block. */
struct prof_piece {
	struct prof_chunk_header header;
	uint64_t file; /* as in struct prof_scan */
	bool opens;
	bool malformed; /* and so the last of its chunk */
	GBytes *payload; /* NULL if the chunk is of an unknown type */
	struct prof_block block;
};

struct prof_decoder;

/*
 * With @ahead, a long input is read by another thread, so @scan must not wait, and
 * nothing else may use it until prof_decoder_finish(). NULL if there is no memory.
 */
struct prof_decoder *prof_decoder_create(struct prof_scan *scan, bool ahead);

/* Valid until the next call. NULL at the end, which the caller must reach. */
const struct prof_piece *prof_decoder_next(struct prof_decoder *decoder);

/* Frees @decoder. Fails if reading did. */
bool prof_decoder_finish(struct prof_decoder *decoder, GError **error);

#endif
