/* SPDX-License-Identifier: GPL-2.0 */
/* What the fuzz targets share. See Documentation/internals/testing.md. */
#ifndef FUZZ_SUPPORT_FUZZ_H
#define FUZZ_SUPPORT_FUZZ_H

#include <stdint.h>

#include "model/model.h"

/* Each target defines it. libFuzzer calls it, or else replay.c. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A target may make its own mutations, and may leave some to libFuzzer. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room,
			       unsigned int seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room)
	__attribute__((weak));

/* What must hold whatever the input is; a breach is a finding, like a crash. */
#define require(condition) g_assert_true(condition)

/* The linker puts __wrap_FUNCTION() in the place of @function; see build.mk. */
#define MOCK(function) typeof(function) __wrap_##function

/* A new file in memory, open for writing too, at offset 0. */
int fuzz_file(const void *data, size_t size);

/* The profile in @fd, or NULL if it is refused. */
struct model *fuzz_load(int fd, GError **error);

/*
 * Requires that @fd holds an undamaged profile, and counts its samples. SIZE_MAX
 * if it is refused only because their weights are too large to add up.
 */
size_t fuzz_read_back(int fd);

#endif
