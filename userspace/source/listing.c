// SPDX-License-Identifier: GPL-2.0
#include "source/listing.h"

#include <sys/stat.h>

#include "base/text.h"
#include "base/units.h"

#define MAX_SIZE (64 * MIB)
#define TAB_STOP 8
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* It may hold NULs. */
struct line {
	const char *start;
	const char *end;
};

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

static char *find_whole(char *const *folders, const char *recorded,
			uint64_t *mtime)
{
	for (; folders && *folders; folders++) {
		g_autofree char *path =
			g_build_filename(*folders, recorded, NULL);

		if (is_text_file(path, mtime))
			return g_steal_pointer(&path);
	}
	return NULL;
}

/* Takes the match that keeps the longest end of the @recorded path. */
static char *find_in_folders(char *const *folders, const char *recorded,
			     uint64_t *mtime)
{
	for (const char *tail = recorded; folders && tail;
	     tail = strchr(tail + 1, '/')) {
		char *path = find_whole(folders, tail, mtime);

		if (path || !*tail)
			return path;
	}
	return NULL;
}

char *listing_path(const struct model *model, const struct source_file *file)
{
	const struct model_object *object = model_object(model, file->object);
	uint64_t built = source_built(model, file->object) ?: UINT64_MAX;
	uint64_t mtime = 0;
	bool in_place = is_text_file(file->raw_path, &mtime);
	/* A copy under its whole path, as in an archive, beats what is here. */
	char *path = find_whole(model->sources, file->raw_path, &mtime);

	if (!path && (!in_place || mtime > built))
		path = find_in_folders(model->sources, file->raw_path, &mtime);
	if (!path && in_place)
		path = g_strdup(file->raw_path);
	if (path && mtime > built)
		model_warn(
			model,
			"%s is newer than %s, so its text may not be what ran; -s takes a folder with the source as it was built",
			model_text(model, path), object->name);
	return path;
}

/* As for a C compiler, a line ends with LF, CR LF, or CR alone. */
static void read_lines(struct source_file *file, const char *path)
{
	const char *at, *end;
	size_t size;

	if (!g_file_get_contents(path, &file->contents, &size, NULL))
		return;

	at = file->contents;
	end = at + size;
	if (g_str_has_prefix(at, BYTE_ORDER_MARK))
		at += strlen(BYTE_ORDER_MARK);
	while (at < end) {
		struct line line = { at, at };

		for (; at < end && *at != '\n' && *at != '\r'; at++)
			if (!g_ascii_isspace(*at))
				line.end = at + 1;
		g_array_append_val(file->lines, line);
		at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
	}
}

static GArray *lines_of(const struct model *model,
			const struct source_file *file)
{
	struct source_file *unread = (struct source_file *)file;
	g_autofree char *path = NULL;

	if (file->lines)
		return file->lines;
	unread->lines = array_of(struct line);
	path = listing_path(model, file);
	if (path)
		read_lines(unread, path);
	return file->lines;
}

uint32_t listing_length(const struct model *model,
			const struct source_file *file)
{
	return lines_of(model, file)->len;
}

const char *listing_problem(const struct model *model, uint32_t function,
			    const struct source_file *file)
{
	uint32_t object = model_function(model, function)->object;

	if (!file)
		return source_take_problem(model, object) ?:
			       "no debug information covers this code";
	if (listing_length(model, file))
		return NULL;
	if (model_is_script(model, function) && *file->path == '<')
		return model_format(model, "%s is code that came from no file",
				    file->path);
	return model_format(model,
			    "%s was not found; -s takes a folder that has it",
			    file->path);
}

/* Source is read, not parsed: its own "\x41" is to stay as it was written. */
static const char *append_piece(GString *text, size_t *width, const char *at,
				const char *end)
{
	size_t length = MIN(strcspn(at, "\t\\\r\n"), (size_t)(end - at));
	g_autofree char *raw = g_strndup(at, length ?: 1);
	g_autofree char *shown = NULL;

	if (*at == '\t')
		shown = g_strnfill(TAB_STOP - *width % TAB_STOP, ' ');
	else
		shown = *at ? text_printable(raw) : g_strdup("\\x00");
	g_string_append(text, shown);
	*width += text_width(shown);
	return at + (length ?: 1);
}

char *listing_text(const struct model *model, struct source_line line)
{
	GArray *lines = lines_of(model, line.file);
	struct line raw;
	size_t width = 0;
	GString *text;

	if (!line.number || line.number > lines->len)
		return NULL;

	raw = g_array_index(lines, struct line, line.number - 1);
	text = g_string_new(NULL);
	while (raw.start < raw.end)
		raw.start = append_piece(text, &width, raw.start, raw.end);
	return g_string_free(text, false);
}
