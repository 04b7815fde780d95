// SPDX-License-Identifier: GPL-2.0
/* Usage: embedder LIBPYTHON SCRIPT. A program of its own that runs some Python. */
#include <dlfcn.h>
#include <stdio.h>

static __attribute__((noinline)) int run_plugin(void *python,
						const char *script)
{
	int (*run)(const char *script) = dlsym(python, "PyRun_SimpleString");

	return !!run(script);
}

int main(int argc, char **argv)
{
	void *python = argc == 3 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) :
				   NULL;

	if (!python) {
		fprintf(stderr, "embedder: %s\n", dlerror() ?: "bad usage");
		return 2;
	}
	((void (*)(void))dlsym(python, "Py_Initialize"))();
	return run_plugin(python, argv[2]);
}
