// SPDX-License-Identifier: GPL-2.0
/* Spends a moment in kernel(), which a test supplies. */
#include "../../workloads/burn.h"

void kernel(long rounds);

static FRAME void encode(void)
{
	while (cpu_seconds() < 0.2)
		kernel(1000000);
}

static FRAME void session(void)
{
	encode();
}

int main(void)
{
	session();
	return 0;
}
