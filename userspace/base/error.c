// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"

#include <errno.h>

bool fail(GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(error,
			  g_error_new_valist(SPROF_ERROR, 0, format, args));
	va_end(args);
	return false;
}

bool fail_errno(GError **error, const char *format, ...)
{
	g_autofree char *what = NULL;
	int code = errno;
	va_list args;

	va_start(args, format);
	what = g_strdup_vprintf(format, args);
	va_end(args);
	g_set_error(error, SPROF_ERROR, code, "%s: %s", what, g_strerror(code));
	return false;
}
