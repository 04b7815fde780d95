// SPDX-License-Identifier: GPL-2.0
#include "base/timens.h"

#include <glib.h>
#include <stdlib.h>

#include "base/units.h"

#define KEY "monotonic"

int64_t timens_offset(void)
{
	g_autofree char *text = NULL;
	int64_t seconds;
	char *end;

	if (!g_file_get_contents("/proc/self/timens_offsets", &text, NULL,
				 NULL) ||
	    !g_str_has_prefix(text, KEY))
		return 0;
	seconds = strtoll(text + strlen(KEY), &end, 10);
	return seconds * (int64_t)NS_PER_S + strtoll(end, NULL, 10);
}
