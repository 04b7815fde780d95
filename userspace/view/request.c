// SPDX-License-Identifier: GPL-2.0
#include "view/request.h"

#include "model/inline.h"
#include "model/load.h"
#include "model/source.h"

struct model *request_load(const struct request *request, char *const *paths,
			   GError **error)
{
	struct model *model = model_load(paths, error);

	if (!model)
		return NULL;

	source_set_places(model, request->binaries);
	if (request->inlines)
		model_inline(model, &request->filter);
	return model;
}
