/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the profile command share. */
#ifndef CMD_PROFILE_PROFILE_H
#define CMD_PROFILE_PROFILE_H

#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>

#include "cmd/defaults.h"
#include "cmd/message.h"
#include "record/config.h"

/* As env and timeout have them; all other statuses are the command's. */
#define EXIT_RECORD_FAILED 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

enum verb {
	VERB_START = 1 << 0,
	VERB_RECORD = 1 << 1,
	VERB_STOP = 1 << 2,
	VERB_STATUS = 1 << 3,
	VERB_MARK = 1 << 4,
	VERB_TOP = 1 << 5,
	VERB_SNAPSHOT = 1 << 6,
};

#define VERBS_RECORDING (VERB_START | VERB_RECORD | VERB_TOP)

struct options {
	struct record_config config; /* its name, and top's output, may be NULL */
	const char *user;
	const char *mark;
	bool calls; /* count calls, and take no samples */
};

/* options.c. @argv is the whole command line. Exits if that is wrong. */
void options_parse(struct options *options, enum verb verb, int argc,
		   char **argv);
/* Appends to @pids, which holds uint32_t. */
bool parse_pids(const char *text, GArray *pids, GError **error);

/* usage.c */
void print_help(FILE *to);
void print_verb_help(enum verb verb);
void print_version(void);
/* For a command that GLib parses: its options, its help, and --version. */
void describe_command(GOptionContext *context, const GOptionEntry *entries,
		      const char *summary, const char *examples);

/* Each returns the exit status. */
int run_start(struct options *options);
int run_record(struct options *options);
int run_stop(struct options *options);
int run_status(struct options *options);
int run_mark(struct options *options);
int run_snapshot(struct options *options);
int run_top(struct options *options);

/* These parse the whole command line themselves. */
int run_list(char **argv);
int run_get(char **argv);
int run_reset(char **argv);

/* preload.c */
struct user;
int record_calls(const struct record_config *config, const struct user *user);

/* signals.c. Sets up what a writer of profiles needs, and remembers how it was. */
void signals_prepare(void);
void signals_restore(void);
/* Blocks all but those of job control, and returns a signalfd. */
int signals_catch(void);
/* Waits for one. False if it is nothing to act on. */
bool signals_read(int signals, struct signalfd_siginfo *info);
/* Whether it is one of those with which a program is ended. */
bool signals_mean_stop(int number);
/* Returns only if that signal ends no process, as in the first of a PID namespace. */
void signals_die_of(int number);

/* summary.c. Of an ended recording; false if it failed. */
bool print_summary(FILE *to, const json_t *result);
void print_status(const json_t *status);
void print_snapshot(FILE *to, const json_t *saved);
/* @remarks are an output's, or NULL. */
void print_remarks(const GPtrArray *remarks);

#endif
