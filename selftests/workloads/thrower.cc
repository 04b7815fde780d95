// SPDX-License-Identifier: GPL-2.0
/* Catches what is thrown three calls further down; as a library, in entry(). */
#include "hooked.h"

extern "C" {

static volatile bool throws = true;

STEP void c(void)
{
	if (throws)
		throw 1;
}

STEP void b(void)
{
	c();
}

STEP void a(void)
{
	b();
}

CALLED void after(void)
{
	LARGE_FRAME();
}

int entry(void);
}

int ENTRY(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		try {
			a();
		} catch (int) {
		}
		after();
	}
	return 0;
}
