/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the files of exactly the build that was recorded. */
#ifndef DEBUGINFO_SEARCH_H
#define DEBUGINFO_SEARCH_H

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
	const char *const
		*cache_keys; /* of cached copies; NULL or NULL-terminated */
	bool offline; /* no server is asked */
	bool untrusted; /* neither those copies nor @path is to be opened */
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

struct search_spec {
	bool code; /* the binary is wanted, not its debug file */
	bool keeps_open; /* a successful @take owns the descriptor and the Elf */
	bool (*take)(const struct candidate *candidate, void *result,
		     GError **error);
};

/*
 * Looks for the recorder's copy or at the recorded path, in @places, under
 * /usr/lib/debug, and last asks the servers in $DEBUGINFOD_URLS.
 * @places is NULL, or a NULL-terminated list.
 * Each is a binary, a debug file, or a directory that holds one: by its name, under
 * its whole path, or in .build-id. The kernel and its modules may be anywhere
 * below a directory, or where they are installed. The error says why the nearest
 * miss failed.
 */
bool search_build(const struct recorded_file *file, const char *const *places,
		  const struct search_spec *spec, void *result, GError **error);

/*
 * Where the .dwp package of @file may be, likeliest first, given that the rest of
 * its DWARF is at @debug_path.
 */
GStrv search_package_paths(const struct recorded_file *file,
			   const char *debug_path, const char *const *places);

/* Fails with SEARCH_STRIPPED: @candidate "has no @what". */
bool search_lacks(const struct candidate *candidate, const char *what,
		  GError **error);

/* Its name under a directory's .build-id. The caller frees it. */
char *search_build_id_name(const uint8_t *id, size_t size);

/* The directory that @path is in, without links. The caller frees it. */
char *search_real_dir(const char *path);

/* What a file of a build has, judged by its section headers in contents.c. */
enum contents {
	CONTENTS_CODE,
	CONTENTS_SYMBOLS, /* more than the recorder saw */
	CONTENTS_LINES,
};

bool contents_check(const struct candidate *candidate, enum contents want,
		    GError **error);

/* The file's path, which the caller frees. See search_build() for the rest. */
char *contents_find(const struct recorded_file *file, const char *const *places,
		    enum contents want, GError **error);

#endif
