// SPDX-License-Identifier: GPL-2.0
/*
 * The input is an ELF file, whose table is compiled, or else a digest as a
 * sandbox might return it. The table is checked, and then stepped through. The
 * last STATE_BYTES are no part of it: they give the registers and the stack.
 */
#include <elf.h>
#include <unistd.h>

#include "digest/digest.h"
#include "fuzz/support/fuzz.h"

#define MAX_WALKS 64
#define MAX_STEPS 4
#define MAX_READS_A_STEP 4
#define STATE_BYTES 512
#define STACK_BYTES (STATE_BYTES - sizeof(struct sprof_regs))

/* The stack repeats over all addresses but those that have this bit. */
#define UNMAPPED (1ULL << 40)

struct machine {
	struct sprof_regs regs;
	uint8_t stack[STACK_BYTES + sizeof(__u64)];
	unsigned int reads;
};

static bool read_stack(void *memory, __u64 address, __u64 *value)
{
	struct machine *machine = memory;

	require(++machine->reads <= MAX_READS_A_STEP);
	if (address & UNMAPPED)
		return false;
	memcpy(value, machine->stack + address % STACK_BYTES, sizeof(*value));
	return true;
}

static bool step(struct machine *machine, const struct sprof_rule *rule)
{
	struct sprof_regs before = machine->regs, *after = &machine->regs;
	int end;

	machine->reads = 0;
	end = sprof_step(after, rule, read_stack, machine);
	if (end != SPROF_STEPPED) {
		require(end >= SPROF_END_WHOLE && end <= SPROF_END_COMPAT);
		require(after->pc == before.pc);
		return false;
	}
	if (rule->kind == SPROF_RULE_STEP &&
	    !(rule->flags & (SPROF_RULE_F_SIGNAL | SPROF_RULE_F_SWITCH)))
		require(after->r[SPROF_REG_SP] >= before.r[SPROF_REG_SP]);
	return true;
}

static void walk(const struct sprof_rows *rows, uint32_t row,
		 struct machine machine)
{
	const struct sprof_rule *rule = &rows->rules[rows->indices[row]];
	uint32_t last = row + 1 < rows->nr_rows ? rows->offsets[row + 1] - 1 :
						  UINT32_MAX;

	require(sprof_rows_find(rows, rows->offsets[row]) == rule);
	require(sprof_rows_find(rows, last) == rule);
	for (int i = 0; i < MAX_STEPS && step(&machine, rule); i++)
		rule = sprof_rows_find(rows, machine.regs.pc);
}

static void look_up(const struct digest *digest, uint32_t offset)
{
	const struct digest_function *function;
	uint64_t address;

	if (!digest_address(digest, offset, &address))
		return;
	function = digest_function(digest, address);
	if (!function)
		return;
	require(address - function->start < function->size);
	require(strlen(digest->names + function->name) < UINT32_MAX);
}

static void use(const struct digest *digest, const uint8_t *state)
{
	const struct sprof_rows *rows = &digest->rows;
	struct machine machine = {};

	memcpy(&machine, state, STATE_BYTES);
	/* Most bytes of a seed's state are zero, and most registers are known. */
	machine.regs.valid = ~machine.regs.valid;
	for (uint32_t row = 0; row < rows->nr_rows;
	     row += rows->nr_rows / MAX_WALKS + 1) {
		look_up(digest, rows->offsets[row]);
		walk(rows, row, machine);
	}
}

/* From a descriptor, libelf allocates each part by itself, as ASan needs. */
static GBytes *compile(const uint8_t *data, size_t size)
{
	int fd = fuzz_file(data, size);
	g_autoptr(GError) error = NULL;
	GBytes *bytes = digest_build(fd, &error);

	close(fd);
	require(!bytes != !error);
	return bytes;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) bytes = NULL;
	struct digest digest;
	bool is_elf;

	if (size <= STATE_BYTES)
		return 0;
	size -= STATE_BYTES;
	is_elf = !memcmp(data, ELFMAG, SELFMAG);
	bytes = is_elf ? compile(data, size) : g_bytes_new(data, size);
	if (!bytes)
		return 0;
	if (digest_parse(&digest, g_bytes_get_data(bytes, NULL),
			 g_bytes_get_size(bytes), NULL))
		use(&digest, data + size);
	else
		require(!is_elf);
	return 0;
}
