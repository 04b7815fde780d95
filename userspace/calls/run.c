// SPDX-License-Identifier: GPL-2.0
/*
 * A run of "profile record --calls". Its processes keep their shared memory in a
 * private directory, which get and reset do not see. A roster there lists the
 * programs that could not be counted; see sprof/roster.h.
 */
#include <errno.h>
#include <fcntl.h>
#include <sprof/roster.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "calls/collect.h"
#include "libcprof/program.h"

#define LIBRARY "libcprof.so.1"

struct calls_run {
	struct directory outer;
	struct directory dir; /* the command's CPROF_DIR */
	int roster;
};

static const char *const explanations[CPROF_NR_ABSENCES] = {
	[CPROF_UNEXPLAINED] =
		"libcprof had not started in it when the command ended; make the command wait for it, or if it is static or set-user-ID, link it with -lcprof",
	[CPROF_STATIC] =
		"it is statically linked; link it with -lcprof, and keep CPROF_DIR in its environment",
	[CPROF_PRIVILEGED] =
		"it gains privileges, so nothing is preloaded into it or its children; link with -lcprof and use 'profile get'",
	[CPROF_OTHER_LOADER] =
		"it is built for another C library or machine, so nothing is preloaded into it or its children",
	[CPROF_NO_LIBRARY] =
		"it and its children cannot read libcprof.so.1; install sprof where its user and its root directory allow that",
	[CPROF_NO_DIRECTORY] =
		"it and its children cannot reach the shared memory; set CPROF_DIR to a directory that they can",
	[CPROF_OWN_DIRECTORY] =
		"it was given a CPROF_DIR of its own; use 'profile get' there",
	[CPROF_NO_ENVIRONMENT] =
		"it was started without LD_PRELOAD or CPROF_DIR; pass both on to it",
	[CPROF_SHELL] =
		"those of the commands that it ran by system() or popen(), which lacked libcprof; pass LD_PRELOAD and CPROF_DIR on to it",
	[CPROF_NO_MEMORY] =
		"it could get no shared memory; check its root directory, its limits and the room in CPROF_DIR",
};

static uint32_t setting(const char *name)
{
	guint64 value = 0;

	g_ascii_string_to_unsigned(getenv(name) ?: "", 10, 0, UINT32_MAX,
				   &value, NULL);
	return value;
}

static enum cprof_absence predict_absence(const char *command)
{
	enum program_kind kind;

	cprof_program_init();
	kind = cprof_program_kind(command, true);
	if (kind == PROGRAM_FOREIGN)
		return CPROF_OTHER_LOADER;
	return kind == PROGRAM_STATIC ? CPROF_STATIC : CPROF_UNEXPLAINED;
}

/* Returns its descriptor, or -1. The first slot is for the program @command. */
static int roster_create(const struct directory *dir, const char *command,
			 GError **error)
{
	g_autofree struct cprof_roster *roster = g_new0(struct cprof_roster, 1);
	struct cprof_slot *first = roster->slots;
	int fd = openat(dir->fd, CPROF_ROSTER,
			O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	roster->magic = CPROF_ROSTER_MAGIC;
	roster->depth = setting("CPROF_DEPTH");
	roster->paths = setting("CPROF_PATHS");
	first->state.absence = predict_absence(command);
	first->key = cprof_program_key(command);
	g_strlcpy(first->name, cprof_base_name(command), sizeof(first->name));
	if (fd >= 0) {
		/* Written whole, so that a full tmpfs raises no SIGBUS later. */
		errno = ENOSPC;
		if (write(fd, roster, sizeof(*roster)) == sizeof(*roster) &&
		    !fchmod(fd, 0666))
			return fd;
	}
	fail_errno(error, "cannot create shared memory in CPROF_DIR");
	if (fd >= 0)
		close(fd);
	return -1;
}

/* Frees the later slots that say the same as @slot, and counts them. */
static unsigned int merge_alike(const struct cprof_roster *roster,
				struct cprof_slot *slot)
{
	unsigned int count = 0;

	for (struct cprof_slot *other = slot + 1;
	     other < roster->slots + CPROF_ROSTER_SLOTS; other++) {
		if (other->state.absence != slot->state.absence ||
		    memcmp(other->name, slot->name, sizeof(slot->name)))
			continue;
		other->state.word = 0;
		count++;
	}
	return count;
}

static void warn_of_slot(struct collection *collection,
			 const struct cprof_slot *slot, unsigned int alike)
{
	g_autofree char *name = g_strndup(slot->name, sizeof(slot->name));
	g_autofree char *shown = text_printable(name);
	g_autofree char *more =
		alike ? g_strdup_printf(", and of %u more like it,", alike) :
			g_strdup("");

	collection_warn_of_loss(
		collection, "calls of process %u (%s)%s are not counted: %s",
		slot->state.pid, shown, more,
		explanations[slot->state.absence]);
}

static void roster_warn(int fd, pid_t command, struct collection *collection)
{
	g_autofree struct cprof_roster *roster = g_new0(struct cprof_roster, 1);

	if (pread(fd, roster, sizeof(*roster), 0) != sizeof(*roster) ||
	    roster->magic != CPROF_ROSTER_MAGIC) {
		collection_warn_of_loss(
			collection,
			"the command damaged its shared memory, so some processes may not be counted");
		return;
	}
	if (!roster->slots->state.pid && !roster->slots->state.ticket)
		roster->slots->state.pid = command;
	for (int i = 0; i < CPROF_ROSTER_SLOTS; i++) {
		struct cprof_slot *slot = &roster->slots[i];

		if (slot->state.absence < CPROF_NR_ABSENCES &&
		    explanations[slot->state.absence])
			warn_of_slot(collection, slot,
				     merge_alike(roster, slot));
	}
	if (roster->unlisted)
		collection_warn_of_loss(
			collection,
			"programs that may not be counted either, as only %d can be listed: %u",
			CPROF_ROSTER_SLOTS, roster->unlisted);
}

/* The library installed with this program, or else a name for the loader to find. */
static char *find_library(void)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *path =
		self ? g_canonicalize_filename("../../lib/" LIBRARY, self) :
		       NULL;

	return g_strdup(path && !access(path, R_OK) ? path : LIBRARY);
}

static bool set_environment(const struct calls_run *run, const char *command,
			    GError **error)
{
	const struct directory *outer = &run->outer;
	g_autofree char *library = find_library(), *list = NULL;
	const char *others = getenv("LD_PRELOAD");

	/* LD_PRELOAD splits at these characters, and has no quoting. */
	if (strpbrk(library, ": ")) {
		if (symlinkat(library, outer->fd, CPROF_PREFIX "so"))
			return fail_errno(error, "cannot link to " LIBRARY);
		g_free(library);
		library =
			g_build_filename(outer->path, CPROF_PREFIX "so", NULL);
	}
	list = g_strjoin(others && *others ? ":" : "", others ?: "", library,
			 NULL);
	return ((predict_absence(command) == CPROF_OTHER_LOADER ||
		 !setenv("LD_PRELOAD", list, true)) &&
		!setenv("CPROF_DIR", run->dir.path, true) &&
		!setenv("CPROF_KEEP", "0", true)) ||
	       fail_errno(error, "cannot set the command's environment");
}

struct calls_run *calls_run_create(const char *command, uid_t owner,
				   GError **error)
{
	struct calls_run *run = g_new(struct calls_run, 1);
	struct directory parent;

	*run = (struct calls_run){ .outer.fd = -1, .dir.fd = -1, .roster = -1 };
	if (directory_open(&parent, error)) {
		directory_remove_stale(&parent, owner);
		if (directory_create_private(&run->outer, &run->dir, &parent,
					     owner, error))
			run->roster = roster_create(&run->dir, command, error);
	}
	directory_close(&parent);
	if (run->roster < 0 || !set_environment(run, command, error))
		g_clear_pointer(&run, calls_run_destroy);
	return run;
}

void calls_run_destroy(struct calls_run *run)
{
	if (!run)
		return;
	if (run->roster >= 0)
		close(run->roster);
	directory_close(&run->dir);
	directory_remove_private(&run->outer);
	directory_close(&run->outer);
	g_free(run);
}

void calls_run_get(const struct calls_run *run, pid_t command,
		   struct collection *collection, uid_t sudo_user)
{
	g_autoptr(GArray) all = g_array_new(false, false, sizeof(uint32_t));

	/* First, since its lock keeps a program that is just starting on the roster. */
	survivors_warn(&run->dir, run->roster, collection);
	roster_warn(run->roster, command, collection);
	collection_take(collection, &run->dir, all, sudo_user, UINT64_MAX,
			NULL);
}
