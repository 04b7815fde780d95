// SPDX-License-Identifier: GPL-2.0
#include "digest/plt.h"

#include "base/sort.h"
#include "elf/arm64.h"
#include "elf/x86.h"

#define WORD 8

struct relocation {
	uint64_t slot;
	uint64_t resolver;
	uint32_t symbol;
};

/* Instructions up to a jump, and the padding after it. */
struct run {
	uint64_t start;
	uint64_t end;
	uint64_t slot; /* that it jumps through, or 0 */
	int64_t index; /* the relocation that it hands to ld.so, or -1 */
	unsigned int nr_pushes;
	uint64_t after_push[2];
	bool pushes_memory;
};

struct finder {
	const struct image *image;
	GArray *lazy; /* struct relocation, as PLT entries number them */
	GArray *by_slot;
	GArray *stubs;
};

bool plt_is(const struct code *code)
{
	return !strcmp(code->name, ".plt") || !strcmp(code->name, ".iplt") ||
	       g_str_has_prefix(code->name, ".plt.");
}

/* 32-bit stubs decode alike, except for how they address their slot. */
static uint64_t slot_i386(const struct image *image, const uint8_t *jump,
			  const struct x86_insn *insn)
{
	struct cursor c = cursor_over(jump, insn->length);
	uint16_t opcode = cursor_uint(&c, 2);
	uint32_t slot = cursor_uint(&c, 4);

	if (opcode == 0xa3ff) /* jmp *slot(%ebx) */
		return (uint32_t)(slot + image_dynamic(image, DT_PLTGOT));
	return opcode == 0x25ff ? slot : 0;
}

static void skip_padding(struct cursor *c, struct run *run)
{
	struct cursor ahead = *c;
	struct x86_insn insn;

	while (x86_decode(&ahead, run->end, &insn) &&
	       (insn.op == X86_PADDING || insn.op == X86_TRAP || !*c->at)) {
		run->end += insn.length;
		*c = ahead;
	}
}

/* False at the end, and at anything that no plain stub does. */
static bool take_run(const struct image *image, struct cursor *c,
		     struct run *run)
{
	struct x86_insn insn;

	*run = (struct run){ .start = run->end, .end = run->end, .index = -1 };
	if (image->header.e_machine == EM_AARCH64)
		return arm64_take_stub(c, &run->end, &run->slot);
	do {
		if (!x86_decode(c, run->end, &insn) ||
		    insn.writes & (1 << X86_BX | 1 << X86_SP | 1 << X86_BP))
			return false;
		run->end += insn.length;
		if (insn.op == X86_PUSH && run->nr_pushes < 2) {
			run->after_push[run->nr_pushes++] = run->end;
			run->pushes_memory |= insn.reg == X86_MEMORY;
			if (insn.reg == X86_IMMEDIATE)
				run->index = insn.value;
		} else if (insn.op > X86_PADDING && x86_continues(&insn)) {
			return false;
		}
	} while (x86_continues(&insn));

	if (image->header.e_machine == EM_386) {
		run->slot = slot_i386(image, c->at - insn.length, &insn);
		if (run->index > 0)
			run->index /= sizeof(Elf32_Rel);
	} else if (insn.op == X86_JUMP_SLOT) {
		run->slot = insn.value;
	}
	skip_padding(c, run);
	return insn.op != X86_RETURN;
}

static void add_depth(struct rows *rows, uint64_t address, unsigned int words)
{
	struct sprof_rule rule = x86_plain_rule(words * WORD);

	rows_add(rows, address, rows_intern(rows, &rule));
}

static void add_x86_rows(struct rows *rows, const struct image *image,
			 const struct code *code)
{
	struct cursor c =
		image_bytes(image, code->start, code->end - code->start);
	struct run run = { .end = code->start };

	while (take_run(image, &c, &run)) {
		/*
		 * The header passes ld.so two words. If it pushes only one, the
		 * stub that came here has pushed the other.
		 */
		bool header = run.start == code->start && run.pushes_memory;
		unsigned int words = header ? 3 - run.nr_pushes : 1;

		add_depth(rows, run.start, words);
		for (unsigned int i = 0; i < run.nr_pushes; i++)
			add_depth(rows, run.after_push[i], ++words);
		rows_add(rows, run.end, RULE_NONE);
	}
}

/* A stub may push registers for ld.so, and leaves x29 and x30 as they are. */
static void add_arm64_rows(struct rows *rows, const struct image *image,
			   const struct code *code)
{
	struct cursor c =
		image_bytes(image, code->start, code->end - code->start);
	struct sprof_rule rule = {
		.kind = SPROF_RULE_STEP,
		.cfa_reg = SPROF_ARM64_SP,
		.ra = loc_in_reg(SPROF_ARM64_LR),
		.fp = loc_in_reg(SPROF_ARM64_FP),
	};

	for (uint64_t address = code->start; cursor_left(&c) >= A64_INSN_SIZE;
	     address += A64_INSN_SIZE) {
		uint32_t insn = cursor_uint(&c, A64_INSN_SIZE);

		rows_add(rows, address, rows_intern(rows, &rule));
		rule.cfa_offset -= arm64_effect(insn, address).sp_change;
		if (!arm64_continues(insn))
			rule.cfa_offset = 0;
	}
}

void plt_rows(struct rows *rows, const struct image *image,
	      const struct code *code)
{
	if (image->header.e_machine == EM_AARCH64)
		add_arm64_rows(rows, image, code);
	else
		add_x86_rows(rows, image, code);
}

static bool get_relocation(Elf_Data *data, int index, GElf_Rela *rela)
{
	GElf_Rel rel;

	if (!data || data->d_type != ELF_T_REL)
		return gelf_getrela(data, index, rela);
	if (!gelf_getrel(data, index, &rel))
		return false;
	*rela = (GElf_Rela){ rel.r_offset, rel.r_info, 0 };
	return true;
}

static void read_relocations(GArray *list, Elf_Data *data, bool keep_all)
{
	GElf_Rela rela;

	G_STATIC_ASSERT(R_386_GLOB_DAT == R_X86_64_GLOB_DAT);
	for (int i = 0; get_relocation(data, i, &rela); i++) {
		uint32_t type = GELF_R_TYPE(rela.r_info);
		bool indirect = type == R_X86_64_IRELATIVE ||
				type == R_AARCH64_IRELATIVE;
		struct relocation relocation = {
			.slot = rela.r_offset,
			.symbol = GELF_R_SYM(rela.r_info),
			.resolver = indirect ? rela.r_addend : 0,
		};

		if (keep_all || relocation.resolver ||
		    type == R_X86_64_GLOB_DAT || type == R_AARCH64_GLOB_DAT)
			g_array_append_val(list, relocation);
	}
}

/* Relative relocations come first, and in a large library are nearly all. */
static Elf_Data *eager_relocations(const struct image *image, bool rel)
{
	uint64_t start = image_dynamic(image, rel ? DT_REL : DT_RELA);
	uint64_t size = image_dynamic(image, rel ? DT_RELSZ : DT_RELASZ);
	uint64_t skip = image_dynamic(image, rel ? DT_RELCOUNT : DT_RELACOUNT) *
			image_dynamic(image, rel ? DT_RELENT : DT_RELAENT);
	GElf_Shdr header;

	/* lld's static programs have only the section. */
	if (!start && image_section(image, ".rela.dyn", &header))
		return image_data(image, header.sh_addr, header.sh_size,
				  ELF_T_RELA);
	return image_data(image, start + skip, size - MIN(size, skip),
			  rel ? ELF_T_REL : ELF_T_RELA);
}

static void find_relocations(struct finder *finder)
{
	const struct image *image = finder->image;
	bool rel = image->header.e_machine == EM_386;
	GElf_Shdr header;

	if (image_section(image, rel ? ".rel.plt" : ".rela.plt", &header))
		read_relocations(finder->lazy,
				 image_data(image, header.sh_addr,
					    header.sh_size,
					    rel ? ELF_T_REL : ELF_T_RELA),
				 true);
	g_array_append_vals(finder->by_slot, finder->lazy->data,
			    finder->lazy->len);
	read_relocations(finder->by_slot, eager_relocations(image, rel), false);
	sort_by_key(finder->by_slot);
}

static void add_stub(struct finder *finder, const struct run *run,
		     bool continues_last)
{
	const struct relocation *target = NULL;
	struct plt_stub stub;

	if (continues_last) {
		g_array_index(finder->stubs, struct plt_stub,
			      finder->stubs->len - 1)
			.end = run->end;
		return;
	}
	if (run->slot)
		target = array_find(finder->by_slot, run->slot);
	else if (run->index >= 0 && run->index < finder->lazy->len)
		target = &g_array_index(finder->lazy, struct relocation,
					run->index);
	if (!target)
		return;
	stub = (struct plt_stub){ run->start, run->end, target->symbol,
				  target->resolver };
	g_array_append_val(finder->stubs, stub);
}

static void find_stubs(struct finder *finder, const struct code *code)
{
	struct cursor c = image_bytes(finder->image, code->start,
				      code->end - code->start);
	struct run run = { .end = code->start };
	bool half = false;

	/* A lazy stub is a jump through its slot, then a push and a jump. */
	while (take_run(finder->image, &c, &run)) {
		size_t before = finder->stubs->len;

		add_stub(finder, &run, half && !run.slot);
		half = run.slot && finder->stubs->len > before;
	}
}

GArray *plt_stubs(const struct image *image)
{
	g_autoptr(GArray) lazy = g_array_new(0, 0, sizeof(struct relocation));
	g_autoptr(GArray) by_slot =
		g_array_new(0, 0, sizeof(struct relocation));
	struct finder finder = { image, lazy, by_slot,
				 g_array_new(0, 0, sizeof(struct plt_stub)) };

	if (image->header.e_machine != EM_X86_64 &&
	    image->header.e_machine != EM_386 &&
	    image->header.e_machine != EM_AARCH64)
		return finder.stubs;
	find_relocations(&finder);
	for_each_item(struct code, code, image->code)
		if (plt_is(code))
			find_stubs(&finder, code);
	return finder.stubs;
}
