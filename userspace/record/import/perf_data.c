// SPDX-License-Identifier: GPL-2.0
/* The header of a perf.data file: its events, and the features that follow the data. */
#include "record/import/perf_data.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sort.h"

#define MAX_SECTION (64 * MIB)
#define MAX_IDS (1U << 20)
#define MAX_WORDS 4096
#define PIPED_HEADER_SIZE 16

#define MISC_BUILD_ID_SIZE (1U << 15)
#define UPDATE_NAME 2

#define CUT_HEADER \
	"this perf.data is cut within its header, and holds no samples"
#define BAD_HEADER "the header of this perf.data is damaged; record it again"

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_CLOCK_DATA = 29,
	NR_FEATURES = 256,
};

struct section {
	uint64_t offset;
	uint64_t size;
};

struct header {
	char magic[8];
	uint64_t size;
	uint64_t attr_size; /* with the section of its IDs */
	struct section attrs;
	struct section data;
	struct section unused;
	uint8_t features[NR_FEATURES / 8];
};

static bool read_at(const struct perf_data *file, uint64_t offset, void *to,
		    size_t size)
{
	return offset <= file->size &&
	       pread(file->fd, to, size, offset) == (ssize_t)size;
}

static bool holds(const struct perf_data *file, struct section section)
{
	return section.offset <= file->size &&
	       section.size <= file->size - section.offset;
}

/* NULL if it is not all there, or is too large to be true. */
static void *read_section(const struct perf_data *file, struct section section)
{
	g_autofree void *bytes = NULL;

	if (!holds(file, section) || section.size > MAX_SECTION)
		return NULL;
	bytes = g_malloc(section.size + 1);
	return read_at(file, section.offset, bytes, section.size) ?
		       g_steal_pointer(&bytes) :
		       NULL;
}

static char *text_of(struct cursor c)
{
	return cursor_left(&c) ?
		       g_strndup((const char *)c.at, cursor_left(&c)) :
		       NULL;
}

static char *take_string(struct cursor *c)
{
	return text_of(cursor_slice(c, cursor_uint(c, 4)));
}

static void replace(char **text, char *by)
{
	g_free(*text);
	*text = by;
}

static bool add_event(struct perf_data *file, struct cursor attr,
		      struct cursor ids, GError **error)
{
	struct perf_data_event event = {};

	if (cursor_left(&attr) < PERF_ATTR_SIZE_VER0 ||
	    cursor_left(&ids) / 8 + g_hash_table_size(file->event_by_id) >
		    MAX_IDS)
		return fail(error, BAD_HEADER);
	if (file->events->len == PERF_DATA_MAX_EVENTS)
		return fail(error,
			    "this perf.data has over %d events; record fewer",
			    PERF_DATA_MAX_EVENTS);
	memcpy(&event.attr, attr.at,
	       MIN(cursor_left(&attr), sizeof(event.attr)));
	g_array_append_val(file->events, event);
	while (cursor_left(&ids) >= 8)
		g_hash_table_insert(file->event_by_id,
				    (void *)cursor_uint(&ids, 8),
				    GUINT_TO_POINTER(file->events->len));
	return true;
}

static int event_with_id(const struct perf_data *file, uint64_t id)
{
	return GPOINTER_TO_INT(
		       g_hash_table_lookup(file->event_by_id, (void *)id)) -
	       1;
}

/* Takes @name. */
static void name_event(struct perf_data *file, int index, char *name)
{
	if (index >= 0 && (guint)index < file->events->len)
		replace(&g_array_index(file->events, struct perf_data_event,
				       index)
				 .name,
			name);
	else
		g_free(name);
}

static void read_event_names(struct perf_data *file, struct cursor c)
{
	uint32_t count = cursor_uint(&c, 4), attr_size = cursor_uint(&c, 4);

	for (uint32_t i = 0; i < count && cursor_take(&c, attr_size); i++) {
		uint64_t nr_ids = cursor_uint(&c, 4);
		char *name = take_string(&c);
		struct cursor ids = cursor_slice(&c, nr_ids * 8);

		name_event(file,
			   nr_ids ? event_with_id(file, cursor_uint(&ids, 8)) :
				    (int)i,
			   name);
		if (c.bad)
			break;
	}
}

/* Before Linux 5.11, perf padded a short ID with zeros, and did not give its size. */
static size_t unpadded_size(const uint8_t *id)
{
	static const uint8_t zeros[PERF_DATA_MAX_BUILD_ID];

	for (size_t size = 0; size < sizeof(zeros); size += 8)
		if (!memcmp(id + size, zeros, sizeof(zeros) - size))
			return size;
	return sizeof(zeros);
}

static void add_build_id(struct perf_data *file, uint16_t misc, struct cursor c)
{
	unsigned int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const struct build_id *known;
	struct build_id id = {};
	const uint8_t *bytes;
	const char *path;

	cursor_take(&c, sizeof(uint32_t)); /* the machine's PID */
	bytes = cursor_take(&c, sizeof(id.bytes) + 4);
	path = cursor_string(&c);
	if (c.bad || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return;
	id.size = misc & MISC_BUILD_ID_SIZE ?
			  MIN(bytes[sizeof(id.bytes)], sizeof(id.bytes)) :
			  unpadded_size(bytes);
	memcpy(id.bytes, bytes, id.size);
	/* Nothing says which of two IDs belongs to which mapping. */
	known = g_hash_table_lookup(file->build_ids, path);
	if (known && memcmp(known, &id, sizeof(id)))
		id = (struct build_id){};
	g_hash_table_insert(file->build_ids, g_strdup(path),
			    g_memdup2(&id, sizeof(id)));
}

static void read_build_ids(struct perf_data *file, struct cursor c)
{
	while (cursor_take(&c, sizeof(uint32_t))) {
		uint16_t misc = cursor_uint(&c, 2);
		uint64_t size = cursor_uint(&c, 2);

		add_build_id(
			file, misc,
			cursor_slice(&c,
				     size - sizeof(struct perf_event_header)));
	}
}

struct build_id perf_data_build_id(const struct perf_data *file,
				   const char *path)
{
	const struct build_id *id = g_hash_table_lookup(file->build_ids, path);

	return id ? *id : (struct build_id){};
}

static void read_command_line(struct perf_data *file, struct cursor c)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	uint32_t count = cursor_uint(&c, 4);

	for (uint32_t i = 0; i < MIN(count, MAX_WORDS) && !c.bad; i++) {
		g_autofree char *word = take_string(&c);

		g_strv_builder_add(words, word ?: "");
	}
	g_strfreev(file->command_line);
	file->command_line = g_strv_builder_end(words);
}

static void read_clock(struct perf_data *file, struct cursor c)
{
	uint32_t version = cursor_uint(&c, 8);
	uint64_t date = cursor_uint(&c, 8), time = cursor_uint(&c, 8);

	if (!c.bad && version == 1 && date >= time && date <= INT64_MAX / 2)
		file->epoch = date - time;
}

static char **text_feature(struct perf_data *file, uint64_t feature)
{
	char **const texts[] = {
		[FEATURE_HOSTNAME] = &file->host,
		[FEATURE_OSRELEASE] = &file->release,
		[FEATURE_ARCH] = &file->arch,
		[FEATURE_CPUDESC] = &file->cpu_model,
	};

	return feature < G_N_ELEMENTS(texts) ? texts[feature] : NULL;
}

/* The other features describe the machine, and change the meaning of no sample. */
static bool read_feature(struct perf_data *file, uint64_t feature,
			 struct cursor c, GError **error)
{
	char **text = text_feature(file, feature);

	if (text)
		replace(text, take_string(&c));
	else if (feature == FEATURE_BUILD_ID)
		read_build_ids(file, c);
	else if (feature == FEATURE_NRCPUS)
		file->cpus_online = cursor_uint(&c, 8) >> 32;
	else if (feature == FEATURE_CMDLINE)
		read_command_line(file, c);
	else if (feature == FEATURE_EVENT_DESC)
		read_event_names(file, c);
	else if (feature == FEATURE_CLOCK_DATA)
		read_clock(file, c);
	return feature != FEATURE_DIR_FORMAT ||
	       fail(error,
		    "this is part of a directory from 'perf record --threads'; record without that option");
}

static bool read_features(struct perf_data *file, const struct header *header,
			  GError **error)
{
	uint64_t entry = file->data_end;

	for (unsigned int i = 0; i < NR_FEATURES; i++) {
		g_autofree void *bytes = NULL;
		struct section section;

		if (!(header->features[i / 8] & 1U << i % 8))
			continue;
		if (!read_at(file, entry, &section, sizeof(section)) ||
		    !holds(file, section))
			file->cut = true;
		else if (i <= FEATURE_CLOCK_DATA)
			bytes = read_section(file, section);
		entry += sizeof(section);
		if (bytes &&
		    !read_feature(file, i, cursor_over(bytes, section.size),
				  error))
			return false;
	}
	return true;
}

static bool read_events(struct perf_data *file, const struct header *header,
			GError **error)
{
	g_autofree void *all = read_section(file, header->attrs);
	struct cursor c = cursor_over(all, all ? header->attrs.size : 0);

	if (!all)
		return fail(error, CUT_HEADER);
	while (cursor_left(&c)) {
		struct cursor attr = cursor_slice(
			&c, header->attr_size - sizeof(struct section));
		g_autofree void *ids = NULL;
		struct section section;

		section.offset = cursor_uint(&c, 8);
		section.size = cursor_uint(&c, 8);
		ids = read_section(file, section);
		if (!ids)
			return fail(error, CUT_HEADER);
		if (!add_event(file, attr, cursor_over(ids, section.size),
			       error))
			return false;
	}
	return true;
}

static bool read_header(struct perf_data *file, GError **error)
{
	struct header header;

	if (!read_at(file, 0, &header, PIPED_HEADER_SIZE))
		return fail(error, CUT_HEADER);
	if (memcmp(header.magic, PERF_DATA_MAGIC, sizeof(header.magic)))
		return fail(
			error,
			"this perf.data is from a big-endian machine; read it with 'perf report'");
	file->piped = header.size == PIPED_HEADER_SIZE;
	file->data_start = PIPED_HEADER_SIZE;
	file->data_end = file->size;
	if (file->piped)
		return true;
	if (!read_at(file, 0, &header, sizeof(header)))
		return fail(error, CUT_HEADER);
	if (header.size < sizeof(header) || header.data.offset < sizeof(header))
		return fail(error, BAD_HEADER);
	if (!read_events(file, &header, error))
		return false;

	file->data_start = MIN(header.data.offset, file->size);
	file->unfinished = !header.data.size;
	file->cut = !holds(file, header.data);
	if (file->unfinished || file->cut)
		return true;
	file->data_end = header.data.offset + header.data.size;
	return read_features(file, &header, error);
}

static bool add_piped_event(struct perf_data *file, struct cursor c,
			    GError **error)
{
	struct cursor start = c;
	uint32_t size = cursor_uint(&start, 8) >> 32;
	struct cursor attr = cursor_slice(&c, size);

	return add_event(file, attr, c, error);
}

bool perf_data_describe(struct perf_data *file,
			const struct perf_event_header *record, GError **error)
{
	struct cursor c = perf_record_body(record);
	uint64_t kind;

	if (record->type == PERF_DATA_ATTR)
		return add_piped_event(file, c, error);
	if (record->type == PERF_DATA_BUILD_ID) {
		add_build_id(file, record->misc, c);
		return true;
	}
	kind = cursor_uint(&c, 8);
	if (record->type == PERF_DATA_FEATURE)
		return read_feature(file, kind, c, error);
	if (kind == UPDATE_NAME) {
		int event = event_with_id(file, cursor_uint(&c, 8));

		name_event(file, event, text_of(c));
	}
	return true;
}

/* perf makes sure that the ID is at one place in the records of all events. */
int perf_data_event_of(const struct perf_data *file,
		       const struct perf_event_header *record)
{
	const uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	const uint64_t after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
	const uint64_t *words = (const void *)(record + 1);
	size_t count = (record->size - sizeof(*record)) / 8, at = 0;
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	uint64_t fields;

	if (file->events->len <= 1)
		return (int)file->events->len - 1;
	fields = perf_data_attr(file, 0)->sample_type;
	if (!is_sample && !perf_data_attr(file, 0)->sample_id_all)
		return 0;
	if (!(fields & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)))
		return -1;
	if (!(fields & PERF_SAMPLE_IDENTIFIER))
		at = __builtin_popcountll(fields &
					  (is_sample ? before : after));
	if (at >= count)
		return -1;
	if (!is_sample)
		at = count - 1 - at;
	/* The records that perf itself makes up have no ID. */
	return words[at] ? event_with_id(file, words[at]) : 0;
}

bool perf_data_open(struct perf_data *file, int fd, GError **error)
{
	struct statx status;

	*file = (struct perf_data){
		.fd = fd,
		.events = g_array_new(false, false,
				      sizeof(struct perf_data_event)),
		.event_by_id = g_hash_table_new(NULL, NULL),
		.build_ids = g_hash_table_new_full(g_str_hash, g_str_equal,
						   g_free, g_free),
	};
	if (statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME,
		  &status))
		return fail_errno(error, "cannot examine it");
	file->size = status.stx_size;
	file->written =
		date_of(status.stx_mtime.tv_sec, status.stx_mtime.tv_nsec);
	if (status.stx_mask & STATX_BTIME)
		file->created = date_of(status.stx_btime.tv_sec,
					status.stx_btime.tv_nsec);
	return read_header(file, error);
}

void perf_data_close(struct perf_data *file)
{
	for_each_item(struct perf_data_event, event, file->events)
		g_free(event->name);
	g_array_unref(file->events);
	g_hash_table_unref(file->event_by_id);
	g_hash_table_unref(file->build_ids);
	g_free(file->host);
	g_free(file->release);
	g_free(file->arch);
	g_free(file->cpu_model);
	g_strfreev(file->command_line);
}
