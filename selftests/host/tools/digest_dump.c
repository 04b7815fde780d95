// SPDX-License-Identifier: GPL-2.0
/*
 * digest_dump functions FILE: "START SIZE NAME", as nm -S writes numbers.
 * digest_dump script FILE:    each named function for mkprofile, as "NAME/START".
 * digest_dump rows FILE:      "OFFSET RULE".
 * digest_dump at FILE:        "NAME RULE" for each address on standard input.
 * digest_dump identity FILE:  the build ID, has_symtab and the table's hash.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "host/support/digests.h"

static void print_loc(const char *name, struct sprof_loc loc)
{
	if (loc.how == SPROF_LOC_LOST)
		printf(" %s=lost", name);
	else if (loc.how == SPROF_LOC_IN_REG)
		printf(" %s=r%u", name, loc.reg);
	else if (loc.how == SPROF_LOC_AT_CFA)
		printf(" %s=[cfa%+d]", name, loc.offset);
	else
		printf(" %s=[r%u%+d]", name, loc.reg, loc.offset);
}

static void print_rule(const struct sprof_rule *rule)
{
	static const char *const kinds[] = { "none", "", "root",
					     "unsupported" };

	printf(" %s", kinds[rule->kind]);
	if (rule->kind == SPROF_RULE_STEP) {
		if (rule->flags & SPROF_RULE_F_DEREF)
			printf("[r%u%+d]%+d", rule->cfa_reg, rule->cfa_offset,
			       rule->cfa_addend);
		else
			printf("r%u%+d", rule->cfa_reg, rule->cfa_offset);
		print_loc("ra", rule->ra);
		print_loc("fp", rule->fp);
		print_loc("aux", rule->aux);
	}
	printf("%s%s%s%s\n", rule->flags & SPROF_RULE_F_SIGNAL ? " signal" : "",
	       rule->flags & SPROF_RULE_F_SWITCH ? " switch" : "",
	       rule->flags & SPROF_RULE_F_CLONED ? " cloned" : "",
	       rule->flags & SPROF_RULE_F_GOROUTINE ? " goroutine" : "");
}

static void print_at(const struct digest *digest, uint64_t address)
{
	const struct digest_function *function =
		digest_function(digest, address);
	uint64_t offset = 0;

	for (uint32_t i = 0; i < digest->nr_segments; i++)
		if (address >= digest->segments[i].address)
			offset = address - digest->segments[i].address +
				 digest->segments[i].offset;
	if (function && function->name)
		printf("%s", digest->names + function->name);
	else if (function)
		printf("+%" PRIx64, function->start);
	else
		printf("-");
	print_rule(sprof_rows_find(&digest->rows, offset));
}

static void print_statement(const char *path, const struct digest *digest,
			    const struct digest_function *function)
{
	g_autofree char *folded =
		g_strescape(digest->names + function->folded, NULL);
	const char *name = digest->names + function->name;

	if (*name)
		printf("function %s %s/%" PRIx64 " name=%s start=%" PRIu64
		       " size=%u file=%s 'folded=%s'\n",
		       path, name, function->start, name, function->start,
		       function->size, digest->names + function->file, folded);
}

static void print_hex(const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		printf("%02x", bytes[i]);
}

int main(int argc, char **argv)
{
	g_autoptr(GBytes) bytes = NULL;
	struct digest d;
	char line[64];

	if (argc != 3)
		errx(2,
		     "usage: digest_dump functions|script|rows|at|identity FILE");
	bytes = digest_of_path(&d, argv[2]);
	if (!strcmp(argv[1], "functions")) {
		for (uint32_t i = 0; i < d.nr_functions; i++)
			printf("%016" PRIx64 " %016x %s\n",
			       d.functions[i].start, d.functions[i].size,
			       d.names + d.functions[i].name);
	} else if (!strcmp(argv[1], "script")) {
		for (uint32_t i = 0; i < d.nr_functions; i++)
			print_statement(argv[2], &d, &d.functions[i]);
	} else if (!strcmp(argv[1], "rows")) {
		for (uint32_t i = 0; i < d.rows.nr_rows; i++) {
			printf("%x", d.rows.offsets[i]);
			print_rule(&d.rows.rules[d.rows.indices[i]]);
		}
	} else if (!strcmp(argv[1], "at")) {
		while (fgets(line, sizeof(line), stdin))
			print_at(&d, strtoull(line, NULL, 16));
	} else {
		print_hex(d.build_id, d.build_id_size);
		printf(" %d %08x\n", d.has_symtab, d.rows_crc);
	}
	return 0;
}
