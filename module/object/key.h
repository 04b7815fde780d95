/* SPDX-License-Identifier: GPL-2.0 */
/* The identity of a file's contents, which each sample looks up for each mapping. */
#ifndef SPROF_OBJECT_KEY_H
#define SPROF_OBJECT_KEY_H

#include <linux/hash.h>

#include "compat.h"

/*
 * Compared by value, with no reference held: an inode that is reused or
 * rewritten differs in the rest. All zero for the vDSO.
 */
struct sprof_object_key {
	const struct inode *inode;
	u64 ino;
	loff_t size;
	time64_t ctime_sec;
	u32 ctime_nsec;
	u32 generation;
};

static __always_inline struct sprof_object_key
sprof_object_key(const struct inode *inode)
{
	struct timespec64 ctime = inode_get_ctime(inode);

	return (struct sprof_object_key){
		.inode = inode,
		.ino = inode->i_ino,
		.size = i_size_read(inode),
		.ctime_sec = ctime.tv_sec,
		.ctime_nsec = ctime.tv_nsec,
		.generation = inode->i_generation,
	};
}

static __always_inline bool sprof_key_equal(const struct sprof_object_key *a,
					    const struct sprof_object_key *b)
{
	return a->inode == b->inode && a->ino == b->ino && a->size == b->size &&
	       a->ctime_sec == b->ctime_sec && a->ctime_nsec == b->ctime_nsec &&
	       a->generation == b->generation;
}

/*
 * Hashes size and ctime too, or a user could fill one bucket by rewriting a
 * file.
 */
static __always_inline u64 sprof_key_hash(const struct sprof_object_key *key)
{
	return (unsigned long)key->inode + (key->size * GOLDEN_RATIO_64 ^
					    key->ctime_sec << 30 ^
					    key->ctime_nsec);
}

#endif
