// SPDX-License-Identifier: GPL-2.0
#include "source/missing.h"

#include "base/text.h"
#include "debuginfo/lines.h"

/* The shares of a selection from which an object's lack of lines matters. */
#define OWN_PERCENT 1
#define SYSTEM_PERCENT 10

#define MOST_LISTED 3U

bool packages_may_own(const struct model_object *object)
{
	return object->kind != PROF_OBJECT_FILE ||
	       g_regex_match_simple("^/(usr/(?!local/)|s?bin/|lib[^/]*/)",
				    object->path, 0, 0);
}

/* dpkg knows some of what is in /usr/bin and /usr/lib as in /bin and /lib. */
static const char *unmerged(const char *path)
{
	return g_str_has_prefix(path, "/usr/") ? path + strlen("/usr") : path;
}

/* Lines of "PACKAGE[:ARCH]: PATH". Its status only says that some are unknown. */
static GStrv ask_dpkg(const GPtrArray *paths)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autofree char *answer = NULL;
	g_auto(GStrv) argv = NULL;

	g_strv_builder_add_many(builder, "dpkg-query", "--search", "--", NULL);
	for_each_pointer(char, path, paths)
		g_strv_builder_add_many(builder, path, unmerged(path), NULL);
	argv = g_strv_builder_end(builder);
	if (paths->len)
		g_spawn_sync(NULL, argv, NULL,
			     G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL,
			     NULL, NULL, &answer, NULL, NULL, NULL);
	return g_strsplit(answer ?: "", "\n", 0);
}

/* "=VERSION" of what is installed, or "". Unpinned, apt would upgrade it to another build. */
static char *pin_of(const char *package)
{
	const char *const argv[] = {
		"dpkg-query", "--show", "--showformat=${Version}\n",
		"--",	      package,	NULL
	};
	g_autofree char *answer = NULL, *version = NULL;

	if (!g_spawn_sync(NULL, (char **)argv, NULL,
			  G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL,
			  NULL, NULL, &answer, NULL, NULL, NULL))
		return g_strdup("");
	answer[strcspn(answer, "\n")] = '\0';
	version = text_printable(answer);
	return g_strconcat(*version ? "=" : "", version, NULL);
}

/* Nearly all are made automatically; these few are in the main archive. */
static char *debug_package(const char *package)
{
	g_autoptr(GRegex) regex = g_regex_new(
		"^(libc6$|(lib)?python3\\.[0-9]+(?=$|-minimal$|-stdlib$))", 0,
		0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	bool special = g_regex_match(regex, package, 0, &match);
	g_autofree char *stem = special ? g_match_info_fetch(match, 0) :
					  text_printable(package);
	g_autofree char *pin = pin_of(package);

	return g_strconcat(stem, special ? "-dbg" : "-dbgsym", pin, NULL);
}

GHashTable *packages_for_debugging(const GPtrArray *paths)
{
	GHashTable *packages =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	g_auto(GStrv) lines = ask_dpkg(paths);

	for (char **line = lines; *line; line++) {
		size_t length = strcspn(*line, ":, ");
		g_autofree char *package = g_strndup(*line, length);
		const char *file = strstr(*line, ": /");

		/* A line in words reports a diversion, and names no package. */
		if (!file || (*line)[length] == ' ')
			continue;
		for_each_pointer(char, path, paths)
			if (!strcmp(unmerged(file + 2), unmerged(path)))
				g_hash_table_insert(packages, path,
						    debug_package(package));
	}
	return packages;
}

static uint32_t object_at(const struct model *model, uint32_t stack)
{
	return model_frame(model, model_stack(model, stack)->frame)->object;
}

/*
 * A system library is on every stack, and weighs only as the leaf. Any other
 * object weighs with all that it calls, once for each time it is entered.
 */
static uint64_t *weigh_objects(const struct selection *selection)
{
	const struct model *model = selection->model;
	g_autofree uint64_t *below = g_new0(uint64_t, model->stacks->len);
	g_autofree bool *system = system_objects(model);
	uint64_t *weights = g_new0(uint64_t, model->objects->len);

	for_each_pick(pick, selection) {
		uint32_t leaf = object_at(model, pick->sample->stack);

		below[pick->sample->stack] += pick->weight;
		if (system[leaf])
			weights[leaf] +=
				pick->weight * OWN_PERCENT / SYSTEM_PERCENT;
	}
	for (size_t i = model->stacks->len - 1; i; i--) {
		uint32_t parent = model_stack(model, i)->parent;
		uint32_t object = object_at(model, i);

		below[parent] += below[i];
		if (!system[object] &&
		    (!parent || object_at(model, parent) != object))
			weights[object] += below[i];
	}
	return weights;
}

/* The lines are in the binary, so nothing else would show that these are lost. */
static void warn_of_split_files(const struct model *model, uint32_t object,
				struct source_binary *binary)
{
	GHashTableIter iter;
	void *name, *path;

	g_hash_table_iter_init(&iter, lines_split_files(binary->lines));
	while (!binary->told && g_hash_table_iter_next(&iter, &name, &path)) {
		if (path)
			continue;
		model_warn(
			model,
			"no inlined calls for parts of %s: %s is missing, or from another build, and no .dwp package has it",
			model_object(model, object)->name,
			model_text(model, name));
		binary->told = true;
	}
}

static void warn_of_stripped(const struct model *model, GPtrArray *names,
			     const char *remedy)
{
	if (names->len)
		model_warn(model, "no source lines for %s: %s",
			   model_list(model, names, MOST_LISTED), remedy);
}

void source_warn(const struct selection *selection)
{
	const struct model *model = selection->model;
	GArray *binaries = source_binaries(model);
	g_autoptr(GPtrArray) own = g_ptr_array_new();
	g_autoptr(GPtrArray) installed = g_ptr_array_new();
	g_autofree uint64_t *weights = NULL;

	for (size_t i = 0; i < binaries->len; i++) {
		const struct model_object *object = model_object(model, i);
		struct source_binary *binary = array_slot(binaries, i);

		if (binary->lines)
			warn_of_split_files(model, i, binary);
		if (!binary->problem || binary->told)
			continue;
		if (!weights)
			weights = weigh_objects(selection);
		if (percent_of(weights[i], selection->weight) < OWN_PERCENT)
			continue;
		if (binary->stripped)
			g_ptr_array_add(packages_may_own(object) ? installed :
								   own,
					(char *)object->name);
		else
			model_warn(model, "no source lines for %s: %s",
				   object->name, binary->problem);
		binary->told = true;
	}
	warn_of_stripped(model, own,
			 own->len > 1 ? "build them with -g" :
					"build it with -g");
	warn_of_stripped(model, installed,
			 "'sprofalyze info' says what to install");
}
