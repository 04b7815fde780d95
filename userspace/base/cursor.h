/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one way to read untrusted bytes. A read past the end yields zero and
 * marks the cursor bad for good, so a parser checks once, when it has finished.
 */
#ifndef BASE_CURSOR_H
#define BASE_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *at;
	const uint8_t *end;
	bool bad;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
	const uint8_t *bytes = data;

	return (struct cursor){ bytes, size ? bytes + size : bytes, false };
}

static inline size_t cursor_left(const struct cursor *c)
{
	return c->end - c->at;
}

static inline void cursor_spoil(struct cursor *c)
{
	c->at = c->end;
	c->bad = true;
}

/* The next @size bytes, or NULL. */
static inline const void *cursor_take(struct cursor *c, uint64_t size)
{
	const uint8_t *start = c->at;

	if (size > cursor_left(c)) {
		cursor_spoil(c);
		return NULL;
	}
	if (size)
		c->at += size;
	return start;
}

/* Likewise, as a cursor of their own, which is empty on failure. */
static inline struct cursor cursor_slice(struct cursor *c, uint64_t size)
{
	const void *bytes = cursor_take(c, size);

	return cursor_over(bytes, bytes ? size : 0);
}

/* A little-endian number of up to 8 bytes. */
static inline uint64_t cursor_uint(struct cursor *c, size_t size)
{
	const void *bytes = cursor_take(c, size);
	uint64_t value = 0;

	if (bytes)
		memcpy(&value, bytes, size);
	return value;
}

static inline uint64_t cursor_leb128(struct cursor *c, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64 && c->at < c->end;) {
		uint8_t byte = *c->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		shift += 7;
		if (byte & 0x80)
			continue;
		if (is_signed && byte & 0x40 && shift < 64)
			value |= UINT64_MAX << shift;
		return value;
	}
	cursor_spoil(c);
	return 0;
}

static inline uint64_t cursor_uleb(struct cursor *c)
{
	return cursor_leb128(c, false);
}

static inline int64_t cursor_sleb(struct cursor *c)
{
	return (int64_t)cursor_leb128(c, true);
}

/* A NUL-terminated string; "" if the NUL is missing. */
static inline const char *cursor_string(struct cursor *c)
{
	const uint8_t *nul = c->at ? memchr(c->at, 0, cursor_left(c)) : NULL;

	if (nul)
		return cursor_take(c, nul - c->at + 1);
	cursor_spoil(c);
	return "";
}

#endif
