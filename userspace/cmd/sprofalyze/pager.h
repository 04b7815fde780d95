/* SPDX-License-Identifier: GPL-2.0 */
/* Holds output for a terminal back, to page it only if it is too long. */
#ifndef CMD_SPROFALYZE_PAGER_H
#define CMD_SPROFALYZE_PAGER_H

#include <stdio.h>

/* Where to write instead of standard output; NULL if that is not to be paged. */
FILE *pager_open(void);

/* Shows what was written, once the stream has been closed. */
void pager_show(void);

#endif
