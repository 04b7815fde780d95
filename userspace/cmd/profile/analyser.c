// SPDX-License-Identifier: GPL-2.0
/*
 * The findings that close a recording. They come from sprofalyze, which reads the debug
 * information of whatever was profiled, so it runs without privileges and without the terminal.
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/profile/profile.h"
#include "helper/user.h"

/* Beyond these, the user is only told what to type. */
#define LARGEST_FILE (8 * MIB)
#define CPU_MS 500
#define PATIENCE_MS 5000 /* for a file system that hangs */

#define LONGEST_TEXT 4096
#define LEAST_COLUMNS 40

/* Reads root's profiles. Daemons that run as "nobody" could trace a process of that user. */
#define UNUSED_ID 65533

/* The analyser's command to type next ends so, as it reads standard input. */
#define OF_STDIN " -\n"

char *find_analyser(void)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *directory = g_path_get_dirname(self ?: "/");
	g_autofree char *beside = g_build_filename(directory, ANALYSER, NULL);

	return g_find_program_in_path(beside) ?:
						g_find_program_in_path(ANALYSER);
}

static bool become_reader(const struct stat *profile)
{
	struct user user = { .uid = UNUSED_ID, .gid = UNUSED_ID };

	if (geteuid())
		return true;
	if (profile->st_uid)
		user_by_id(&user, profile->st_uid,
			   profile->st_gid ?: UNUSED_ID);
	return user_become(&user) && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}

struct run {
	int program; /* opened beforehand, as that user may not reach its directory */
	int profile;
	struct stat status; /* the profile's */
	int columns;
};

static G_NORETURN void execute(const struct run *run, int output)
{
	struct itimerval limit = { .it_value.tv_usec = CPU_MS * 1000L };
	g_autofree char *width = g_strdup_printf("--width=%d", run->columns);
	const char *const argv[] = { ANALYSER, "--brief", width, "-", NULL };
	int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	long descriptors = MIN(sysconf(_SC_OPEN_MAX), 4096);
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPROF, SIG_DFL);
	unsetenv("DEBUGINFOD_URLS");
	for (int fd = STDERR_FILENO + 1; fd < descriptors; fd++)
		fcntl(fd, F_SETFD, FD_CLOEXEC);
	/* It is killed when the pipe ends, so a spare end stays open until it exits. */
	fcntl(output, F_SETFD, 0);
	if (setsid() >= 0 && dup2(run->profile, STDIN_FILENO) >= 0 &&
	    dup2(output, STDOUT_FILENO) >= 0 &&
	    dup2(null, STDERR_FILENO) >= 0 && become_reader(&run->status) &&
	    !setitimer(ITIMER_PROF, &limit, NULL))
		fexecve(run->program, (char **)argv, environ);
	_exit(EXIT_CANNOT_RUN);
}

/* False if the end does not come in time. */
static bool read_all(int fd, GString *text)
{
	int64_t deadline = g_get_monotonic_time() / 1000 + PATIENCE_MS;
	struct pollfd waiting = { .fd = fd, .events = POLLIN };

	while (text->len < LONGEST_TEXT) {
		int64_t left = deadline - g_get_monotonic_time() / 1000;
		char buffer[512];
		ssize_t size;

		if (left <= 0 || poll(&waiting, 1, (int)left) <= 0)
			return false;
		size = read(fd, buffer, sizeof(buffer));
		if (size <= 0)
			return !size;
		g_string_append_len(text, buffer, size);
	}
	return false;
}

static bool is_printable(const GString *text)
{
	if (!g_utf8_validate_len(text->str, text->len, NULL))
		return false;
	for (const char *at = text->str; *at; at = g_utf8_next_char(at))
		if (*at != '\n' && g_unichar_iscntrl(g_utf8_get_char(at)))
			return false;
	return true;
}

/* Whether @text is all of the findings, which end in the command. */
static bool analyse(const struct run *run, GString *text)
{
	bool whole = false;
	int ends[2];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return false;
	child = fork();
	if (!child)
		execute(run, ends[1]);
	close(ends[1]);
	if (child > 0) {
		whole = read_all(ends[0], text);
		kill(child, SIGKILL);
		waitpid(child, NULL, whole ? 0 : WNOHANG);
	}
	close(ends[0]);
	return whole && is_printable(text) &&
	       g_str_has_suffix(text->str, OF_STDIN);
}

/* " FILE" as the user would type it here, or "" for the default. */
static char *spell_file(const char *path)
{
	g_autofree char *here = g_get_current_dir();
	g_autofree char *directory = g_path_get_dirname(path);
	g_autofree char *base = g_path_get_basename(path);
	bool near = !strcmp(directory, here) && *base != '-' &&
		    strchr(base, '.');
	g_autofree char *printable = text_printable(near ? base : path);
	g_autofree char *quoted = text_for_shell(printable);

	return near && !strcmp(base, DEFAULT_OUTPUT) ?
		       g_strdup("") :
		       g_strconcat(" ", quoted, NULL);
}

static void print_for_file(FILE *to, const char *path, struct run *run)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree char *program = find_analyser();
	g_autofree char *file = spell_file(path);

	run->program = program ? open(program, O_PATH | O_CLOEXEC) : -1;
	if (run->program < 0)
		return;
	if (run->status.st_size <= (off_t)LARGEST_FILE && analyse(run, text))
		g_string_truncate(text, text->len - strlen(OF_STDIN));
	else
		g_string_assign(text, "Next:     " ANALYSER);
	fprintf(to, "%s%s\n", text->str, file);
	fflush(to);
	close(run->program);
}

void print_findings(FILE *to, const json_t *result)
{
	const char *path = json_string_value(json_object_get(result, "file"));
	struct winsize size;
	struct run run;

	if (!path || ioctl(fileno(to), TIOCGWINSZ, &size) ||
	    json_object_get(result, "series") ||
	    !(json_integer_value(json_object_get(result, "kept")) ||
	      json_integer_value(json_object_get(result, "waits"))) ||
	    !g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return;
	run.columns = size.ws_col ? MAX(size.ws_col, LEAST_COLUMNS) : 80;
	run.profile =
		open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (run.profile < 0)
		return;
	if (!fstat(run.profile, &run.status) && S_ISREG(run.status.st_mode))
		print_for_file(to, path, &run);
	close(run.profile);
}
