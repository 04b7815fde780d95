// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/servers.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <elfutils/libdwfl.h>
#include <glib.h>

#include "base/portable.h"

static const struct servers_watcher *watching;
static const char *wanted;
static bool asked;

bool servers_exist(void)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);

	return urls && *urls && !is_portable();
}

void servers_watch(const struct servers_watcher *watcher)
{
	watching = watcher;
}

static int on_progress(debuginfod_client *client, long done, long total)
{
	bool known = done >= 0 && done <= total;

	asked = true;
	watching->progress(wanted, known ? done : 0, known ? total : 0);
	return 0;
}

/*
 * libdw loads the client on first use. Linking with it would load curl and a
 * TLS library at every start.
 */
static void watch(Dwfl *dwfl)
{
	debuginfod_client *client = dwfl_get_debuginfod_client(dwfl);
	void *library = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY | RTLD_NOLOAD);
	typeof(debuginfod_set_progressfn) *set;

	if (!library)
		return;
	set = dlsym(library, "debuginfod_set_progressfn");
	if (client && set)
		set(client, on_progress);
	dlclose(library);
}

/* With no directories to search, libdwfl goes straight to debuginfod. */
static int ask(const char *name, const uint8_t *id, size_t id_size, bool code,
	       char **path)
{
	static char *no_dirs = "";
	static const Dwfl_Callbacks callbacks = { .debuginfo_path = &no_dirs };
	Dwfl *dwfl = dwfl_begin(&callbacks);
	Dwfl_Module *module = dwfl_report_module(dwfl, name, 0, 1);
	Elf *elf = NULL;
	int fd;

	if (watching)
		watch(dwfl);
	dwfl_module_report_build_id(module, id, id_size, 0);
	if (code)
		fd = dwfl_build_id_find_elf(module, NULL, name, 0, path, &elf);
	else
		fd = dwfl_standard_find_debuginfo(module, NULL, name, 0, NULL,
						  NULL, 0, path);
	elf_end(elf);
	dwfl_end(dwfl);
	return fd;
}

int servers_fetch(const char *name, const uint8_t *id, size_t id_size,
		  bool code, char **path)
{
	g_autofree char *link = NULL;
	int fd;

	if (!servers_exist())
		return -1;
	wanted = name;
	asked = false;
	fd = ask(name, id, id_size, code, path);
	if (asked)
		watching->end(name, fd >= 0);
	if (fd < 0 || *path)
		return fd;
	/* libdw does not pass on where the client has put it. */
	link = g_strdup_printf("/proc/self/fd/%d", fd);
	*path = g_file_read_link(link, NULL);
	return fd;
}
