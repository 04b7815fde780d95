/* SPDX-License-Identifier: GPL-2.0 */
/* What the numbers of interpreted code stand for, as the module has described them. */
#ifndef RECORD_RESOLVE_CODES_H
#define RECORD_RESOLVE_CODES_H

#include <linux/sprof.h>
#include <stdbool.h>

#include "record/resolve/lru.h"

/* Where an interpreted frame is. What is not known is "" or 0. */
struct code_place {
	const char *name;
	const char *file;
	uint32_t first_line;
	uint32_t line;
};

void codes_init(struct lru *codes, unsigned int nr_cpus);

/* Takes in the descriptions that follow @head. False if one is malformed. */
bool codes_add(struct lru *codes, const struct sprof_interpreted *head);

/* The strings last until the next codes_add(). This also keeps the code from being dropped. */
struct code_place codes_find(struct lru *codes, uint64_t frame);

#endif
