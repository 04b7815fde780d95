// SPDX-License-Identifier: GPL-2.0
#include "record/kcov/plan.h"

#include <elf.h>

#include "base/units.h"

#define HIDDEN "<address>"

/* An address further than this past a symbol is in something unnamed, like a string. */
#define CODE_REACH (64 * KIB)
#define DATA_REACH (4 * KIB)

/* The range of kernel addresses. Above it are small negative constants. */
#define KERNEL_LOW 0xff00000000000000
#define KERNEL_HIGH (-16 * MIB)

struct redactor {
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

static void name_target(const struct redactor *redactor, uint64_t address,
			struct prof_instruction *row)
{
	const struct kallsym *symbol = symbol_near(redactor->kallsyms, address);

	if (!symbol)
		return;
	row->target =
		g_string_chunk_insert_const(redactor->strings, symbol->name);
	row->target_offset = address - symbol->address;
}

/* The kernel address that @number may be, or 0. Its low 32 bits would leak KASLR too. */
static uint64_t as_address(const struct redactor *redactor, uint64_t number)
{
	uint64_t whole = (int32_t)number;

	if (number >= KERNEL_LOW && number < KERNEL_HIGH)
		return number;
	if (redactor->x86 && number >> 31 == 1 &&
	    symbol_near(redactor->kallsyms, whole))
		return whole;
	return 0;
}

/* Capstone 5 prints some addresses in decimal. Digits in a register name do not count. */
static bool starts_number(const char *text, const GString *before,
			  bool only_hex)
{
	text += *text == '-';
	if (only_hex)
		return g_str_has_prefix(text, "0x");
	return g_ascii_isdigit(*text) &&
	       !(before->len && g_ascii_isalnum(before->str[before->len - 1]));
}

/* Copies @text with its addresses, or @all numbers, hidden. Returns the last address. */
static uint64_t hide_numbers(const struct redactor *redactor, const char *text,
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
		address = as_address(redactor, strtoull(text, &end, 0));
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

static void redact_text(const struct redactor *redactor,
			const struct instruction *text,
			struct prof_instruction *row)
{
	g_autoptr(GString) operands = g_string_new(NULL);
	/* The kernel patches pointers into movk, a quarter at a time. */
	uint64_t address = hide_numbers(redactor, text->operands,
					!strcmp(text->mnemonic, "movk"),
					operands);

	row->mnemonic =
		g_string_chunk_insert_const(redactor->strings, text->mnemonic);
	if (*text->mnemonic != '.')
		row->operands = g_string_chunk_insert_const(redactor->strings,
							    operands->str);
	if (text->flow == INSTRUCTION_JUMP)
		row->flags = PROF_INSTRUCTION_JUMP;
	if (text->flow == INSTRUCTION_CALL)
		row->flags = PROF_INSTRUCTION_CALL;
	if (text->refers)
		name_target(redactor, text->target.address, row);
	else if (address && strcmp(text->mnemonic, "adrp"))
		name_target(redactor, address, row);
}

void redact_part(const struct part *part, const struct kallsyms *kallsyms,
		 unsigned int machine, GStringChunk *strings, GArray *rows)
{
	struct redactor redactor = { kallsyms, machine == EM_X86_64, strings };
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
			row.mnemonic = redactor.x86 ? "nop/jmp" : "nop/b";
			row.flags = PROF_INSTRUCTION_JUMP;
			name_target(&redactor, step->target, &row);
		} else {
			redact_text(&redactor,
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
