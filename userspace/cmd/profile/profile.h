/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the profile command share. */
#ifndef CMD_PROFILE_PROFILE_H
#define CMD_PROFILE_PROFILE_H

#include <jansson.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/signalfd.h>

#include "cmd/message.h"
#include "record/events/config.h"
#include "record/output/output.h"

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
	VERB_LIST = 1 << 7,
	VERB_GET = 1 << 8,
	VERB_RESET = 1 << 9,
};

#define VERBS_RECORDING (VERB_START | VERB_RECORD | VERB_TOP)

struct options {
	struct record_config config; /* its name, and top's output, may be NULL */
	const char *user;
	const char *operand; /* mark's text, or what to list; may be NULL */
	bool json;
	bool calls; /* count calls, and take no samples */
};

/* options.c. @argv is the whole command line. Exits if that is wrong. */
void options_parse(struct options *options, enum verb verb, int argc,
		   char **argv);

/* usage.c */
void print_help(FILE *to);
void print_verb_help(enum verb verb);

/* Each returns the exit status. */
int run_start(struct options *options);
int run_record(struct options *options);
int run_stop(struct options *options);
int run_status(struct options *options);
int run_mark(struct options *options);
int run_snapshot(struct options *options);
int run_top(struct options *options);
int run_list(struct options *options);
int run_get(struct options *options);
int run_reset(struct options *options);

/* get.c. Writes and commits @output, and tells @to what it holds. */
struct collection;
bool save_calls(struct collection *collection, struct output *output,
		const struct record_config *config, FILE *to, GError **error);
void print_call_warnings(const struct collection *collection);

/* preload.c */
struct user;
int record_calls(const struct record_config *config, const struct user *user);

/* signals.c. Sets up what a writer of profiles needs, and remembers how it was. */
void signals_prepare(void);
void signals_restore(void);
/* Blocks all but those of job control, and returns a signalfd. */
int signals_catch(GError **error);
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

/* by_name.c. Appends to @pids, and says what it found. Several must be of one family. */
bool pids_by_name(const char *name, bool with_descendants, GArray *pids,
		  GError **error);

/* analyser.c */
#define ANALYSER "sprofalyze"
/* Its path, or NULL. The caller frees it. */
char *find_analyser(void);
/* Of an ended recording, if @to is a terminal. Nothing that goes wrong here is an error. */
void print_findings(FILE *to, const json_t *result);

/* flags.c. The options of the commands in enum verb: who takes each, and its help. */

/* An option with a letter goes by that. */
enum {
	OPT_ARGS = 256,
	OPT_BACKEND,
	OPT_CALLS,
	OPT_CGROUP,
	OPT_COVER,
	OPT_DELAY,
	OPT_DEPTH,
	OPT_DURATION,
	OPT_JIT,
	OPT_JSON,
	OPT_KEEP,
	OPT_MAX_FILES,
	OPT_MAX_SIZE,
	OPT_NAME,
	OPT_NMI,
	OPT_NO_WALL,
	OPT_ON_ROTATE,
	OPT_ROTATE,
	OPT_RTC,
	OPT_STALLS,
	OPT_USER,
	OPT_VERSION,
	OPT_WALL,
};

struct flag {
	const char *name;
	int key;
	unsigned int verbs;
	const char *value; /* NULL if it takes none; in brackets if optional */
	const char *help;
};

/* In the order of the help. An option may have a row for each meaning. NULL ends them. */
extern const struct flag all_flags[];

#endif
