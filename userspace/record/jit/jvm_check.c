// SPDX-License-Identifier: GPL-2.0
#include "record/jit/jvm_check.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/units.h"

/* The layout of hsperfdata is in HotSpot's perfMemory.hpp. */
#define COUNTERS_MAGIC 0xc0c0feca
#define MAX_COUNTERS (2 * MIB)

#define FIRST_WITH_PERFMAP 16
#define REMEDY "start it with -XX:+StartAttachListener, or run jcmd on it once"

void jvm_read_mappings(FILE *maps, struct jvm_mappings *mappings)
{
	g_autofree char *line = NULL;
	size_t size = 0;

	*mappings = (struct jvm_mappings){};
	rewind(maps);
	while (getline(&line, &size, maps) > 0) {
		const char *counters = strstr(line, "/hsperfdata_");

		mappings->hotspot |= !!strstr(line, "/libjvm.so");
		mappings->launcher |= !!strstr(line, "/libjli.so");
		/* It may have mapped those of other JVMs too, but only to read them. */
		if (counters && strstr(line, " rw-s "))
			g_strlcpy(mappings->counters, counters + 1,
				  sizeof(mappings->counters));
	}
	g_strchomp(mappings->counters);
}

static const char *string_at(struct cursor entry, uint32_t offset)
{
	cursor_take(&entry, offset);
	return cursor_string(&entry);
}

/* The value of a string counter, or "". */
static const char *find_counter(struct cursor file, const char *name)
{
	struct cursor head = file;
	uint32_t count;

	cursor_take(&head, 24);
	cursor_take(&file, cursor_uint(&head, 4));
	for (count = cursor_uint(&head, 4); count && !file.bad; count--) {
		struct cursor fields = file;
		uint32_t length = cursor_uint(&fields, 4);
		uint32_t name_at = cursor_uint(&fields, 4);
		struct cursor entry = cursor_slice(&file, MAX(length, 1));

		cursor_take(&fields, 8); /* its type and unit */
		if (!strcmp(string_at(entry, name_at), name))
			return string_at(entry, cursor_uint(&fields, 4));
	}
	return "";
}

static bool check_counters(struct cursor file, GError **error)
{
	struct cursor head = file;
	uint32_t magic = cursor_uint(&head, 4);
	long version = strtol(find_counter(file, "java.property.java.version"),
			      NULL, 10);

	/* After the byte order and the version comes the mark that start-up is over. */
	cursor_take(&head, 3);
	if (magic != COUNTERS_MAGIC || !cursor_uint(&head, 1))
		return fail(error, "it was still starting");
	if (*find_counter(file, "sun.rt.jvmCapabilities") != '1')
		return fail(
			error,
			"it refuses requests; start it without -XX:+DisableAttachMechanism");
	return version >= FIRST_WITH_PERFMAP ||
	       fail(error, "only Java %d and later can write one",
		    FIRST_WITH_PERFMAP);
}

static bool catches_quit(const char *status)
{
	const char *mask = strstr(status, "\nSigCgt:");

	return mask && strtoull(mask + strlen("\nSigCgt:"), NULL, 16) &
			       1ULL << (SIGQUIT - 1);
}

bool jvm_may_signal(const struct jvm_mappings *mappings, const char *status,
		    GError **error)
{
	g_autofree char *counters = g_malloc(MAX_COUNTERS);
	ssize_t size;
	int fd;

	if (!mappings->hotspot || !mappings->launcher)
		return fail(
			error,
			"it is embedded in a program that a signal might kill; " REMEDY);
	fd = open(mappings->counters, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
	if (fd < 0)
		return fail(
			error,
			"it has no hsperfdata file to show that a signal is safe; " REMEDY);
	size = read(fd, counters, MAX_COUNTERS);
	close(fd);
	return check_counters(cursor_over(counters, MAX(size, 0)), error) &&
	       (catches_quit(status) ||
		fail(error,
		     "it neither listens for requests nor handles SIGQUIT; start it without -Xrs"));
}
