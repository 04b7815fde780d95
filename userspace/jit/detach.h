/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A descriptor makes umount() fail on the mount that it was opened through. One
 * that goes through a detached clone of that mount does not, and ".." cannot
 * leave the clone.
 */
#ifndef JIT_DETACH_H
#define JIT_DETACH_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Replaces the O_PATH descriptor *@fd, of a file or directory in the mount
 * namespace of the caller or of process @pid, by one through a clone. False if
 * the kernel refuses, as for an unbindable mount; *@fd is then unchanged.
 * The caller is root, and has one thread.
 */
bool jit_detach(int *fd, uint32_t pid);

#endif
