// SPDX-License-Identifier: GPL-2.0
#include "model/json.h"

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
	enum model_waker kind = model_waker_of(wait);
	json_t *json = kind == MODEL_WAKER_THREAD ?
			       model_thread_json(
				       model_thread(model, wait->attr->waker)) :
			       json_object();

	json_object_set_new(json, "kind", json_string(model_waker_name(kind)));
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

json_t *model_cpu_json(const struct model_sample *sample)
{
	return sample->attr->cpu == MODEL_NO_CPU ?
		       json_null() :
		       json_integer(sample->attr->cpu);
}
