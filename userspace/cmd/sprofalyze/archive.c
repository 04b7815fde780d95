// SPDX-License-Identifier: GPL-2.0
/* Packs profiles with the files that their views need, for another machine. */
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/tar.h"
#include "cmd/message.h"
#include "cmd/sprofalyze/sprofalyze.h"
#include "load/load.h"
#include "source/bundle.h"
#include "view/request.h"

static gboolean with_source = true, with_kernel;

static const GOptionEntry options[] = {
	{ "no-source", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE,
	  &with_source, "Leave source files out", NULL },
	{ "kernel", 0, 0, G_OPTION_ARG_NONE, &with_kernel,
	  "Pack the kernel and its modules too", NULL },
	{}
};

static bool is_named(const struct request *request)
{
	return request->output && strcmp(request->output, "-");
}

static bool prepare(struct request *request, GError **error)
{
	g_autofree char **paths = inputs_list(request);
	struct stat status;

	for (char **path = paths; *path; path++) {
		if (model_is_stdin(*path))
			return fail(
				error,
				"standard input cannot be packed; save it, and name the file");
		if (!stat(*path, &status) && !S_ISREG(status.st_mode) &&
		    !S_ISDIR(status.st_mode))
			return fail(
				error,
				"only a regular file can be packed, and %s is none",
				*path);
	}
	return is_named(request) || !isatty(STDOUT_FILENO) ||
	       fail(error, "name a file for the archive: -o profile.tar.gz");
}

/* "out/slow.tar.gz" unpacks into "slow". */
static char *top_folder(const struct request *request)
{
	g_autofree char *name =
		is_named(request) ? g_path_get_basename(request->output) : NULL;

	if (!name || *name == '.' || !inputs_is_archive(name))
		return g_strdup("profile");
	*strrchr(name, '.') = '\0';
	if (g_str_has_suffix(name, ".tar"))
		*strrchr(name, '.') = '\0';
	return g_steal_pointer(&name);
}

/* The path of a file in memory that holds @bytes until the program ends; or NULL. */
static char *keep_in_memory(GBytes *bytes)
{
	int fd = memfd_create("profile", MFD_CLOEXEC);
	size_t size;
	const void *data = g_bytes_get_data(bytes, &size);

	return fd >= 0 && write(fd, data, size) == (ssize_t)size ?
		       g_strdup_printf("/proc/self/fd/%d", fd) :
		       NULL;
}

/* A perf.data goes as a profile: it holds stacks' contents, and needs its machine. */
static struct tar_member member_of(const struct model_recording *recording,
				   const char *path)
{
	g_autofree char *base = g_path_get_basename(path);

	if (!recording->converted)
		return (struct tar_member){ g_strdup(base), g_strdup(path), 0 };
	return (struct tar_member){ g_strconcat(base, ".out", NULL),
				    keep_in_memory(recording->converted) ?:
					    g_strdup(""),
				    0 };
}

/* Runs that are compared often have one name, in different directories. */
static void add_profiles(const struct request *request, GArray *members)
{
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree char **paths = inputs_list(request);
	const struct model *model = request->model;

	for (size_t i = 0; i < model->recordings->len; i++) {
		const char *path = g_steal_pointer(
			&paths[model_recording(model, i)->input]);
		g_autofree char *base = NULL;
		struct tar_member member;

		/* A file may hold several recordings. */
		if (!path)
			continue;
		member = member_of(model_recording(model, i), path);
		base = g_strdup(member.name);

		for (int n = 2; g_hash_table_contains(names, member.name);
		     n++) {
			g_free(member.name);
			member.name = g_strdup_printf("%s.%d", base, n);
		}
		g_hash_table_add(names, member.name);
		g_array_append_val(members, member);
	}
}

static void tell(const struct request *request, const char *top,
		 const GArray *members, struct bundle_counts counts)
{
	g_autofree char *first = g_build_filename(
		top, g_array_index(members, struct tar_member, 0).name, NULL);
	g_autofree char *name = g_path_get_basename(
		is_named(request) ? request->output : "FILE");
	g_autofree char *archive = g_shell_quote(name);
	g_autofree char *profile = g_shell_quote(first);

	complain(
		"files packed: %u binary, %u debug, %u source. Elsewhere, run:\n"
		"  tar xf %s && sprofalyze %s %s",
		counts.binaries, counts.debug_files, counts.sources,
		model_text(request->model, archive),
		request_has_only_blocks(request) ? "coverage -i" : "lines",
		model_text(request->model, profile));
}

static bool run(const struct request *request, GError **error)
{
	struct bundle_request wanted = { .model = request->model,
					 .filter = &request->filter,
					 .sources = with_source,
					 .kernel = with_kernel };
	g_autoptr(GArray) members = tar_members_create();
	g_autofree char *top = top_folder(request);
	struct bundle_counts counts;

	if (with_kernel)
		source_include_kernel(request->model);
	else if (request->model->covered->len)
		model_warn(
			request->model,
			"the covered functions will have no source lines; --kernel packs their files");
	add_profiles(request, members);
	counts = bundle_collect(&wanted, members);
	if (!tar_write(request->out, top, members, error))
		return false;
	if (fflush(request->out))
		return fail_errno(error, "cannot write the archive");
	tell(request, top, members, counts);
	return true;
}

const struct view archive_view = {
	.name = "archive",
	.summary =
		"a profile and the files it needs, packed for another machine",
	.examples =
		"  sprofalyze archive -o slow.tar.gz\n"
		"  sprofalyze archive --comm postgres --no-source -o db.tar.gz\n",
	.takes = VIEW_UNPAGED | VIEW_BLOCKS | VIEW_PRIVATE,
	.options = options,
	.prepare = prepare,
	.run = run,
};
