// SPDX-License-Identifier: GPL-2.0
#include "record/capture/module.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/text.h"

#define MODPROBE "/sbin/modprobe"
#define MODINFO "/sbin/modinfo"
#define SELF "/proc/self/exe"
#define NOT_LOADED "the sprof module is not loaded"

#define ENROL_KEY                                                              \
	"enrol DKMS's key with 'sudo mokutil --import /var/lib/dkms/mok.pub' " \
	"and reboot; see \"Secure Boot\" in sprof's install.md"
#define SIGN_FILE                                                     \
	"sign it with the kernel's sign-file and a key that mokutil " \
	"has enrolled; see \"Secure Boot\" in sprof's install.md"

static bool file_has(const char *path, const char *word)
{
	g_autofree char *text = text_read("%s", path);

	return text && strstr(text, word);
}

static bool is_loaded(void)
{
	return file_has("/sys/module/sprof/initstate", "live");
}

static bool is_locked_down(void)
{
	static const char path[] = "/sys/kernel/security/lockdown";

	return file_has(path, "[integrity]") ||
	       file_has(path, "[confidentiality]");
}

/* The kernel has one code for all of these. */
static bool explain_denial(const char *name, const char *remedy, GError **error)
{
	if (file_has("/proc/sys/kernel/modules_disabled", "1"))
		return fail(
			error,
			"cannot load %s: kernel.modules_disabled is set until the next boot; load the module before it is set",
			name);
	if (is_locked_down() && prctl(PR_CAPBSET_READ, CAP_SYS_MODULE))
		return fail(
			error,
			"cannot load %s: the kernel is locked down, as under Secure Boot, and takes only modules signed with a key that it trusts; %s",
			name, remedy);
	return fail(
		error,
		"not permitted to load %s; it needs CAP_SYS_MODULE, so in a container, load it on the host and pass /dev/sprof in",
		name);
}

/* @remedy is how this module gets a signature that counts. */
static bool explain(int code, const char *name, const char *remedy,
		    GError **error)
{
	switch (code) {
	case EKEYREJECTED:
	case ENOKEY:
		return fail(
			error,
			"cannot load %s: as under Secure Boot, the kernel takes only modules signed with a key that it trusts; %s",
			name, remedy);
	case EPERM:
		return explain_denial(name, remedy, error);
	case ENOEXEC:
		return fail(
			error,
			"cannot load %s: it is damaged, or was built for another kernel; build and install it again",
			name);
	}
	return fail(error, "cannot load %s: %s; 'dmesg' may say more", name,
		    g_strerror(code));
}

/* A program in /tmp/bin must not load what anyone has put in /tmp/lib. */
static bool is_trusted(int fd)
{
	struct stat module, program;

	return !fstat(fd, &module) && !stat(SELF, &program) &&
	       (!module.st_uid || module.st_uid == program.st_uid) &&
	       !(module.st_mode & (S_IWGRP | S_IWOTH));
}

static bool load_file(const char *path, GError **error)
{
	g_autofree char *name = text_printable(path);
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
	bool ok;

	if (fd < 0)
		return fail(error, "cannot open %s: %s; install it again", name,
			    g_strerror(errno));
	if (is_trusted(fd))
		ok = !syscall(SYS_finit_module, fd, "", 0) || errno == EEXIST ||
		     explain(errno, name, SIGN_FILE, error);
	else
		ok = fail(
			error,
			"will not load %s, which another user could have written; give it to root, with mode 644",
			name);
	close(fd);
	return ok;
}

static bool explain_absence(const char *release, GError **error)
{
	return fail(
		error,
		NOT_LOADED
		", and none is installed for Linux %s; install sprof-dkms and that kernel's headers, or in the source folder run 'sudo make install' or 'sudo insmod sprof.ko'",
		release);
}

/* Why DKMS left a placeholder, or NULL if it did not; see packaging/dkms.mk. */
static char *why_unbuilt(void)
{
	g_autofree char *reason = NULL;

	if (!g_spawn_command_line_sync(MODINFO " -F unbuilt sprof", &reason,
				       NULL, NULL, NULL) ||
	    !*g_strstrip(reason))
		return NULL;
	return text_printable(reason);
}

/* modprobe gives the kernel's answer only in words, which are never translated. */
static bool load_by_name(const char *release, GError **error)
{
	static const int codes[] = { EKEYREJECTED, ENOKEY, EPERM, ENOEXEC };
	static const char *const argv[] = { MODPROBE, "sprof", NULL };
	g_autofree char *said = NULL, *shown = NULL;

	if (access(MODPROBE, X_OK))
		return explain_absence(release, error);
	if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_STDOUT_TO_DEV_NULL,
			  NULL, NULL, NULL, &said, NULL, error))
		return false;
	if (is_loaded())
		return true;
	if (strstr(said, "Module sprof not found"))
		return explain_absence(release, error);
	shown = why_unbuilt();
	if (shown)
		return fail(
			error,
			"DKMS could not build the sprof module for Linux %s: %s; boot another kernel, or install a later sprof-dkms",
			release, shown);
	for (size_t i = 0; i < G_N_ELEMENTS(codes); i++)
		if (strstr(said, strerrordesc_np(codes[i])))
			return explain(codes[i], "the sprof module", ENROL_KEY,
				       error);
	shown = text_printable(g_strdelimit(g_strstrip(said), "\n", ' '));
	return fail(error, NOT_LOADED " after 'modprobe sprof'; %s",
		    *shown ? shown : "look for it in /etc/modprobe.d");
}

/* Where "make install" puts the module that goes with this program, or NULL. */
static char *find_own(const char *release)
{
	g_autofree char *self = g_file_read_link(SELF, NULL);
	g_autofree char *relative =
		g_strdup_printf("../../lib/sprof/%s/sprof.ko", release);
	g_autofree char *path = self ? g_canonicalize_filename(relative, self) :
				       NULL;

	return path && !access(path, F_OK) ? g_steal_pointer(&path) : NULL;
}

bool loader_load(GError **error)
{
	g_autofree char *own = NULL;
	struct utsname system;

	if (is_loaded())
		return true;
	if (geteuid())
		return fail(error, NOT_LOADED
			    ", and it needs root; run this with sudo");
	uname(&system);
	own = find_own(system.release);
	return own ? load_file(own, error) :
		     load_by_name(system.release, error);
}
