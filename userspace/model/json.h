/* SPDX-License-Identifier: GPL-2.0 */
/* What views and exports both say in JSON, so that they say it alike. */
#ifndef MODEL_JSON_H
#define MODEL_JSON_H

#include "model/model.h"

json_t *model_count_json(uint64_t count);

/* "host", "pid" and "process". */
json_t *model_process_json(const struct model_thread *thread);
/* Those, "tid" and "thread". */
json_t *model_thread_json(const struct model_thread *thread);

/* "kind" and, if a thread ended this blocked @wait, that thread's keys. */
json_t *model_waker_json(const struct model *model,
			 const struct model_sample *wait);

json_t *model_warnings_json(const struct model *model);

#endif
