// SPDX-License-Identifier: GPL-2.0
/* The load of a round. Each part is a process that repeats one step. */
#include <dlfcn.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>

#include "round.h"
#include "workloads/burn.h"

struct totals *totals;

#define BRIEF STAGE "/brief"
#define PLUGIN STAGE "/plugin-a.so"
#define OTHER_MODULE "sprof_busy"

/* So that a recorder gets a turn, and a round takes seconds. */
#define NICENESS 6

#define RESERVE "/proc/sys/vm/min_free_kbytes"

static unsigned int usual_reserve;

/* The new file is a new object, and the old one is deleted while in use. */
static void install(const char *name)
{
	g_autofree char *from = (char *)workload(name), *bytes = NULL;
	g_autofree char *to = g_build_filename(STAGE, name, NULL);
	size_t size;

	must(g_file_get_contents(from, &bytes, &size, NULL));
	must(g_file_set_contents_full(
		to, bytes, size, G_FILE_SET_CONTENTS_CONSISTENT, 0755, NULL));
}

static void __attribute__((noreturn)) exec_quietly(const char *const *argv)
{
	dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
	execvp(argv[0], (char **)argv);
	give_up(__FILE__, __LINE__, argv[0]);
}

#define EXEC(...) exec_quietly((const char *[]){ __VA_ARGS__, NULL })

static void start_thread(void *(*function)(void *))
{
	pthread_t thread;

	must(!pthread_create(&thread, NULL, function,
			     GUINT_TO_POINTER(dice_roll())));
}

static void map_once(void)
{
	size_t size = (1 + below(16)) * getpagesize();
	int fd = one_in(2) ? open(PLUGIN, O_RDONLY) : -1;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);

	must(memory != MAP_FAILED);
	*memory = 1;
	must(!mprotect(memory, size / 2, PROT_READ | PROT_EXEC));
	must(!munmap(memory, size));
	close(fd);
	totals->mmaps++;
}

static void *map_for_ever(void *seed)
{
	dice_seed(GPOINTER_TO_UINT(seed));
	for (;;)
		map_once();
	return NULL;
}

/* Three threads fight over one address space, and then it dies under them. */
static void map(void)
{
	pid_t child = fork_seeded();

	if (!child) {
		start_thread(map_for_ever);
		start_thread(map_for_ever);
		map_for_ever(NULL);
	}
	dawdle(3000);
	end_child(child);
}

static void forks(void)
{
	pid_t children[4];

	for (size_t i = 0; i < G_N_ELEMENTS(children); i++) {
		children[i] = fork_seeded();
		if (!children[i]) {
			spin(below(100000));
			_exit(0);
		}
		totals->forks++;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(children); i++)
		end_child(children[i]);
}

static void *exec_brief(void *unused)
{
	EXEC(BRIEF, "0.001");
}

static void execs(void)
{
	pid_t child;

	if (one_in(4))
		install("brief");
	child = fork_seeded();
	if (!child && one_in(2))
		exec_brief(NULL);
	if (!child) {
		/* The thread takes over its leader's ID. */
		start_thread(exec_brief);
		compute_for_ever();
	}
	must(!reap(child));
	totals->execs++;
}

static void dlopens(void)
{
	void *library = dlopen(PLUGIN, RTLD_NOW);
	double (*run)(double seconds);

	must(library);
	run = dlsym(library, "plugin_run");
	if (one_in(20))
		install("plugin-a.so");
	run(0.0002);
	must(!dlclose(library));
	totals->dlopens++;
}

static void switches(void)
{
	int there[2], back[2];
	char byte = 0;
	pid_t child;

	must(!pipe(there) && !pipe(back));
	child = fork_child();
	while (!child)
		must(read(there[0], &byte, 1) == 1 &&
		     write(back[1], &byte, 1) == 1);
	for (int i = 0; i < 1000; i++)
		must(write(there[1], &byte, 1) == 1 &&
		     read(back[0], &byte, 1) == 1);
	end_child(child);
	for (int i = 0; i < 2; i++)
		must(!close(there[i]) && !close(back[i]));
}

static void wrecks(void)
{
	pid_t child = fork_child();

	if (!child)
		EXEC(STAGE "/wrecker", "0.02");
	must(!reap(child));
}

static void hotplug(void)
{
	int cpu = 1 + below(get_nprocs_conf() - 1);

	dawdle(4000);
	must(set_cpu_online(cpu, false));
	totals->hotplugs++;
	dawdle(500);
	for (cpu = 1; cpu < get_nprocs_conf(); cpu++)
		if (!one_in(8))
			must(set_cpu_online(cpu, true));
}

/*
 * For a moment, nearly all free memory is the kernel's reserve. That evicts the
 * page cache as a hog would, but takes no time and leaves the OOM killer idle.
 */
static void squeeze(void)
{
	struct sysinfo memory;

	dawdle(10000);
	must(!sysinfo(&memory));
	must(write_number(RESERVE, memory.freeram * memory.mem_unit / KIB *
					   (70 + below(13)) / 100));
	totals->squeezes++;
	dawdle(1000);
	must(write_number(RESERVE, usual_reserve));
	if (one_in(4))
		write_number("/proc/sys/vm/compact_memory", 1);
}

static void modules(void)
{
	must(!insert_test_module(OTHER_MODULE));
	totals->modules++;
	dawdle(2000);
}

/* It may well fail, when a CPU goes offline under it. */
static void perf(void)
{
	pid_t child = fork_child();

	if (!child) {
		dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
		EXEC("perf", "record", "-agBN", "--no-bpf-event", "--synth=no",
		     "-F250", "-m16", "-ecpu-clock", "-esched:sched_switch",
		     "-o/dev/null", "sleep", "3");
	}
	totals->perfs += !reap(child);
}

static struct part {
	const char *name;
	void (*step)(void);
	int niceness;
	pid_t pid;
} parts[] = {
	{ "mmap", map, .niceness = NICENESS },
	{ "fork", forks, .niceness = NICENESS },
	{ "exec", execs, .niceness = NICENESS },
	{ "dlopen", dlopens, .niceness = NICENESS },
	{ "switch", switches, .niceness = NICENESS },
	{ "wreck", wrecks, .niceness = NICENESS },
	{ "hotplug", hotplug, .niceness = 0 },
	{ "squeeze", squeeze, .niceness = 0 },
	{ "modules", modules, .niceness = NICENESS / 2 },
	{ "perf", perf, .niceness = NICENESS / 2 },
};

#define for_each_part(part)                                                 \
	for (struct part *part = parts; part < parts + G_N_ELEMENTS(parts); \
	     part++)

void storm_start(bool everything)
{
	g_autofree char *reserve = NULL;

	must(g_file_get_contents(RESERVE, &reserve, NULL, NULL));
	usual_reserve = atoi(reserve);
	install("brief");
	install("plugin-a.so");
	install("wrecker");
	for_each_part(part) {
		/* The first always runs, so that every source has hits. */
		if (!everything && part != parts && one_in(3))
			continue;
		part->pid = fork_seeded();
		if (part->pid)
			continue;
		pthread_setname_np(pthread_self(), part->name);
		setpriority(PRIO_PROCESS, 0, part->niceness);
		setpgid(0, 0);
		for (;;)
			part->step();
	}
}

void storm_stop(void)
{
	for_each_part(part)
		if (part->pid)
			must(!kill(-part->pid, SIGKILL));
	for_each_part(part) {
		if (!part->pid)
			continue;
		if (reap(part->pid) != 128 + SIGKILL)
			give_up(__FILE__, __LINE__, part->name);
		/* Its orphans have come to us. */
		while (waitpid(-part->pid, NULL, 0) > 0)
			;
		part->pid = 0;
	}
	for (int cpu = 1; cpu < get_nprocs_conf(); cpu++)
		must(set_cpu_online(cpu, true));
	must(write_number(RESERVE, usual_reserve));
	remove_module(OTHER_MODULE);
}
