// SPDX-License-Identifier: GPL-2.0
#include "record/kcov/part.h"

#include <elf.h>

#include "elf/arm64.h"
#include "elf/x86.h"

#define X86_INT3 0xcc
#define X86_HLT 0xf4
#define X86_ENDBR_SIZE 4
#define X86_FTRACE_SIZE 5

#define A64_NOP 0xd503201f
#define A64_BRK_KPROBE 0xd4200080

static enum step_kind x86_kind(const struct x86_insn *insn, uint8_t first)
{
	switch (insn->op) {
	case X86_PADDING:
		return STEP_NOP;
	case X86_CALL:
		return STEP_CALL;
	case X86_BRANCH:
		return STEP_BRANCH;
	case X86_JUMP:
		return STEP_JUMP;
	case X86_JUMP_COMPUTED:
		return STEP_COMPUTED;
	case X86_JUMP_SLOT:
	case X86_RETURN:
		return STEP_LEAVE;
	case X86_TRAP:
		return first == X86_INT3 ? STEP_BREAK :
		       first == X86_HLT	 ? STEP_PLAIN :
					   STEP_TRAP;
	}
	return STEP_PLAIN;
}

/* Only Capstone knows the privileged instructions, none of which is a jump. */
static void classify_x86(struct step *step, const uint8_t *bytes,
			 const struct instruction *text)
{
	struct cursor code = cursor_over(bytes, step->size);
	struct x86_insn insn;

	if (!bytes[0] && !bytes[step->size - 1] && step->size <= 2) {
		step->kind = STEP_FILL;
	} else if (x86_decode(&code, step->address, &insn)) {
		step->kind = x86_kind(&insn, bytes[0]);
		if (step->kind == STEP_BRANCH || step->kind == STEP_JUMP)
			step->target = insn.value;
		else if (step->kind == STEP_CALL)
			step->target = text->target.address;
	} else if (*text->mnemonic == '.' || text->flow ||
		   g_str_has_prefix(text->mnemonic, "ud")) {
		step->kind = STEP_BAD;
	}
}

/* Matches endbr64, and both nops with which kernels have sealed it. */
static bool is_landing_pad(const uint8_t *bytes)
{
	return !memcmp(bytes, "\xf3\x0f\x1e\xfa", X86_ENDBR_SIZE) ||
	       !memcmp(bytes, "\x66\x0f\x1f\x00", X86_ENDBR_SIZE) ||
	       !memcmp(bytes, "\x0f\x1f\x40\xd6", X86_ENDBR_SIZE);
}

/* The kernel moves a probe on endbr64 to the next instruction, ftrace's site. */
static void mark_x86_entry(struct part *part)
{
	struct step *step = part_step(part, 0);

	if (step->size == X86_ENDBR_SIZE && part->steps->len > 1 &&
	    is_landing_pad(part->bytes))
		step++->no_probe = true;
	step->ftrace_site = !part->cold && step->kind == STEP_NOP &&
			    step->size == X86_FTRACE_SIZE;
}

static enum step_kind arm64_kind(uint32_t insn)
{
	if (insn == A64_NOP)
		return STEP_NOP;
	if (insn == A64_BRK_KPROBE)
		return STEP_BREAK;
	if (!insn)
		return STEP_FILL;
	if (a64_is_call(insn))
		return STEP_CALL;
	if (a64_is_conditional(insn))
		return STEP_BRANCH;
	if (a64_is_jump(insn))
		return STEP_JUMP;
	if (a64_leaves_by_register(insn))
		return a64_field(insn, 21, 3) ? STEP_LEAVE : STEP_COMPUTED;
	return arm64_continues(insn) ? STEP_PLAIN : STEP_TRAP;
}

static void classify_arm64(struct step *step, uint32_t insn)
{
	step->kind = arm64_kind(insn);
	if (step->kind == STEP_BRANCH || step->kind == STEP_JUMP)
		step->target = step->address + a64_displacement(insn);
}

/*
 * On arm64, ftrace keeps a pointer just before the next function. It is recognised by its
 * upper half, which is not a valid instruction.
 */
static uint32_t arm64_code_size(const struct part *part)
{
	uint32_t words = part->size / A64_INSN_SIZE;

	if (words > 2 && part_word(part, words - 1) >> 16 == 0xffff)
		words -= 2;
	return words * A64_INSN_SIZE;
}

bool part_read(struct part *part, const struct kcore *kcore, GError **error)
{
	bool x86 = kcore->machine == EM_X86_64;
	uint64_t start = part->symbol->address;

	part->bytes = g_malloc(part->size);
	part->steps = g_array_new(false, false, sizeof(struct step));
	if (!kcore_read(kcore, start, part->bytes, part->size))
		return fail(
			error,
			"cannot read the code of %s; leave it out of --cover",
			part->symbol->name);
	part->instructions = disassemble_bytes(
		kcore->machine,
		cursor_over(part->bytes,
			    x86 ? part->size : arm64_code_size(part)),
		start, error);
	if (!part->instructions)
		return false;

	for_each_item(const struct instruction, text, part->instructions) {
		struct step step = { text->address, .size = text->size };

		if (x86)
			classify_x86(&step, part_bytes(part, &step), text);
		else
			classify_arm64(&step,
				       part_word(part, part->steps->len));
		step.no_probe = step.kind == STEP_TRAP;
		g_array_append_val(part->steps, step);
	}
	if (x86 && part->steps->len)
		mark_x86_entry(part);
	return true;
}

void part_destroy(void *data)
{
	struct part *part = data;

	g_clear_pointer(&part->instructions, g_array_unref);
	g_clear_pointer(&part->steps, g_array_unref);
	g_free(part->bytes);
	g_free(part);
}

struct part *family_part_at(const GPtrArray *family, uint64_t address)
{
	for_each_pointer(struct part, part, family)
		if (address - part->symbol->address < part->size)
			return part;
	return NULL;
}

struct step *family_step_at(const GPtrArray *family, uint64_t address)
{
	const struct part *part = family_part_at(family, address);

	return part ? array_find(part->steps, address) : NULL;
}
