/* SPDX-License-Identifier: GPL-2.0 */
/* Tells the reader of a view of CPU time that it leaves much waiting out. */
#ifndef VIEW_RENDER_WAITING_H
#define VIEW_RENDER_WAITING_H

#include "view/view.h"

/* The line "Waiting", if no thread ran for most of the elapsed time. */
void waiting_print(const struct request *request);

/* The same, for a view that has that share already. @counter is as in "the table". */
void waiting_print_share(const struct request *request, double percent,
			 const char *counter);

/*
 * For a comparison. It goes by the time of each thread, since threads that queue for a
 * lock are slower even though one of them always runs.
 */
void waiting_warn(const struct selection *selection);

#endif
