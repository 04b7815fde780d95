// SPDX-License-Identifier: GPL-2.0
#include "calls/check.h"

#include "base/units.h"

#define ALIGNMENT 8
#define MAX_OFFSET (1ULL << 48)
/* Some file systems compress, or count their blocks late. */
#define BELIEVED (64 * MIB)

enum use {
	UNUSED,
	AS_OBJECT,
	AS_FUNCTION
};

struct checker {
	const struct snapshot *snapshot;
	uint8_t *uses; /* enum use, by offset / ALIGNMENT */
	/* Names that overlap could cost time and room by the square. */
	uint64_t unclaimed;
};

bool check_header(const struct cprof_header *header, uint64_t backed)
{
	uint64_t records =
		(uint64_t)header->nr_records * sizeof(struct cprof_record);

	return header->clock <= CPROF_CLOCK_TSC && header->nr_records &&
	       header->names_end >= sizeof(*header) &&
	       header->names_end <= header->records_offset &&
	       header->records_offset < MAX_OFFSET &&
	       header->baselines_offset < MAX_OFFSET &&
	       header->records_offset + records <= header->baselines_offset &&
	       snapshot_size(header) <= MAX(backed, BELIEVED);
}

/* Something of @size bytes and a string. */
static bool claim(struct checker *checker, uint32_t offset, size_t size,
		  enum use use)
{
	uint64_t end = checker->snapshot->header.names_end;
	size_t room, length;

	if (offset % ALIGNMENT || offset < sizeof(struct cprof_header) ||
	    offset + size >= end)
		return false;
	if (checker->uses[offset / ALIGNMENT])
		return checker->uses[offset / ALIGNMENT] == use;

	room = MIN(end - offset - size, checker->unclaimed);
	length = strnlen(checker->snapshot->names + offset + size, room);
	checker->uses[offset / ALIGNMENT] = use;
	checker->unclaimed -= length;
	return length < room;
}

static bool check_function(struct checker *checker, uint32_t offset)
{
	const struct cprof_function *function;
	const struct cprof_object *object;

	if (!claim(checker, offset, sizeof(*function), AS_FUNCTION))
		return false;
	function = snapshot_name(checker->snapshot, offset);
	if (!function->object)
		return true;
	if (!claim(checker, function->object, sizeof(*object), AS_OBJECT))
		return false;
	object = snapshot_name(checker->snapshot, function->object);
	return object->build_id_size <= sizeof(object->build_id);
}

static bool check_record(struct checker *checker, uint32_t number)
{
	const struct cprof_record *records = checker->snapshot->records;
	const struct cprof_record *record = &records[number], *parent;

	if (record->parent >= number)
		return false;
	parent = &records[record->parent];
	if (record->kind == CPROF_CURSOR)
		return !record->parent || parent->kind == CPROF_CURSOR;
	if (!is_path(record))
		return record->kind == CPROF_THREAD;
	return (is_path(parent) || parent->kind == CPROF_THREAD) &&
	       (record->kind != CPROF_CALL ||
		check_function(checker, record->function));
}

bool check_snapshot(const struct snapshot *snapshot)
{
	const struct cprof_header *header = &snapshot->header;
	g_autofree uint8_t *uses = g_malloc0(header->names_end / ALIGNMENT + 1);
	struct checker checker = { snapshot, uses, header->names_end };

	for (uint32_t i = 1; i < header->nr_records; i++)
		if (!check_record(&checker, i))
			return false;
	return snapshot->records->kind == CPROF_NONE;
}
