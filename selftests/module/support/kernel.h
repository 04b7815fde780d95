/* SPDX-License-Identifier: GPL-2.0 */
/* What the running kernel says of its functions and probes. */
#ifndef SUPPORT_KERNEL_H
#define SUPPORT_KERNEL_H

#include <stdbool.h>
#include <stdint.h>

/* From /proc/kallsyms; it has to be there. */
uint64_t kernel_address(const char *name);
/* The function that serves a system call. */
uint64_t syscall_address(const char *name);
/* The first place in the function at @entry that coverage may probe. */
uint64_t past_ftrace(uint64_t entry);
/* As in "sched/sched_switch". */
uint64_t tracepoint_id(const char *name);

/* How many lines of the kernel's list of kprobes are of ones that are armed. */
unsigned int armed_kprobes(void);
bool switch_kprobes(bool on);
/* Appends to tracefs's dynamic_events. */
bool define_event(const char *line);

#endif
