// SPDX-License-Identifier: GPL-2.0
#include "model/recorded.h"

#include "base/units.h"
#include "elf/lines.h"
#include "elf/program.h"

/* It only says where to look: the build ID decides. */
static const char *kernel_release(const struct model *model)
{
	return json_string_value(json_object_get(
		model_recording(model, 0)->description, "kernel"));
}

/* The caller frees *@id, which @file points to. */
static bool describe(const struct model *model, uint32_t number,
		     struct recorded_file *file, uint8_t **id, GError **error)
{
	const struct model_object *object = model_object(model, number);
	const char *hex = object->build_id;

	*id = g_malloc(strlen(hex) / 2);
	*file = (struct recorded_file){
		.path = object->raw_path,
		.release = kernel_release(model),
		.build_id = *id,
		.build_id_size = strlen(hex) / 2,
		.size = object->size,
		.mtime_sec = object->mtime / NS_PER_S,
		.mtime_nsec = object->mtime % NS_PER_S,
	};
	for (size_t i = 0; i < file->build_id_size; i++)
		(*id)[i] = g_ascii_xdigit_value(hex[2 * i]) * 16 +
			   g_ascii_xdigit_value(hex[2 * i + 1]);

	if (object->kind == PROF_OBJECT_KERNEL)
		file->kind = RECORDED_KERNEL;
	else if (object->kind == PROF_OBJECT_KMOD)
		file->kind = RECORDED_MODULE;
	else if (object->kind != PROF_OBJECT_FILE)
		return fail(error,
			    "it was in no file, and a profile holds no code");
	if (object->flags & PROF_OBJECT_UNREAD)
		return fail(
			error,
			"the recorder could not read it (%s); record again once it can",
			object->problem);
	return true;
}

struct lines *recorded_lines(const struct model *model, uint32_t object,
			     char *const *places, GError **error)
{
	g_autoptr(GError) raw = NULL;
	g_autofree uint8_t *id = NULL;
	struct recorded_file file;
	struct lines *lines;

	if (!describe(model, object, &file, &id, error))
		return NULL;
	lines = lines_open(&file, (const char *const *)places, &raw);
	if (!lines)
		fail(error,
		     "%s; -b takes the recorded build, or its debug file, from elsewhere",
		     model_text(model, raw->message));
	return lines;
}

struct program *recorded_program(const struct model *model, uint32_t object,
				 char *const *places, GError **error)
{
	g_autoptr(GError) raw = NULL;
	g_autofree uint8_t *id = NULL;
	struct recorded_file file;
	struct program *program;

	if (!describe(model, object, &file, &id, error))
		return NULL;
	program = program_open(&file, (const char *const *)places, &raw);
	if (!program)
		fail(error, "%s; -b takes the recorded build from elsewhere",
		     model_text(model, raw->message));
	return program;
}
