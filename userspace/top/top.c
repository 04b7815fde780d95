// SPDX-License-Identifier: GPL-2.0
/*
 * The live view. The reader drives it: whenever that has caught up with the
 * file, the view takes what is new, and serves the user until the next refresh.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "load/interpreted.h"
#include "load/live.h"
#include "load/load.h"
#include "load/passes.h"
#include "top/top.h"
#include "view/request.h"

/* Refreshes are spaced to take no more than one part in this many of a CPU. */
#define CPU_SHARE 10

struct session {
	struct top top;
	int fd;
	struct live *live;
	struct interpreted_folder *folder; /* NULL with --native */
	uint32_t symbolized; /* frames */
	uint32_t named; /* functions */
	struct screen *screen;
	GError *error;
};

static uint64_t window = 5 * NS_PER_S;

static long clock_ms(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000 + time.tv_nsec / (long)NS_PER_MS;
}

static bool select_anew(struct session *session)
{
	long before = clock_ms(CLOCK_THREAD_CPUTIME_ID);
	struct top *top = &session->top;

	top->request.selection = live_select(
		session->live, &top->request.filter, top->all, &session->error);
	top_make_rows(top);
	top->interval =
		MAX(TOP_REFRESH_MS,
		    CPU_SHARE * (clock_ms(CLOCK_THREAD_CPUTIME_ID) - before));
	return top->request.selection;
}

static bool is_still(const struct top *top)
{
	const struct selection *selection = top->request.selection;

	return top->paused ||
	       (selection && model_recording(selection->model, 0)->end_reason);
}

/* Returns true when the next refresh is due, and false to end. */
static bool serve(struct session *session)
{
	long began = clock_ms(CLOCK_MONOTONIC);
	struct top *top = &session->top;

	for (;;) {
		long left = began + top->interval - clock_ms(CLOCK_MONOTONIC);
		enum top_effect effect;

		if (left <= 0 && !is_still(top))
			return true;
		top_draw(top);
		effect = top_take_key(top, is_still(top) ? -1 : left);
		if (effect == TOP_QUIT)
			return false;
		if (effect == TOP_NEW_ROWS)
			top_make_rows(top);
		if (effect == TOP_NEW_SELECTION && top->request.selection &&
		    !select_anew(session))
			return false;
	}
}

static bool on_caught_up(void *context, struct model *model)
{
	struct session *session = context;
	struct stat status;

	if (!fstat(session->fd, &status))
		session->top.silence = time(NULL) - status.st_mtime;
	if (model) {
		model->binaries = session->top.request.binaries;
		symbolize_frames(model, session->symbolized);
		session->symbolized = model->frames->len;
		if (!session->folder && !session->top.request.native)
			session->folder = interpreted_folder_create(model);
		if (session->folder)
			interpreted_fold_samples(session->folder);
		if (session->named != model->functions->len)
			disambiguate_names(model, NAMING_LIVE);
		session->named = model->functions->len;
		g_ptr_array_unref(session->top.unmatched);
		session->top.unmatched =
			filter_check_names(&session->top.request.filter, model);
		live_absorb(session->live, model);
		if (!select_anew(session))
			return false;
	}
	if (!session->screen)
		session->screen = top_open_screen(&session->error);
	return session->screen && serve(session);
}

static bool follow(const struct request *request, int fd, GError **error)
{
	g_autoptr(GArray) rows = array_of(struct top_row);
	g_autoptr(GString) search = g_string_new(NULL);
	struct session session = {
		.top = { .request = *request,
			 .rows = rows,
			 .unmatched = g_ptr_array_new(),
			 .search = search,
			 .interval = TOP_REFRESH_MS },
		.fd = fd,
		.live = live_create(window),
	};
	bool ok = model_follow(fd, request->inputs[0], on_caught_up, &session,
			       error);

	if (session.screen)
		top_close_screen(session.screen);
	interpreted_folder_destroy(session.folder);
	g_ptr_array_unref(session.top.unmatched);
	live_destroy(session.live);
	if (!session.error)
		return ok;
	g_propagate_error(ok ? error : NULL, session.error);
	return false;
}

static bool run(const struct request *request, GError **error)
{
	g_autofree char *name = text_printable(request->inputs[0]);
	struct stat status;
	bool ok;
	int fd;

	if (model_is_stdin(request->inputs[0]))
		return fail(
			error,
			"'top' takes its keys from standard input; name the file to follow");
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return fail(
			error,
			"'top' needs a terminal; 'sprofalyze report' prints what the file holds so far");

	/* A pipe would block, and the keys with it. */
	fd = open(request->inputs[0], O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return fail_errno(error, "%s: cannot open it", name);
	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		ok = follow(request, fd, error);
	else
		ok = fail(
			error,
			"%s is not a regular file, so it cannot be followed; record to one",
			name);
	close(fd);
	return ok;
}

static bool prepare(struct request *request, GError **error)
{
	const struct filter *filter = &request->filter;

	if (request_count_files(request) > 1)
		return fail(error, "'top' follows one file");
	if (filter->hosts)
		return fail(error,
			    "'top' follows one host's file; leave --host out");
	if (filter_picks_times(filter))
		return fail(
			error,
			"'top' takes no --time; --last says how much it shows");
	if (request->inlines)
		return fail(
			error,
			"'top' shows no inlined calls; 'report --inline' reads a running recording too");
	return !request->output ||
	       fail(error, "'top' draws on the terminal, and takes no -o");
}

static gboolean parse_last(const char *option, const char *value,
			   struct request *request, GError **error)
{
	return units_parse_time(value, &window, error) &&
	       (window || fail(error, "%s must be above zero", option));
}

static const GOptionEntry options[] = {
	{ "last", 0, PARSED_BY(parse_last),
	  "Show this much of the end (default 5s)", "TIME" },
	{}
};

const struct view top_view = {
	.name = "top",
	.summary = "a running recording, live; press ? there for the keys",
	.operands = "[FILE]",
	.examples = "  sudo profile start; sprofalyze top\n"
		    "  sprofalyze top --last 30s --comm nginx\n",
	.takes = VIEW_UNPAGED | VIEW_LIVE,
	.options = options,
	.prepare = prepare,
	.run = run,
};
