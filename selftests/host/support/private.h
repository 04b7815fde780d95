/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SUPPORT_PRIVATE_H
#define SUPPORT_PRIVATE_H

#include <stdbool.h>

/* Gives the case mounts of its own, and an empty /tmp to work in. */
bool enter_private_tmp(void);

#endif
