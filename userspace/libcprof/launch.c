// SPDX-License-Identifier: GPL-2.0
#include "libcprof/launch.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include "libcprof/program.h"
#include "libcprof/run.h"

#define PRELOAD "LD_PRELOAD"
#define SEPARATORS ": "

/* What becomes of the environment. */
enum edit {
	EDIT_NOTHING,
	EDIT_ADD, /* the run's variables, which the program will not see */
	EDIT_REMOVE, /* the library, of which the loader would complain */
};

struct plan {
	enum edit edit;
	enum cprof_absence absence; /* if the program does not check in */
	bool checks_in; /* or else it is counted, but cannot say so */
};

static const char *library; /* this one's path */

const struct run *cprof_shared_run(void)
{
	return cprof_run_join();
}

/* Another library's constructor may execute a program before this one has run. */
static const struct run *prepare(void)
{
	const struct run *run = cprof_run_join();
	struct dl_find_object found;

	if (run && !library && !_dl_find_object(&library, &found)) {
		cprof_program_init();
		library = found.dlfo_link_map->l_name;
	}
	return library ? run : NULL;
}

static __attribute__((constructor)) void set_up(void)
{
	struct critical critical;

	cprof_critical_begin(&critical);
	prepare();
	cprof_critical_end(&critical);
}

static bool is_word(const char *text, size_t length, const char *word)
{
	return length == strlen(word) && !memcmp(text, word, length);
}

/* Where the list @preload names this library, or NULL. */
static const char *find_library(const char *preload)
{
	while (*preload) {
		size_t length = strcspn(preload, SEPARATORS);

		if (is_word(preload, length, library) ||
		    is_word(preload, length, cprof_base_name(library)))
			return preload;
		preload += length ?: 1;
	}
	return NULL;
}

/* The loader takes the last, if there are several. */
static char *const *find_preload(char *const *envp)
{
	char *const *last = NULL;

	while ((envp = cprof_find_variable(envp, PRELOAD)))
		last = envp++;
	return last;
}

static const char *preload_of(char *const *envp)
{
	char *const *entry = find_preload(envp);

	return entry ? cprof_value_of(*entry, PRELOAD) : "";
}

static bool can_reach(const struct run *run)
{
	char path[strlen(run->dir) + sizeof("/" CPROF_ROSTER)];

	stpcpy(stpcpy(path, run->dir), "/" CPROF_ROSTER);
	return !access(path, W_OK);
}

static enum cprof_absence find_obstacle(const struct run *run,
					enum program_kind kind, const char *dir)
{
	if (kind == PROGRAM_PRIVILEGED)
		return CPROF_PRIVILEGED;
	if (kind == PROGRAM_FOREIGN)
		return CPROF_OTHER_LOADER;
	if (access(library, R_OK))
		return CPROF_NO_LIBRARY;
	if (*dir && strcmp(dir, run->dir))
		return CPROF_OWN_DIRECTORY;
	if (!can_reach(run))
		return CPROF_NO_DIRECTORY;
	return kind == PROGRAM_STATIC ? CPROF_STATIC : CPROF_UNEXPLAINED;
}

/* Variables are added only for a program that is sure to take them out again. */
static struct plan make_plan(const struct run *run, enum program_kind kind,
			     char *const *envp)
{
	const char *dir = cprof_variable(envp, "CPROF_DIR") ?: "";
	bool preloaded = find_library(preload_of(envp));
	struct plan plan = { .absence = find_obstacle(run, kind, dir),
			     .checks_in = true };

	if (plan.absence == CPROF_OTHER_LOADER ||
	    plan.absence == CPROF_NO_LIBRARY)
		plan.edit = preloaded ? EDIT_REMOVE : EDIT_NOTHING;
	if (plan.absence != CPROF_UNEXPLAINED)
		return plan;
	/* The loader, run as a program, gives itself another's name. */
	if (preloaded && *dir)
		plan.checks_in = kind != PROGRAM_LOADER;
	else if (kind == PROGRAM_ALIKE && *library == '/' &&
		 !strpbrk(library, SEPARATORS))
		plan.edit = EDIT_ADD;
	else
		plan.absence = CPROF_NO_ENVIRONMENT;
	return plan;
}

static size_t count_variables(char *const *envp)
{
	size_t count = 0;

	while (envp && envp[count])
		count++;
	return count;
}

static int call_with_run(struct launch *launch, char *const *envp,
			 const struct run *run)
{
	const char *others = preload_of(envp);
	char preload[sizeof(PRELOAD "=:") + strlen(others) + strlen(library)];
	char dir[sizeof(RUN_VARIABLE "=") + strlen(run->dir)];
	size_t count = count_variables(envp);
	char *edited[count + 3];

	stpcpy(stpcpy(stpcpy(stpcpy(preload, PRELOAD "="), others), ":"),
	       library);
	stpcpy(stpcpy(dir, RUN_VARIABLE "="), run->dir);
	for (size_t i = 0; i < count; i++)
		edited[i] = envp[i];
	edited[count] = preload;
	edited[count + 1] = dir;
	edited[count + 2] = NULL;
	return launch->call(launch, edited);
}

static int call_without_library(struct launch *launch, char *const *envp)
{
	char *const *entry = find_preload(envp);
	size_t count = count_variables(envp), kept = 0;
	char preload[strlen(*entry) + 1], *edited[count + 1];
	char *list = preload + strlen(PRELOAD "="), *at;

	memcpy(preload, *entry, sizeof(preload));
	while ((at = (char *)find_library(list))) {
		const char *rest = at + strcspn(at, SEPARATORS);

		memmove(at - (at > list), rest, strlen(rest) + 1);
	}
	for (size_t i = 0; i <= count; i++)
		if (envp + i != entry)
			edited[kept++] = envp[i];
		else if (*list)
			edited[kept++] = preload;
	return launch->call(launch, edited);
}

static int call(struct launch *launch, char *const *envp, const struct run *run,
		enum edit edit)
{
	if (edit == EDIT_ADD)
		return call_with_run(launch, envp, run);
	if (edit == EDIT_REMOVE)
		return call_without_library(launch, envp);
	return launch->call(launch, envp);
}

int cprof_launch(struct launch *launch, char *const *envp)
{
	const struct run *run;
	struct reservation reservation = {};
	struct plan plan = {};
	struct critical critical;
	int result;

	cprof_critical_begin(&critical);
	run = launch->path ? prepare() : NULL;
	if (run)
		plan = make_plan(
			run, cprof_program_kind(launch->path, launch->search),
			envp);
	if (plan.checks_in)
		reservation = cprof_run_reserve(
			run, plan.absence, launch->child ? 0 : getpid(),
			cprof_program_key(launch->path),
			cprof_base_name(launch->name ?: launch->path));
	cprof_critical_end(&critical);

	result = call(launch, envp, run, plan.edit);
	if (plan.checks_in && result)
		cprof_run_cancel(run, reservation);
	else if (plan.checks_in && launch->child)
		cprof_run_set_pid(reservation, *launch->child);
	return result;
}

void cprof_launch_shell(void)
{
	static pid_t reported;
	const struct run *run;
	struct critical critical;

	cprof_critical_begin(&critical);
	run = prepare();
	if (run && reported != getpid()) {
		struct plan plan = make_plan(
			run, cprof_program_kind("/bin/sh", false), environ);

		if (plan.edit != EDIT_NOTHING ||
		    plan.absence != CPROF_UNEXPLAINED) {
			reported = getpid();
			cprof_run_report(run, CPROF_SHELL);
		}
	}
	cprof_critical_end(&critical);
}
