// SPDX-License-Identifier: GPL-2.0
#include "model/attrs.h"

#include <glib.h>
#include <string.h>

#define BLOCK_ATTRS 1024
#define CACHE_BITS 14

struct attrs {
	GPtrArray *blocks;
	size_t room; /* in the last block */

	/* A collision costs only another copy, so this need not grow. */
	const struct sample_attr *cache[1 << CACHE_BITS];
};

struct attrs *attrs_create(void)
{
	struct attrs *attrs = g_new0(struct attrs, 1);

	attrs->blocks = g_ptr_array_new_with_free_func(g_free);
	return attrs;
}

void attrs_destroy(struct attrs *attrs)
{
	g_ptr_array_unref(attrs->blocks);
	g_free(attrs);
}

void attrs_clear(struct attrs *attrs)
{
	g_ptr_array_set_size(attrs->blocks, 0);
	attrs->room = 0;
	memset(attrs->cache, 0, sizeof(attrs->cache));
}

struct sample_attr *attrs_add(struct attrs *attrs,
			      const struct sample_attr *attr)
{
	struct sample_attr *copy;

	if (!attrs->room) {
		g_ptr_array_add(attrs->blocks,
				g_new(struct sample_attr, BLOCK_ATTRS));
		attrs->room = BLOCK_ATTRS;
	}
	copy = attrs->blocks->pdata[attrs->blocks->len - 1];
	copy += BLOCK_ATTRS - attrs->room--;
	*copy = *attr;
	return copy;
}

static gboolean are_equal(const struct sample_attr *a,
			  const struct sample_attr *b)
{
	return a->thread == b->thread && a->cpu == b->cpu &&
	       a->event == b->event && a->recording == b->recording &&
	       a->waker == b->waker && a->span == b->span;
}

const struct sample_attr *attrs_share(struct attrs *attrs,
				      const struct sample_attr *attr)
{
	uint64_t key = (uint64_t)attr->thread << 32 |
		       (uint32_t)attr->event << 16 | attr->cpu;
	const struct sample_attr **cached =
		&attrs->cache[key * 0x9e3779b97f4a7c15ULL >> (64 - CACHE_BITS)];

	/* Spans hardly repeat, and would only evict what does. */
	if (attr->span)
		return attrs_add(attrs, attr);
	if (!*cached || !are_equal(*cached, attr))
		*cached = attrs_add(attrs, attr);
	return *cached;
}
