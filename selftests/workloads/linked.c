// SPDX-License-Identifier: GPL-2.0
/* Computes in main > run > outer > mid > inner, of which two are inlined. */
#include "burn.h"

void innocent(void);
void run(void);

#ifndef ONLY_MAIN
static INLINE void inner(void)
{
	for (long i = 0; i < 4000000; i++)
		asm volatile("nop"); /* the loop */
}

static INLINE void mid(void)
{
	inner();
}

/* Exported, never called, and just before outer. */
FRAME void innocent(void)
{
	asm volatile("");
}

static FRAME void outer(void)
{
	mid();
}

FRAME void run(void)
{
	double start = cpu_seconds();

	do
		outer();
	while (cpu_seconds() - start < 0.15);
}
#endif

#ifdef WIDE
/* Enough functions, in a large enough file, for its table to be cached. */
asm(".pushsection .text.wide, \"ax\"\n"
    ".rept 16000\n"
    ".cfi_startproc; .fill 64, 1, 0; .cfi_endproc\n"
    ".endr\n"
    ".popsection");
#endif

#ifndef NO_MAIN
int main(void)
{
	run();
	return 0;
}
#endif
