// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the output of "objdump -d -w", and decodes each instruction again. Prints
 * those where the length differs, or where objdump's destination is a followed
 * register that the decoder takes for untouched. Ends with "DECODED UNKNOWN".
 */
#include <glib.h>
#include <stdio.h>

#include "elf/x86.h"

static int destination(const char *text)
{
	static const char *const names[] = {
		[X86_BX] = " %rbx %ebx %bx %bl %bh ",
		[X86_SP] = " %rsp %esp %sp %spl ",
		[X86_BP] = " %rbp %ebp %bp %bpl ",
	};
	static const char *const readers[] = { "cmp ",	"test ", "bt ",
					       "push ", "mul ",	 "div ",
					       "idiv ", "nop " };
	const char *comma = strrchr(text, ',');
	g_autofree char *last = g_strdup_printf(
		" %s ", comma		   ? comma + 1 :
			strrchr(text, ' ') ? strrchr(text, ' ') + 1 :
					     text);

	for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
		if (g_str_has_prefix(text, readers[i]))
			return -1;
	if (!comma && g_str_has_prefix(text, "imul "))
		return -1;
	for (int reg = X86_BX; reg <= X86_BP; reg++)
		if (strstr(names[reg], last))
			return reg;
	return -1;
}

static bool changes(const struct x86_insn *insn, int reg)
{
	return insn->writes & 1 << reg ||
	       (insn->op == X86_POP && insn->reg == reg) ||
	       (reg == X86_SP &&
		(insn->op == X86_ADD_SP || insn->op == X86_SP_FROM_BP)) ||
	       (reg == X86_BP && insn->op == X86_BP_FROM_SP);
}

int main(void)
{
	size_t decoded = 0, unknown = 0;
	char line[4096];

	while (fgets(line, sizeof(line), stdin)) {
		g_auto(GStrv) fields = g_strsplit(line, "\t", 3);
		uint8_t bytes[32] = {};
		struct cursor c = cursor_over(bytes, sizeof(bytes));
		struct x86_insn insn;
		size_t length = 0;
		int reg;

		if (g_strv_length(fields) != 3)
			continue;
		for (char *at = g_strchomp(fields[1]);
		     *at && length < sizeof(bytes);)
			bytes[length++] = strtoul(at, &at, 16);
		if (!x86_decode(&c, 0, &insn)) {
			unknown++;
			continue;
		}
		decoded++;
		*strchrnul(fields[2], '#') = '\0';
		reg = destination(g_strchomp(fields[2]));
		/* objdump joins fwait to the instruction after it. */
		if ((insn.length != length && bytes[0] != 0x9b) ||
		    (reg >= 0 && !changes(&insn, reg)))
			fputs(line, stdout);
	}
	printf("%zu %zu\n", decoded, unknown);
	return 0;
}
