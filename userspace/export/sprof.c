// SPDX-License-Identifier: GPL-2.0
/* Saves the profiles that were made of perf.data files. Several in a row are one file. */
#include "export/export.h"

static bool write_sprof(const struct selection *selection,
			const struct export_options *options, FILE *out,
			GError **error)
{
	for_each_recording(recording, selection->model)
		if (!recording->converted)
			return fail(
				error,
				"%s is a profile already, so copy it; -t sprof converts perf.data files",
				recording->file);
	for_each_recording(recording, selection->model)
		fwrite(g_bytes_get_data(recording->converted, NULL), 1,
		       g_bytes_get_size(recording->converted), out);
	return true;
}

const struct exporter sprof_exporter = {
	.name = "sprof",
	.binary = true,
	.whole = true,
	.write = write_sprof,
};
