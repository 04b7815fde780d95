/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BASE_PORTABLE_H
#define BASE_PORTABLE_H

#include <stdbool.h>

/* Whether this is one of the static programs of "make portable", which load no library. */
bool is_portable(void);

#endif
