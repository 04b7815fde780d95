// SPDX-License-Identifier: GPL-2.0
#include "format/glance.h"

#include <unistd.h>
#include <zstd.h>

#include "format/reader.h"
#include "format/scan.h"

bool prof_is_profile(int fd)
{
	struct prof_scan scan;
	bool is;

	prof_scan_init(&scan, fd);
	is = prof_scan_identify(&scan, NULL);
	prof_scan_deinit(&scan);
	lseek(fd, 0, SEEK_SET);
	return is;
}

json_t *prof_description(int fd)
{
	struct prof_chunk_header header;
	g_autofree char *text = NULL;
	json_t *description = NULL;
	struct prof_scan scan;
	const void *packed;

	prof_scan_init(&scan, fd);
	packed = prof_scan_next(&scan, &header, NULL);
	if (packed && header.type == PROF_CHUNK_DESCRIPTION) {
		text = g_malloc(header.size);
		if (ZSTD_decompress(text, header.size, packed,
				    header.packed_size) == header.size)
			description = json_loadb(text, header.size, 0, NULL);
	}
	prof_scan_deinit(&scan);
	lseek(fd, 0, SEEK_SET);
	return description;
}

static void on_note(void *context, const struct prof_note *row)
{
	char **reason = context;

	if (row->kind != PROF_NOTE_END)
		return;
	g_free(*reason);
	*reason = g_strdup(row->text);
}

char *prof_end_reason(int fd)
{
	static const struct prof_visitor visitor = { .note = on_note };
	struct prof_damage damage;
	char *reason = NULL;

	prof_read(fd, &visitor, &reason, &damage, NULL);
	lseek(fd, 0, SEEK_SET);
	return reason;
}
