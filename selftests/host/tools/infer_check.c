// SPDX-License-Identifier: GPL-2.0
/*
 * objdump -d FILE | infer_check FILE BARE: BARE is FILE without its unwind data.
 * At each instruction that FILE has an FDE for, other than padding, compares the
 * rule inferred for BARE with FILE's. Prints those that are "wrong" or "unknown",
 * and at the end "RIGHT WRONG UNKNOWN".
 */
#include <elfutils/libdw.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>

#include "host/support/digests.h"

enum verdict {
	RIGHT,
	WRONG,
	UNKNOWN,
	VERDICTS
};

static unsigned int frame_pointer = SPROF_X86_FP;

static const struct sprof_rule *rule_at(const struct digest *digest,
					uint64_t address)
{
	for (uint32_t i = 0; i < digest->nr_segments; i++) {
		const struct elf_segment *segment = &digest->segments[i];

		if (address - segment->address < segment->size)
			return sprof_rows_find(&digest->rows,
					       address - segment->address +
						       segment->offset);
	}
	errx(1, "nothing is loaded at %#lx", address);
}

/* In terms of the CFA where that is possible. */
static struct sprof_loc normal(const struct sprof_rule *rule,
			       struct sprof_loc loc)
{
	if (loc.how != SPROF_LOC_AT_REG || loc.reg != rule->cfa_reg ||
	    rule->flags & SPROF_RULE_F_DEREF)
		return loc;
	return (struct sprof_loc){ SPROF_LOC_AT_CFA, 0,
				   loc.offset - rule->cfa_offset };
}

/*
 * A value is both in its register and on the stack from its save to its first
 * change, and after it is restored. So only places of one kind can differ.
 */
static bool places_agree(struct sprof_loc a, struct sprof_loc b)
{
	return a.how != b.how || (a.reg == b.reg && a.offset == b.offset);
}

/* Where both registers lead to the CFA, the frame record's place must agree. */
static bool cfas_agree(const struct sprof_rule *truth,
		       const struct sprof_rule *ours)
{
	struct sprof_loc record = normal(truth, truth->fp);

	if ((truth->flags ^ ours->flags) & SPROF_RULE_F_DEREF)
		return false;
	if (truth->cfa_reg == ours->cfa_reg)
		return truth->cfa_offset == ours->cfa_offset &&
		       truth->cfa_addend == ours->cfa_addend;
	return ours->cfa_reg == frame_pointer &&
	       record.how == SPROF_LOC_AT_CFA &&
	       record.offset == (int16_t)-ours->cfa_offset;
}

static enum verdict judge(const struct sprof_rule *truth,
			  const struct sprof_rule *ours)
{
	if (ours->kind == SPROF_RULE_NONE)
		return UNKNOWN;
	if (ours->kind != truth->kind)
		return WRONG;
	return cfas_agree(truth, ours) &&
			       places_agree(normal(truth, truth->ra),
					    normal(ours, ours->ra)) &&
			       places_agree(normal(truth, truth->fp),
					    normal(ours, ours->fp)) &&
			       places_agree(normal(truth, truth->aux),
					    normal(ours, ours->aux)) ?
		       RIGHT :
		       WRONG;
}

static bool has_fde(Dwarf_CFI *cfi, uint64_t address)
{
	static Dwarf_Addr end;
	g_autofree Dwarf_Frame *frame = NULL;

	if (address >= end && !dwarf_cfi_addrframe(cfi, address, &frame))
		dwarf_frame_info(frame, NULL, &end, NULL);
	return address < end;
}

static bool is_padding(const char *text)
{
	return strstr(text, "nop") || strstr(text, "xchg   %ax,%ax") ||
	       strstr(text, "int3");
}

int main(int argc, char **argv)
{
	g_autoptr(GBytes) full_bytes = NULL, bare_bytes = NULL;
	size_t counts[VERDICTS] = {};
	struct digest full, bare;
	char line[4096], *text;
	Dwarf_CFI *cfi;
	Elf *elf;

	if (argc != 3)
		errx(2, "usage: objdump -d FILE | infer_check FILE BARE");
	full_bytes = digest_of_path(&full, argv[1]);
	bare_bytes = digest_of_path(&bare, argv[2]);
	elf = elf_begin(open(argv[1], O_RDONLY), ELF_C_READ, NULL);
	cfi = dwarf_getcfi_elf(elf);
	if (elf64_getehdr(elf)->e_machine == EM_AARCH64)
		frame_pointer = SPROF_ARM64_FP;
	while (fgets(line, sizeof(line), stdin)) {
		uint64_t address = strtoull(line, &text, 16);
		enum verdict verdict;

		if (*line != ' ' || *text != ':' || is_padding(text) ||
		    !has_fde(cfi, address) ||
		    rule_at(&full, address)->kind == SPROF_RULE_UNSUPPORTED)
			continue;
		verdict =
			judge(rule_at(&full, address), rule_at(&bare, address));
		counts[verdict]++;
		if (verdict != RIGHT)
			printf("%s%s", verdict == WRONG ? "wrong" : "unknown",
			       line);
	}
	printf("%zu %zu %zu\n", counts[RIGHT], counts[WRONG], counts[UNKNOWN]);
	dwarf_cfi_end(cfi);
	elf_end(elf);
	return 0;
}
