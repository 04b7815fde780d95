// SPDX-License-Identifier: GPL-2.0
#include "export/export.h"

#include "base/text.h"

#define EXPORTERS(X)  \
	X(folded)     \
	X(svg)        \
	X(pprof)      \
	X(speedscope) \
	X(firefox)    \
	X(callgrind)  \
	X(jsonl)      \
	X(lcov)       \
	X(sprof)      \
	/* end */

#define DECLARE(name) extern const struct exporter name##_exporter;
#define ENTRY(name) &name##_exporter,

EXPORTERS(DECLARE)

static const struct exporter *const exporters[] = { EXPORTERS(ENTRY) };

const struct exporter *exporter_find(const char *name, GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);
	g_autofree char *shown = text_printable(name ? name : "");

	for (size_t i = 0; i < G_N_ELEMENTS(exporters); i++) {
		if (!g_strcmp0(exporters[i]->name, name))
			return exporters[i];
		g_string_append_printf(names, "%s%s", i ? ", " : "",
				       exporters[i]->name);
	}
	if (name)
		fail(error, "there is no format '%s'; -t takes: %s", shown,
		     names->str);
	else
		fail(error, "name a format with -t: %s", names->str);
	return NULL;
}
