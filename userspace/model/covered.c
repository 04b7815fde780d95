// SPDX-License-Identifier: GPL-2.0
#include "model/covered.h"

#include "base/sort.h"
#include "debuginfo/disassemble.h"

static struct covered *covered_at(const struct builder *builder,
				  uint32_t number)
{
	const GPtrArray *all = builder->model->covered;

	return number && number <= all->len ? all->pdata[number - 1] : NULL;
}

/* Namesakes of one size are one function to the model, so each gets a copy. */
static uint32_t own_function(struct builder *builder,
			     const struct prof_covered *row)
{
	struct model *model = builder->model;
	struct model_function copy = *model_function(model, row->function);

	if (!row->namesakes)
		return row->function;
	copy.namesakes = row->namesakes;
	copy.rank = row->rank;
	return builder_intern(builder, model->functions, &copy,
			      g_strdup_printf("n%u %u", row->function,
					      row->rank));
}

uint32_t covered_add(struct builder *builder, const struct prof_covered *row)
{
	const struct covered *owner = covered_at(builder, row->owner);
	struct model *model = builder->model;
	struct covered new = { .recording = model->recordings->len - 1 };
	uint32_t number;

	if (!row->function || row->function >= model->functions->len)
		return 0;
	new.function = own_function(builder, row);
	number = intern_number(builder->known,
			       g_strdup_printf("c%u %u", new.recording,
					       new.function),
			       model->covered->len + 1);
	if (number <= model->covered->len)
		return number;

	model_recording(model, new.recording)->covers = true;
	new.owner = owner ? owner->owner ?: owner->function : 0;
	new.blocks = array_of(struct covered_block);
	new.instructions = array_of(struct instruction);
	g_ptr_array_add(model->covered, g_memdup2(&new, sizeof(new)));
	return number;
}

static uint64_t address_in(const struct builder *builder,
			   const struct covered *covered, uint64_t offset)
{
	return model_function(builder->model, covered->function)->start +
	       offset;
}

void covered_add_block(struct builder *builder,
		       const struct prof_basic_block *row)
{
	struct covered *covered = covered_at(builder, row->covered);
	struct covered_block block, *known;

	if (!covered)
		return;
	block = (struct covered_block){
		.start = address_in(builder, covered, row->offset),
		.state = row->state > PROF_BLOCK_RUN ? PROF_BLOCK_UNKNOWN :
						       row->state,
	};
	block.end = block.start + row->size;
	if (block.state == PROF_BLOCK_UNKNOWN)
		block.doubt = MIN(row->doubt ?: COVERED_DOUBT_OTHER,
				  COVERED_DOUBT_OTHER);

	known = array_find(covered->blocks, block.start);
	if (!known)
		g_array_insert_val(covered->blocks,
				   array_rank(covered->blocks, block.start),
				   block);
	else if (block.state > known->state)
		*known = block;
}

void covered_add_instruction(struct builder *builder,
			     const struct prof_instruction *row)
{
	struct covered *covered = covered_at(builder, row->covered);
	struct model *model = builder->model;
	struct instruction new = { .size = row->size };

	if (!covered)
		return;
	new.address = address_in(builder, covered, row->offset);
	if (array_find(covered->instructions, new.address))
		return;

	if (row->flags & PROF_INSTRUCTION_JUMP)
		new.flow = INSTRUCTION_JUMP;
	if (row->flags & PROF_INSTRUCTION_CALL)
		new.flow = INSTRUCTION_CALL;
	new.mnemonic = (char *)model_text(model, row->mnemonic);
	new.operands = (char *)model_text(model, row->operands);
	new.within = row->flags &PROF_INSTRUCTION_WITHIN;
	new.refers = new.within || *row->target;
	if (new.within)
		new.target.address =
			address_in(builder, covered, row->target_offset);
	if (*row->target) {
		new.target.name = model_raw(model, row->target);
		new.target.offset = row->target_offset;
	}
	g_array_insert_val(covered->instructions,
			   array_rank(covered->instructions, new.address), new);
}

bool covered_by_any(const struct model *model)
{
	for (uint32_t i = 0; i < model->recordings->len; i++)
		if (model_recording(model, i)->covers)
			return true;
	return false;
}

const char *covered_doubt_name(unsigned int doubt)
{
	static const char *const names[COVERED_DOUBT_LIMIT] = {
		[PROF_DOUBT_REFUSED] = "refused",
		[PROF_DOUBT_MISSED] = "missed",
		[PROF_DOUBT_UNLOADED] = "unloaded",
		[PROF_DOUBT_UNDECODED] = "undecoded",
		[COVERED_DOUBT_OTHER] = "other",
		[COVERED_DOUBT_FILE] = "incomplete_file",
	};

	return names[doubt];
}
