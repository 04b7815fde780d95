// SPDX-License-Identifier: GPL-2.0
#include "model/listing.h"

#include <sys/stat.h>

#include "base/text.h"
#include "base/units.h"

#define MAX_SIZE (64 * MIB)
#define TAB_STOP 8

struct listing {
	char *contents;
	GPtrArray *lines; /* into @contents */
};

struct listings {
	const struct model *model;
	char *const *folders;
	GHashTable *by_file;
};

static void free_listing(void *data)
{
	struct listing *listing = data;

	g_ptr_array_unref(listing->lines);
	g_free(listing->contents);
	g_free(listing);
}

struct listings *listings_create(const struct model *model,
				 char *const *folders)
{
	struct listings *listings = g_new(struct listings, 1);

	*listings = (struct listings){ model, folders,
				       g_hash_table_new_full(NULL, NULL, NULL,
							     free_listing) };
	return listings;
}

void listings_destroy(struct listings *listings)
{
	g_hash_table_unref(listings->by_file);
	g_free(listings);
}

/* The binary names the path, which may be a FIFO, a device or in /proc. */
static bool is_text_file(const char *path, uint64_t *mtime)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode) ||
	    !status.st_size || (uint64_t)status.st_size > MAX_SIZE)
		return false;
	*mtime = status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec;
	return true;
}

/* Takes the match that has most of @recorded's folders. */
static char *find_in_folders(char *const *folders, const char *recorded,
			     uint64_t *mtime)
{
	for (const char *tail = recorded; folders && tail;
	     tail = strchr(tail + 1, '/')) {
		for (char *const *folder = folders; *folder; folder++) {
			g_autofree char *path =
				g_build_filename(*folder, tail, NULL);

			if (is_text_file(path, mtime))
				return g_steal_pointer(&path);
		}
		if (!*tail)
			break;
	}
	return NULL;
}

static char *find(const struct listings *listings,
		  const struct source_file *file)
{
	const struct model_object *object =
		model_object(listings->model, file->object);
	uint64_t mtime = 0, built = object->mtime ?: UINT64_MAX;
	bool in_place = is_text_file(file->raw_path, &mtime);
	char *path = NULL;

	if (!in_place || mtime > built)
		path = find_in_folders(listings->folders, file->raw_path,
				       &mtime);
	if (!path && in_place)
		path = g_strdup(file->raw_path);
	if (path && mtime > built)
		model_warn(
			listings->model,
			"%s is newer than %s, so its text may not be what ran; -s takes a folder with the source as it was built",
			model_text(listings->model, path), object->name);
	return path;
}

static void read_lines(struct listing *listing, const char *path)
{
	char *line, *end;
	size_t size;

	if (!g_file_get_contents(path, &listing->contents, &size, NULL))
		return;

	for (line = listing->contents; line < listing->contents + size;
	     line = end + 1) {
		end = memchr(line, '\n', listing->contents + size - line) ?:
			      listing->contents + size;
		*end = '\0';
		g_ptr_array_add(listing->lines, g_strchomp(line));
	}
}

static GPtrArray *lines_of(struct listings *listings,
			   const struct source_file *file)
{
	struct listing *listing = g_hash_table_lookup(listings->by_file, file);
	g_autofree char *path = NULL;

	if (listing)
		return listing->lines;

	listing = g_new0(struct listing, 1);
	listing->lines = g_ptr_array_new();
	g_hash_table_insert(listings->by_file, (void *)file, listing);
	path = find(listings, file);
	if (path)
		read_lines(listing, path);
	return listing->lines;
}

uint32_t listing_length(struct listings *listings,
			const struct source_file *file)
{
	return lines_of(listings, file)->len;
}

char *listing_text(struct listings *listings, struct source_line line)
{
	GPtrArray *lines = lines_of(listings, line.file);
	g_autoptr(GString) text = g_string_new(NULL);

	if (!line.number || line.number > lines->len)
		return NULL;

	for (const char *at = lines->pdata[line.number - 1]; *at; at++)
		if (*at == '\t')
			g_string_append_printf(
				text, "%*s",
				TAB_STOP - (int)(text->len % TAB_STOP), "");
		else
			g_string_append_c(text, *at);
	return text_printable(text->str);
}
