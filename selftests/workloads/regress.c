// SPDX-License-Identifier: GPL-2.0
/*
 * regress [PERCENT]: a fixed amount of work in three functions that take turns,
 * of which "encode" does PERCENT more.
 */
#include "burn.h"

#define TURNS 1250
#define ROUNDS 50000

static FRAME void parse(void)
{
	spin(ROUNDS);
}

static FRAME void encode(unsigned long rounds)
{
	spin(rounds);
}

static FRAME void store(void)
{
	spin(ROUNDS / 2);
}

int main(int argc, char **argv)
{
	unsigned long rounds =
		2 * ROUNDS * (1 + argument(argc, argv, 1, 0) / 100);

	for (int i = 0; i < TURNS; i++) {
		parse();
		encode(rounds);
		store();
	}
	return 0;
}
