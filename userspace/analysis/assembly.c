// SPDX-License-Identifier: GPL-2.0
#include "analysis/assembly.h"

#include <inttypes.h>

#include "base/sort.h"
#include "source/source.h"

void assembly_destroy(void *data)
{
	struct assembly *assembly = data;

	g_array_unref(assembly->rows);
	g_clear_pointer(&assembly->instructions, g_array_unref);
	g_clear_error(&assembly->problem);
	g_free(assembly);
}

static GArray *read_instructions(const struct model *model, uint32_t number,
				 GError **error)
{
	const struct model_function *function = model_function(model, number);
	struct recorded_function recorded = { .name = function->raw_symbol,
					      .start = function->start,
					      .size = function->size };
	struct objfile *program =
		source_program(model, function->object, error);

	if (!program)
		return NULL;
	if (function->kind == MODEL_FUNCTION_UNKNOWN) {
		fail(error,
		     "this code is in no known function, so nothing says where its instructions start");
		return NULL;
	}
	return disassemble(program, &recorded, error);
}

static void add_instructions(struct assembly *assembly)
{
	const struct instruction *all = (void *)assembly->instructions->data;

	for (size_t i = 0; i < assembly->instructions->len; i++) {
		struct assembly_row row = { .address = all[i].address,
					    .instruction = &all[i] };

		g_array_append_val(assembly->rows, row);
	}
	for (size_t i = 0; i < assembly->instructions->len; i++) {
		struct assembly_row *row =
			all[i].within ? array_find(assembly->rows,
						   all[i].target.address) :
					NULL;

		if (row)
			row->jumped_to = true;
	}
}

struct assembly *assembly_create(const struct model *model, uint32_t function,
				 GArray *instructions)
{
	struct assembly *assembly = g_new0(struct assembly, 1);

	assembly->function = function;
	assembly->rows = array_of(struct assembly_row);
	assembly->instructions =
		instructions ?
			g_array_ref(instructions) :
			read_instructions(model, function, &assembly->problem);
	if (assembly->instructions)
		add_instructions(assembly);
	return assembly;
}

/* The kernel patches its code, so a sample may be inside what the file has. */
static struct assembly_row *row_at(const struct assembly *assembly,
				   uint64_t address)
{
	size_t rank = array_rank(assembly->rows, address);
	struct assembly_row *row;

	if (!rank)
		return NULL;
	row = &g_array_index(assembly->rows, struct assembly_row, rank - 1);
	return address - row->address <
			       (row->instruction ? row->instruction->size : 1) ?
		       row :
		       NULL;
}

static void add_place(struct assembly *assembly, const struct prof_frame *frame)
{
	struct assembly_row row = { .address = source_address(frame),
				    .call_end = frame->flags &
						PROF_FRAME_RETURN };

	if (!row_at(assembly, row.address))
		g_array_insert_val(assembly->rows,
				   array_rank(assembly->rows, row.address),
				   row);
}

/* Adds all rows first, as the array must not move once shares point into it. */
static void count_rows(const struct selection *selection,
		       struct assembly *const *by_function)
{
	g_autofree bool *selected = selection_frames(selection);
	struct shares *shares = shares_create(selection);
	const struct model *model = selection->model;

	for (uint32_t i = 1; i < model->frames->len; i++) {
		const struct prof_frame *frame = model_frame(model, i);

		selected[i] = selected[i] && by_function[frame->function];
		if (selected[i])
			add_place(by_function[frame->function], frame);
	}
	for (uint32_t i = 1; i < model->frames->len; i++) {
		const struct prof_frame *frame = model_frame(model, i);

		if (selected[i])
			shares_add(shares, i,
				   &row_at(by_function[frame->function],
					   source_address(frame))
					    ->share,
				   true);
	}
	shares_finish(shares, true);
}

GPtrArray *assemblies_create(const struct selection *selection,
			     const GArray *functions)
{
	const struct model *model = selection->model;
	GPtrArray *all = g_ptr_array_new_with_free_func(assembly_destroy);
	g_autofree struct assembly **by_function =
		g_new0(struct assembly *, model->functions->len);

	for (size_t i = 0; i < functions->len; i++) {
		uint32_t function = g_array_index(functions, uint32_t, i);

		by_function[function] = assembly_create(model, function, NULL);
		g_ptr_array_add(all, by_function[function]);
	}
	count_rows(selection, by_function);
	return all;
}

/* A stripped file's functions may have names in its debug file. */
static const char *name_from_source(const struct model *model,
				    const struct assembly *assembly,
				    const struct instruction *instruction)
{
	uint32_t object = model_function(model, assembly->function)->object;
	const struct source_step *steps;
	size_t count;

	if (instruction->flow != INSTRUCTION_CALL ||
	    model_in_kernel(model, assembly->function))
		return NULL;
	count = source_chain_at(model, object, instruction->target.address,
				&steps);
	return count ? steps[count - 1].raw_symbol : NULL;
}

char *assembly_target(const struct model *model,
		      const struct assembly *assembly,
		      const struct assembly_row *row)
{
	const struct instruction *instruction = row->instruction;
	const char *symbol, *name;
	int64_t offset;

	if (!instruction || !instruction->refers)
		return NULL;
	symbol = instruction->target.name ?:
			 name_from_source(model, assembly, instruction);
	if (!symbol)
		return NULL;

	name = source_symbol_name(model, symbol);
	offset = instruction->target.offset;
	if (!offset)
		return g_strdup(name);
	return g_strdup_printf("%s%c0x%" PRIx64, name, offset < 0 ? '-' : '+',
			       offset < 0 ? -(uint64_t)offset :
					    (uint64_t)offset);
}
