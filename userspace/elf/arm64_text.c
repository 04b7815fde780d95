// SPDX-License-Identifier: GPL-2.0
/* The common A64 instructions that are newer than Capstone 4. */
#include <glib.h>

#include "elf/arm64.h"

#define REG_TEXT 4

static const struct {
	uint32_t insn;
	const char *mnemonic;
	const char *operands;
} protections[] = {
	{ 0xd503233f, "paciasp", "" }, { 0xd503237f, "pacibsp", "" },
	{ 0xd50323bf, "autiasp", "" }, { 0xd50323ff, "autibsp", "" },
	{ 0xd65f0bff, "retaa", "" },   { 0xd65f0fff, "retab", "" },
	{ 0xd50320ff, "xpaclri", "" }, { 0xd503219f, "autia1716", "" },
	{ 0xd503241f, "bti", "" },     { 0xd503245f, "bti", "c" },
	{ 0xd503249f, "bti", "j" },    { 0xd50324df, "bti", "jc" },
};

static const char *name_register(char *text, char width, unsigned int number,
				 const char *last)
{
	if (number == 31)
		return last;
	g_snprintf(text, REG_TEXT, "%c%u", width, number);
	return text;
}

/* Contended atomics are often a profile's hottest instructions. */
static void spell_atomic(uint32_t insn, const char *name, bool acquires,
			 bool releases, char **mnemonic, char **operands)
{
	static const char *const sizes[] = { "b", "h", "", "" };
	unsigned int size = a64_field(insn, 30, 2);
	const char *zero = size == 3 ? "xzr" : "wzr";
	char text[3][REG_TEXT];

	*mnemonic = g_strconcat(name, acquires ? "a" : "", releases ? "l" : "",
				sizes[size], NULL);
	*operands = g_strdup_printf(
		"%s, %s, [%s]",
		name_register(text[0], *zero, a64_field(insn, 16, 5), zero),
		name_register(text[1], *zero, a64_field(insn, 0, 5), zero),
		name_register(text[2], 'x', a64_field(insn, 5, 5), "sp"));
}

bool arm64_spell(uint32_t insn, char **mnemonic, char **operands)
{
	static const char *const updates[] = { "ldadd",	 "ldclr",  "ldeor",
					       "ldset",	 "ldsmax", "ldsmin",
					       "ldumax", "ldumin", "swp" };
	unsigned int update = a64_field(insn, 12, 4);

	if ((insn & 0x3f200c00) == 0x38200000 &&
	    update < G_N_ELEMENTS(updates)) {
		spell_atomic(insn, updates[update], a64_field(insn, 23, 1),
			     a64_field(insn, 22, 1), mnemonic, operands);
		return true;
	}
	if ((insn & 0x3fa07c00) == 0x08a07c00) {
		spell_atomic(insn, "cas", a64_field(insn, 22, 1),
			     a64_field(insn, 15, 1), mnemonic, operands);
		return true;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(protections); i++) {
		if (insn == protections[i].insn) {
			*mnemonic = g_strdup(protections[i].mnemonic);
			*operands = g_strdup(protections[i].operands);
			return true;
		}
	}
	return false;
}
