// SPDX-License-Identifier: GPL-2.0
/*
 * Never run: it stands in for a kernel or a module, whose code is in several
 * sections. Built twice, with different TWINs, it has two functions of one name.
 */
#define LABEL(name) asm volatile(#name ": nop")

void imported(void);

static __attribute__((noinline, used)) void twin(void)
{
#if TWIN == 1
	LABEL(in_twin1); /* first twin */
#else
	LABEL(in_twin2); /* second twin */
	asm volatile(".fill " PADDING ", 1, 0x90");
#endif
}

#if TWIN == 1
volatile int counter;

static __attribute__((noinline)) void helper(void)
{
	LABEL(in_helper); /* helper */
}

__attribute__((section(".init.text"))) void probe(void)
{
	while (counter) {
		LABEL(in_probe); /* probe */
		helper();
		imported();
	}
}
#endif
