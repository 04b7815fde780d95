/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the intact chunks of a file or pipe, in one pass, around any damage. */
#ifndef FORMAT_SCAN_H
#define FORMAT_SCAN_H

#include "base/error.h"
#include "format/layout.h"

struct prof_scan {
	int fd;
	GByteArray *window; /* bytes read; those before @at are done with */
	size_t at;
	uint64_t offset; /* of @at, in the file */
	uint64_t suspect; /* where the last chunk with a bad payload ended */
	int read_errno;
	bool at_end;
	/* Optional: asked where the input runs out. True to try reading again. */
	bool (*wait)(void *context);
	void *context;

	uint64_t files; /* file headers met: profiles may be concatenated */
	uint64_t skipped; /* damaged bytes */
	uint64_t tail; /* bytes of an unfinished chunk at the end */
};

void prof_scan_init(struct prof_scan *scan, int fd);
void prof_scan_deinit(struct prof_scan *scan);

/* Fails, saying what it is instead, unless the input is a profile. */
bool prof_scan_identify(struct prof_scan *scan, GError **error);

/*
 * The next chunk's packed payload, valid until the next call. NULL at the end,
 * with @error set if reading failed.
 */
const void *prof_scan_next(struct prof_scan *scan,
			   struct prof_chunk_header *header, GError **error);

#endif
