// SPDX-License-Identifier: GPL-2.0
/* Columns are only ever appended to these lists: their places are their IDs. */
#include "format/layout.h"

#include <glib.h>

#define MEMBER(row, member, how, table)                       \
	{                                                     \
		.offset = offsetof(struct row, member),       \
		.size = sizeof(((struct row *)0)->member),    \
		.coding = PROF_CODING_##how, .target = table, \
	}
#define VALUE(row, member, how) MEMBER(row, member, how, 0)
#define LINK(row, member, how, table) \
	MEMBER(row, member, how, PROF_TABLE_##table)

static const struct prof_column objects[] = {
	VALUE(prof_object, kind, PLAIN),
	VALUE(prof_object, flags, PLAIN),
	VALUE(prof_object, path, STRING),
	VALUE(prof_object, build_id, STRING),
	VALUE(prof_object, problem, STRING),
	VALUE(prof_object, size, PLAIN),
	VALUE(prof_object, mtime, PLAIN),
	VALUE(prof_object, pid, PLAIN),
	VALUE(prof_object, ticket, STRING),
};

static const struct prof_column functions[] = {
	LINK(prof_function, object, PLAIN, OBJECT),
	VALUE(prof_function, size, PLAIN),
	VALUE(prof_function, start, DELTA),
	VALUE(prof_function, name, STRING),
	VALUE(prof_function, file, STRING),
	VALUE(prof_function, folded, STRING),
	VALUE(prof_function, slot, PLAIN),
};

static const struct prof_column frames[] = {
	LINK(prof_frame, object, PLAIN, OBJECT),
	LINK(prof_frame, function, DELTA, FUNCTION),
	VALUE(prof_frame, address, DELTA),
	VALUE(prof_frame, flags, PLAIN),
};

static const struct prof_column stacks[] = {
	LINK(prof_stack, parent, BACK, STACK),
	LINK(prof_stack, frame, DELTA, FRAME),
};

static const struct prof_column threads[] = {
	VALUE(prof_thread, pid, DELTA),	     VALUE(prof_thread, tid, DELTA),
	VALUE(prof_thread, born, DELTA),     VALUE(prof_thread, name, STRING),
	VALUE(prof_thread, process, STRING), VALUE(prof_thread, cgroup, STRING),
	VALUE(prof_thread, args, STRING),
};

static const struct prof_column samples[] = {
	VALUE(prof_sample, time, DELTA),
	VALUE(prof_sample, weight, DELTA),
	LINK(prof_sample, stack, DELTA, STACK),
	LINK(prof_sample, thread, PLAIN, THREAD),
	VALUE(prof_sample, cpu, PLAIN),
	VALUE(prof_sample, event, PLAIN),
	VALUE(prof_sample, flags, PLAIN),
	VALUE(prof_sample, end, PLAIN),
	VALUE(prof_sample, state, PLAIN),
	VALUE(prof_sample, cause, PLAIN),
	VALUE(prof_sample, span, PLAIN),
	LINK(prof_sample, waker, PLAIN, THREAD),
};

static const struct prof_column tallies[] = {
	VALUE(prof_tally, since, DELTA),
	VALUE(prof_tally, time, DELTA),
	VALUE(prof_tally, cpu, PLAIN),
	VALUE(prof_tally, event, PLAIN),
	VALUE(prof_tally, taken, PLAIN),
	VALUE(prof_tally, lost, PLAIN),
	VALUE(prof_tally, lost_weight, PLAIN),
	VALUE(prof_tally, idle, PLAIN),
	VALUE(prof_tally, idle_weight, PLAIN),
	VALUE(prof_tally, late, PLAIN),
	VALUE(prof_tally, slowed, PLAIN),
	VALUE(prof_tally, cost, PLAIN),
	VALUE(prof_tally, waits_taken, PLAIN),
	VALUE(prof_tally, waits_lost, PLAIN),
	VALUE(prof_tally, waits_lost_weight, PLAIN),
	VALUE(prof_tally, unsampled, PLAIN),
	VALUE(prof_tally, throttled, PLAIN),
	VALUE(prof_tally, wait_shift, PLAIN),
};

static const struct prof_column notes[] = {
	VALUE(prof_note, time, PLAIN),
	VALUE(prof_note, kind, PLAIN),
	VALUE(prof_note, text, STRING),
};

static const struct prof_column codes[] = {
	VALUE(prof_code, pid, DELTA),	  VALUE(prof_code, born, DELTA),
	VALUE(prof_code, start, DELTA),	  VALUE(prof_code, size, PLAIN),
	VALUE(prof_code, rank, DELTA),	  VALUE(prof_code, since, DELTA),
	VALUE(prof_code, settled, DELTA), VALUE(prof_code, name, STRING),
	VALUE(prof_code, lines, STRING),
};

static const struct prof_column covered[] = {
	LINK(prof_covered, function, DELTA, FUNCTION),
	LINK(prof_covered, owner, PLAIN, COVERED),
	VALUE(prof_covered, namesakes, PLAIN),
	VALUE(prof_covered, rank, PLAIN),
};

static const struct prof_column basic_blocks[] = {
	LINK(prof_basic_block, covered, DELTA, COVERED),
	VALUE(prof_basic_block, offset, DELTA),
	VALUE(prof_basic_block, size, PLAIN),
	VALUE(prof_basic_block, state, PLAIN),
	VALUE(prof_basic_block, doubt, PLAIN),
};

static const struct prof_column instructions[] = {
	LINK(prof_instruction, covered, DELTA, COVERED),
	VALUE(prof_instruction, offset, DELTA),
	VALUE(prof_instruction, size, PLAIN),
	VALUE(prof_instruction, flags, PLAIN),
	VALUE(prof_instruction, mnemonic, STRING),
	VALUE(prof_instruction, operands, STRING),
	VALUE(prof_instruction, target, STRING),
	VALUE(prof_instruction, target_offset, PLAIN),
};

static const struct prof_column births[] = {
	VALUE(prof_birth, time, DELTA),
	LINK(prof_birth, thread, DELTA, THREAD),
	LINK(prof_birth, creator, DELTA, THREAD),
};

#define TABLE(row, list)                                     \
	{                                                    \
		list, G_N_ELEMENTS(list), sizeof(struct row) \
	}

const struct prof_table prof_tables[PROF_TABLE_LIMIT] = {
	[PROF_TABLE_OBJECT] = TABLE(prof_object, objects),
	[PROF_TABLE_FUNCTION] = TABLE(prof_function, functions),
	[PROF_TABLE_FRAME] = TABLE(prof_frame, frames),
	[PROF_TABLE_STACK] = TABLE(prof_stack, stacks),
	[PROF_TABLE_THREAD] = TABLE(prof_thread, threads),
	[PROF_TABLE_SAMPLE] = TABLE(prof_sample, samples),
	[PROF_TABLE_TALLY] = TABLE(prof_tally, tallies),
	[PROF_TABLE_NOTE] = TABLE(prof_note, notes),
	[PROF_TABLE_CODE] = TABLE(prof_code, codes),
	[PROF_TABLE_COVERED] = TABLE(prof_covered, covered),
	[PROF_TABLE_BASIC_BLOCK] = TABLE(prof_basic_block, basic_blocks),
	[PROF_TABLE_INSTRUCTION] = TABLE(prof_instruction, instructions),
	[PROF_TABLE_BIRTH] = TABLE(prof_birth, births),
};
