// SPDX-License-Identifier: GPL-2.0
/*
 * reload LIBRARY SECONDS...: loads, runs and unloads each plugin in turn. Fails
 * unless all land at one address.
 */
#include <dlfcn.h>
#include <string.h>

#include "stalls.h"

int main(int argc, char **argv)
{
	void *first = NULL;

	for (int i = 1; i + 1 < argc; i += 2) {
		void *library = dlopen(argv[i], RTLD_NOW);
		double (*run)(double) = library ? dlsym(library, "plugin_run") :
						  NULL;

		first = first ?: run;
		if (!run || run != first) {
			fprintf(stderr, "%s\n", dlerror() ?: "another address");
			return 1;
		}
		report_watched(basename(argv[i]), run(atof(argv[i + 1])),
			       dlsym(library, "plugin_stalls"));
		dlclose(library);
	}
	return 0;
}
