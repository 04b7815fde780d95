// SPDX-License-Identifier: GPL-2.0
#include "elf/digest.h"

#include <elfutils/libdwelf.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/units.h"
#include "elf/functions.h"
#include "elf/key.h"
#include "elf/sort.h"
#include "elf/table.h"

#define MAGIC 0x31676964666c65ULL /* "elfdig1" */
#define ALIGNMENT 8

/* A smaller table is compiled in a few milliseconds. */
#define LEAST_CACHED_FDES 15000
#define LEAST_CACHED_GAPS (256 * KIB)

/* Every program has less than this in the C library's start-up files. */
#define LEAST_NOTED_GAPS (1 * KIB)

/* The parts follow the header in this order, each padded to the alignment. */
enum {
	BUILD_ID,
	SEGMENTS,
	FUNCTIONS,
	NAMES,
	OFFSETS,
	INDICES,
	RULES,
	PARTS
};

static const size_t item_sizes[PARTS] = {
	[BUILD_ID] = 1,
	[SEGMENTS] = sizeof(struct digest_segment),
	[FUNCTIONS] = sizeof(struct digest_function),
	[NAMES] = 1,
	[OFFSETS] = sizeof(uint32_t),
	[INDICES] = sizeof(uint16_t),
	[RULES] = sizeof(struct sprof_rule),
};

/* Where the table came from. */
enum {
	COMPILED,
	KEYED, /* compiled, and with its key */
	REUSED,
};

struct header {
	uint64_t magic;
	uint32_t counts[PARTS];
	uint16_t has_symtab;
	uint16_t origin;
	uint8_t key[DIGEST_HASH_BYTES];
	uint32_t rows_crc;
	uint32_t source; /* enum digest_source */
};

static size_t part_size(const struct header *header, int part)
{
	return header->counts[part] * item_sizes[part];
}

static size_t padded_size(const struct header *header, int part)
{
	return (part_size(header, part) + ALIGNMENT - 1) & -ALIGNMENT;
}

static uint32_t crc_of_rows(const struct header *header,
			    const void *const parts[PARTS])
{
	uint32_t crc = 0;

	for (int part = OFFSETS; part <= RULES; part++)
		crc = crc32(crc, parts[part], part_size(header, part));
	return crc;
}

static GBytes *flatten(const struct header *header,
		       const void *const parts[PARTS])
{
	size_t size = sizeof(*header);
	char *bytes, *at;

	for (int part = 0; part < PARTS; part++)
		size += padded_size(header, part);
	bytes = g_malloc0(size);
	at = mempcpy(bytes, header, sizeof(*header));
	for (int part = 0; part < PARTS; at += padded_size(header, part++))
		if (header->counts[part])
			memcpy(at, parts[part], part_size(header, part));
	return g_bytes_new_take(bytes, size);
}

static GBytes *pack(struct header header, const struct image *image,
		    const struct functions *functions,
		    const struct sprof_rows *rows)
{
	const void *parts[PARTS] = {
		[SEGMENTS] = image->segments->data,
		[FUNCTIONS] = functions->list->data,
		[NAMES] = functions->names->str,
		[OFFSETS] = rows->offsets,
		[INDICES] = rows->indices,
		[RULES] = rows->rules,
	};
	ssize_t id_size = dwelf_elf_gnu_build_id(image->elf, &parts[BUILD_ID]);

	header.magic = MAGIC;
	header.counts[BUILD_ID] =
		id_size <= DIGEST_MAX_BUILD_ID ? MAX(id_size, 0) : 0;
	header.counts[SEGMENTS] = image->segments->len;
	header.counts[FUNCTIONS] = functions->list->len;
	header.counts[NAMES] = functions->names->len;
	header.counts[OFFSETS] = rows->nr_rows;
	header.counts[INDICES] = rows->nr_rows;
	header.counts[RULES] = rows->nr_rows ? rows->nr_rules : 0;
	header.has_symtab = functions->has_symtab;
	if (header.origin != REUSED)
		header.rows_crc = crc_of_rows(&header, parts);
	return flatten(&header, parts);
}

static GBytes *compile(struct header header, const struct image *image,
		       const struct fdes *fdes, const struct gaps *gaps,
		       const struct functions *functions, GError **error)
{
	GBytes *bytes = NULL;
	struct rows rows;
	bool compiled;

	rows_init(&rows);
	compiled = table_compile(&rows, image, fdes, gaps, functions, error);
	if (rows.unfinished)
		header.source = DIGEST_UNFINISHED;
	if (compiled)
		bytes = pack(header, image, functions,
			     &(struct sprof_rows){ rows.offsets, rows.indices,
						   (void *)rows.rules->data,
						   rows.count,
						   rows.rules->len });
	rows_deinit(&rows);
	return bytes;
}

static GBytes *reuse(GBytes *earlier, struct header header,
		     const struct image *image,
		     const struct functions *functions)
{
	size_t size;
	const struct header *old = g_bytes_get_data(earlier, &size);
	struct digest digest = {};

	if (!old || !digest_parse(&digest, old, size, NULL) ||
	    memcmp(old->key, header.key, sizeof(header.key)))
		return NULL;
	header.origin = REUSED;
	header.rows_crc = old->rows_crc;
	header.source = old->source;
	return pack(header, image, functions, &digest.rows);
}

/* Padding between functions may be in the gaps too, up to a few percent. */
static enum digest_source source_of(const struct image *image,
				    const struct gaps *gaps)
{
	uint64_t code = 0;

	for (size_t i = 0; i < image->code->len; i++)
		code += g_array_index(image->code, struct code, i).end -
			g_array_index(image->code, struct code, i).start;
	return gaps->bytes >= MAX(LEAST_NOTED_GAPS, code / 20) ?
		       DIGEST_INFERRED :
		       DIGEST_DESCRIBED;
}

static GBytes *digest_image(const struct image *image, GBytes *earlier,
			    GError **error)
{
	struct header header = { .origin = COMPILED };
	struct functions functions;
	GBytes *bytes = NULL;
	struct fdes fdes;
	struct gaps gaps;

	fdes_init(&fdes, image);
	gaps_init(&gaps, image, &fdes);
	header.source = source_of(image, &gaps);
	functions_init(&functions, image, &fdes);
	if (earlier && (fdes.list->len >= LEAST_CACHED_FDES ||
			gaps.bytes >= LEAST_CACHED_GAPS)) {
		header.origin = KEYED;
		key_of_table(header.key, image, &fdes, &gaps, &functions);
		bytes = reuse(earlier, header, image, &functions);
	}
	if (!bytes)
		bytes = compile(header, image, &fdes, &gaps, &functions, error);
	functions_deinit(&functions);
	gaps_deinit(&gaps);
	fdes_deinit(&fdes);
	return bytes;
}

/* Takes @elf, which is NULL if libelf refused the file. */
static GBytes *digest_elf(Elf *elf, GBytes *earlier, GError **error)
{
	GBytes *bytes = NULL;
	struct image image;

	if (!elf) {
		fail(error, "cannot read it as ELF: %s", elf_errmsg(-1));
		return NULL;
	}
	if (image_init(&image, elf, error))
		bytes = digest_image(&image, earlier, error);
	image_deinit(&image);
	elf_end(elf);
	return bytes;
}

GBytes *digest_rebuild(int fd, GBytes *earlier, GError **error)
{
	g_autoptr(GBytes) bytes = NULL;
	struct stat before, after;

	if (fstat(fd, &before) || !S_ISREG(before.st_mode)) {
		fail(error, "it is not a regular file");
		return NULL;
	}
	elf_version(EV_CURRENT);
	bytes = digest_elf(elf_begin(fd, ELF_C_READ, NULL), earlier, error);
	/* Half of one build and half of another would look like a whole. */
	if (bytes &&
	    (fstat(fd, &after) || after.st_size != before.st_size ||
	     memcmp(&after.st_mtim, &before.st_mtim, sizeof(after.st_mtim)))) {
		fail(error, "it changed while it was being read");
		return NULL;
	}
	return g_steal_pointer(&bytes);
}

GBytes *digest_build(int fd, GError **error)
{
	return digest_rebuild(fd, NULL, error);
}

GBytes *digest_build_from_memory(void *image, size_t size, GError **error)
{
	elf_version(EV_CURRENT);
	return digest_elf(elf_memory(image, size), NULL, error);
}

static bool functions_valid(const struct digest *digest, uint32_t names_size)
{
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
	       header->counts[BUILD_ID] <= DIGEST_MAX_BUILD_ID &&
	       header->counts[SEGMENTS] <= DIGEST_MAX_SEGMENTS &&
	       header->counts[OFFSETS] <= DIGEST_MAX_ROWS &&
	       header->counts[INDICES] == header->counts[OFFSETS] &&
	       header->counts[RULES] <= DIGEST_MAX_RULES;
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
		.worth_caching = header->origin == KEYED,
		.rows = { parts[OFFSETS], parts[INDICES], parts[RULES],
			  header->counts[OFFSETS], header->counts[RULES] },
		.segments = parts[SEGMENTS],
		.nr_segments = header->counts[SEGMENTS],
		.functions = parts[FUNCTIONS],
		.nr_functions = header->counts[FUNCTIONS],
		.names = parts[NAMES],
	};
	if (!functions_valid(digest, header->counts[NAMES]))
		return fail(error, "the digest has a bad list of functions");
	return sprof_rows_valid(&digest->rows) ||
	       fail(error, "the digest has a bad unwind table");
}

bool digest_address(const struct digest *digest, uint64_t offset,
		    uint64_t *address)
{
	for (uint32_t i = 0; i < digest->nr_segments; i++) {
		const struct digest_segment *segment = &digest->segments[i];

		if (offset - segment->offset < segment->size) {
			*address =
				segment->address + (offset - segment->offset);
			return true;
		}
	}
	return false;
}

const struct digest_function *digest_function(const struct digest *digest,
					      uint64_t address)
{
	const struct digest_function *all = digest->functions;
	size_t rank =
		sorted_rank(all, digest->nr_functions, sizeof(*all), address);

	if (!rank || address - all[rank - 1].start >= all[rank - 1].size)
		return NULL;
	return &all[rank - 1];
}
