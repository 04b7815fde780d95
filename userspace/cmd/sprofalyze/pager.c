// SPDX-License-Identifier: GPL-2.0
/* Holds output for a terminal back, to page it only if it is too long. */
#include "cmd/sprofalyze/sprofalyze.h"

#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define CANNOT_RUN 126 /* and 127, from the shell */

static char *text;
static size_t size;
static unsigned int rows;

static const char *command(void)
{
	return getenv("PAGER") ?: "less";
}

FILE *pager_open(void)
{
	struct winsize window;

	if (!*command() || !g_strcmp0(getenv("TERM"), "dumb") ||
	    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) || !window.ws_row)
		return NULL;

	rows = window.ws_row;
	return open_memstream(&text, &size);
}

static bool fits(void)
{
	size_t lines = 0;

	for (size_t i = 0; i < size && lines < rows; i++)
		lines += text[i] == '\n';
	return lines < rows;
}

/* False if the pager could not be started. */
static bool page(void)
{
	FILE *pager;
	int status;

	setenv("LESS", "FRX", false);
	/* NOLINTNEXTLINE(cert-env33-c): by custom, $PAGER is a shell command. */
	pager = popen(command(), "we");
	if (!pager)
		return false;

	/* The pager has the keyboard, and may quit before the end. */
	signal(SIGINT, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	fwrite(text, 1, size, pager);
	status = pclose(pager);
	signal(SIGINT, SIG_DFL);
	return !WIFEXITED(status) ||
	       (WEXITSTATUS(status) | 1) != (CANNOT_RUN | 1);
}

void pager_show(void)
{
	if (!text)
		return;

	if (fits() || !page())
		fwrite(text, 1, size, stdout);
	fflush(stdout);
	g_clear_pointer(&text, free);
}
