// SPDX-License-Identifier: GPL-2.0
#include "record/control/registry.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/text.h"
#include "record/cleanup.h"
#include "record/control/directory.h"

#define MAX_NAME 64

bool registry_check_name(const char *name, GError **error)
{
	size_t length =
		strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-");

	return (length && length <= MAX_NAME && !name[length] &&
		*name != '.') ||
	       fail(error,
		    "'%s' cannot name a recording; use up to %d letters, digits, '-', '_' and inner dots",
		    name, MAX_NAME);
}

int registry_lock(GError **error)
{
	int fd = control_directory_open(error);

	if (fd < 0 || !flock(fd, LOCK_EX))
		return fd;
	fail_errno(error, "cannot lock %s", control_directory_path());
	close(fd);
	return -1;
}

static struct sockaddr_un socket_address(const char *name)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "%s/%s.sock",
		 control_directory_path(), name);
	return address;
}

/* Under the lock. Returns a socket or -errno, and clears a dead one away. */
static int open_socket(const char *name, bool listening)
{
	struct sockaddr_un address = socket_address(name);
	struct sockaddr *generic = (struct sockaddr *)&address;
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC,
			0);
	int code;

	if (fd < 0)
		return -errno;
	if (listening ? !bind(fd, generic, sizeof(address)) &&
				!listen(fd, SOMAXCONN) :
			!connect(fd, generic, sizeof(address)))
		return fd;
	code = errno;
	close(fd);
	if (code != ECONNREFUSED)
		return -code;
	unlink(address.sun_path);
	return -ENOENT;
}

static int reach(const char *name, bool claim, GError **error)
{
	int lock = registry_lock(error), fd;

	if (lock < 0)
		return -1;
	fd = open_socket(name, false);
	if (claim) {
		if (fd >= 0)
			close(fd);
		fd = open_socket(name, true);
	}
	close(lock);
	if (fd >= 0)
		return fd;
	errno = -fd;
	if (errno != EADDRINUSE)
		fail_errno(error, "cannot use the socket of recording '%s'",
			   name);
	else if (!strcmp(name, REGISTRY_DEFAULT_NAME))
		fail(error,
		     "a recording is already running; end it with 'profile stop', or give this one a --name");
	else
		fail(error,
		     "recording '%s' is already running; end it with 'profile stop --name %s', or choose another --name",
		     name, name);
	return -1;
}

int registry_claim(const char *name, GError **error)
{
	static struct sockaddr_un address;
	sigset_t all, before;
	int listener;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	listener = reach(name, true, error);
	if (listener >= 0) {
		address = socket_address(name);
		cleanup_set(CLEANUP_SOCKET, AT_FDCWD, address.sun_path);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	return listener;
}

int registry_connect(const char *name, GError **error)
{
	return reach(name, false, error);
}

/* Needs no lock: until the listener closes, nobody else touches the name. */
void registry_release(const char *name, int listener)
{
	struct sockaddr_un address = socket_address(name);

	cleanup_set(CLEANUP_SOCKET, -1, NULL);
	unlink(address.sun_path);
	close(listener);
}

GStrv registry_list(GError **error)
{
	int lock = registry_lock(error);
	g_autoptr(GDir) directory = NULL;
	const char *entry;
	GPtrArray *names;

	if (lock < 0)
		return NULL;
	close(lock);
	directory = g_dir_open(control_directory_path(), 0, error);
	if (!directory)
		return NULL;
	names = g_ptr_array_new();
	while ((entry = g_dir_read_name(directory))) {
		g_autofree char *name = NULL;

		if (!g_str_has_suffix(entry, ".sock") &&
		    !g_str_has_suffix(entry, ".last"))
			continue;
		name = g_strndup(entry, strrchr(entry, '.') - entry);
		if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal,
						      NULL))
			g_ptr_array_add(names, g_steal_pointer(&name));
	}
	g_ptr_array_sort(names, texts_compare);
	g_ptr_array_add(names, NULL);
	return (GStrv)g_ptr_array_free(names, false);
}

static char *result_path(const char *name)
{
	return g_strdup_printf("%s/%s.last", control_directory_path(), name);
}

/* If this fails, the profile itself still says how the recording ended. */
void registry_save_result(const char *name, const json_t *result)
{
	g_autofree char *path = result_path(name);

	json_dump_file(result, path, JSON_COMPACT);
}

json_t *registry_load_result(const char *name)
{
	g_autofree char *path = result_path(name);

	return json_load_file(path, 0, NULL);
}

void registry_drop_result(const char *name)
{
	g_autofree char *path = result_path(name);

	unlink(path);
}
