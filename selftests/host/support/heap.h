/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SUPPORT_HEAP_H
#define SUPPORT_HEAP_H

#include <malloc.h>

/* The sanitizer's own count; GCC ships no header for it. */
size_t __sanitizer_get_current_allocated_bytes(void);

static inline size_t heap_in_use(void)
{
#ifdef __SANITIZE_ADDRESS__
	return __sanitizer_get_current_allocated_bytes();
#else
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
#endif
}

#endif
