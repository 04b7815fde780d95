/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the files of exactly the build that was recorded. */
#ifndef ELF_SEARCH_H
#define ELF_SEARCH_H

#include <libelf.h>
#include <stdint.h>

#include "base/error.h"

enum recorded_kind {
	RECORDED_FILE,
	RECORDED_KERNEL,
	RECORDED_MODULE, /* @path is its name */
};

/* What a profile knows of a file. */
struct recorded_file {
	enum recorded_kind kind;
	const char *path;
	const char *release; /* of the kernel, or NULL */
	const uint8_t *build_id;
	size_t build_id_size; /* if 0, the size and time identify it */
	uint64_t size;
	int64_t mtime_sec;
	uint32_t mtime_nsec;
	const char *const *tickets; /* of recorders' copies: NULL, or so ended */
	bool offline; /* no server is asked */
	bool shunned; /* neither those copies nor @path is to be opened */
};

/* A file of the right build, which may yet lack what is wanted. */
struct candidate {
	const struct recorded_file *file;
	const char *path;
	int fd;
	Elf *elf;
};

/* An error's code: the build is there, but without what is wanted. */
#define SEARCH_STRIPPED (-1)

struct quest {
	bool code; /* is wanted, so debug files are not */
	/* On success it owns the descriptor and the Elf. */
	bool (*take)(const struct candidate *candidate, void *result,
		     GError **error);
};

/*
 * Looks for the recorder's copy or at the recorded path, in @places, under
 * /usr/lib/debug, and last asks the servers in $DEBUGINFOD_URLS.
 * @places is NULL, or a NULL-terminated list.
 * Each is a binary, a debug file, or a folder that holds one: by its name, under
 * its whole path, or in .build-id. The kernel and its modules may be anywhere
 * below a folder, or where they are installed. The error says why the nearest
 * miss failed.
 */
bool search_build(const struct recorded_file *file, const char *const *places,
		  const struct quest *quest, void *result, GError **error);

/*
 * Where the .dwp package of @file may be, likeliest first, given that the rest of
 * its DWARF is at @debug_path.
 */
GStrv search_package_paths(const struct recorded_file *file,
			   const char *debug_path, const char *const *places);

/* Fails with SEARCH_STRIPPED: @candidate "has no @what". */
bool search_lacks(const struct candidate *candidate, const char *what,
		  GError **error);

/* Its name under a folder's .build-id. The caller frees it. */
char *search_build_id_name(const uint8_t *id, size_t size);

/* The folder that @path is in, without links. The caller frees it. */
char *search_real_folder(const char *path);

#endif
