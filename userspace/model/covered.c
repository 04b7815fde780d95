// SPDX-License-Identifier: GPL-2.0
#include "model/covered.h"

#include "elf/disassemble.h"
#include "elf/sort.h"

void covered_loader_init(struct covered_loader *loader, struct model *model)
{
	loader->model = model;
	loader->numbers =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void covered_loader_deinit(struct covered_loader *loader)
{
	g_hash_table_unref(loader->numbers);
}

void covered_free(void *data)
{
	struct covered *covered = data;

	g_array_unref(covered->blocks);
	g_array_unref(covered->instructions);
	g_free(covered);
}

/* The number under @key, which this frees; if there is none, @next becomes it. */
static uint32_t intern(struct covered_loader *loader, char *key, uint32_t next)
{
	uint32_t number =
		GPOINTER_TO_UINT(g_hash_table_lookup(loader->numbers, key)) ?:
			next;

	g_hash_table_insert(loader->numbers, key, GUINT_TO_POINTER(number));
	return number;
}

static struct covered *covered_at(const struct covered_loader *loader,
				  uint32_t number)
{
	const GPtrArray *all = loader->model->covered;

	return number && number <= all->len ? all->pdata[number - 1] : NULL;
}

/* Namesakes of one size are one function to the model, so each gets a copy. */
static uint32_t own_function(struct covered_loader *loader,
			     const struct prof_covered *row)
{
	struct model *model = loader->model;
	struct model_function copy = *model_function(model, row->function);
	uint32_t number;

	if (!row->namesakes)
		return row->function;
	number = intern(loader,
			g_strdup_printf("f%u %u", row->function, row->rank),
			model->functions->len);
	copy.namesakes = row->namesakes;
	copy.rank = row->rank;
	if (number == model->functions->len)
		g_array_append_val(model->functions, copy);
	return number;
}

uint32_t covered_add(struct covered_loader *loader,
		     const struct prof_covered *row)
{
	const struct covered *owner = covered_at(loader, row->owner);
	struct model *model = loader->model;
	struct covered new = { .recording = model->recordings->len - 1 };
	uint32_t number;

	if (!row->function || row->function >= model->functions->len)
		return 0;
	new.function = own_function(loader, row);
	number = intern(loader,
			g_strdup_printf("c%u %u", new.recording, new.function),
			model->covered->len + 1);
	if (number <= model->covered->len)
		return number;

	new.owner = owner ? owner->owner ?: owner->function : 0;
	new.blocks = g_array_new(false, false, sizeof(struct covered_block));
	new.instructions =
		g_array_new(false, false, sizeof(struct instruction));
	g_ptr_array_add(model->covered, g_memdup2(&new, sizeof(new)));
	return number;
}

static uint64_t address_in(const struct covered_loader *loader,
			   const struct covered *covered, uint64_t offset)
{
	return model_function(loader->model, covered->function)->start + offset;
}

void covered_add_block(struct covered_loader *loader,
		       const struct prof_basic_block *row)
{
	struct covered *covered = covered_at(loader, row->covered);
	struct covered_block block, *known;

	if (!covered)
		return;
	block = (struct covered_block){
		.start = address_in(loader, covered, row->offset),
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

void covered_add_instruction(struct covered_loader *loader,
			     const struct prof_instruction *row)
{
	struct covered *covered = covered_at(loader, row->covered);
	struct model *model = loader->model;
	struct instruction new = { .size = row->size };

	if (!covered)
		return;
	new.address = address_in(loader, covered, row->offset);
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
			address_in(loader, covered, row->target_offset);
	if (*row->target) {
		new.target.name = g_string_chunk_insert_const(model->strings,
							      row->target);
		new.target.offset = row->target_offset;
	}
	g_array_insert_val(covered->instructions,
			   array_rank(covered->instructions, new.address), new);
}

bool covered_by(const struct model *model, uint32_t recording)
{
	for (size_t i = 0; i < model->covered->len; i++) {
		const struct covered *covered = model->covered->pdata[i];

		if (covered->recording == recording)
			return true;
	}
	return json_object_get(model_recording(model, recording)->description,
			       "cover");
}

bool covered_by_any(const struct model *model)
{
	for (uint32_t i = 0; i < model->recordings->len; i++)
		if (covered_by(model, i))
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
