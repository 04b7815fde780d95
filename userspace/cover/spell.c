// SPDX-License-Identifier: GPL-2.0
#include "cover/spell.h"

#include <elf.h>

#include "base/units.h"

#define HIDDEN "<address>"

/* Farther past a symbol lies something that has none, such as a string. */
#define CODE_REACH (64 * KIB)
#define DATA_REACH (4 * KIB)

/* Nearer to zero, a negative number is only that. */
#define KERNEL_LOW 0xff00000000000000
#define KERNEL_HIGH (-16 * MIB)

struct speller {
	const struct kallsyms *kallsyms;
	bool x86;
	GStringChunk *strings;
};

static const struct kallsym *symbol_near(const struct kallsyms *kallsyms,
					 uint64_t address)
{
	const struct kallsym *first = (struct kallsym *)kallsyms->list->data;
	const struct kallsym *symbol = kallsyms_at(kallsyms, address);

	if (!symbol ||
	    address - symbol->address >=
		    (kallsym_is_code(symbol) ? CODE_REACH : DATA_REACH))
		return NULL;
	/* The kernel lists the best of several names first. */
	while (symbol > first && symbol[-1].address == symbol->address)
		symbol--;
	return symbol;
}

static void name_target(const struct speller *speller, uint64_t address,
			struct prof_instruction *row)
{
	const struct kallsym *symbol = symbol_near(speller->kallsyms, address);

	if (!symbol)
		return;
	row->target =
		g_string_chunk_insert_const(speller->strings, symbol->name);
	row->target_offset = address - symbol->address;
}

/* The address that a number may be, or 0. The lower half of one tells as much. */
static uint64_t as_address(const struct speller *speller, uint64_t number)
{
	uint64_t whole = (int32_t)number;

	if (number >= KERNEL_LOW && number < KERNEL_HIGH)
		return number;
	if (speller->x86 && number >> 31 == 1 &&
	    symbol_near(speller->kallsyms, whole))
		return whole;
	return 0;
}

/* Capstone 5 writes some in decimal. The digits in a register's name are none. */
static bool starts_number(const char *text, const GString *before,
			  bool only_hex)
{
	text += *text == '-';
	if (only_hex)
		return g_str_has_prefix(text, "0x");
	return g_ascii_isdigit(*text) &&
	       !(before->len && g_ascii_isalnum(before->str[before->len - 1]));
}

/* Returns the last address among @text's numbers, or 0. */
static uint64_t hide_numbers(const struct speller *speller, const char *text,
			     bool all, GString *out)
{
	uint64_t last = 0;

	while (*text) {
		uint64_t address;
		char *end;

		if (!starts_number(text, out, all)) {
			g_string_append_c(out, *text++);
			continue;
		}
		address = as_address(speller, strtoull(text, &end, 0));
		if (g_str_has_prefix(end, "(%rip)") || address || all)
			g_string_append(out, HIDDEN);
		else
			g_string_append_len(out, text, end - text);
		if (address && !g_str_has_prefix(end, "(%rip)"))
			last = address;
		text = end;
	}
	return last;
}

static void spell_text(const struct speller *speller,
		       const struct instruction *text,
		       struct prof_instruction *row)
{
	g_autoptr(GString) operands = g_string_new(NULL);
	/* The kernel patches pointers into movk, a quarter at a time. */
	uint64_t address = hide_numbers(speller, text->operands,
					!strcmp(text->mnemonic, "movk"),
					operands);

	row->mnemonic =
		g_string_chunk_insert_const(speller->strings, text->mnemonic);
	if (*text->mnemonic != '.')
		row->operands = g_string_chunk_insert_const(speller->strings,
							    operands->str);
	if (text->flow == INSTRUCTION_JUMP)
		row->flags = PROF_INSTRUCTION_JUMP;
	if (text->flow == INSTRUCTION_CALL)
		row->flags = PROF_INSTRUCTION_CALL;
	if (text->refers)
		name_target(speller, text->target.address, row);
	else if (address && strcmp(text->mnemonic, "adrp"))
		name_target(speller, address, row);
}

void spell_part(const struct part *part, const struct kallsyms *kallsyms,
		unsigned int machine, GStringChunk *strings, GArray *rows)
{
	struct speller speller = { kallsyms, machine == EM_X86_64, strings };
	uint64_t start = part->symbol->address;

	for (guint i = 0; i < part->extent; i++) {
		const struct step *step = part_step(part, i);
		struct prof_instruction row = {
			.offset = step->address - start,
			.size = step->size,
			.operands = "",
			.target = "",
		};

		if (step->kind == STEP_KEY) {
			row.mnemonic = speller.x86 ? "nop/jmp" : "nop/b";
			row.flags = PROF_INSTRUCTION_JUMP;
			name_target(&speller, step->target, &row);
		} else {
			spell_text(&speller,
				   &g_array_index(part->instructions,
						  struct instruction, i),
				   &row);
		}
		if (row.flags & PROF_INSTRUCTION_JUMP &&
		    step->target - start < part->size) {
			row.flags |= PROF_INSTRUCTION_WITHIN;
			row.target_offset = step->target - start;
		}
		g_array_append_val(rows, row);
	}
}
