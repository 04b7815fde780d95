// SPDX-License-Identifier: GPL-2.0
#include "record/binaries/interpreters.h"

#include "base/text.h"

/* Any user can run any number of such files, and each warning is kept. */
#define MAX_WARNINGS 32

static void warn(struct capture *capture, const char *path, const char *why)
{
	g_autofree char *printable = text_printable(path ?: "an interpreter");
	g_autofree char *text = g_strdup_printf(
		"%s has native frames only, and no Python functions: %s",
		printable, why);

	if (capture->warnings->len < MAX_WARNINGS &&
	    !g_ptr_array_find_with_equal_func(capture->warnings, text,
					      g_str_equal, NULL))
		capture_warn(capture, "%s", text);
}

bool interpreter_load(struct capture *capture, uint32_t object,
		      const char *path,
		      const struct digest_interpreter *interpreter)
{
	struct sprof_interpreter request = { .size = sizeof(request),
					     .object = object,
					     .layout = interpreter->layout };
	int result = capture->ops->load_layout(capture, &request);
	g_autofree char *why = NULL;

	if (!result)
		return true;
	why = g_strconcat(
		"the module refused its layout: ", g_strerror(-result), NULL);
	warn(capture, path, why);
	return false;
}

static char *describe_version(uint32_t version)
{
	if (!version)
		return g_strdup("it is older than 3.9");
	return g_strdup_printf(
		"it is %s%u.%u",
		(version & 0xf0) < 0xc0 ? "an alpha or beta of " : "",
		version >> 24, DIGEST_MINOR(version));
}

void interpreter_explain(struct capture *capture, const char *path,
			 const struct digest_interpreter *interpreter)
{
	g_autofree char *version = describe_version(interpreter->version);
	g_autofree char *unknown = g_strconcat(
		version, ", and sprof knows the releases 3.9 to 3.15", NULL);

	if (interpreter->support == DIGEST_OTHER_VERSION)
		warn(capture, path, unknown);
	else if (interpreter->support != DIGEST_SUPPORTED)
		warn(capture, path,
		     "its structures are not those of a 64-bit release build; use such a build");
	else if (!capture_interprets(capture))
		warn(capture, path,
		     "perf events cannot read them; record with the sprof module");
}
