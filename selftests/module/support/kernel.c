// SPDX-License-Identifier: GPL-2.0
#include "kernel.h"

#include <elf.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>

#include "process.h"
#include "record/kcov/kcore.h"

#define KPROBES "/sys/kernel/debug/kprobes/"

#ifdef __aarch64__
#define SYSCALL_PREFIX "__arm64_sys_"
#else
#define SYSCALL_PREFIX "__x64_sys_"
#endif

static char *contents(const char *path)
{
	char *text;

	must(g_file_get_contents(path, &text, NULL, NULL));
	return text;
}

uint64_t kernel_address(const char *name)
{
	static const char *symbols;
	g_autofree char *word = g_strconcat(" ", name, NULL);
	const char *at;

	symbols = symbols ?: contents("/proc/kallsyms");
	for (at = symbols; (at = strstr(at, word)); at++)
		if (g_ascii_isspace(at[strlen(word)]))
			break;
	must(at);
	return strtoull(at - strlen("ffffffff81000000 T"), NULL, 16);
}

uint64_t syscall_address(const char *name)
{
	g_autofree char *function = g_strconcat(SYSCALL_PREFIX, name, NULL);

	return kernel_address(function);
}

/* On x86 its site is a nop or a call of five bytes, after any landing pad. */
uint64_t past_ftrace(uint64_t entry)
{
	struct kcore kcore = {};
	uint8_t first;

	must(kcore_open(&kcore, KCORE_PATH, NULL));
	must(kcore_read(&kcore, entry, &first, 1));
	if (kcore.machine == EM_X86_64) {
		entry += first == 0xf3 || first == 0x66 ? 4 : 0;
		must(kcore_read(&kcore, entry, &first, 1));
		entry += first == 0x0f || first == 0xe8 ? 5 : 0;
	}
	kcore_close(&kcore);
	return entry;
}

uint64_t tracepoint_id(const char *name)
{
	g_autofree char *path =
		g_strconcat("/sys/kernel/tracing/events/", name, "/id", NULL);
	g_autofree char *text = contents(path);

	return atoll(text);
}

unsigned int armed_kprobes(void)
{
	g_autofree char *text = contents(KPROBES "list");
	char *rest = text, *line;
	unsigned int count = 0;

	while ((line = strsep(&rest, "\n")))
		count += *line && !strstr(line, "[DISABLED]");
	return count;
}

bool switch_kprobes(bool on)
{
	return write_number(KPROBES "enabled", on);
}

bool define_event(const char *line)
{
	int fd =
		open("/sys/kernel/tracing/dynamic_events", O_WRONLY | O_APPEND);
	bool done = dprintf(fd, "%s\n", line) > 0;

	close(fd);
	return done;
}
