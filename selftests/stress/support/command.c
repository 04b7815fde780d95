// SPDX-License-Identifier: GPL-2.0
/* A recording by "profile start", which then meets one of several fates. */
#include <fcntl.h>
#include <glib/gprintf.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "load/load.h"
#include "record/control/control.h"
#include "round.h"
#include "sources.h"
#include "watchdog.h"

/* The watchdog is what limits a wait. */
#define ANSWER_SECONDS 3600

struct recording {
	char name[16];
	char path[64];
	char *start; /* the command */
	int log; /* what the commands have said */
	pid_t recorder;
};

static char *said(const struct recording *r)
{
	char *text, path[32];

	g_sprintf(path, "/proc/self/fd/%d", r->log);
	must(g_file_get_contents(path, &text, NULL, NULL));
	return text;
}

#define expect(r, condition) \
	((condition) ? (void)0 : explain(r, __LINE__, #condition))

static void explain(const struct recording *r, int line, const char *condition)
{
	fprintf(stderr, "# %s\n# %s\n", r->start,
		g_strjoinv("\n# ", g_strsplit(said(r), "\n", 0)));
	give_up(__FILE__, line, condition);
}

static pid_t spawn(const struct recording *r, const char *command)
{
	char **argv = g_strsplit(command, " ", 0);
	pid_t child = fork_child();

	if (child) {
		narrate("%s", command);
		return child;
	}
	dup2(r->log, STDOUT_FILENO);
	dup2(r->log, STDERR_FILENO);
	setpgid(0, 0);
	execvp(argv[0], argv);
	give_up(__FILE__, __LINE__, command);
}

static void choose_events(GString *command, const struct sprof_info *info)
{
	static const char *const counters[] = { "page-faults",
						"context-switches",
						"cpu-migrations" };

	g_string_append_printf(command, " -e timer -f %llu",
			       NS_PER_S / info->min_period);
	if (one_in(2))
		g_string_append(command, " --wall");
	if (source_exists(info, SPROF_SOURCE_NMI) && one_in(4))
		g_string_append(command, " --nmi");
	if (one_in(3))
		g_string_append_printf(command, " -e %s/period=1/",
				       ANY_OF(counters));
	if (one_in(3))
		g_string_append_printf(command, " -e %s", any_tracepoint());
	if (one_in(4))
		g_string_append_printf(command, " -e kprobe:%s",
				       any_kernel_function());
	else if (one_in(3))
		g_string_append_printf(command, " --cover %s,pipe_poll",
				       any_kernel_function());
	if (one_in(4))
		g_string_append_printf(command, " -e uprobe:%s:mprotect",
				       libc_path());
	if (one_in(4))
		g_string_append(command,
				" -e sdt:" STAGE "/wrecker:wrecker:next");
}

static char *choose_start(const struct recording *r)
{
	struct session *s = session_open();
	GString *command = g_string_new("profile start");

	close(s->fd);
	g_string_append_printf(command, " --name %s -o %s -m %luM --depth %lu",
			       r->name, r->path, PICK(1, 8),
			       PICK(16, 1024, s->info.max_depth));
	if (one_in(3))
		g_string_append_printf(command, " -p %d", totals->driver);
	choose_events(command, &s->info);
	return g_string_free(command, false);
}

static json_int_t status_of(const struct recording *r, const char *key)
{
	json_auto_t *status = control_ask(r->name, "status", NULL,
					  ANSWER_SECONDS, NULL, NULL);

	expect(r, status && !json_object_get(status, "error"));
	return json_integer_value(json_object_get(status, key));
}

/* What a start may rightly say, with the other recordings and the storm. */
static bool is_excused(const struct recording *r)
{
	return g_regex_match_simple(
		"which is the limit|another recording uses --nmi|at the same time|being probed already|a second CPU|half of the free memory",
		said(r), 0, 0);
}

static bool start(struct recording *r)
{
	pid_t first = spawn(r, r->start);
	pid_t rival = one_in(4) ? spawn(r, r->start) : 0;
	int status = reap(first), rivals = rival ? reap(rival) : 1;

	expect(r, status <= 1 && rivals <= 1 && (status || rivals));
	totals->refusals += status + (rival && rivals);
	if (status && rivals) {
		expect(r, is_excused(r));
		return false;
	}
	r->recorder = status_of(r, "pid");
	return true;
}

/* The recorder too, unless it has left the group by then. */
static void kill_the_start(struct recording *r)
{
	pid_t starter = spawn(r, r->start);
	json_t *status;

	dawdle(3000);
	if (kill(-starter, SIGKILL))
		kill(starter, SIGKILL);
	reap(starter);
	status = control_ask(r->name, "status", NULL, ANSWER_SECONDS, NULL,
			     NULL);
	if (status)
		kill(json_integer_value(json_object_get(status, "pid")),
		     SIGKILL);
	totals->kills++;
}

static void freeze(const struct recording *r)
{
	narrate("SIGSTOP");
	must(!kill(r->recorder, SIGSTOP));
	dawdle(3000);
	must(!kill(r->recorder, SIGCONT));
	totals->freezes++;
}

/* Returns whether the recorder had the chance to finish its file. */
static bool end(const struct recording *r)
{
	char *stop = g_strconcat("profile stop --name ", r->name, NULL);
	int signal = totals->rounds ? PICK(0, 0, SIGTERM, SIGKILL) : 0, status;
	pid_t first = !signal || one_in(3) ? spawn(r, stop) : 0;
	pid_t rival = first && one_in(3) ? spawn(r, stop) : 0;

	dawdle(1000);
	narrate("signal %d", signal);
	must(!kill(r->recorder, signal));
	totals->kills += signal == SIGKILL;
	/* Either may come too late, or tire of waiting. */
	expect(r, (!first || reap(first) <= 1) && (!rival || reap(rival) <= 1));
	status = reap(r->recorder);
	expect(r, !status || (signal == SIGKILL && status == 128 + SIGKILL));
	return !status;
}

static void check_balance(const struct recording *r, const struct model *model)
{
	const GArray *tallies = model_recording(model, 0)->tallies;
	int64_t *missing = g_new0(int64_t, model->events->len);

	for (guint i = 0; i < tallies->len; i++) {
		const struct prof_tally *tally =
			&g_array_index(tallies, struct prof_tally, i);

		missing[tally->event] += tally->taken - tally->lost;
		totals->lost += tally->lost;
	}
	for (guint i = 0; i < model->samples->len; i++)
		missing[model_sample(model, i)->attr->event] -=
			model_sample(model, i)->state == PROF_STATE_RUNNING;
	for (guint i = 0; i < model->events->len; i++) {
		dprintf(r->log, "%s: %ld samples are missing\n",
			model_event(model, i)->name, missing[i]);
		expect(r, !missing[i]);
	}
}

static void check_file(struct recording *r, bool complete)
{
	GError *error = NULL;
	struct model *model = model_load((char *[]){ r->path, NULL }, &error);

	if (!model)
		explain(r, __LINE__, error->message);
	totals->samples += model->samples->len;
	totals->recordings++;
	narrate("its file has %u samples", model->samples->len);
	if (!complete)
		return;
	expect(r, model->samples->len);
	expect(r, model_recording(model, 0)->end_reason);
	expect(r, !model_recording(model, 0)->damaged);
	check_balance(r, model);
}

/* Returns whether it went as far as to write a whole file. */
static bool record(struct recording *r)
{
	if (totals->rounds && one_in(8)) {
		kill_the_start(r);
		return false;
	}
	while (!start(r)) {
		must(!ftruncate(r->log, 0));
		r->start = choose_start(r);
	}
	narrate("waiting for samples");
	while (!status_of(r, "kept"))
		dawdle(500);
	dawdle(2000);
	if (one_in(3))
		freeze(r);
	return end(r);
}

void record_by_command(unsigned int lane)
{
	struct recording r = { .log = memfd_create("log", MFD_CLOEXEC) };
	bool complete;

	/* The recorder leaves its parent, and so becomes our child. */
	must(!prctl(PR_SET_CHILD_SUBREAPER, 1));
	must(!fcntl(r.log, F_SETFL, O_APPEND));
	g_sprintf(r.name, "stress-%u", lane);
	g_sprintf(r.path, STAGE "/%s.out", r.name);
	r.start = choose_start(&r);
	unlink(r.path);
	complete = record(&r);
	narrate("the recorder has ended");
	/* None of its helpers may outlive it. */
	while (wait(NULL) > 0)
		;
	if (r.recorder || !access(r.path, F_OK))
		check_file(&r, complete);
}
