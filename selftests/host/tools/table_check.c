// SPDX-License-Identifier: GPL-2.0
/*
 * table_check FILE [debug_frame]: at every byte that libdw has a frame for, takes one step by
 * our table and one by libdw's expressions, on a made-up machine whose registers
 * and words all differ. Prints "ROWS UNSUPPORTED_ROWS BYTES_CHECKED BYTES_WRONG".
 */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>

#include "host/support/digests.h"

#define X86_PC 16

/* A step leaves registers in this machine's places, whatever the file's is. */
static struct {
	int sp;
	int fp;
	int aux; /* or -1 */
} columns = { SPROF_X86_SP, SPROF_X86_FP, SPROF_X86_BX };

struct machine {
	struct sprof_regs regs;
	uint64_t cfa;
};

static bool read_word(void *memory, __u64 address, __u64 *value)
{
	*value = address * 3 + 1;
	return true;
}

static uint64_t binary_op(uint8_t atom, uint64_t a, uint64_t b)
{
	switch (atom) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_and:
		return a & b;
	case DW_OP_ge:
		return a >= b;
	case DW_OP_shl:
		return a << b;
	}
	errx(1, "the table has a rule for an expression with operation %#x",
	     atom);
}

/* The value that a DWARF location holds. */
static uint64_t evaluate(const struct machine *m, const Dwarf_Op *op,
			 size_t count, bool in_memory)
{
	__u64 stack[16] = {}, *top = stack;

	for (; count--; op++) {
		if (op->atom == DW_OP_regx)
			return m->regs.r[op->number];
		if (op->atom == DW_OP_stack_value)
			return *top;
		if (op->atom == DW_OP_call_frame_cfa) {
			*++top = m->cfa;
		} else if (op->atom == DW_OP_bregx) {
			*++top = m->regs.r[op->number] + op->number2;
		} else if (op->atom >= DW_OP_breg0 &&
			   op->atom <= DW_OP_breg31) {
			*++top = m->regs.r[op->atom - DW_OP_breg0] + op->number;
		} else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
			*++top = op->atom - DW_OP_lit0;
		} else if (op->atom == DW_OP_plus_uconst) {
			*top += op->number;
		} else if (op->atom == DW_OP_deref) {
			read_word(NULL, *top, top);
		} else {
			top--;
			*top = binary_op(op->atom, top[0], top[1]);
		}
	}
	if (in_memory)
		read_word(NULL, *top, top);
	return *top;
}

/* False if the caller's value is undefined. */
static bool recover(const struct machine *m, Dwarf_Frame *frame, int reg,
		    uint64_t *value)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, reg, room, &ops, &count))
		errx(1, "%s", dwarf_errmsg(-1));
	*value = count ? evaluate(m, ops, count, true) : m->regs.r[reg];
	/* libdw's defaults leave out that sp is the CFA, and that rbx is kept. */
	if (!count && reg == SPROF_ARM64_SP)
		*value = m->cfa;
	return count || !ops || reg == columns.aux || reg == SPROF_ARM64_SP;
}

static bool same_register(const struct machine *m, Dwarf_Frame *frame,
			  const struct sprof_regs *ours, int reg, int column)
{
	uint64_t value;

	if (column < 0 || !recover(m, frame, column, &value))
		return !sprof_has_reg(ours, reg);
	return sprof_has_reg(ours, reg) && ours->r[reg] == value;
}

/*
 * One row of a file may be a root though its FDE does not say so: glibc's start
 * of a makecontext() stack, or on arm64 the first instruction of _start.
 */
static bool is_the_unmarked_root(Dwarf_Frame *frame)
{
	static Dwarf_Addr first_end;
	Dwarf_Addr end;

	dwarf_frame_info(frame, NULL, &end, NULL);
	first_end = first_end ?: end;
	return end == first_end;
}

static bool agrees(Dwarf_Frame *frame, uint64_t pc,
		   const struct sprof_rule *rule)
{
	struct machine m = { .regs.valid = UINT32_MAX };
	struct sprof_regs ours;
	uint64_t caller;
	Dwarf_Op *ops;
	size_t count;
	bool signal;
	int ra = dwarf_frame_info(frame, NULL, NULL, &signal);

	if (rule->kind == SPROF_RULE_UNSUPPORTED)
		return true;
	for (uint64_t reg = 0; reg < SPROF_NR_REGS; reg++)
		m.regs.r[reg] = (reg + 2) << 40;
	m.regs.r[columns.sp] = 1ULL << 40;
	m.regs.r[SPROF_REG_SP] = 1ULL << 40;
	m.regs.r[X86_PC] = pc;
	/* libdw takes a return address in a scratch register for none at all. */
	if (!recover(&m, frame, ra, &caller) && ra >= X86_PC)
		return rule->kind == SPROF_RULE_ROOT;
	if (rule->kind == SPROF_RULE_ROOT)
		return is_the_unmarked_root(frame);
	if (rule->kind != SPROF_RULE_STEP ||
	    dwarf_frame_cfa(frame, &ops, &count))
		return false;
	m.cfa = evaluate(&m, ops, count, false);
	recover(&m, frame, ra, &caller);
	ours = m.regs;
	/* Some assembly claims a CFA that no stack can have. */
	if (sprof_step(&ours, rule, read_word, NULL) != SPROF_STEPPED)
		return m.cfa <= m.regs.r[SPROF_REG_SP];
	return ours.pc == caller &&
	       signal == !!(rule->flags & SPROF_RULE_F_SIGNAL) &&
	       same_register(&m, frame, &ours, SPROF_REG_SP, columns.sp) &&
	       same_register(&m, frame, &ours, SPROF_REG_FP, columns.fp) &&
	       same_register(&m, frame, &ours, SPROF_REG_AUX, columns.aux);
}

static void check_segment(Dwarf_CFI *cfi, const struct digest *digest,
			  const GElf_Phdr *segment, size_t *checked,
			  size_t *wrong)
{
	uint64_t pc = segment->p_vaddr, end;

	while (pc < segment->p_vaddr + segment->p_filesz) {
		g_autofree Dwarf_Frame *frame = NULL;

		if (dwarf_cfi_addrframe(cfi, pc, &frame)) {
			pc++;
			continue;
		}
		for (dwarf_frame_info(frame, NULL, &end, NULL); pc < end;
		     pc++, ++*checked) {
			uint32_t offset =
				pc - segment->p_vaddr + segment->p_offset;

			if (!agrees(frame, pc,
				    sprof_rows_find(&digest->rows, offset)) &&
			    ++*wrong < 10)
				warnx("wrong at %#lx", pc);
		}
	}
}

int main(int argc, char **argv)
{
	size_t unsupported = 0, checked = 0, wrong = 0;
	struct digest digest;
	g_autoptr(GBytes) bytes = digest_of_path(&digest, argv[1]);
	Elf *elf = elf_begin(open(argv[1], O_RDONLY), ELF_C_READ, NULL);
	Dwarf_CFI *eh = argc > 2 ? NULL : dwarf_getcfi_elf(elf);
	Dwarf *dwarf = eh ? NULL : dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	GElf_Phdr segment;

	if (elf64_getehdr(elf)->e_machine == EM_AARCH64)
		columns =
			(typeof(columns)){ SPROF_ARM64_SP, SPROF_ARM64_FP, -1 };
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			check_segment(eh ?: dwarf_getcfi(dwarf), &digest,
				      &segment, &checked, &wrong);
	for (uint32_t i = 0; i < digest.rows.nr_rows; i++)
		unsupported += digest.rows.rules[digest.rows.indices[i]].kind ==
			       SPROF_RULE_UNSUPPORTED;
	printf("%u %zu %zu %zu\n", digest.rows.nr_rows, unsupported, checked,
	       wrong);
	dwarf_cfi_end(eh);
	dwarf_end(dwarf);
	elf_end(elf);
	return 0;
}
