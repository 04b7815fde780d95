/* SPDX-License-Identifier: GPL-2.0 */
/* Errors are GErrors whose message names the cause and, if any, the remedy. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <errno.h>
#include <glib.h>
#include <stdbool.h>

#define SPROF_ERROR g_quark_from_static_string("sprof")

/* Both return false, so that a function can end with "return fail(...)". */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends errno's text, and keeps errno as the error's code. */
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Likewise, for a @code that is not in errno. */
#define fail_code(error, code, ...) \
	(errno = (code), fail_errno(error, __VA_ARGS__))

#endif
