// SPDX-License-Identifier: GPL-2.0
#include "digest/digest.h"

#include <zlib.h>

#include "base/sort.h"

#define MAGIC 0x31676964666c65ULL /* "elfdig1" */
#define ALIGNMENT 8
#define CHECKED_BYTES 4096

/* The parts follow the header in this order, each padded to the alignment. */
enum {
	BUILD_ID,
	SEGMENTS,
	FUNCTIONS,
	NAMES,
	OFFSETS,
	INDICES,
	RULES,
	INTERPRETER,
	PARTS
};

static const size_t item_sizes[PARTS] = {
	[BUILD_ID] = 1,
	[SEGMENTS] = sizeof(struct elf_segment),
	[FUNCTIONS] = sizeof(struct digest_function),
	[NAMES] = 1,
	[OFFSETS] = sizeof(uint32_t),
	[INDICES] = sizeof(uint16_t),
	[RULES] = sizeof(struct sprof_rule),
	[INTERPRETER] = sizeof(struct digest_interpreter),
};

struct header {
	uint64_t magic;
	uint32_t counts[PARTS];
	uint32_t has_symtab;
	uint32_t rows_crc;
	uint32_t source; /* enum digest_source */
	uint32_t padding;
};

static size_t part_size(const struct header *header, int part)
{
	return header->counts[part] * item_sizes[part];
}

static size_t padded_size(const struct header *header, int part)
{
	return (part_size(header, part) + ALIGNMENT - 1) & -ALIGNMENT;
}

/* Equal tables are compared in full, so their ends are enough to find them by. */
static uint32_t crc_of_rows(const struct header *header,
			    const void *const parts[PARTS])
{
	uint32_t crc = 0;

	for (int part = OFFSETS; part <= RULES; part++) {
		size_t size = part_size(header, part);
		size_t skipped = size - MIN(size, CHECKED_BYTES);

		if (size)
			crc = crc32(crc, parts[part] + skipped, size - skipped);
	}
	return crc;
}

GBytes *digest_pack(const struct digest *digest)
{
	const struct sprof_rows *rows = &digest->rows;
	const void *const parts[PARTS] = {
		digest->build_id, digest->segments,    digest->functions,
		digest->names,	  rows->offsets,       rows->indices,
		rows->rules,	  digest->interpreter,
	};
	struct header header = {
		.magic = MAGIC,
		.counts = { digest->build_id_size, digest->nr_segments,
			    digest->nr_functions, digest->names_size,
			    rows->nr_rows, rows->nr_rows,
			    rows->nr_rows ? rows->nr_rules : 0,
			    !!digest->interpreter },
		.has_symtab = digest->has_symtab,
		.source = digest->source,
	};
	size_t size = sizeof(header);
	char *bytes, *at;

	header.rows_crc = crc_of_rows(&header, parts);
	for (int part = 0; part < PARTS; part++)
		size += padded_size(&header, part);
	bytes = g_malloc0(size);
	at = mempcpy(bytes, &header, sizeof(header));
	for (int part = 0; part < PARTS; at += padded_size(&header, part++))
		if (header.counts[part])
			memcpy(at, parts[part], part_size(&header, part));
	return g_bytes_new_take(bytes, size);
}

static bool functions_valid(const struct digest *digest)
{
	uint32_t names_size = digest->names_size;
	uint64_t end = 0;

	if (!names_size || digest->names[0] || digest->names[names_size - 1])
		return false;
	for (uint32_t i = 0; i < digest->nr_functions; i++) {
		const struct digest_function *function = &digest->functions[i];

		if (function->start < end || function->name >= names_size ||
		    function->file >= names_size ||
		    function->folded >= names_size)
			return false;
		end = function->start + function->size;
		if (end <= function->start)
			return false;
	}
	return true;
}

static bool header_valid(const struct header *header)
{
	return header->magic == MAGIC && header->source <= DIGEST_UNFINISHED &&
	       header->counts[BUILD_ID] <= ELF_MAX_BUILD_ID &&
	       header->counts[SEGMENTS] <= ELF_MAX_SEGMENTS &&
	       header->counts[OFFSETS] <= DIGEST_MAX_ROWS &&
	       header->counts[INDICES] == header->counts[OFFSETS] &&
	       header->counts[RULES] <= DIGEST_MAX_RULES &&
	       header->counts[INTERPRETER] <= 1;
}

bool digest_parse(struct digest *digest, const void *data, size_t size,
		  GError **error)
{
	struct cursor c = cursor_over(data, size);
	const struct header *header = cursor_take(&c, sizeof(*header));
	const void *parts[PARTS];

	if (!header || (uintptr_t)data % ALIGNMENT || !header_valid(header))
		return fail(error, "the digest has a bad header");
	for (int part = 0; part < PARTS; part++)
		parts[part] = cursor_take(&c, padded_size(header, part));
	if (c.bad || cursor_left(&c))
		return fail(error, "the digest has the wrong length");
	*digest = (struct digest){
		.build_id = parts[BUILD_ID],
		.build_id_size = header->counts[BUILD_ID],
		.has_symtab = header->has_symtab,
		.source = header->source,
		.rows_crc = header->rows_crc,
		.rows = { parts[OFFSETS], parts[INDICES], parts[RULES],
			  header->counts[OFFSETS], header->counts[RULES] },
		.segments = parts[SEGMENTS],
		.nr_segments = header->counts[SEGMENTS],
		.functions = parts[FUNCTIONS],
		.nr_functions = header->counts[FUNCTIONS],
		.names = parts[NAMES],
		.names_size = header->counts[NAMES],
		.interpreter =
			header->counts[INTERPRETER] ? parts[INTERPRETER] : NULL,
	};
	if (!functions_valid(digest))
		return fail(error, "the digest has a bad list of functions");
	return sprof_rows_valid(&digest->rows) ||
	       fail(error, "the digest has a bad unwind table");
}

bool digest_address(const struct digest *digest, uint64_t offset,
		    uint64_t *address)
{
	for (uint32_t i = 0; i < digest->nr_segments; i++) {
		const struct elf_segment *segment = &digest->segments[i];

		if (offset - segment->offset < segment->size) {
			*address =
				segment->address + (offset - segment->offset);
			return true;
		}
	}
	return false;
}

const struct digest_function *
digest_function_in(const struct digest_function *all, size_t count,
		   uint64_t address)
{
	size_t rank = sorted_rank(all, count, sizeof(*all), address);

	if (!rank || address - all[rank - 1].start >= all[rank - 1].size)
		return NULL;
	return &all[rank - 1];
}
