/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Takes the place of the module's file of this name, so that its walker runs in a process.
 * It also holds the walker to the rules: one range open at a time, and loads only within it.
 */
#ifndef INTERP_MEMORY_H
#define INTERP_MEMORY_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef int32_t s32;
typedef unsigned long long u64;
typedef u64 atomic64_t;

#define U8_MAX UINT8_MAX
#define HEAP_PAGE 4096

#define noinline G_GNUC_NO_INLINE
#define likely G_LIKELY
#define unlikely G_UNLIKELY
#define ARRAY_SIZE G_N_ELEMENTS
#define max MAX
#define min_t(type, a, b) MIN((type)(a), (type)(b))
#define ALIGN(value, to) (((value) + (to)-1) & -(to))
#define atomic64_inc_return(counter) (++*(counter))

static inline u64 rol64(u64 word, unsigned int shift)
{
	return word << shift | word >> (64 - shift);
}

struct sprof_heap {
	u64 start;
	u64 size; /* 0 unless a range is open */
};

/* The program that includes the walker has this. */
bool read_target(void *to, u64 from, size_t size);

static inline void sprof_heap_reset(struct sprof_heap *heap)
{
	g_assert_true(!heap->size);
}

static inline bool sprof_heap_in_one_page(u64 address, size_t size)
{
	return address % HEAP_PAGE + size <= HEAP_PAGE;
}

static inline bool sprof_heap_open(struct sprof_heap *heap, u64 address,
				   size_t size)
{
	g_assert_true(size && !heap->size);
	heap->start = address;
	heap->size = MAX(size, HEAP_PAGE - address % HEAP_PAGE);
	return true;
}

static inline bool sprof_heap_load(struct sprof_heap *heap, u64 address,
				   u64 *value)
{
	g_assert_true(heap->size >= sizeof(*value) &&
		      address - heap->start <= heap->size - sizeof(*value));
	return read_target(value, address, sizeof(*value));
}

static inline bool sprof_heap_close(struct sprof_heap *heap, bool loaded)
{
	g_assert_true(heap->size);
	heap->size = 0;
	return loaded;
}

static inline bool sprof_heap_copy(struct sprof_heap *heap, void *to, u64 from,
				   size_t size)
{
	g_assert_true(size && !heap->size);
	return read_target(to, from, size);
}

#endif
