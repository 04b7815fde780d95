// SPDX-License-Identifier: GPL-2.0
/* The cheapest program to exec: it does not even set up its C library. */
#include <unistd.h>

void _start(void);

void _start(void)
{
	_exit(0);
}
