// SPDX-License-Identifier: GPL-2.0
/* profile: records where a machine, or a command, spends its time. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/message.h"
#include "cmd/profile/profile.h"
#include "helper/fork_server.h"

static const struct {
	const char *name;
	enum verb verb;
	int (*run)(struct options *options);
} commands[] = {
	{ "start", VERB_START, run_start },
	{ "stop", VERB_STOP, run_stop },
	{ "status", VERB_STATUS, run_status },
	{ "record", VERB_RECORD, run_record },
	{ "mark", VERB_MARK, run_mark },
	{ "snapshot", VERB_SNAPSHOT, run_snapshot },
	{ "top", VERB_TOP, run_top },
	{ "list", VERB_LIST, run_list },
	{ "get", VERB_GET, run_get },
	{ "reset", VERB_RESET, run_reset },
};

/* Or the profile could become descriptor 2, and get messages written into it. */
static void fill_standard_streams(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			die(EXIT_FAILURE, "cannot open /dev/null");
}

static int dispatch(int argc, char **argv)
{
	static struct options options;

	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") ||
	    !strcmp(argv[1], "help")) {
		print_help(stdout);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[1], "--version")) {
		help_print_version();
		return EXIT_SUCCESS;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		if (strcmp(argv[1], commands[i].name))
			continue;
		options_parse(&options, commands[i].verb, argc, argv);
		return commands[i].run(&options);
	}
	die(EXIT_USAGE,
	    "'%s' is not a command; use start, stop, status, snapshot, mark, record, top, list, get or reset",
	    argv[1]);
}

int main(int argc, char **argv)
{
	int status;

	fork_server_main();
	g_set_prgname("profile");
	exit_when_out_of_memory(g_strcmp0(argv[1], "record") ?
					EXIT_FAILURE :
					EXIT_RECORD_FAILED);
	fill_standard_streams();
	status = dispatch(argc, argv);
	fork_server_stop();
	if (fflush(stdout))
		die(EXIT_FAILURE, "cannot write the output: %s",
		    g_strerror(errno));
	return status;
}
