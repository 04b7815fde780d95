/* SPDX-License-Identifier: GPL-2.0 */
/* A row of a table that sorts functions into classes by their names. */
#ifndef BASE_NAME_RULE_H
#define BASE_NAME_RULE_H

#include <stddef.h>
#include <stdint.h>

struct name_rule {
	uint32_t class;
	const char *const
		*names; /* up to a NULL; each table says how they match */
};

#define NAME_RULE(class, ...)                \
	{                                    \
		class, (const char *const[]) \
		{                            \
			__VA_ARGS__, NULL    \
		}                            \
	}

#endif
