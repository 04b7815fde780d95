// SPDX-License-Identifier: GPL-2.0
/* --help. */

#include "cmd/profile/profile.h"

#define HELP_COLUMN 24

static const struct {
	enum verb verb;
	const char *usage, *summary, *examples;
} pages[] = {
	{ VERB_START, "start [OPTION]...",
	  "Samples the whole system in the background, into " DEFAULT_OUTPUT
	  ".",
	  "  sudo profile start; sleep 10; sudo profile stop; sprofalyze\n"
	  "  sudo profile start -p nginx --duration 30s\n"
	  "  sudo profile start --keep 1m\n"
	  "  sudo profile start -f 99 --rotate 1m --max-files 60 -o /var/tmp/web\n" },
	{ VERB_STOP, "stop [--name NAME]",
	  "Ends a recording, and returns when its file is complete.",
	  "  sudo profile stop\n"
	  "  sudo profile stop --name web\n" },
	{ VERB_STATUS, "status [--name NAME]",
	  "Shows the recordings that run, and those that have ended by themselves.",
	  "  sudo profile status\n"
	  "  sudo profile status --name web\n" },
	{ VERB_SNAPSHOT, "snapshot [-o FILE] [--name NAME]",
	  "Saves what a recording with --keep holds, into " DEFAULT_OUTPUT
	  ". It goes on.",
	  "  sudo profile start --keep 1m\n"
	  "  sudo profile snapshot -o stall.out; sprofalyze -i stall.out\n" },
	{ VERB_RECORD, "record [OPTION]... -- COMMAND [ARGUMENT]...",
	  "Runs a command and samples it, with its children, into " DEFAULT_OUTPUT
	  ".",
	  "  sudo profile record -o build.out -- make -j8\n"
	  "  sudo profile record -e cycles,instructions -- ./solver\n"
	  "  sudo profile record --cover 'eventfd_*' -- ./test; sprofalyze coverage\n"
	  "  profile record --calls -- ./app; cprofalyze\n" },
	{ VERB_MARK, "mark TEXT [--name NAME]",
	  "Labels this moment of a running recording.",
	  "  sudo profile mark warm\n"
	  "  sudo profile stop; sprofalyze --time warm,\n" },
	{ VERB_TOP, "top [OPTION]...",
	  "Shows the system's hottest functions live. Only -o keeps a file.",
	  "  sudo profile top\n"
	  "  sudo profile top -p nginx -o nginx.out\n" },
	{ VERB_LIST, "list [--json] [BINARY | PATTERN]",
	  "Shows what -e can name: this machine's events, the SDT probes of a program or\n"
	  "library, or the tracepoints that match a pattern such as 'sched:*'.",
	  "  sudo profile list\n"
	  "  sudo profile list 'sched:*'\n"
	  "  profile list libstdc++.so.6\n" },
	{ VERB_GET, "get [OPTION]...",
	  "Saves the calls of your instrumented processes, live or ended.",
	  "  ./app; profile get; cprofalyze\n"
	  "  profile get -p \"$(pgrep -d, server)\" -o server.out\n" },
	{ VERB_RESET, "reset [-p PID,...]",
	  "Zeroes your live instrumented processes, and forgets the ended ones.",
	  "  profile reset; ./load; profile get\n"
	  "  profile reset -p \"$(pgrep -d, server)\"\n" },
};

void print_help(FILE *to)
{
	fputs("Usage: profile COMMAND [OPTION]...\n"
	      "Records where a machine, or a command, spends its time.\n"
	      "\n"
	      "Commands:\n"
	      "  start     sample the system, in the background\n"
	      "  stop      end a recording, and complete its file\n"
	      "  status    show the recordings\n"
	      "  snapshot  save the latest stretch of a recording with --keep\n"
	      "  mark      label this moment, for sprofalyze --time\n"
	      "  record    sample a command and its children\n"
	      "  top       watch the system live\n"
	      "  list      show events, SDT probes or tracepoints\n"
	      "  get       save the calls that libcprof has counted\n"
	      "  reset     count calls from zero again\n"
	      "\n"
	      "Options:\n"
	      "  -h, --help     show this; after a command, show that command's options\n"
	      "      --version  show the version\n"
	      "\n"
	      "Examples:\n"
	      "  sudo profile start; sleep 10; sudo profile stop; sprofalyze\n"
	      "  sudo profile record -o build.out -- make -j8\n"
	      "  sudo profile start --keep 1m; ./load; sudo profile snapshot -o stall.out\n"
	      "  sudo profile start --rotate 1m --max-files 60 --on-rotate ./upload\n"
	      "  profile record --calls -- ./app; cprofalyze\n",
	      to);
}

static void print_flag(const struct flag *flag)
{
	g_auto(GStrv) lines = g_strsplit(flag->help, "\n", -1);
	int column = flag->key < OPT_ARGS ? printf("  -%c, ", flag->key) :
					    printf("      ");

	column += printf("--%s%s%s", flag->name,
			 flag->value && *flag->value != '[' ? " " : "",
			 flag->value ?: "");
	if (column + 1 >= HELP_COLUMN) {
		putchar('\n');
		column = 0;
	}
	for (char **line = lines; *line; line++, column = 0)
		printf("%*s%s\n", HELP_COLUMN - column, "", *line);
}

void print_verb_help(enum verb verb)
{
	size_t i = 0;

	while (pages[i].verb != verb)
		i++;
	printf("Usage: profile %s\n%s\n\nOptions:\n", pages[i].usage,
	       pages[i].summary);
	for (const struct flag *flag = all_flags; flag->name; flag++)
		if (flag->verbs & verb)
			print_flag(flag);
	printf("\nExamples:\n%s", pages[i].examples);
}
