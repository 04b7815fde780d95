// SPDX-License-Identifier: GPL-2.0
#include "base/timens.h"

#include <stdlib.h>

#include "base/text.h"
#include "base/units.h"

#define KEY "monotonic"

int64_t timens_offset(void)
{
	g_autofree char *text = text_read("/proc/self/timens_offsets");
	int64_t seconds;
	char *end;

	if (!text || !g_str_has_prefix(text, KEY))
		return 0;
	seconds = strtoll(text + strlen(KEY), &end, 10);
	return seconds * (int64_t)NS_PER_S + strtoll(end, NULL, 10);
}
