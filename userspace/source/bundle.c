// SPDX-License-Identifier: GPL-2.0
#include "source/bundle.h"

#include <unistd.h>

#include "base/tar.h"
#include "debuginfo/lines.h"
#include "query/filter.h"
#include "source/object_files.h"

struct bundle {
	const struct bundle_request *request;
	const struct model *model;
	GArray *members;
	GHashTable *paths; /* by a member's name */
	struct bundle_counts counts;
};

/* Names come from profiles and binaries, so ".." must not lead out of @folder. */
static bool add(struct bundle *bundle, const char *folder, const char *name,
		const char *path, uint64_t mtime)
{
	g_autofree char *plain = g_canonicalize_filename(name, "/");
	g_autofree char *full = g_build_filename(folder, plain, NULL);
	const char *earlier = g_hash_table_lookup(bundle->paths, full);
	struct tar_member member;

	if (earlier) {
		/* Files with one build ID are as good as each other. */
		if (strcmp(earlier, path) && (!strstr(plain, "/.build-id/") ||
					      g_str_has_suffix(plain, ".dwo")))
			model_warn(
				bundle->model,
				"%s is left out, as another file has its name",
				model_text(bundle->model, path));
		return false;
	}
	member = (struct tar_member){ g_steal_pointer(&full), g_strdup(path),
				      mtime };
	g_array_append_val(bundle->members, member);
	return g_hash_table_insert(bundle->paths, member.name, member.path);
}

static void add_debug_file(struct bundle *bundle, const char *name,
			   const char *path)
{
	bundle->counts.debug_files +=
		add(bundle, BUNDLE_BINARIES, name, path, 0);
}

/* .dwo files are looked up from the directory of the file that refers to them. */
static void add_split_files(struct bundle *bundle, const struct lines *lines,
			    const char *beside)
{
	g_autofree char *folder = g_path_get_dirname(beside);
	g_autofree char *package = g_strconcat(beside, ".dwp", NULL);
	GHashTableIter iter;
	void *name, *path;

	g_hash_table_iter_init(&iter, lines_split_files(lines));
	while (g_hash_table_iter_next(&iter, &name, &path)) {
		g_autofree char *joined = g_build_filename(folder, name, NULL);

		if (path && !g_strcmp0(path, lines_package(lines)))
			add_debug_file(bundle, package, path);
		else if (path && g_path_is_absolute(name))
			model_warn(
				bundle->model,
				"%s is left out: it is only ever sought under that whole path",
				model_text(bundle->model, name));
		else if (path)
			add_debug_file(bundle, joined, path);
	}
}

static void add_parts(struct bundle *bundle, const struct lines *lines,
		      const char *beside)
{
	const struct debuginfo *info = lines_debuginfo(lines);
	g_autofree char *name = g_strconcat(info->shared_name, ".debug", NULL);

	if (info->shared)
		add_debug_file(bundle, name, info->shared->path);
	add_split_files(bundle, lines, beside);
}

/* A file with no build ID is known by its path and its time. */
static char *name_for_code(const struct model_object *object)
{
	const char *id = object->build_id;

	if (strlen(id) < 2)
		return g_strdup(object->raw_path);
	return g_strdup_printf(".build-id/%.2s/%s", id, id + 2);
}

static char *name_for_debug_file(const struct model_object *object,
				 const char *code_name, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(code_name);
	g_autofree char *link = g_path_get_basename(path);

	if (*object->build_id)
		return g_strconcat(code_name, ".debug", NULL);
	return g_build_filename(folder, ".debug", link, NULL);
}

static void add_object(struct bundle *bundle, uint32_t number)
{
	const struct model *model = bundle->model;
	const struct model_object *object = model_object(model, number);
	const struct lines *lines = source_lines(model, number);
	g_autofree char *name = name_for_code(object), *debug_name = NULL;
	g_autoptr(GError) error = NULL;
	g_autofree char *code =
		object_find_file(model, number, CONTENTS_CODE, false, &error);
	g_autofree char *debug =
		lines ? g_strdup(lines_debuginfo(lines)->path) :
			object_find_file(model, number, CONTENTS_SYMBOLS, false,
					 NULL);

	if (code) {
		bundle->counts.binaries +=
			add(bundle, BUNDLE_BINARIES, name, code, object->mtime);
	} else {
		model_warn(model, "%s is left out: %s", object->name,
			   error->message);
		source_take_problem(model, number);
	}
	if (debug && g_strcmp0(debug, code)) {
		debug_name = name_for_debug_file(object, name, debug);
		add_debug_file(bundle, debug_name, debug);
	}
	if (lines)
		add_parts(bundle, lines, debug_name ?: name);
}

static void add_sources(struct bundle *bundle)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	const struct model *model = bundle->model;

	for (uint32_t i = 1; i < source_line_limit(model); i++) {
		const struct source_file *file = source_line(model, i).file;
		g_autofree char *path = NULL;

		if (g_hash_table_add(seen, (void *)file))
			path = listing_path(model, file);
		if (path && !access(path, R_OK))
			bundle->counts.sources += add(bundle, BUNDLE_SOURCES,
						      file->raw_path, path, 0);
	}
}

static void look_up_covered(const struct model *model, bool *objects)
{
	const struct source_step *steps;

	for_each_pointer(const struct covered, covered, model->covered) {
		const struct model_function *function =
			model_function(model, covered->function);

		objects[function->object] = true;
		for (uint64_t at = function->start;
		     at - function->start < function->size;
		     at = source_next_in(model, covered->function, at))
			source_chain_in(model, covered->function, at, &steps);
	}
}

/* By object. Looking frames up shows which source and .dwo files they need. */
static bool *look_up_frames(const struct bundle_request *request)
{
	const struct model *model = request->model;
	g_autofree uint32_t *counts =
		filter_count_stacks(model, request->filter);
	bool *objects = g_new0(bool, model->objects->len);
	const struct source_step *steps;

	for (uint32_t i = 1; i < model->stacks->len; i++) {
		uint32_t frame = model_stack(model, i)->frame;
		uint32_t object = model_frame(model, frame)->object;

		if (counts[i] && model_is_script(model, model_leaf(model, i)))
			source_chain(model, frame, &steps);
		if (counts[i] &&
		    (model_object(model, object)->kind == PROF_OBJECT_FILE ||
		     (request->kernel &&
		      model_in_kernel(model, model_leaf(model, i))))) {
			objects[object] = true;
			source_chain(model, frame, &steps);
		}
	}
	if (request->kernel)
		look_up_covered(model, objects);
	return objects;
}

struct bundle_counts bundle_collect(const struct bundle_request *request,
				    GArray *members)
{
	g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree bool *objects = look_up_frames(request);
	struct bundle bundle = { request, request->model, members, paths, {} };

	for (uint32_t i = 1; i < request->model->objects->len; i++)
		if (objects[i])
			add_object(&bundle, i);
	if (request->sources)
		add_sources(&bundle);
	return bundle.counts;
}
