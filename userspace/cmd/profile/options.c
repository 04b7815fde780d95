// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/portable.h"
#include "cmd/message.h"
#include "cmd/profile/profile.h"
#include "helper/user.h"
#include "record/capture/backend.h"
#include "record/control/registry.h"
#include "record/kcov/kcov.h"

#define DEFAULT_FREQUENCY 997
#define MAX_MARK 200

/* MINIX programs the real-time clock with a code n, for 65536 / 2^n Hz. */
#define RTC_FASTEST 3
#define RTC_SLOWEST 15
#define RTC_DEFAULT 6
#define RTC_HZ(code) (65536U >> (code))

#define LETTERS ":C:c:e:F:f:ghm:o:p:"
#define OPERAND 1 /* what getopt returns for one, if asked to with "-" */

struct parser {
	struct options *options;
	enum verb verb;
	const char *verb_name;
	const char *frequency;
	bool rtc;
	bool chose_wall;
	const char *sampling_flag; /* one that --calls has no use for */
};

static bool parse_number(const char *text, const char *what, uint32_t *number,
			 GError **error)
{
	guint64 value;

	if (!g_ascii_string_to_unsigned(text, 10, 1, INT32_MAX, &value, NULL))
		return fail(error, "'%s' is not %s", text, what);
	*number = value;
	return true;
}

/* Spaces and newlines separate too, as pidof and pgrep print them. */
static bool parse_pids(const char *text, GArray *pids, GError **error)
{
	g_auto(GStrv) words = g_strsplit_set(text, "\n ", -1);

	for (char **word = words; *word; word++) {
		uint32_t pid;

		if (!**word)
			continue;
		if (!parse_number(*word,
				  "a process ID; write them like 412,977", &pid,
				  error))
			return false;
		g_array_append_val(pids, pid);
	}
	return true;
}

static bool take_processes(const struct parser *parser, const char *text,
			   GError **error)
{
	GArray *pids = parser->options->config.pids;
	g_auto(GStrv) items = g_strsplit(text, ",", -1);
	guint before = pids->len;

	for (char **item = items; *item; item++) {
		bool is_name = (*item)[strspn(*item, G_CSET_DIGITS "\n ")];

		if (is_name ?
			    !pids_by_name(*item, parser->verb & VERBS_RECORDING,
					  pids, error) :
			    !parse_pids(*item, pids, error))
			return false;
	}
	return pids->len > before ||
	       fail(error,
		    "-p names no process; give a name, or IDs like 412,977");
}

static bool above_zero(uint64_t value, const char *flag, GError **error)
{
	return value || fail(error, "%s must be above zero", flag);
}

static bool take_cpus(struct record_config *config, const char *text,
		      GError **error)
{
	if (config->cpu_list)
		return fail(error, "give -C once, with a list like 0,2-5");
	config->cpu_list = text;
	return units_parse_cpus(text, config->cpus, error);
}

static bool take_period(struct record_config *config, const char *text,
			GError **error)
{
	return g_ascii_string_to_unsigned(text, 10, 1, INT64_MAX,
					  &config->period, NULL) ||
	       fail(error,
		    "'%s' is not a period; give a number of events, like 100000",
		    text);
}

static bool take_stalls(struct record_config *config, const char *text,
			GError **error)
{
	GArray *events =
		config->stall_events ?:
			g_array_new(false, false, sizeof(struct event));
	const struct event *event;

	config->stall_events = g_array_set_size(events, 0);
	if (!text)
		return true;
	if (!events_parse(text, events, error))
		return false;
	event = &g_array_index(events, struct event, 0);
	return (events->len == 1 && event->source == SPROF_SOURCE_COUNTER &&
		!event->flags && !event_is_software(event)) ||
	       fail(error,
		    "--stalls takes one hardware counter with no modifier, as in --stalls=r140014a3");
}

/* The recorder runs it later, and from another directory. */
static bool take_program(struct record_config *config, const char *text,
			 GError **error)
{
	g_autofree char *found = g_find_program_in_path(text);
	g_autofree char *here = g_get_current_dir();

	g_free(config->on_rotate);
	/* An older GLib leaves a relative path as it is. */
	config->on_rotate = found && !g_path_is_absolute(found) ?
				    g_build_filename(here, found, NULL) :
				    g_steal_pointer(&found);
	return config->on_rotate ||
	       fail(error,
		    "--on-rotate: '%s' is no program that can be run; give its path, and put any arguments in a script",
		    text);
}

/* The recorder looks at the time twice a second. */
static bool take_stretch(const char *text, const char *flag, uint64_t *time,
			 GError **error)
{
	return units_parse_time(text, time, error) &&
	       (*time >= NS_PER_S ||
		fail(error, "%s must be at least 1s", flag));
}

static bool take_option(struct parser *parser, int key, const char *text,
			GError **error)
{
	struct record_config *config = &parser->options->config;

	switch (key) {
	case 'C':
		return take_cpus(config, text, error);
	case 'c':
		return take_period(config, text, error);
	case 'e':
		return events_parse(text, config->events, error);
	case 'f':
		parser->frequency = text;
		config->chose_frequency = true;
		return true;
	case 'm':
		return units_parse_size(text, &config->memory, error) &&
		       above_zero(config->memory, "the size for -m", error);
	case 'o':
		config->output = text;
		config->chose_output = true;
		return *text || fail(error, "-o needs the name of a file");
	case 'p':
		return take_processes(parser, text, error);
	case OPT_BACKEND:
		return backend_parse(text, &config->backend, error);
	case OPT_CALLS:
		parser->options->calls = true;
		return true;
	case OPT_CGROUP:
		if (config->cgroup)
			return fail(
				error,
				"give --cgroup once; name a cgroup above both, and tell them apart with 'sprofalyze --cgroup'");
		config->cgroup = text;
		return true;
	case OPT_COVER:
		if (!config->cover)
			config->cover = g_ptr_array_new_with_free_func(g_free);
		return kcov_parse(text, config->cover, error);
	case OPT_DELAY:
		return units_parse_time(text, &config->delay, error);
	case OPT_DEPTH:
		return parse_number(
			text, "a depth; give a number of frames, like 1024",
			&config->depth, error);
	case OPT_DURATION:
		return units_parse_time(text, &config->duration, error) &&
		       above_zero(config->duration, "--duration", error);
	case OPT_JIT:
		config->jit = true;
		return true;
	case OPT_JSON:
		parser->options->json = true;
		return true;
	case OPT_KEEP:
		return take_stretch(text, "--keep", &config->keep, error);
	case OPT_MAX_FILES:
		return parse_number(text, "a number of files; give one like 60",
				    &config->max_files, error);
	case OPT_MAX_SIZE:
		return units_parse_size(text, &config->max_size, error) &&
		       above_zero(config->max_size, "--max-size", error);
	case OPT_NAME:
		config->name = text;
		return registry_check_name(text, error);
	case OPT_NMI:
		config->nmi = true;
		return true;
	case OPT_ARGS:
		config->args = true;
		return true;
	case OPT_NO_WALL:
	case OPT_WALL:
		config->wall = key == OPT_WALL;
		parser->chose_wall = true;
		return true;
	case OPT_ON_ROTATE:
		return take_program(config, text, error);
	case OPT_ROTATE:
		return take_stretch(text, "--rotate", &config->rotate, error);
	case OPT_RTC:
		parser->rtc = true;
		config->chose_frequency = true;
		return true;
	case OPT_STALLS:
		return take_stalls(config, text, error);
	case OPT_USER:
		parser->options->user = text;
		return true;
	case OPT_VERSION:
		help_print_version();
		exit(EXIT_SUCCESS);
	}
	print_verb_help(parser->verb);
	exit(EXIT_SUCCESS);
}

static bool settle_frequency(const struct parser *parser, GError **error)
{
	uint32_t *hz = &parser->options->config.frequency;
	uint32_t value = parser->rtc ? RTC_DEFAULT : DEFAULT_FREQUENCY;
	bool is_code;

	if (parser->frequency &&
	    !parse_number(parser->frequency,
			  "a rate; give samples a second, like 997", &value,
			  error))
		return false;
	is_code = value >= RTC_FASTEST && value <= RTC_SLOWEST;
	if (parser->rtc && !is_code)
		return fail(
			error,
			"with --rtc, -f is a rate code from %d to %d; leave --rtc out to give Hz",
			RTC_FASTEST, RTC_SLOWEST);
	if (!parser->rtc && is_code)
		complain(
			"-f %u is %u samples a second; for MINIX's rate code %u (%u Hz), add --rtc",
			value, value, value, RTC_HZ(value));
	*hz = parser->rtc ? RTC_HZ(value) : value;
	return true;
}

static bool check_period(const struct record_config *config, GError **error)
{
	bool used = !config->period || config->stall_events;

	for (guint i = 0; i < config->events->len; i++)
		used |= event_counts(
			&g_array_index(config->events, struct event, i));
	return used ||
	       fail(error,
		    "-c is the period of a counter or a probe; name one with -e, or give the timer's rate with -f");
}

/* Waits are time, so they come unasked only where time is of interest. */
static bool is_about_time(const struct record_config *config)
{
	return !config->events->len || config->nmi || config->stall_events ||
	       events_find(config->events, "timer");
}

static bool settle_wall(const struct parser *parser, GError **error)
{
	struct record_config *config = &parser->options->config;

	if (!parser->chose_wall)
		config->wall = (config->command || config->pids->len ||
				config->keep) &&
			       !config->cpu_list && is_about_time(config) &&
			       config_takes_samples(config);
	if (config->args && !config->wall)
		return fail(
			error,
			"arguments are recorded along with waits; add --wall, or leave out --args");
	return !config->wall || !config->cpu_list ||
	       fail(error,
		    "a waiting thread is on no CPU, so --wall cannot go with -C; leave one out");
}

static bool take_environment(struct record_config *config, GError **error)
{
	const char *name = getenv("SPROF_BACKEND");

	if (!name || !*name || backend_parse(name, &config->backend, NULL))
		return true;
	return fail(
		error,
		"SPROF_BACKEND names no back end; set it to module, perf or auto");
}

static bool settle_calls(const struct parser *parser, GError **error)
{
	if (!parser->options->calls)
		return true;
	if (is_portable())
		return fail(
			error,
			"--calls needs libcprof, which the portable programs lack; install sprof");
	if (!parser->options->config.chose_output)
		parser->options->config.output = DEFAULT_CALL_OUTPUT;
	return !parser->sampling_flag ||
	       fail(error, "--%s is for sampling; leave out it or --calls",
		    parser->sampling_flag);
}

static bool check_always_on(const struct record_config *config, GError **error)
{
	if (config->keep && config->rotate)
		return fail(
			error,
			"--keep holds samples in memory and --rotate writes them all; leave one out, or run two recordings with --name");
	if (config->cover && (config->keep || config->rotate))
		return fail(
			error,
			"--cover sees only the first time that a block runs, so it cannot go with --%s; leave one out",
			config->keep ? "keep" : "rotate");
	return config->rotate || !(config->max_files || config->on_rotate) ||
	       fail(error, "--%s is for a series of files; add --rotate TIME",
		    config->max_files ? "max-files" : "on-rotate");
}

static const struct flag *flag_of(int key)
{
	const struct flag *flag = all_flags;

	while (flag->key != key)
		flag++;
	return flag;
}

/* getopt takes these, but any new option could break a script that used one. */
static bool is_abbreviated(const char *word, int key)
{
	return g_str_has_prefix(word, "--") &&
	       !g_str_has_prefix(word + 2, flag_of(key)->name);
}

static bool check_verb(struct parser *parser, int key, GError **error)
{
	const char *name = flag_of(key)->name;

	if (key != OPT_CALLS && key != OPT_USER && key != 'o')
		parser->sampling_flag = name;
	for (const struct flag *flag = all_flags; flag->name; flag++)
		if (flag->key == key && flag->verbs & parser->verb)
			return true;
	return fail(error, "'%s' does not take --%s; see 'profile %s --help'",
		    parser->verb_name, name, parser->verb_name);
}

static bool take_mark(struct options *options, char **words, GError **error)
{
	const char *text = words[0];

	if (!text || !*text || words[1])
		return fail(
			error,
			"'mark' needs one text, as in: profile mark 'warmed up'");
	if (strlen(text) > MAX_MARK || !g_utf8_validate(text, -1, NULL))
		return fail(error, "a mark is at most %d bytes of UTF-8",
			    MAX_MARK);
	if (strchr(text, ','))
		return fail(
			error,
			"a comma parts the ends of --time, so a mark cannot have one; leave it out");
	options->operand = text;
	return true;
}

static bool take_operands(struct parser *parser, char **words, GError **error)
{
	if (parser->verb == VERB_MARK)
		return take_mark(parser->options, words, error);
	if (parser->verb == VERB_LIST) {
		parser->options->operand = words[0];
		return !words[0] || !words[1] ||
		       fail(error,
			    "'list' takes one binary or pattern; quote a pattern, as in 'sched:*'");
	}
	return !words[0] ||
	       fail(error,
		    "'%s' takes only options, not '%s'; see 'profile %s --help'",
		    parser->verb_name, words[0], parser->verb_name);
}

static GArray *list_options(void)
{
	GArray *known = g_array_new(true, false, sizeof(struct option));

	for (const struct flag *flag = all_flags; flag->name; flag++) {
		struct option option = { .name = flag->name, .val = flag->key };

		if (flag->value)
			option.has_arg = *flag->value == '[' ?
						 optional_argument :
						 required_argument;
		g_array_append_val(known, option);
	}
	return known;
}

/* @argv begins with the verb. */
static bool take_arguments(struct parser *parser, int argc, char **argv,
			   GError **error)
{
	g_autoptr(GArray) known = list_options();
	/* Options may follow an operand, unless it begins a command. */
	const char *letters = parser->verb != VERB_RECORD ? "-" LETTERS :
							    "+" LETTERS;
	g_autoptr(GPtrArray) texts = g_ptr_array_new();

	for (;;) {
		const char *word = argv[optind];
		int key = getopt_long(argc, argv, letters,
				      (struct option *)known->data, NULL);

		if (key < 0)
			break;
		/* perf's ways to give the rate, and to ask for the stacks that are always taken. */
		if (key == 'F')
			key = 'f';
		if (key == 'g' && parser->verb & VERBS_RECORDING)
			continue;
		if (key == ':')
			return fail(error,
				    "%s needs a value; see 'profile %s --help'",
				    word, argv[0]);
		if (key == '?' || key == 'g' ||
		    (key != OPERAND && is_abbreviated(word, key)))
			return fail(
				error,
				"unknown option '%s'; see 'profile %s --help'",
				word, argv[0]);
		if (key == OPERAND)
			g_ptr_array_add(texts, optarg);
		else if (!check_verb(parser, key, error) ||
			 !take_option(parser, key, optarg, error))
			return false;
	}
	if (parser->verb != VERB_RECORD) {
		while (optind <= argc)
			g_ptr_array_add(texts, argv[optind++]);
		return take_operands(parser, (char **)texts->pdata, error);
	}
	parser->options->config.command = argv + optind;
	return optind < argc ||
	       fail(error,
		    "'record' needs a command, as in 'profile record -- make'");
}

void options_parse(struct options *options, enum verb verb, int argc,
		   char **argv)
{
	struct parser parser = { .options = options,
				 .verb = verb,
				 .verb_name = argv[1] };
	struct record_config *config = &options->config;
	GError *error = NULL;

	*config = (struct record_config){
		.output = verb == VERB_TOP ? NULL : DEFAULT_OUTPUT,
		.depth = RECORD_DEFAULT_DEPTH,
		.events = g_array_new(false, false, sizeof(struct event)),
		.pids = g_array_new(false, false, sizeof(uint32_t)),
		.argv = argv,
		.tell = complain,
	};
	if ((verb & (VERBS_RECORDING | VERB_LIST) &&
	     !take_environment(config, &error)) ||
	    !take_arguments(&parser, argc - 1, argv + 1, &error) ||
	    !settle_calls(&parser, &error) ||
	    (config->cgroup &&
	     !cgroup_find(config->cgroup, &config->cgroup_id, &error)) ||
	    !check_always_on(config, &error) ||
	    !settle_frequency(&parser, &error) ||
	    !check_period(config, &error) || !settle_wall(&parser, &error) ||
	    (verb & (VERBS_RECORDING | VERB_SNAPSHOT | VERB_GET | VERB_RESET) &&
	     !user_behind_sudo(&config->owner, &config->group, &error)))
		die(verb == VERB_RECORD ? EXIT_RECORD_FAILED : EXIT_USAGE, "%s",
		    error->message);
}
