// SPDX-License-Identifier: GPL-2.0
#include "watchdog.h"

#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>

#include "module/support/process.h"

static int bowl;

static void bark(unsigned int seconds)
{
	int sysrq = open("/proc/sysrq-trigger", O_WRONLY);

	dprintf(STDERR_FILENO,
		"# Stuck for %u s; the tasks are in the kernel's log.\n",
		seconds);
	write_number("/proc/sys/kernel/printk", 8);
	/* What runs, what is blocked, and then everything. */
	for (const char *key = "lwt"; *key; key++)
		dprintf(sysrq, "%c", *key);
	kill(0, SIGKILL);
}

void watchdog_start(unsigned int seconds)
{
	struct pollfd food = { .events = POLLIN };
	eventfd_t meals;

	bowl = eventfd(0, EFD_CLOEXEC);
	must(bowl >= 0 && !setpgid(0, 0));
	if (fork_child())
		return;
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 99 });
	food.fd = bowl;
	while (poll(&food, 1, seconds * 1000))
		eventfd_read(bowl, &meals);
	bark(seconds);
}

void watchdog_feed(void)
{
	must(!eventfd_write(bowl, 1));
}

void narrate(const char *format, ...)
{
	g_autofree char *text = NULL;
	const char *verbose = getenv("STRESS_VERBOSE");
	va_list arguments;

	if (!verbose || !*verbose)
		return;
	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	/* The time is the kernel log's, nearly. */
	dprintf(STDOUT_FILENO, "# [%7.1f] %5d %s\n", (double)now() / NS_PER_S,
		getpid(), text);
}
