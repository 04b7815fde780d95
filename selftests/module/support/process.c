// SPDX-License-Identifier: GPL-2.0
#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "workloads/burn.h"

void give_up(const char *file, int line, const char *condition)
{
	fprintf(stderr, "# %s:%d: expected %s (last error: %m)\n", file, line,
		condition);
	abort();
}

uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

void nap(void)
{
	usleep(10000);
}

int allowed_cpu(int index)
{
	cpu_set_t set;

	/* The parent's, since a case narrows its own. */
	must(!sched_getaffinity(getppid(), sizeof(set), &set));
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &set) && !index--)
			return cpu;
	return -1;
}

void move_to_cpu(pid_t pid, int cpu)
{
	cpu_set_t set = {};

	CPU_SET(cpu, &set);
	must(!sched_setaffinity(pid, sizeof(set), &set));
}

pid_t fork_child(void)
{
	pid_t child = fork();

	must(child >= 0);
	if (!child)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return child;
}

void await_stop(pid_t child)
{
	int status;

	must(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
}

static bool is_asleep(pid_t child)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/stat", child);
	g_autofree char *text = NULL;

	must(g_file_get_contents(path, &text, NULL, NULL));
	return strrchr(text, ')')[2] == 'S';
}

void await_sleep(pid_t child)
{
	until(is_asleep(child) && (nap(), is_asleep(child)))
		nap();
}

pid_t fork_paused(void)
{
	pid_t child = fork_child();

	if (child)
		await_stop(child);
	else
		raise(SIGSTOP);
	return child;
}

void suspend(pid_t child)
{
	must(!kill(child, SIGSTOP));
	await_stop(child);
}

void resume(pid_t child)
{
	must(!kill(child, SIGCONT));
}

int reap(pid_t child)
{
	int status;

	must(waitpid(child, &status, 0) == child);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void end_child(pid_t child)
{
	must(!kill(child, SIGKILL));
	reap(child);
}

void compute_for_ever(void)
{
	for (;;)
		spin(1);
}

static const char *variable(const char *name)
{
	must(getenv(name));
	return getenv(name);
}

const char *workload(const char *name)
{
	return g_build_filename(variable("WORKLOADS"), name, NULL);
}

const char *copy_of_workload(const char *name)
{
	static unsigned int copies;
	char *path = g_strdup("/tmp/sprof-test-XXXXXX");
	int fd = mkstemp(path);
	g_autofree char *bytes = NULL;
	size_t size;

	must(g_file_get_contents(workload(name), &bytes, &size, NULL));
	must(write(fd, bytes, size) == size);
	/* A size of its own tells its object from those of other copies. */
	must(!ftruncate(fd, size + ++copies) && !fchmod(fd, 0755));
	close(fd);
	return path;
}

void exec_tower(const char *path)
{
	execl(path, path, "1e9", NULL);
	give_up(__FILE__, __LINE__, path);
}

bool write_number(const char *path, unsigned int number)
{
	int fd = open(path, O_WRONLY);
	bool done = dprintf(fd, "%u\n", number) > 0;

	close(fd);
	return done;
}

bool set_cpu_online(int cpu, bool online)
{
	g_autofree char *path =
		g_strdup_printf("/sys/devices/system/cpu/cpu%d/online", cpu);

	return write_number(path, online);
}

int insert_module(const char *path)
{
	int fd = open(path, O_RDONLY), result;

	must(fd >= 0);
	result = syscall(SYS_finit_module, fd, "", 0) ? -errno : 0;
	close(fd);
	return result;
}

int insert_test_module(const char *name)
{
	/* A case that failed may have left it behind. */
	remove_module(name);
	return insert_module(
		g_strdup_printf("%s/%s.ko", variable("KMODS"), name));
}

int remove_module(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) ? -errno : 0;
}
