/* SPDX-License-Identifier: GPL-2.0 */
/* The rows that the current segment has for frames, their code and threads. */
#ifndef RECORD_RESOLVE_DICTIONARY_H
#define RECORD_RESOLVE_DICTIONARY_H

#include "record/binaries/objects.h"
#include "record/jit/jit_symbols.h"
#include "record/resolve/codes.h"
#include "record/resolve/kernel_symbols.h"
#include "record/resolve/tasks.h"

struct dictionary;

struct dictionary *dictionary_create(struct prof_writer *writer,
				     struct objects *objects,
				     struct kernel *kernel,
				     struct jit_symbols *jit,
				     struct tasks *tasks, struct lru *codes);
void dictionary_destroy(struct dictionary *dictionary);

/* The capture's time at which the file begins. */
void dictionary_set_origin(struct dictionary *dictionary, uint64_t time);

/* Each returns a row, which it adds if need be. */
uint32_t dictionary_thread(struct dictionary *dictionary,
			   const struct sprof_sample *sample);
uint32_t dictionary_user_frame(struct dictionary *dictionary,
			       const struct sprof_sample *sample,
			       uint64_t frame);
uint32_t dictionary_kernel_frame(struct dictionary *dictionary,
				 uint64_t address, bool is_return,
				 uint64_t time);
/* One frame that stands for all the code of a virtual machine. */
uint32_t dictionary_guest_frame(struct dictionary *dictionary);

/* A module that comes again gets a new row. */
void dictionary_module_changed(struct dictionary *dictionary,
			       const struct sprof_kmod_record *record);

/* The rows that the process has lack them, so it gets one more. */
void dictionary_args_changed(struct dictionary *dictionary,
			     const struct sprof_task *task);

size_t dictionary_size(const struct dictionary *dictionary);

/* For a new segment. */
void dictionary_clear(struct dictionary *dictionary);

#endif
