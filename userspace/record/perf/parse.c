// SPDX-License-Identifier: GPL-2.0
#include "record/perf/parse.h"

#define WORD sizeof(uint64_t)

/* Newer than the oldest headers that this builds with. */
#define BRANCH_COUNTERS (1U << 19)

#define TRAILER_FIELDS                                         \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | \
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static uint64_t word_if(struct cursor *c, uint64_t present)
{
	return present ? cursor_uint(c, WORD) : 0;
}

static struct cursor take_words(struct cursor *c, uint64_t count,
				unsigned int each)
{
	/* A record has under 64 KiB, so this stands for any count that overflows. */
	return cursor_slice(c, count > UINT16_MAX ? UINT64_MAX :
						    count * each * WORD);
}

static void skip_counts(struct cursor *c, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? cursor_uint(c, WORD) : 1;

	word_if(c, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	word_if(c, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	take_words(c, count,
		   1 + !!(format & PERF_FORMAT_ID) +
			   !!(format & PERF_READ_LOST));
}

static void skip_branches(struct cursor *c, uint64_t type)
{
	uint64_t count = cursor_uint(c, WORD);

	word_if(c, type & PERF_SAMPLE_BRANCH_HW_INDEX);
	take_words(c, count, type & BRANCH_COUNTERS ? 4 : 3);
}

static struct cursor take_regs(struct cursor *c, uint64_t mask, uint64_t *abi)
{
	*abi = cursor_uint(c, WORD);
	return take_words(c, *abi ? __builtin_popcountll(mask) : 0, 1);
}

static struct cursor take_stack(struct cursor *c)
{
	uint64_t size = cursor_uint(c, WORD);
	struct cursor room = cursor_slice(c, size);
	struct cursor valid = cursor_slice(&room, word_if(c, size));

	if (room.bad)
		cursor_spoil(c);
	return valid;
}

static void take_task_and_time(struct cursor *c, uint64_t type,
			       struct perf_fields *fields)
{
	uint64_t task = word_if(c, type & PERF_SAMPLE_TID);

	fields->pid = task;
	fields->tid = task >> 32;
	fields->time = word_if(c, type & PERF_SAMPLE_TIME);
}

static void take_id_and_cpu(struct cursor *c, uint64_t type,
			    struct perf_fields *fields)
{
	if (type & PERF_SAMPLE_ID)
		fields->id = cursor_uint(c, WORD);
	word_if(c, type & PERF_SAMPLE_STREAM_ID);
	fields->cpu = word_if(c, type & PERF_SAMPLE_CPU);
}

/* The fields after the cgroup are of no use here, and are not looked at. */
static void take_sample(struct cursor *c, const struct perf_event_attr *attr,
			struct perf_fields *fields)
{
	uint64_t type = attr->sample_type, abi;

	fields->id = word_if(c, type & PERF_SAMPLE_IDENTIFIER);
	fields->ip = word_if(c, type & PERF_SAMPLE_IP);
	take_task_and_time(c, type, fields);
	word_if(c, type & PERF_SAMPLE_ADDR);
	take_id_and_cpu(c, type, fields);
	fields->period = word_if(c, type & PERF_SAMPLE_PERIOD);
	if (type & PERF_SAMPLE_READ)
		skip_counts(c, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		fields->chain = take_words(c, cursor_uint(c, WORD), 1);
	if (type & PERF_SAMPLE_RAW)
		cursor_take(c, cursor_uint(c, sizeof(uint32_t)));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(c, attr->branch_sample_type);
	if (type & PERF_SAMPLE_REGS_USER)
		fields->regs =
			take_regs(c, attr->sample_regs_user, &fields->abi);
	if (type & PERF_SAMPLE_STACK_USER)
		fields->stack = take_stack(c);
	if (!(type & PERF_SAMPLE_CGROUP))
		return;
	word_if(c, type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT));
	word_if(c, type & PERF_SAMPLE_DATA_SRC);
	word_if(c, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		take_regs(c, attr->sample_regs_intr, &abi);
	word_if(c, type & PERF_SAMPLE_PHYS_ADDR);
	fields->cgroup = cursor_uint(c, WORD);
}

static void take_trailer(struct cursor *c, const struct perf_event_attr *attr,
			 struct perf_fields *fields)
{
	uint64_t type =
		attr->sample_id_all ? attr->sample_type & TRAILER_FIELDS : 0;

	/* If the record is too short, the difference wraps and spoils the cursor. */
	fields->body = cursor_slice(
		c, cursor_left(c) - __builtin_popcountll(type) * WORD);
	take_task_and_time(c, type, fields);
	take_id_and_cpu(c, type, fields);
	if (type & PERF_SAMPLE_IDENTIFIER)
		fields->id = cursor_uint(c, WORD);
}

bool perf_parse(const struct perf_event_attr *attr, const void *record,
		struct perf_fields *fields)
{
	struct perf_event_header header = perf_header(record);
	struct cursor c = cursor_over(record, header.size);

	*fields = (struct perf_fields){};
	cursor_take(&c, sizeof(header));
	if (header.type == PERF_RECORD_SAMPLE)
		take_sample(&c, attr, fields);
	else
		take_trailer(&c, attr, fields);
	return !c.bad;
}
