// SPDX-License-Identifier: GPL-2.0
#include "record/perf/observer.h"

#include <fcntl.h>
#include <sprof/unwind.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "record/perf/access.h"
#include "record/perf/procfs.h"
#include "record/perf/switches.h"
#include "record/perf/worker.h"

#define MIN_AGE (1 * NS_PER_MS)
#define PATIENCE (500 * NS_PER_MS)
#define STACK_BYTES (64 * KIB)
#define NR_ARGUMENTS 6

/* Each takes some tens of microseconds, so this bounds the time that a round can cost. */
#define MAX_GLIMPSES 64
#define MAX_JOBS 4096

enum task {
	GLIMPSE,
	ARGS,
	END,
	KERNEL
};

struct job {
	enum task task;
	struct glimpse glimpse; /* the others use only its task */
	uint64_t inferred;
	bool doubtful;
	bool refused;
	char *escaped;
	char *args;
	size_t args_length;
};

/* The calls that tell more of a wait's cause than the function in wchan may. */
static const char *call_name(long number)
{
#define CALL(name)                       \
	{                                \
		SYS_##name, "sys_" #name \
	}
	static const struct {
		long number;
		const char *name;
	} calls[] = {
		CALL(read),	   CALL(readv),		  CALL(write),
		CALL(writev),	   CALL(futex),		  CALL(flock),
		CALL(nanosleep),   CALL(clock_nanosleep), CALL(wait4),
		CALL(waitid),	   CALL(ppoll),		  CALL(pselect6),
		CALL(epoll_pwait), CALL(accept),	  CALL(accept4),
		CALL(connect),	   CALL(recvfrom),	  CALL(recvmsg),
		CALL(recvmmsg),	   CALL(sendto),	  CALL(sendmsg),
		CALL(fsync),	   CALL(fdatasync),	  CALL(rt_sigsuspend),
#ifdef __x86_64__
		CALL(poll),	   CALL(select),	  CALL(epoll_wait),
		CALL(vfork),	   CALL(pause),
#endif
	};
#undef CALL

	for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
		if (calls[i].number == number)
			return calls[i].name;
	return NULL;
}

/* What is behind the descriptor of a read() or a write(), as the kernel's frame for it. */
static const char *transfer_name(uint32_t tid, long number, int fd)
{
	bool reads = number == SYS_read || number == SYS_readv;
	g_autofree char *link = NULL, *target = NULL;

	if (!reads && number != SYS_write && number != SYS_writev)
		return NULL;
	link = g_strdup_printf("/proc/%u/fd/%d", tid, fd);
	target = g_file_read_link(link, NULL);
	if (target && g_str_has_prefix(target, "socket:"))
		return reads ? "sock_read_iter" : "sock_write_iter";
	if (target && g_str_has_prefix(target, "pipe:"))
		return reads ? "pipe_read" : "pipe_write";
	return NULL;
}

static void set_reg(struct sprof_regs *regs, unsigned int reg, uint64_t value)
{
	regs->r[reg] = value;
	regs->valid |= 1U << reg;
}

/* "NUMBER ARGUMENTS... SP PC", or "-1 SP PC" outside a call, or "running". */
static void parse_call(char *text, struct glimpse *glimpse)
{
#ifdef __x86_64__
	static const uint8_t regs[NR_ARGUMENTS] = { 5, 4, 1, 10, 8, 9 };
#else
	static const uint8_t regs[NR_ARGUMENTS] = { 0, 1, 2, 3, 4, 5 };
#endif
	const __u64 *r = glimpse->regs.r;
	long number = strtol(text, &text, 10);

	for (int i = 0; number >= 0 && i < NR_ARGUMENTS; i++)
		set_reg(&glimpse->regs, regs[i], strtoull(text, &text, 16));
	set_reg(&glimpse->regs, SPROF_REG_SP, strtoull(text, &text, 16));
	glimpse->regs.pc = strtoull(text, &text, 16);
	/* A 32-bit program numbers its calls differently; only it has so low a stack. */
	if (!glimpse->regs.pc || r[SPROF_REG_SP] <= UINT32_MAX) {
		glimpse->regs.valid = 0;
		return;
	}
	glimpse->names[1] =
		g_strdup(transfer_name(glimpse->task.tid, number, r[*regs]));
	glimpse->names[2] = g_strdup(call_name(number));
	glimpse->in_futex = number == SYS_futex;
	glimpse->futex_op = r[regs[1]];
	glimpse->futex_value = r[regs[2]];
}

/* The read ends at the first page that is not there. */
static void read_stack(struct job *job)
{
	struct glimpse *glimpse = &job->glimpse;
	g_autofree void *copy = g_malloc(STACK_BYTES);
	struct iovec to = { copy, STACK_BYTES };
	struct iovec from = { (void *)glimpse->regs.r[SPROF_REG_SP],
			      STACK_BYTES };
	ssize_t size = process_vm_readv(glimpse->task.tid, &to, 1, &from, 1, 0);

	if (size > 0)
		glimpse->stack = g_bytes_new(copy, size);
	job->refused = size < 0 && (errno == EPERM || errno == ENOSYS);
}

static ssize_t read_file(uint32_t tid, const char *name, char *buffer,
			 size_t size)
{
	g_autofree char *path =
		g_strdup_printf("/proc/%u/task/%u/%s", tid, tid, name);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t result = fd < 0 ? -1 : read(fd, buffer, size);

	if (result < 0)
		result = -errno;
	if (fd >= 0)
		close(fd);
	return result;
}

static void take_glimpse(struct job *job)
{
	struct glimpse *glimpse = &job->glimpse;
	char call[256] = "", function[128] = "";
	ssize_t result =
		read_file(glimpse->task.tid, "syscall", call, sizeof(call) - 1);

	job->refused = result == -EPERM || result == -EACCES;
	parse_call(call, glimpse);
	if (glimpse->regs.valid)
		read_stack(job);
	read_file(glimpse->task.tid, "wchan", function, sizeof(function) - 1);
	if (*function && *function != '0')
		glimpse->names[0] = g_strdup(function);
	if (glimpse->names[0] && glimpse->names[1] &&
	    strstr(glimpse->names[0], glimpse->names[1]))
		g_clear_pointer(&glimpse->names[1], g_free);
	glimpse->time = access_now();
}

/* By now the process may run yet another program, whose arguments these would be. */
static void read_args(struct job *job)
{
	const struct sprof_task *task = &job->glimpse.task;
	char args[SPROF_ARGS_BYTES];
	ssize_t length = read_file(task->pid, "cmdline", args, sizeof(args));
	struct proc_stat stat;

	if (length <= 0 || !procfs_stat(task->pid, &stat) ||
	    strncmp(stat.comm, task->process, sizeof(stat.comm)))
		return;
	job->args = g_memdup2(args, length);
	job->args_length = length;
}

static void check_end(struct job *job)
{
	const struct sprof_task *task = &job->glimpse.task;
	struct proc_stat stat;

	if (procfs_stat(task->tid, &stat) && !stat.exiting &&
	    stat.born <= task->born + NS_PER_S / 10)
		job->escaped = g_strdup(stat.comm);
}

/* The kernel's count is sampled too, and as seldom as 100 times a second. */
static void check_kernel(struct job *job)
{
	struct proc_stat stat;

	job->doubtful = procfs_stat(job->glimpse.task.tid, &stat) &&
			job->inferred > stat.system + NS_PER_S / 10 +
						(stat.user + stat.system) / 8;
}

static void work(void *data)
{
	struct job *job = data;

	if (job->task == GLIMPSE)
		take_glimpse(job);
	if (job->task == ARGS || job->glimpse.wants_args)
		read_args(job);
	if (job->task == END)
		check_end(job);
	if (job->task == KERNEL)
		check_kernel(job);
}

static void job_free(void *data)
{
	struct job *job = data;

	for (int i = 0; i < GLIMPSE_NAMES; i++)
		g_free(job->glimpse.names[i]);
	g_bytes_unref(job->glimpse.stack);
	g_free(job->escaped);
	g_free(job->args);
	g_free(job);
}

static void add_job(struct observer *observer, struct job job)
{
	if (worker_load(observer->worker) < MAX_JOBS)
		worker_add(observer->worker, g_memdup2(&job, sizeof(job)));
}

static void look(struct observer *observer, struct decoder *decoder,
		 uint64_t age)
{
	struct glimpse glimpse;

	while (worker_load(observer->worker) < MAX_GLIMPSES &&
	       switches_next_blocked(decoder, age, &glimpse))
		add_job(observer,
			(struct job){ .task = GLIMPSE, .glimpse = glimpse });
}

void observer_look(struct observer *observer, struct decoder *decoder)
{
	look(observer, decoder, MIN_AGE);
}

void observer_read_args(struct observer *observer,
			const struct sprof_task *task)
{
	add_job(observer, (struct job){ .task = ARGS, .glimpse.task = *task });
}

void observer_check_end(struct observer *observer,
			const struct sprof_task *task)
{
	add_job(observer, (struct job){ .task = END, .glimpse.task = *task });
}

void observer_check_kernel(struct observer *observer,
			   const struct sprof_task *task, uint64_t inferred)
{
	add_job(observer, (struct job){ .task = KERNEL,
					.glimpse.task = *task,
					.inferred = inferred });
}

/* False if no job is done within @timeout. */
static bool collect(struct observer *observer, struct decoder *decoder,
		    uint64_t timeout)
{
	struct job *job = worker_take(observer->worker, timeout);

	if (!job)
		return false;
	if (job->args)
		decoder_add_args(decoder, &job->glimpse.task, job->args,
				 job->args_length);
	if (job->task == GLIMPSE)
		switches_add_glimpse(decoder, &job->glimpse);
	if (!observer->escaped)
		observer->escaped = g_steal_pointer(&job->escaped);
	observer->doubts_kernel |= job->doubtful;
	observer->refused |= job->refused;
	job_free(job);
	return true;
}

bool observer_collect(struct observer *observer, struct decoder *decoder)
{
	while (collect(observer, decoder, 0))
		;
	return !worker_load(observer->worker);
}

void observer_look_at_all(struct observer *observer, struct decoder *decoder)
{
	do
		look(observer, decoder, 0);
	while (collect(observer, decoder, PATIENCE));
}

void observer_init(struct observer *observer)
{
	*observer =
		(struct observer){ .worker = worker_create(work, job_free) };
}

void observer_deinit(struct observer *observer)
{
	worker_destroy(observer->worker);
	g_free(observer->escaped);
}
