// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: replay_TARGET FILE...
 *
 * Stands in for libFuzzer, so that any compiler and any build can run a target.
 */
#include <err.h>

#include "fuzz/support/fuzz.h"

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		g_autofree char *text = NULL;
		g_autofree uint8_t *data = NULL;
		GError *error = NULL;
		size_t size;

		if (!g_file_get_contents(argv[i], &text, &size, &error))
			errx(2, "%s", error->message);
		/* The NUL after the text would hide a read past the end. */
		data = g_memdup2(text, size);
		LLVMFuzzerTestOneInput(data, size);
	}
	return 0;
}
