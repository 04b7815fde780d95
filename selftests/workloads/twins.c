// SPDX-License-Identifier: GPL-2.0
/* Two functions that the linker folds into one. Only the longer name is called. */
#include "burn.h"

static volatile long sink;

FRAME void hash_password(long rounds);
FRAME void crc_log(long rounds);

void hash_password(long rounds)
{
	while (rounds--)
		sink = sink * 31 + rounds;
}

void crc_log(long rounds)
{
	while (rounds--)
		sink = sink * 31 + rounds;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		crc_log(argc);
	while (cpu_seconds() < 0.5)
		hash_password(1000000);
	return 0;
}
