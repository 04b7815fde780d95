// SPDX-License-Identifier: GPL-2.0
#include "libcprof/run.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool change(struct cprof_slot *slot, union cprof_slot_state from,
		   union cprof_slot_state to)
{
	return __atomic_compare_exchange_n(&slot->state.word, &from.word,
					   to.word, false, __ATOMIC_ACQ_REL,
					   __ATOMIC_RELAXED);
}

struct reservation cprof_run_reserve(const struct run *run,
				     enum cprof_absence absence, pid_t pid,
				     uint32_t key, const char *name)
{
	const union cprof_slot_state filling = { .absence =
							 CPROF_SLOT_FILLING };
	struct cprof_roster *roster = run->roster;
	union cprof_slot_state state = { .pid = pid, .absence = absence };

	state.ticket =
		__atomic_add_fetch(&roster->tickets, 1, __ATOMIC_RELAXED);
	for (int i = 0; i < CPROF_ROSTER_SLOTS; i++) {
		struct cprof_slot *slot = &roster->slots[i];

		if (!change(slot, (union cprof_slot_state){}, filling))
			continue;
		slot->key = key;
		memset(slot->name, 0, sizeof(slot->name));
		memcpy(slot->name, name, strnlen(name, sizeof(slot->name)));
		change(slot, filling, state);
		return (struct reservation){ slot, state };
	}
	__atomic_add_fetch(&roster->unlisted, 1, __ATOMIC_RELAXED);
	return (struct reservation){};
}

void cprof_run_cancel(const struct run *run, struct reservation reservation)
{
	if (reservation.slot)
		change(reservation.slot, reservation.state,
		       (union cprof_slot_state){});
	else
		__atomic_sub_fetch(&run->roster->unlisted, 1, __ATOMIC_RELAXED);
}

void cprof_run_set_pid(struct reservation reservation, pid_t pid)
{
	union cprof_slot_state state = reservation.state;

	state.pid = pid;
	if (reservation.slot)
		change(reservation.slot, reservation.state, state);
}

void cprof_run_report(const struct run *run, enum cprof_absence absence)
{
	char name[CPROF_COMM_BYTES] = "";

	prctl(PR_GET_NAME, name);
	cprof_run_reserve(run, absence, getpid(), 0, name);
}

static bool free_slot(struct cprof_roster *roster, uint32_t key, uint32_t pid)
{
	for (int i = 0; i < CPROF_ROSTER_SLOTS; i++) {
		struct cprof_slot *slot = &roster->slots[i];
		union cprof_slot_state state = { __atomic_load_n(
			&slot->state.word, __ATOMIC_ACQUIRE) };

		if (state.absence > CPROF_SLOT_FILLING && state.pid == pid &&
		    slot->key == key &&
		    change(slot, state, (union cprof_slot_state){}))
			return true;
	}
	return false;
}

/* posix_spawn()'s caller may fill in the PID at any moment, hence the third try. */
static bool check_in_as(struct cprof_roster *roster, const char *path)
{
	uint32_t key = cprof_program_key(path), pid = getpid();

	return free_slot(roster, key, pid) || free_slot(roster, key, 0) ||
	       free_slot(roster, key, pid);
}

/* execvp() gives a script that has no "#!" to the shell, as its first argument. */
static void check_in(struct cprof_roster *roster)
{
	const char *path = (const char *)getauxval(AT_EXECFN);
	char line[256] = "";
	int fd;

	if (!path || check_in_as(roster, path) || strcmp(path, "/bin/sh"))
		return;
	fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	if (read(fd, line, sizeof(line) - 2) > 0)
		check_in_as(roster, line + strlen(line) + 1);
	close(fd);
}

static struct cprof_roster *map_roster(const char *path)
{
	int dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC), fd;
	struct cprof_roster *roster = MAP_FAILED;
	struct stat status;

	if (dir < 0)
		return NULL;
	fd = openat(dir, CPROF_ROSTER,
		    O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	close(dir);
	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status) && status.st_size == sizeof(*roster) &&
	    !flock(fd, LOCK_SH | LOCK_NB))
		roster = mmap(NULL, sizeof(*roster), PROT_READ | PROT_WRITE,
			      MAP_SHARED, fd, 0);
	close(fd);
	if (roster == MAP_FAILED)
		return NULL;
	if (roster->magic == CPROF_ROSTER_MAGIC)
		return roster;
	munmap(roster, sizeof(*roster));
	return NULL;
}

/*
 * Removes the two variables that exec.c added, and returns the directory. Some
 * runtimes, such as Go's, expect the auxiliary vector right after the environment,
 * so the two free words become an entry of that.
 */
static const char *take_added_variables(void)
{
	char **entry = cprof_find_variable(environ, RUN_VARIABLE);
	const char *dir;

	if (!entry || entry == environ ||
	    !cprof_value_of(entry[-1], "LD_PRELOAD"))
		return NULL;
	dir = cprof_value_of(*entry, RUN_VARIABLE);
	for (; *entry; entry++)
		entry[-1] = entry[1];
	entry[-1] = (char *)AT_IGNORE;
	return dir;
}

const struct run *cprof_run_join(void)
{
	static struct run run;
	static bool tried;
	const char *dir;

	/* A hook can run before libc has set the environment up. */
	if (tried || !environ || getauxval(AT_SECURE))
		return run.roster ? &run : NULL;
	tried = true;
	dir = take_added_variables() ?: cprof_variable(environ, "CPROF_DIR");
	/* In a directory that is no run's, a stranger may have planted a roster. */
	if (!dir || !strstr(dir, "/" CPROF_RUN_PREFIX) ||
	    strlen(dir) >= sizeof(run.dir))
		return NULL;
	memcpy(run.dir, dir, strlen(dir));
	run.roster = map_roster(dir);
	if (!run.roster)
		return NULL;
	check_in(run.roster);
	return &run;
}

const struct run *cprof_run(void)
{
	return cprof_shared_run ? cprof_shared_run() : cprof_run_join();
}
