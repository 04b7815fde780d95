// SPDX-License-Identifier: GPL-2.0
#include "dice.h"

#include "module/support/process.h"

static __thread GRand *dice;

uint32_t setting(const char *name, uint32_t fallback)
{
	const char *text = getenv(name);
	guint64 value = fallback;

	must(!text ||
	     g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &value, NULL));
	return value;
}

void dice_seed(uint32_t seed)
{
	dice = dice ?: g_rand_new_with_seed(0);
	g_rand_set_seed(dice, seed);
}

uint32_t dice_roll(void)
{
	return g_rand_int(dice);
}

void dawdle(unsigned int ms)
{
	usleep(below(ms * 1000));
}

pid_t fork_seeded(void)
{
	uint32_t seed = dice_roll();
	pid_t child = fork_child();

	if (!child)
		dice_seed(seed);
	return child;
}
