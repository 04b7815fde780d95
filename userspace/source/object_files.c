// SPDX-License-Identifier: GPL-2.0
#include "source/object_files.h"

#include "base/units.h"
#include "debuginfo/lines.h"
#include "debuginfo/symbols.h"

/* The caller frees *@id, which @file points to. */
static bool describe(const struct model *model, uint32_t number,
		     struct recorded_file *file, uint8_t **id, GError **error)
{
	const struct model_object *object = model_object(model, number);
	const char *hex = object->build_id;

	*id = g_malloc(strlen(hex) / 2);
	*file = (struct recorded_file){
		.path = object->raw_path,
		.release = object->release, /* only says where to look */
		.build_id = *id,
		.build_id_size = strlen(hex) / 2,
		.size = object->size,
		.mtime_sec = object->mtime / NS_PER_S,
		.mtime_nsec = object->mtime % NS_PER_S,
		.cache_keys = object->cache_keys ?
				      (void *)object->cache_keys->pdata :
				      NULL,
	};
	for (size_t i = 0; i < file->build_id_size; i++)
		(*id)[i] = g_ascii_xdigit_value(hex[2 * i]) * 16 +
			   g_ascii_xdigit_value(hex[2 * i + 1]);

	if (object->kind == PROF_OBJECT_KERNEL)
		file->kind = RECORDED_KERNEL;
	else if (object->kind == PROF_OBJECT_KMOD)
		file->kind = RECORDED_MODULE;
	else if (object->kind == PROF_OBJECT_SCRIPT)
		return fail(error,
			    "it is interpreted, and has no machine code");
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

/* Sets @error to @raw, printable and with a remedy. Returns NULL. */
static void *explain(const struct model *model, const GError *raw,
		     GError **error)
{
	bool stripped = raw->code == SEARCH_STRIPPED;

	g_set_error(error, SPROF_ERROR, stripped ? raw->code : 0, "%s%s",
		    model_text(model, raw->message),
		    stripped ? "; 'sprofalyze info' says how to mend that" :
			       "; -b takes the recorded build from elsewhere");
	return NULL;
}

struct lines *object_lines(const struct model *model, uint32_t object,
			   bool offline, GError **error)
{
	g_autoptr(GError) raw = NULL;
	g_autofree uint8_t *id = NULL;
	struct recorded_file file;

	if (!describe(model, object, &file, &id, error))
		return NULL;
	file.offline = offline;
	return lines_open(&file, (const char *const *)model->binaries, &raw) ?:
		       explain(model, raw, error);
}

struct objfile *object_code(const struct model *model, uint32_t object,
			    GError **error)
{
	g_autoptr(GError) raw = NULL;
	g_autofree uint8_t *id = NULL;
	struct recorded_file file;

	if (!describe(model, object, &file, &id, error))
		return NULL;
	return objfile_open(&file, (const char *const *)model->binaries, &raw) ?:
		       explain(model, raw, error);
}

struct symbols *object_symbols(const struct model *model, uint32_t object,
			       unsigned int flags)
{
	const struct model_object *row = model_object(model, object);
	g_autofree uint8_t *id = NULL;
	struct recorded_file file;

	/* The kernel's debug package has the vDSO, under its build ID. */
	if (!describe(model, object, &file, &id, NULL) &&
	    (row->kind != PROF_OBJECT_VDSO || !*row->build_id))
		return NULL;
	file.untrusted = flags & OBJECT_UNTRUSTED;
	file.offline = flags & OBJECT_OFFLINE;
	return symbols_open(&file, (const char *const *)model->binaries,
			    flags & OBJECT_ANY_SYMBOLS);
}

char *object_find_file(const struct model *model, uint32_t object,
		       enum contents want, bool offline, GError **error)
{
	g_autoptr(GError) raw = NULL;
	g_autofree uint8_t *id = NULL;
	struct recorded_file file;

	if (!describe(model, object, &file, &id, error))
		return NULL;
	file.offline = offline;
	return contents_find(&file, (const char *const *)model->binaries, want, &raw) ?:
		       explain(model, raw, error);
}
