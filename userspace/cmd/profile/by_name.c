// SPDX-License-Identifier: GPL-2.0
/* The processes that -p means by a name. */
#include <unistd.h>

#include "base/text.h"
#include "cmd/profile/profile.h"

#define ROOTS_LISTED 8U

/* The fields of /proc/PID/status that matter here. */
struct task {
	uint32_t parent;
	uid_t owner;
	bool ended;
};

static unsigned long field_of(const char *status, const char *label)
{
	const char *at = strstr(status, label);

	return at ? strtoul(at + strlen(label), NULL, 10) : 0;
}

static struct task read_task(uint32_t pid)
{
	g_autofree char *status = text_read("/proc/%u/status", pid);

	if (!status)
		return (struct task){ .ended = true };
	return (struct task){ field_of(status, "\nPPid:"),
			      field_of(status, "\nUid:"),
			      strstr(status, "\nState:\tZ") &&
				      field_of(status, "\nThreads:") < 2 };
}

/* The kernel keeps only the start of a long name, so that needs the command line too. */
static bool is_called(uint32_t pid, const char *name)
{
	g_autofree char *comm = text_read("/proc/%u/comm", pid);
	g_autofree char *command = NULL, *base = NULL;

	if (!comm || strncmp(comm, name, COMM_LENGTH))
		return false;
	if (strlen(name) <= COMM_LENGTH)
		return true;
	command = text_read("/proc/%u/cmdline", pid);
	base = g_path_get_basename(command ?: "");
	/* A script has its interpreter's command line. */
	return !strcmp(base, name) || !g_str_has_prefix(base, comm);
}

static GArray *find_called(const char *name)
{
	GArray *pids = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
	const char *entry;

	while (proc && (entry = g_dir_read_name(proc))) {
		uint32_t pid = strtoul(entry, NULL, 10);
		struct task task;

		if (!pid || pid == (uint32_t)getpid() || !is_called(pid, name))
			continue;
		task = read_task(pid);
		if (!task.ended && (!geteuid() || task.owner == getuid()))
			g_array_append_val(pids, pid);
	}
	return pids;
}

static bool descends_from(uint32_t pid, const GArray *pids)
{
	while ((pid = read_task(pid).parent))
		for (guint i = 0; i < pids->len; i++)
			if (g_array_index(pids, uint32_t, i) == pid)
				return true;
	return false;
}

static char *list_pids(const GArray *pids)
{
	GString *text = g_string_new(NULL);

	for (guint i = 0; i < MIN(pids->len, ROOTS_LISTED); i++)
		g_string_append_printf(text, "%s%u", i ? "," : "",
				       g_array_index(pids, uint32_t, i));
	if (pids->len > ROOTS_LISTED)
		g_string_append(text, ",...");
	return g_string_free(text, false);
}

bool pids_by_name(const char *name, bool with_descendants, GArray *pids,
		  GError **error)
{
	g_autoptr(GArray) roots = g_array_new(false, false, sizeof(uint32_t));
	g_autofree char *shown = text_printable(name);
	g_autoptr(GArray) all = find_called(name);
	g_autofree char *list = NULL, *more = NULL;
	const GArray *taken = with_descendants ? roots : all;

	for (guint i = 0; i < all->len; i++)
		if (!descends_from(g_array_index(all, uint32_t, i), all))
			g_array_append_val(roots,
					   g_array_index(all, uint32_t, i));
	list = list_pids(roots);
	if (!roots->len)
		return fail(
			error,
			"-p: no process%s is called '%s'; give a name as 'ps -e' shows it, or IDs like 412,977",
			geteuid() ? " of yours" : "", shown);
	if (roots->len > 1)
		return fail(
			error,
			"-p: %u unrelated processes are called '%s'; choose among them, or give all, as in -p %s",
			roots->len, shown, list);
	if (all->len > 1)
		more = g_strdup_printf(", with %u more of that name below it",
				       all->len - 1);
	complain("'%s' is process %s%s", shown, list, more ?: "");
	g_array_append_vals(pids, taken->data, taken->len);
	return true;
}
