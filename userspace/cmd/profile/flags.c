// SPDX-License-Identifier: GPL-2.0
#include "cmd/profile/profile.h"

#define TO_FILE (VERB_START | VERB_RECORD)
#define OF_OTHERS (VERB_START | VERB_TOP)

const struct flag all_flags[] = {
	{ "output", 'o', VERBS_RECORDING | VERB_SNAPSHOT, "FILE",
	  "write the profile here; an older one becomes FILE.old" },
	{ "frequency", 'f', VERBS_RECORDING, "HZ",
	  "samples a second on each CPU (default 997); perf's -F\n"
	  "is the same, and its -g is accepted" },
	{ "rtc", OPT_RTC, VERBS_RECORDING, NULL,
	  "-f is MINIX's rate code: 3 to 15, 65536/2^n Hz" },
	{ "event", 'e', VERBS_RECORDING, "EVENT,...",
	  "sample these, as in cycles,page-faults:u (default timer)\n"
	  "or probes: SUBSYSTEM:EVENT, kprobe:FUNCTION,\n"
	  "uprobe:BINARY:FUNCTION, sdt:BINARY:PROVIDER:NAME" },
	{ "period", 'c', VERBS_RECORDING, "N",
	  "sample a counter or probe once in N events" },
	{ "nmi", OPT_NMI, VERBS_RECORDING, NULL,
	  "sample from an NMI, to see code with interrupts off" },
	{ "stalls", OPT_STALLS, VERBS_RECORDING, "[=EVENT]",
	  "measure how much running time is waiting for memory" },
	{ "cover", OPT_COVER, TO_FILE, "GLOB,...",
	  "find which blocks of these kernel functions run, as in\n"
	  "'eventfd_*,ext4:*_write'; samples only if asked to" },
	{ "calls", OPT_CALLS, VERB_RECORD, NULL,
	  "count every call of a program that was built with\n"
	  "-finstrument-functions, into " DEFAULT_CALL_OUTPUT },
	{ "pid", 'p', OF_OTHERS, "PID,...",
	  "only these processes, by ID or by name, and their\n"
	  "descendants" },
	{ "cgroup", OPT_CGROUP, OF_OTHERS, "PATH",
	  "only this cgroup and those in it" },
	{ "cpu", 'C', VERBS_RECORDING, "CPUS", "only these CPUs, as in 0,2-5" },
	{ "wall", OPT_WALL, VERBS_RECORDING, NULL,
	  "record waits too (the default for record, -p and --keep)" },
	{ "no-wall", OPT_NO_WALL, VERBS_RECORDING, NULL,
	  "record only running time" },
	{ "args", OPT_ARGS, VERBS_RECORDING, NULL,
	  "store whole command lines, which may hold secrets" },
	{ "jit", OPT_JIT, VERBS_RECORDING, NULL,
	  "name Java and JavaScript functions: sets a command's\n"
	  "environment, and asks running JVMs for their names" },
	{ "backend", OPT_BACKEND, VERBS_RECORDING | VERB_LIST, "NAME",
	  "module, or perf for perf events (default auto: the\n"
	  "module if it can be used)" },
	{ "memory", 'm', VERBS_RECORDING, "SIZE",
	  "buffer over all CPUs; a bare number is MiB (default 64M,\n"
	  "16M up to 250 Hz, and at least 1M for each CPU)" },
	{ "depth", OPT_DEPTH, VERBS_RECORDING, "N",
	  "most user frames in a stack (default 1024)" },
	{ "delay", OPT_DELAY, VERBS_RECORDING, "TIME",
	  "begin sampling after TIME, as in 500ms, 10s or 1h30m" },
	{ "duration", OPT_DURATION, VERBS_RECORDING, "TIME",
	  "stop after sampling for TIME" },
	{ "max-size", OPT_MAX_SIZE, VERBS_RECORDING, "SIZE",
	  "end the file once it has reached SIZE" },
	{ "keep", OPT_KEEP, TO_FILE, "TIME",
	  "hold only the latest TIME, in --max-size of memory\n"
	  "(default 256M); 'snapshot' and the end save it" },
	{ "rotate", OPT_ROTATE, TO_FILE, "TIME",
	  "begin another file every TIME, named FILE-DATE" },
	{ "max-files", OPT_MAX_FILES, TO_FILE, "N",
	  "with --rotate, remove all but the latest N files" },
	{ "on-rotate", OPT_ON_ROTATE, TO_FILE, "PROGRAM",
	  "run PROGRAM with each finished file as its argument" },
	{ "user", OPT_USER, VERB_RECORD, "USER",
	  "run COMMAND as USER, not as who called sudo" },
	{ "memory", 'm', VERB_GET, "SIZE",
	  "most data to take; a bare number is MiB (default 64M)" },
	{ "output", 'o', VERB_GET, "FILE",
	  "default " DEFAULT_CALL_OUTPUT "; an older one becomes FILE.old" },
	{ "pid", 'p', VERB_GET | VERB_RESET, "PID,...",
	  "only these processes, by ID or by name" },
	{ "json", OPT_JSON, VERB_LIST, NULL, "print JSON, for programs" },
	{ "name", OPT_NAME, ~(VERB_LIST | VERB_GET | VERB_RESET), "NAME",
	  "tells recordings apart that run side by side" },
	{ "help", 'h', ~0U, NULL, "show this" },
	{ "version", OPT_VERSION, ~0U, NULL, "show the version" },
	{}
};
