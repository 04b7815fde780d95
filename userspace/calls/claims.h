/* SPDX-License-Identifier: GPL-2.0 */
/* Anyone can put any PID into the name of a file. Which are to be believed? */
#ifndef CALLS_CLAIMS_H
#define CALLS_CLAIMS_H

#include "calls/folder.h"

/*
 * Sets the claim of each of @entries, which are oldest first, and makes their
 * births distinct, so that no two can pass for one process. If they were @named
 * by PID, those go that claim a PID to which another has a better claim.
 */
void claims_judge(GArray *entries, bool named);

#endif
