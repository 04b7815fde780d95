/* SPDX-License-Identifier: GPL-2.0 */
/* The rows that the current segment has for frames, their code and threads. */
#ifndef RECORD_DICTIONARY_H
#define RECORD_DICTIONARY_H

#include "format/writer.h"
#include "record/kernel.h"
#include "record/objects.h"
#include "record/runtimes.h"

struct dictionary;

struct dictionary *dictionary_create(struct prof_writer *writer,
				     struct objects *objects,
				     struct kernel *kernel,
				     struct runtimes *runtimes);
void dictionary_destroy(struct dictionary *dictionary);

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

void dictionary_add_cgroup(struct dictionary *dictionary,
			   const struct sprof_cgroup_record *record);

/* Kernel addresses may mean something else from this record's time on. */
void dictionary_module_changed(struct dictionary *dictionary,
			       const struct sprof_kmod_record *record);

/* Whether what holds for kernel addresses now also held at @time. */
bool dictionary_kernel_settled(const struct dictionary *dictionary,
			       uint64_t time);

size_t dictionary_size(const struct dictionary *dictionary);

/* For a new segment. */
void dictionary_clear(struct dictionary *dictionary);

#endif
