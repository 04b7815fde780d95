// SPDX-License-Identifier: GPL-2.0
/*
 * regress [PERCENT [TIMES]]: a fixed amount of work, TIMES over, in three
 * functions that take turns, of which "encode" does PERCENT more.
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
	int turns = TURNS * argument(argc, argv, 2, 1);

	for (int i = 0; i < turns; i++) {
		parse();
		encode(rounds);
		store();
	}
	return 0;
}
