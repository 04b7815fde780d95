/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The executable mappings of processes, and the files behind them. perf reports no
 * unmapping, so a mapping lasts until another takes its place.
 */
#ifndef RECORD_PERF_SPACES_H
#define RECORD_PERF_SPACES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* So many fit in one MAPS record. */
#define SPACE_MAX_MAPPINGS 8192
#define PERF_BUILD_ID_BYTES 20
#define PERF_VDSO "[vdso]"

/* A mapped file, as the kernel described it. What it did not say is zero. */
struct perf_file {
	const char *path; /* in its process's root; may end in " (deleted)" */
	uint32_t major;
	uint32_t minor;
	uint64_t inode;
	uint64_t generation;
	uint8_t build_id[PERF_BUILD_ID_BYTES];
	uint32_t build_id_size;
	uint64_t version; /* tells its contents apart, if not 0 */

	/* These are not part of the description. */
	uint32_t object; /* 0 while it is not announced */
	uint32_t users;
};

struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	struct perf_file *file; /* NULL for code with no file */
};

/* A child shares its parent's until one of them maps something. */
struct space {
	GArray *mappings; /* by address */
	uint32_t users;

	/* The decoder's account of its latest MAPS record. A change clears it. */
	struct listing {
		uint64_t id;
		uint64_t epoch;
		uint64_t tick;
		uint64_t low, high; /* around the mappings that were left out */
	} listing;
};

struct spaces {
	GHashTable *files; /* the latest version of each */
	size_t nr_mappings;
};

void spaces_init(struct spaces *spaces);
/* After every space and file has been let go. */
void spaces_deinit(struct spaces *spaces);

/* A reference to the file that @like describes. With no version, that is the latest. */
struct perf_file *spaces_get_file(struct spaces *spaces,
				  const struct perf_file *like);
void spaces_put_file(struct spaces *spaces, struct perf_file *file);

/* In all of these, a NULL space is an empty one. */
struct space *space_share(struct space *space);
void space_put(struct spaces *spaces, struct space *space);

/* Takes a reference of its own to the file. False if a limit left the range unmapped. */
bool space_map(struct spaces *spaces, struct space **space,
	       const struct mapping *mapping);
const struct mapping *space_find(const struct space *space, uint64_t address);

#endif
