/* SPDX-License-Identifier: GPL-2.0 */
/* The JSON that views and exports have in common. */
#ifndef MODEL_JSON_H
#define MODEL_JSON_H

#include "model/model.h"

/* These add what json_pack() makes: its keys to an object, or itself to a list. */
#define json_extend(object, ...) \
	json_object_update_new(object, json_pack(__VA_ARGS__))
#define json_push(list, ...) json_array_append_new(list, json_pack(__VA_ARGS__))

json_t *model_count_json(uint64_t count);

/* "host", "pid" and "process". */
json_t *model_process_json(const struct model_thread *thread);
/* Those, "tid" and "thread". */
json_t *model_thread_json(const struct model_thread *thread);

/* "kind" and, if a thread ended this blocked @wait, that thread's keys. */
json_t *model_waker_json(const struct model *model,
			 const struct model_sample *wait);

json_t *model_warnings_json(const struct model *model);

/* Null if it is not known. */
json_t *model_cpu_json(const struct model_sample *sample);

#endif
