/* SPDX-License-Identifier: GPL-2.0 */
/* Processes, CPUs and modules for a test to sample. */
#ifndef SUPPORT_PROCESS_H
#define SUPPORT_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <unistd.h>

#include "base/units.h"

/* Ends the case unless the condition holds; for code outside the harness. */
#define must(condition) \
	((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))

/* The time limit only turns a hang into a failure that says where. */
#define until(condition)                                           \
	for (uint64_t limit = now() + 30 * NS_PER_S; !(condition); \
	     now() < limit ? (void)0 :                             \
			     give_up(__FILE__, __LINE__, #condition))

void give_up(const char *file, int line, const char *condition)
	__attribute__((noreturn));

uint64_t now(void);
void nap(void);

/* The @index'th CPU that this process may use, or -1. */
int allowed_cpu(int index);
void move_to_cpu(pid_t pid, int cpu);

/* As fork(), but the child dies with its parent. */
pid_t fork_child(void);
/* The same, and the child waits for resume(). */
pid_t fork_paused(void);
void await_stop(pid_t child);
/* Returns once it is in an interruptible sleep, and has left the CPU. */
void await_sleep(pid_t child);
void suspend(pid_t child);
void resume(pid_t child);
/* Returns its exit status, or 128 plus the signal. */
int reap(pid_t child);
void end_child(pid_t child);

void compute_for_ever(void);

const char *workload(const char *name);
/* A file of its own in /tmp, with the same bytes; the caller unlinks it. */
const char *copy_of_workload(const char *name);
/* Has a copy of workloads/tower.c compute until it is killed. */
void exec_tower(const char *path) __attribute__((noreturn));

bool write_number(const char *path, unsigned int number);

bool set_cpu_online(int cpu, bool online);

/* These return 0 or a negative error number. */
int insert_module(const char *path);
int insert_test_module(const char *name);
int remove_module(const char *name);

#endif
