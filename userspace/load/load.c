// SPDX-License-Identifier: GPL-2.0
/* Opens profiles, checks them, and passes their rows to load/visitor.h. */
#include "load/load.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/units.h"
#include "format/reader.h"
#include "load/visitor.h"
#include "model/covered.h"

#define HOSTS_LISTED 8

static struct {
	model_convert_fn *convert;
	void *context;
} converter;

void model_set_converter(model_convert_fn *convert, void *context)
{
	converter.convert = convert;
	converter.context = context;
}

static bool convert(int *fd, bool *converted, GError **error)
{
	*converted = false;
	return !converter.convert ||
	       converter.convert(converter.context, fd, converted, error);
}

/* For "export -t sprof". */
static bool keep_converted(struct model_recording *recording, int fd,
			   GError **error)
{
	g_autoptr(GMappedFile) file =
		g_mapped_file_new_from_fd(fd, false, error);

	recording->converted = file ? g_mapped_file_get_bytes(file) : NULL;
	return file;
}

static void warn_of_damage(struct loader *loader, uint64_t bytes)
{
	g_autofree char *size = units_format_size(bytes);

	model_warn(loader->model,
		   "%s: the file is damaged (%s %s); showing what is intact",
		   loader->file, bytes ? size : "parts are",
		   bytes ? "unreadable" : "missing");
}

static bool check_kind(const struct loader *loader,
		       const struct model_recording *recording, GError **error)
{
	const char *kind = json_string_value(
		json_object_get(recording->description, "kind"));

	return !kind || !strcmp(kind, "sampled") || !strcmp(kind, "calls") ||
	       fail(error,
		    "this profile is of the kind '%s', which only a newer sprof reads",
		    model_text(loader->model, kind));
}

/* Judges the file's recordings, which are those from @first on. */
static bool check_file(struct loader *loader, unsigned int first,
		       const struct prof_damage *damage, GError **error)
{
	/* An unfinished chunk is to be expected, unless the end came before it. */
	uint64_t bytes = damage->bytes +
			 (loader->recording->end_reason ? damage->tail : 0);

	loader_end_recording(loader);
	if (bytes || damage->gaps)
		warn_of_damage(loader, bytes);

	for (unsigned int i = first; i < loader->model->recordings->len; i++) {
		struct model_recording *recording =
			model_recording(loader->model, i);

		if (!check_kind(loader, recording, error))
			return false;
		recording->damaged = bytes || damage->gaps;
		if (!recording->end_reason)
			model_warn(
				loader->model,
				"%s: the file is cut short, or still being recorded; showing what it holds",
				loader->file);
	}
	return true;
}

static bool take_stdin(struct loader *loader, GError **error)
{
	if (loader->took_stdin)
		return fail(error, "it can be read only once; give '-' once");
	loader->took_stdin = true;
	return !isatty(STDIN_FILENO) ||
	       fail(error,
		    "it is a terminal; pipe a profile in, or name its file");
}

static int open_input(struct loader *loader, const char *path, GError **error)
{
	int fd;

	if (model_is_stdin(path) && !take_stdin(loader, error))
		return -1;
	fd = model_is_stdin(path) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
				    open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		fail_errno(error, "cannot open it");
	return fd;
}

static bool load_file(struct loader *loader, const char *path, GError **error)
{
	unsigned int first = loader->model->recordings->len;
	int fd = open_input(loader, path, error);
	struct prof_damage damage;
	bool ok, converted;

	if (fd < 0)
		return false;

	ok = convert(&fd, &converted, error) &&
	     prof_read(fd, &model_visitor, loader, &damage, error) &&
	     (!converted || loader->skipping ||
	      keep_converted(loader->recording, fd, error));
	close(fd);
	return ok && check_file(loader, first, &damage, error);
}

/* A recorder that died at its start must not spoil a sum of many files. */
static bool skip_empty(struct loader *loader, const GError *cause, bool last)
{
	struct model *model = loader->model;

	if (cause->code != ENODATA || (last && !loader->recording))
		return false;
	model_warn(loader->model, "%s: the file is empty, and is left out",
		   loader->file);
	model->empty_file = loader->file;
	return true;
}

static bool load_files(struct loader *loader, char *const *paths,
		       GError **error)
{
	for (; paths[loader->input]; loader->input++) {
		const char *path = paths[loader->input];
		g_autoptr(GError) cause = NULL;

		loader->file = model_text(
			loader->model,
			model_is_stdin(path) ? "standard input" : path);
		if (!load_file(loader, path, &cause) &&
		    !skip_empty(loader, cause, !paths[loader->input + 1])) {
			g_propagate_prefixed_error(error,
						   g_steal_pointer(&cause),
						   "%s: ", loader->file);
			return false;
		}
	}
	return true;
}

/* Warns if @pattern matches no host, and fails if that has left no recording. */
static bool check_host(const struct loader *loader, const char *pattern,
		       GError **error)
{
	const struct model *model = loader->model;
	const char *text;

	for_each_pointer(const char, host, loader->hosts_met)
		if (g_pattern_match_simple(pattern, host))
			return true;
	text = model_format(model, "--host: no recording is from '%s'%s%s",
			    model_text(model, pattern),
			    loader->hosts_met->len ? ", only from: " : "",
			    model_list(model, loader->hosts_met, HOSTS_LISTED));
	model_warn(model, "%s", text);
	return model->recordings->len || fail(error, "%s", text);
}

static char *program_of(const struct model_thread *thread)
{
	return g_strdup_printf("%u %p", thread->process_id, thread->process);
}

/* The recorder may learn a process's arguments only after it has written its threads. */
static void share_arguments(struct model *model)
{
	g_autoptr(GHashTable) known =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for_each_item(struct model_thread, thread, model->threads)
		if (thread->args && *thread->args)
			g_hash_table_insert(known, program_of(thread),
					    (char *)thread->args);
	for_each_item(struct model_thread, thread, model->threads) {
		g_autofree char *program = program_of(thread);

		if (thread->args && !*thread->args)
			thread->args = g_hash_table_lookup(known, program) ?:
					       thread->args;
	}
}

struct model *model_load_hosts(char *const *paths, char *const *hosts,
			       GError **error)
{
	struct loader loader;
	struct model *model = loader_init(&loader, hosts);
	bool ok = load_files(&loader, paths, error);

	for (; ok && hosts && *hosts; hosts++)
		ok = check_host(&loader, *hosts, error);
	loader_deinit(&loader);
	share_arguments(model);
	for (size_t i = 1; i < model->recordings->len; i++)
		model->several_hosts |= model_recording(model, i)->host !=
					model_recording(model, 0)->host;
	if (ok && events_merge(model, error))
		return model;
	model_destroy(model);
	return NULL;
}

struct follower {
	struct loader loader; /* first, as the visitor's context is both */
	struct prof_damage damage;
	model_follow_fn *follow;
	void *context;
	GError *error;
};

static bool on_caught_up(void *context)
{
	struct follower *follower = context;
	struct model_recording *recording = follower->loader.recording;
	struct model *model = follower->loader.model;

	if (!recording || (!recording->description && !model->samples->len &&
			   !model->events->len))
		return follower->follow(follower->context, NULL);
	if (model->recordings->len > 1)
		return fail(
			&follower->error,
			"it holds several recordings, and only one can be followed; 'sprofalyze report' sums them");

	loader_add_open_waits(&follower->loader);
	if (follower->loader.jit)
		jit_names_apply(follower->loader.jit, 0);
	if (recording->counts_calls)
		return fail(
			&follower->error,
			"it is a call profile, which does not grow; read it with cprofalyze");
	if (recording->covers && !recording->events->len)
		return fail(&follower->error, "it holds " COVERED_ONLY);

	recording->damaged = follower->damage.bytes || follower->damage.gaps;
	return check_kind(&follower->loader, recording, &follower->error) &&
	       events_merge(model, &follower->error) &&
	       follower->follow(follower->context, model);
}

bool model_follow(int fd, const char *name, model_follow_fn *follow,
		  void *context, GError **error)
{
	struct follower follower = { .follow = follow, .context = context };
	struct loader *loader = &follower.loader;
	struct prof_visitor following = model_visitor;
	int own = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	bool ok, converted;

	following.caught_up = on_caught_up;
	loader_init(loader, NULL);
	loader->file = model_text(loader->model, name);
	ok = convert(&own, &converted, error) &&
	     prof_read(own, &following, &follower, &follower.damage, error);
	close(own);
	if (follower.error) {
		g_propagate_error(ok ? error : NULL, follower.error);
		ok = false;
	}
	if (!ok)
		g_prefix_error(error, "%s: ", loader->file);
	loader_deinit(loader);
	model_destroy(loader->model);
	return ok;
}
