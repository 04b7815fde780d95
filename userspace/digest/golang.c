// SPDX-License-Identifier: GPL-2.0
/* The structures are those of runtime/symtab.go. */
#include "digest/golang.h"

#include "elf/x86.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

#define WORD 8
#define FLAG_SPWRITE 2
#define G_REGISTER 14 /* on x86-64 */

/* Far past what any Go program needs: they bound the time that a file can take. */
#define MAX_CANDIDATES 16
#define MAX_SWITCH_BYTES 4096
#define STEPS_PER_BYTE 64

struct slice {
	uint64_t address;
	uint64_t length;
	uint64_t capacity;
};

/* The start of runtime.moduledata. */
struct module {
	uint64_t header;
	struct slice names;
	struct slice units;
	struct slice files;
	struct slice values;
	struct slice records;
	struct slice index;
	uint64_t buckets;
	uint64_t min_pc;
	uint64_t max_pc;
	uint64_t text;
};

struct parser {
	struct golang *golang;
	struct cursor values;
	struct cursor records;
	uint64_t text;
	size_t flags_offset; /* in a record */
	uint64_t steps_left; /* functions can share one long list of depths */
};

/* A run of code at one depth of the stack. Start with a @depth of -1. */
struct run {
	struct cursor rest;
	uint64_t start;
	uint64_t end;
	int64_t depth;
};

static bool next_run(struct run *run, unsigned int quantum)
{
	uint32_t change = cursor_uleb(&run->rest);

	if (!change)
		return false;
	run->depth += change & 1 ? -(int64_t)(change / 2) - 1 : change / 2;
	run->start = run->end;
	run->end += (uint64_t)(uint32_t)cursor_uleb(&run->rest) * quantum;
	return !run->rest.bad && run->end > run->start;
}

static struct cursor from(struct cursor c, uint64_t offset)
{
	cursor_take(&c, offset);
	return c;
}

static uint32_t field(struct cursor record, size_t offset, size_t size)
{
	record = from(record, offset);
	return cursor_uint(&record, size);
}

/*
 * A function's table of stack depths gives its end. C code linked in by Go has
 * none.
 */
static void add_function(struct parser *parser, struct cursor record,
			 uint64_t start, uint64_t limit)
{
	struct golang *golang = parser->golang;
	uint32_t depths = field(record, 16, 4);
	struct golang_function function = {
		.start = start,
		.name = field(record, 4, 4),
		.flags = field(record, parser->flags_offset, 1),
		.depths = from(parser->values, depths),
	};
	struct run run = { function.depths, start, start, -1 };

	if (!depths || function.name >= cursor_left(&golang->names))
		return;
	while (parser->steps_left && next_run(&run, golang->quantum) &&
	       run.end <= limit) {
		parser->steps_left--;
		function.end = run.end;
	}
	if (!function.end)
		return;
	g_array_append_val(golang->functions, function);
	if (!strcmp((const char *)golang->names.at + function.name,
		    "runtime.systemstack"))
		golang->systemstack = golang->functions->len;
}

/* The index pairs starts with records, and has one more start to end the last. */
static void add_functions(struct parser *parser, struct cursor index)
{
	uint64_t start = parser->text + cursor_uint(&index, 4);

	for (;;) {
		uint32_t record = cursor_uint(&index, 4);
		uint64_t next = parser->text + cursor_uint(&index, 4);

		if (index.bad || next < start)
			return;
		add_function(parser, from(parser->records, record), start,
			     next);
		start = next;
	}
}

static struct cursor slice_bytes(const struct image *image, struct slice slice,
				 size_t item_size)
{
	return image_bytes(image, slice.address, slice.length * item_size);
}

/* False if @module turns out to be none. */
static bool read_module(struct golang *golang, const struct image *image,
			const struct module *module)
{
	struct cursor header = image_bytes(image, module->header, WORD);
	struct parser parser = { .golang = golang, .text = module->text };
	uint32_t magic = field(header, 0, 4);
	struct cursor *names = &golang->names;

	if (magic != MAGIC_1_18 && magic != MAGIC_1_20)
		return false;
	golang->quantum = field(header, 6, 1);
	*names = slice_bytes(image, module->names, 1);
	while (cursor_left(names) && names->end[-1])
		names->end--;
	parser.values = slice_bytes(image, module->values, 1);
	parser.records = slice_bytes(image, module->records, 1);
	parser.flags_offset = magic == MAGIC_1_18 ? 37 : 41;
	parser.steps_left = STEPS_PER_BYTE * cursor_left(&parser.values);
	add_functions(&parser, slice_bytes(image, module->index, 8));
	return true;
}

static bool may_be_module(const struct image *image,
			  const struct module *module)
{
	return module->min_pc == module->text &&
	       module->max_pc > module->min_pc &&
	       module->names.address > module->header &&
	       module->names.length == module->names.capacity &&
	       image_code_at(image, module->text);
}

/* The table has no section in some builds, but the module's data points to it. */
void golang_init(struct golang *golang, const struct image *image)
{
	unsigned int candidates = 0;
	struct module module;
	GElf_Shdr header;
	struct cursor c;

	*golang = (struct golang){
		.functions = g_array_new(false, false,
					 sizeof(struct golang_function)),
	};
	if (!image_section(image, ".go.module", &header) &&
	    !image_section(image, ".noptrdata", &header))
		return;
	for (c = image_bytes(image, header.sh_addr, header.sh_size);
	     cursor_left(&c) >= sizeof(module) && candidates < MAX_CANDIDATES;
	     cursor_take(&c, WORD)) {
		memcpy(&module, c.at, sizeof(module));
		if (!may_be_module(image, &module))
			continue;
		if (read_module(golang, image, &module))
			return;
		candidates++;
	}
}

void golang_deinit(struct golang *golang)
{
	g_array_unref(golang->functions);
}

/*
 * Go saves the frame pointer under the return address, but not before the
 * instruction that follows the one that first makes room.
 */
static void add_depths(struct rows *rows, const struct golang *golang,
		       const struct golang_function *function, uint8_t flags)
{
	struct run run = { function->depths, 0, function->start, -1 };
	bool framed = false;

	while (run.end < function->end && next_run(&run, golang->quantum)) {
		struct sprof_rule rule = x86_plain_rule(run.depth + WORD);

		if (run.depth < 0 || run.depth > INT32_MAX - WORD) {
			rows_add(rows, run.start, RULE_UNSUPPORTED);
			continue;
		}
		rule.flags = flags;
		if (!run.depth || !framed)
			rows_add(rows, run.start, rows_intern(rows, &rule));
		if (!run.depth)
			continue;
		rule.fp = loc_in_memory(SPROF_LOC_AT_CFA, 0, -2 * WORD);
		rows_add(rows, run.start + !framed, rows_intern(rows, &rule));
		framed = true;
	}
}

/* On arm64 the return address is at the bottom, with the frame pointer below. */
static void add_arm64_depths(struct rows *rows, const struct golang *golang,
			     const struct golang_function *function)
{
	struct run run = { function->depths, 0, function->start, -1 };

	while (run.end < function->end && next_run(&run, golang->quantum)) {
		struct sprof_rule rule = {
			.kind = SPROF_RULE_STEP,
			.cfa_reg = SPROF_ARM64_SP,
			.cfa_offset = run.depth,
			.ra = loc_in_reg(SPROF_ARM64_LR),
			.fp = loc_in_reg(SPROF_ARM64_FP),
		};

		if (run.depth < 0 || run.depth > INT32_MAX) {
			rows_add(rows, run.start, RULE_UNSUPPORTED);
			continue;
		}
		if (run.depth)
			rule.ra = loc_in_memory(SPROF_LOC_AT_REG,
						SPROF_ARM64_SP, 0);
		rows_add(rows, run.start, rows_intern(rows, &rule));
		if (!run.depth)
			continue;
		rule.fp =
			loc_in_memory(SPROF_LOC_AT_REG, SPROF_ARM64_SP, -WORD);
		rows_add(rows, run.start + golang->quantum,
			 rows_intern(rows, &rule));
	}
}

/* Where the depths stop being true: after the first load of the stack pointer. */
static uint64_t find_switch(const struct image *image,
			    const struct golang_function *function)
{
	uint64_t at = function->start;
	struct cursor c = image_bytes(
		image, at, MIN(function->end - at, MAX_SWITCH_BYTES));
	struct x86_insn insn;

	while (x86_decode(&c, at, &insn)) {
		at += insn.length;
		if (insn.writes & 1 << X86_SP || insn.op == X86_SP_FROM_BP)
			break;
	}
	return at;
}

static uint16_t intern_switch(struct rows *rows)
{
	static const struct sprof_rule rule = {
		.kind = SPROF_RULE_STEP,
		.flags = SPROF_RULE_F_SWITCH,
		.cfa_reg = SPROF_X86_FP,
		.cfa_offset = 2 * WORD,
		.ra = { SPROF_LOC_AT_CFA, 0, -WORD },
		.fp = { SPROF_LOC_AT_CFA, 0, -2 * WORD },
	};

	return rows_intern(rows, &rule);
}

/* The last load into @reg among the @count in @loads, or NULL. */
static const struct x86_insn *last_load(const struct x86_insn *loads,
					size_t count, uint8_t reg)
{
	while (count--)
		if (loads[count].reg == reg)
			return &loads[count];
	return NULL;
}

/*
 * morestack() leaves nothing on the system stack that leads to the goroutine. The
 * runtime's structures do, and systemstack() shows how in this version: it comes
 * back by loading g.m, then m.curg, and then g.sched.sp, which g.sched.pc follows.
 */
static uint16_t intern_goroutine(struct rows *rows, const struct image *image,
				 const struct golang *golang)
{
	const struct golang_function *all = (void *)golang->functions->data;
	g_autoptr(GArray) list = g_array_new(0, 0, sizeof(struct x86_insn));
	const struct x86_insn *loads, *sp, *curg = NULL, *m = NULL;
	struct sprof_rule rule = {
		.kind = SPROF_RULE_STEP,
		.flags = SPROF_RULE_F_DEREF | SPROF_RULE_F_SWITCH |
			 SPROF_RULE_F_GOROUTINE,
		.cfa_reg = G_REGISTER,
	};
	struct x86_insn insn;
	struct cursor c;

	if (!golang->systemstack)
		return RULE_UNSUPPORTED;
	all += golang->systemstack - 1;
	c = image_bytes(image, all->start,
			MIN(all->end - all->start, MAX_SWITCH_BYTES));
	while (x86_decode(&c, 0, &insn) && insn.op != X86_RETURN)
		if (insn.move == X86_LOAD)
			g_array_append_val(list, insn);
	loads = (struct x86_insn *)list->data;
	sp = last_load(loads, list->len, X86_SP);
	if (sp)
		curg = last_load(loads, sp - loads, sp->base);
	if (curg)
		m = last_load(loads, curg - loads, curg->base);
	if (!m)
		return RULE_UNSUPPORTED;
	rule.cfa_offset = m->offset;
	rule.cfa_addend = curg->offset;
	rule.aux = loc_in_memory(SPROF_LOC_AT_CFA, 0, sp->offset);
	rule.ra =
		loc_in_memory(SPROF_LOC_AT_CFA, 0, (int64_t)sp->offset + WORD);
	return rows_intern(rows, &rule);
}

void golang_rows(struct rows *rows, const struct image *image,
		 const struct golang *golang,
		 const struct golang_function *function)
{
	static const char *const roots[] = { "runtime.goexit",
					     "runtime.mstart",
					     "runtime.rt0_go",
					     "_rt0_amd64",
					     "_rt0_amd64_linux",
					     "_rt0_arm64_linux",
					     NULL };
	/* These leave a goroutine for good: another thread may take it up. */
	static const char *const departures[] = { "runtime.mcall",
						  "runtime.clone", NULL };
	static const char *const trampolines[] = {
		"runtime.sigreturn", "runtime.sigreturn__sigaction", NULL
	};
	const char *name = (const char *)golang->names.at + function->name;
	bool grows = !strcmp(name, "runtime.morestack");

	if (g_strv_contains(roots, name)) {
		rows_add(rows, function->start, RULE_ROOT);
	} else if (image->header.e_machine == EM_AARCH64) {
		/* Past a switch of stacks, only the frame pointer leads on. */
		if (grows)
			rows_add(rows, function->start, RULE_UNSUPPORTED);
		else if (function->flags & FLAG_SPWRITE)
			rows_add(rows, function->start,
				 g_strv_contains(departures, name) ? RULE_ROOT :
								     RULE_NONE);
		else
			add_arm64_depths(rows, golang, function);
	} else if (g_strv_contains(trampolines, name)) {
		rows_add(rows, function->start - 1,
			 rows_intern(rows, &x86_signal_return));
	} else if (!strcmp(name, "runtime.asyncPreempt")) {
		/* A signal handler makes it seem called from any instruction. */
		add_depths(rows, golang, function, SPROF_RULE_F_SIGNAL);
	} else if (grows) {
		add_depths(rows, golang, function, 0);
		rows_add(rows, find_switch(image, function),
			 intern_goroutine(rows, image, golang));
	} else {
		add_depths(rows, golang, function, 0);
		if (function->flags & FLAG_SPWRITE)
			rows_add(rows, find_switch(image, function),
				 g_strv_contains(departures, name) ?
					 RULE_ROOT :
					 intern_switch(rows));
	}
}
