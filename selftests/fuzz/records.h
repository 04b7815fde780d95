/* SPDX-License-Identifier: GPL-2.0 */
/* The input of records_fuzz.c is the module's records, with these among them. */
#ifndef FUZZ_RECORDS_H
#define FUZZ_RECORDS_H

enum {
	/* Time passes: as many ticks as the header's @fixed says. */
	FUZZ_RECORD_TICKS = 0x80,
	/* The next object has been read. Its digest, if any, follows the header. */
	FUZZ_RECORD_DIGEST,
};

#endif
