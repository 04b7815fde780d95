// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/disassemble.h"

/* Capstone has a type of this name too. */
#define x86_insn capstone_x86_insn
#include <capstone/capstone.h>
#undef x86_insn

#include "elf/arm64.h"
#include "elf/x86.h"

/* Where an instruction's operands point. */
struct operands {
	bool direct; /* the last is the address that it jumps to, or calls */
	uint64_t address; /* that, or else of the memory that it uses, or 0 */
};

struct machine {
	unsigned int number;
	cs_arch arch;
	cs_mode mode;
	struct operands (*operands)(const cs_insn *insn);
};

struct decoder {
	struct objfile *objfile; /* or NULL */
	const struct machine *machine;
	csh handle;
	cs_insn *insn;
	uint64_t start; /* of the function, in the file */
	uint64_t size;
	uint64_t shift; /* from the file's addresses to those of frames */
};

/* 0 if only Capstone can tell. It lacks some of AVX-512, and would lose step there. */
static size_t length_of(const struct machine *machine, struct cursor code)
{
	struct x86_insn insn;

	if (machine->number == EM_AARCH64)
		return MIN(cursor_left(&code), A64_INSN_SIZE);
	return machine->number == EM_X86_64 && x86_decode(&code, 0, &insn) ?
		       insn.length :
		       0;
}

static struct operands x86_operands(const cs_insn *insn)
{
	const cs_x86 *x86 = &insn->detail->x86;

	for (size_t i = 0; i < x86->op_count; i++) {
		const cs_x86_op *op = &x86->operands[i];

		if (op->type == X86_OP_MEM && op->mem.base == X86_REG_RIP)
			return (struct operands){
				false, insn->address + insn->size + op->mem.disp
			};
	}
	if (x86->op_count == 1 && x86->operands->type == X86_OP_IMM)
		return (struct operands){ true, x86->operands->imm };
	return (struct operands){};
}

static struct operands arm64_operands(const cs_insn *insn)
{
	const cs_arm64 *arm64 = &insn->detail->arm64;
	size_t count = arm64->op_count;

	if (count && arm64->operands[count - 1].type == ARM64_OP_IMM)
		return (struct operands){ true,
					  arm64->operands[count - 1].imm };
	return (struct operands){};
}

static const struct machine machines[] = {
	{ EM_X86_64, CS_ARCH_X86, CS_MODE_64, x86_operands },
	{ EM_386, CS_ARCH_X86, CS_MODE_32, x86_operands },
	{ EM_AARCH64, CS_ARCH_ARM64, CS_MODE_ARM, arm64_operands },
};

static enum instruction_flow flow_of(const struct decoder *decoder)
{
	const cs_insn *insn = decoder->insn;

	if (cs_insn_group(decoder->handle, insn, CS_GRP_CALL) ||
	    !strcmp(insn->mnemonic, "bl") || !strcmp(insn->mnemonic, "blr"))
		return INSTRUCTION_CALL;
	if (cs_insn_group(decoder->handle, insn, CS_GRP_JUMP) ||
	    cs_insn_group(decoder->handle, insn, CS_GRP_BRANCH_RELATIVE))
		return INSTRUCTION_JUMP;
	return INSTRUCTION_PLAIN;
}

static bool find_target(const struct decoder *decoder, struct operands operands,
			struct reference *target)
{
	uint64_t start = decoder->insn->address;
	struct objfile *objfile = decoder->objfile;

	if (!objfile) {
		target->address = operands.address;
		return operands.direct || operands.address;
	}
	if (objfile_relocation(objfile, start, start + decoder->insn->size,
			       target))
		return target->name;
	if (!operands.direct && operands.address &&
	    objfile_relocation(objfile, operands.address, operands.address + 1,
			       target))
		return target->name;
	*target = objfile_name(objfile, operands.address);
	return operands.direct || (operands.address && target->name);
}

static void describe(const struct decoder *decoder, struct instruction *out)
{
	const cs_insn *insn = decoder->insn;
	struct operands operands = decoder->machine->operands(insn);

	out->size = insn->size;
	out->flow = flow_of(decoder);
	out->mnemonic = g_strdup(insn->mnemonic);
	out->operands = g_strdup(insn->op_str);
	if (operands.direct && !out->flow)
		operands = (struct operands){};
	if (operands.direct)
		*(strrchr(out->operands, ' ') ?: out->operands) = '\0';

	out->refers = find_target(decoder, operands, &out->target);
	out->within = out->refers && operands.direct &&
		      out->flow == INSTRUCTION_JUMP &&
		      out->target.address - decoder->start < decoder->size;
	if (out->within)
		out->target.address += decoder->shift;
}

static void spell_bytes(const uint8_t *bytes, size_t size,
			struct instruction *out)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < size; i++)
		g_string_append_printf(text, "%s0x%02x", i ? ", " : "",
				       bytes[i]);
	out->size = size;
	out->mnemonic = g_strdup(".byte");
	out->operands = g_string_free(text, false);
}

/* Capstone 4 takes the index register of some EVEX operands for a vector. */
static bool is_misread(const struct decoder *decoder)
{
	const cs_insn *insn = decoder->insn;
	const cs_x86 *x86 = &insn->detail->x86;

	if (decoder->machine->arch != CS_ARCH_X86 ||
	    strstr(insn->mnemonic, "gather") ||
	    strstr(insn->mnemonic, "scatter"))
		return false;
	for (size_t i = 0; i < x86->op_count; i++)
		if (x86->operands[i].type == X86_OP_MEM &&
		    x86->operands[i].mem.index >= X86_REG_XMM0 &&
		    x86->operands[i].mem.index <= X86_REG_ZMM31)
			return true;
	return false;
}

static struct instruction decode(const struct decoder *decoder,
				 struct cursor code, uint64_t address)
{
	struct instruction out = { .address = address + decoder->shift };
	size_t length = length_of(decoder->machine, code);
	size_t left = length ?: cursor_left(&code);
	const uint8_t *bytes = code.at;
	struct cursor word = code;

	if (decoder->machine->arch == CS_ARCH_ARM64 &&
	    arm64_spell(cursor_uint(&word, length), &out.mnemonic,
			&out.operands))
		out.size = length;
	else if (cs_disasm_iter(decoder->handle, &bytes, &left, &address,
				decoder->insn) &&
		 (!length || !left) && !is_misread(decoder))
		describe(decoder, &out);
	else
		spell_bytes(code.at, length ?: 1, &out);
	return out;
}

static bool start_decoder(struct decoder *decoder, unsigned int number,
			  GError **error)
{
	const struct machine *machine = machines;
	cs_err status;

	while (machine->number != number)
		if (++machine == machines + G_N_ELEMENTS(machines))
			return fail(
				error,
				"the file is for ELF machine %u; only x86 and arm64 can be disassembled",
				number);
	status = cs_open(machine->arch, machine->mode, &decoder->handle);
	if (status)
		return fail(error, "Capstone cannot start: %s",
			    cs_strerror(status));
	if (machine->arch == CS_ARCH_X86)
		cs_option(decoder->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	cs_option(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON);
	decoder->machine = machine;
	decoder->insn = cs_malloc(decoder->handle);
	return true;
}

static void clear_instruction(void *data)
{
	struct instruction *instruction = data;

	g_free(instruction->mnemonic);
	g_free(instruction->operands);
}

static GArray *decode_all(struct decoder *decoder, unsigned int machine,
			  struct cursor code, GError **error)
{
	GArray *list;

	if (!start_decoder(decoder, machine, error))
		return NULL;

	decoder->size = cursor_left(&code);
	list = g_array_new(false, false, sizeof(struct instruction));
	g_array_set_clear_func(list, clear_instruction);
	for (uint64_t address = decoder->start; cursor_left(&code);) {
		struct instruction one = decode(decoder, code, address);

		g_array_append_val(list, one);
		cursor_take(&code, one.size);
		address += one.size;
	}
	cs_free(decoder->insn, 1);
	cs_close(&decoder->handle);
	return list;
}

GArray *disassemble(struct objfile *objfile,
		    const struct recorded_function *function, GError **error)
{
	struct decoder decoder = { .objfile = objfile };
	struct cursor code;

	if (!objfile_read(objfile, function, &code, &decoder.start, error))
		return NULL;
	decoder.shift = function->start - decoder.start;
	return decode_all(&decoder, objfile_machine(objfile), code, error);
}

GArray *disassemble_bytes(unsigned int machine, struct cursor code,
			  uint64_t address, GError **error)
{
	struct decoder decoder = { .start = address };

	return decode_all(&decoder, machine, code, error);
}
