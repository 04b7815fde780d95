// SPDX-License-Identifier: GPL-2.0
#include "record/perf/spaces.h"

#include "base/sort.h"

/* 128 MiB. A short file could otherwise ask for any number of copies of a large space. */
#define MAX_MAPPINGS (1U << 22)

#define mapping_at(space, i) \
	(&g_array_index((space)->mappings, struct mapping, i))

static guint hash_file(const void *key)
{
	const struct perf_file *file = key;
	guint hash = g_str_hash(file->path) + file->inode + file->generation;

	for (uint32_t i = 0; i < file->build_id_size; i++)
		hash = hash * 33 + file->build_id[i];
	return hash;
}

static gboolean same_file(const void *a, const void *b)
{
	const struct perf_file *x = a, *y = b;

	return x->inode == y->inode && x->generation == y->generation &&
	       x->major == y->major && x->minor == y->minor &&
	       x->build_id_size == y->build_id_size &&
	       !memcmp(x->build_id, y->build_id, x->build_id_size) &&
	       !strcmp(x->path, y->path);
}

void spaces_init(struct spaces *spaces)
{
	*spaces = (struct spaces){ g_hash_table_new(hash_file, same_file), 0 };
}

void spaces_deinit(struct spaces *spaces)
{
	g_hash_table_unref(spaces->files);
}

struct perf_file *spaces_get_file(struct spaces *spaces,
				  const struct perf_file *like)
{
	struct perf_file *file = g_hash_table_lookup(spaces->files, like);

	if (!file || (like->version && like->version != file->version)) {
		file = g_memdup2(like, sizeof(*like));
		file->path = g_strdup(like->path);
		file->object = 0;
		file->users = 0;
		g_hash_table_add(spaces->files, file);
	}
	file->users++;
	return file;
}

void spaces_put_file(struct spaces *spaces, struct perf_file *file)
{
	if (!file || --file->users)
		return;
	if (g_hash_table_lookup(spaces->files, file) == file)
		g_hash_table_remove(spaces->files, file);
	g_free((char *)file->path);
	g_free(file);
}

struct space *space_share(struct space *space)
{
	if (space)
		space->users++;
	return space;
}

void space_put(struct spaces *spaces, struct space *space)
{
	if (!space || --space->users)
		return;
	for_each_item(struct mapping, mapping, space->mappings)
		spaces_put_file(spaces, mapping->file);
	spaces->nr_mappings -= space->mappings->len;
	g_array_unref(space->mappings);
	g_free(space);
}

static void insert(struct spaces *spaces, struct space *space, guint at,
		   struct mapping mapping)
{
	if (mapping.file)
		mapping.file->users++;
	g_array_insert_val(space->mappings, at, mapping);
	spaces->nr_mappings++;
}

/* Takes the caller's reference to @old. Past the limit, the copy is empty. */
static struct space *unshare_space(struct spaces *spaces, struct space *old)
{
	struct space *space;

	if (old && old->users == 1)
		return old;
	space = g_new0(struct space, 1);
	space->mappings = g_array_new(false, false, sizeof(struct mapping));
	space->users = 1;
	if (old && spaces->nr_mappings < MAX_MAPPINGS)
		for_each_item(struct mapping, mapping, old->mappings)
			insert(spaces, space, space->mappings->len, *mapping);
	space_put(spaces, old);
	return space;
}

/*
 * Cuts whatever holds @address in two, and returns how many mappings lie below. In a full
 * space, the upper part is lost.
 */
static guint split_at(struct spaces *spaces, struct space *space,
		      uint64_t address)
{
	guint rank = address ? array_rank(space->mappings, address - 1) : 0;
	struct mapping *low = rank ? mapping_at(space, rank - 1) : NULL, high;

	if (low && low->end > address) {
		high = *low;
		high.offset += address - low->start;
		high.start = address;
		low->end = address;
		if (space->mappings->len <= SPACE_MAX_MAPPINGS)
			insert(spaces, space, rank, high);
	}
	return rank;
}

/* A JIT compiler makes its pages executable one at a time. */
static bool extend_neighbour(struct space *space, guint at,
			     const struct mapping *mapping)
{
	struct mapping *below = at ? mapping_at(space, at - 1) : NULL;

	if (mapping->file || !below || below->file ||
	    below->end != mapping->start)
		return false;
	below->end = mapping->end;
	return true;
}

static bool has_already(const struct space *space, const struct mapping *new)
{
	const struct mapping *old = space_find(space, new->start);

	return old && old->end >= new->end && old->file == new->file &&
	       (!new->file ||
		old->offset - old->start == new->offset - new->start);
}

bool space_map(struct spaces *spaces, struct space **where,
	       const struct mapping *mapping)
{
	struct space *space;
	guint from, to;

	if (has_already(*where, mapping))
		return true;
	space = *where = unshare_space(spaces, *where);
	space->listing = (struct listing){};
	from = split_at(spaces, space, mapping->start);
	to = split_at(spaces, space, mapping->end);
	for (guint i = from; i < to; i++)
		spaces_put_file(spaces, mapping_at(space, i)->file);
	g_array_remove_range(space->mappings, from, to - from);
	spaces->nr_mappings -= to - from;
	if (extend_neighbour(space, from, mapping))
		return true;
	if (space->mappings->len >= SPACE_MAX_MAPPINGS ||
	    spaces->nr_mappings >= MAX_MAPPINGS)
		return false;
	insert(spaces, space, from, *mapping);
	return true;
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	size_t rank = space ? array_rank(space->mappings, address) : 0;

	return rank && address < mapping_at(space, rank - 1)->end ?
		       mapping_at(space, rank - 1) :
		       NULL;
}
