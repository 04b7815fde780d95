/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded choices. Each thread has dice of its own. */
#ifndef SUPPORT_DICE_H
#define SUPPORT_DICE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * A number from the environment. Call it before starting threads: GLib's first conversion
 * takes a lock, and mistakes the errno of a contended one for a bad number.
 */
uint32_t setting(const char *name, uint32_t fallback);

void dice_seed(uint32_t seed);
uint32_t dice_roll(void);

static inline uint32_t below(uint32_t limit)
{
	return dice_roll() % limit;
}

static inline bool one_in(uint32_t count)
{
	return !below(count);
}

#define ANY_OF(array) ((array)[below(G_N_ELEMENTS(array))])
#define PICK(...) ANY_OF(((const uint64_t[]){ __VA_ARGS__ }))

/* Sleeps for up to that long. */
void dawdle(unsigned int ms);

/* As fork_child(). The child's dice follow from its parent's. */
pid_t fork_seeded(void);

#endif
