// SPDX-License-Identifier: GPL-2.0
/* Tells the user's own code from what comes with the system or the compiler. */
#include "source/source.h"

static bool matches(const char *const *patterns, const char *path)
{
	while (*patterns && !g_pattern_match_simple(*patterns, path))
		patterns++;
	return *patterns;
}

static bool is_system(const struct model_object *object)
{
	/* The runtime is also known by name, for toolchains that bring their own. */
	static const char *const libraries[] = { "/lib*/*.so*",
						 "/usr/lib*/*.so*",
						 "*/libc.so*",
						 "*/libpthread.so*",
						 "*/ld-linux*",
						 "*/ld-musl*",
						 "*/libstdc++.so*",
						 "*/libc++.so*",
						 "*/libpython*.so*",
						 "*/lib*/python3*/*",
						 NULL };

	if (object->kind == PROF_OBJECT_SCRIPT)
		return system_has_source(object->path);
	if (object->kind == PROF_OBJECT_FILE)
		return matches(libraries, object->path);
	/* Of the objects with no file, only generated code has a process. */
	return object->kind != PROF_OBJECT_ANON || !object->pid;
}

bool *system_objects(const struct model *model)
{
	bool *system = g_new0(bool, model->objects->len);

	for (size_t i = 1; i < model->objects->len; i++)
		system[i] = is_system(model_object(model, i)) ||
			    (model->folded &&
			     model_is_interpreter(model_object(model, i)));
	return system;
}

bool system_has_source(const char *path)
{
	static const char *const sources[] = { "/usr/include/*",
					       "/usr/local/include/*",
					       "/usr/lib/*",
					       "*/include/c++/*",
					       "*/lib/gcc/*",
					       "*/lib/clang/*",
					       "/rustc/*",
					       "/usr/src/rustc-*",
					       "/usr/local/go/*",
					       "/usr/share/go-*",
					       "*/lib*/python3*/*",
					       "<frozen *",
					       NULL };

	return matches(sources, path);
}
