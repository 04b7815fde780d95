// SPDX-License-Identifier: GPL-2.0
#include "model/json.h"

#include "model/blame.h"

json_t *model_count_json(uint64_t count)
{
	return json_integer(MIN(count, INT64_MAX));
}

json_t *model_process_json(const struct model_thread *thread)
{
	return json_pack("{s:s, s:I, s:s}", "host", thread->host, "pid",
			 (json_int_t)thread->pid, "process", thread->process);
}

json_t *model_thread_json(const struct model_thread *thread)
{
	json_t *json = model_process_json(thread);

	json_object_set_new(json, "tid", json_integer(thread->tid));
	json_object_set_new(json, "thread", json_string(thread->name));
	return json;
}

json_t *model_waker_json(const struct model *model,
			 const struct model_sample *wait)
{
	enum blame_waker_kind kind = blame_waker_kind(wait);
	json_t *json =
		kind == BLAME_THREAD ?
			model_thread_json(model_thread(model, wait->waker)) :
			json_object();

	json_object_set_new(json, "kind", json_string(blame_waker_word(kind)));
	return json;
}

json_t *model_warnings_json(const struct model *model)
{
	json_t *list = json_array();

	for (size_t i = 0; i < model->warnings->len; i++)
		json_array_append_new(list,
				      json_string(model->warnings->pdata[i]));
	return list;
}
