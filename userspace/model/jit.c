// SPDX-License-Identifier: GPL-2.0
#include "model/jit.h"

#include "base/ranges.h"

struct process {
	struct model_thread id; /* first, as the key */
	struct ranges ranges;
	GArray *codes; /* struct prof_code, numbered as @ranges */
	GHashTable *ranks; /* of those: each segment repeats the rows it needs */
	uint32_t edition; /* no other process has it, nor this with fewer rows */
};

/* What a stack becomes in one process, from time @from until before @to. */
struct naming {
	uint64_t from;
	uint64_t to;
	uint32_t edition;
	uint32_t stack;
	bool doubtful;
};

struct jit_names {
	struct builder *builder;
	const char *host;
	GHashTable *processes;
	uint32_t editions;
	GArray *namings; /* the latest of each stack */
	GArray *path;
	GArray *found;
};

static void free_process(void *data)
{
	struct process *process = data;

	ranges_deinit(&process->ranges);
	g_array_unref(process->codes);
	g_hash_table_unref(process->ranks);
	g_free(process);
}

struct jit_names *jit_names_create(struct builder *builder, const char *host)
{
	struct jit_names *names = g_new(struct jit_names, 1);

	*names = (struct jit_names){
		.builder = builder,
		.host = host,
		.processes = g_hash_table_new_full(model_hash_process,
						   model_same_process,
						   free_process, NULL),
		.namings = g_array_new(false, true, sizeof(struct naming)),
		.path = g_array_new(false, false, sizeof(uint32_t)),
		.found = g_array_new(false, false, sizeof(uint32_t)),
	};
	return names;
}

void jit_names_destroy(struct jit_names *names)
{
	g_hash_table_unref(names->processes);
	g_array_unref(names->namings);
	g_array_unref(names->path);
	g_array_unref(names->found);
	g_free(names);
}

void jit_names_add(struct jit_names *names, const struct prof_code *row)
{
	struct model_thread id = { .pid = row->pid,
				   .born = row->born,
				   .host = names->host };
	struct process *process = g_hash_table_lookup(names->processes, &id);
	struct prof_code code = *row;

	if (!process) {
		process = g_new(struct process, 1);
		process->id = id;
		process->codes = g_array_new(false, false, sizeof(code));
		process->ranks = g_hash_table_new(NULL, NULL);
		ranges_init(&process->ranges);
		g_hash_table_add(names->processes, process);
	}
	if (!g_hash_table_add(process->ranks, (void *)row->rank))
		return;
	code.name = g_string_chunk_insert_const(names->builder->model->strings,
						row->name);
	g_array_append_val(process->codes, code);
	ranges_add(&process->ranges, row->start, row->size);
	process->edition = ++names->editions;
}

static const struct prof_code *candidate(const struct process *process,
					 const GArray *found, size_t i)
{
	return &g_array_index(process->codes, struct prof_code,
			      g_array_index(found, uint32_t, i));
}

/* Whether @moment has come by @time. @naming holds only while that is so. */
static bool has_come(uint64_t moment, uint64_t time, struct naming *naming)
{
	if (moment <= time)
		naming->from = MAX(naming->from, moment);
	else
		naming->to = MIN(naming->to, moment);
	return moment <= time;
}

static const struct prof_code *choose(const struct process *process,
				      const GArray *found, uint64_t time,
				      struct naming *naming)
{
	const struct prof_code *latest = NULL, *first = NULL;

	for (size_t i = 0; i < found->len; i++) {
		const struct prof_code *code = candidate(process, found, i);

		if (has_come(code->since, time, naming)) {
			if (!latest || code->rank > latest->rank)
				latest = code;
		} else if (code->settled) {
			/* A map may be written long after its code ran. */
			if (!first || code->since < first->since ||
			    (code->since == first->since &&
			     code->rank > first->rank))
				first = code;
		}
	}
	return latest ?: first;
}

static bool has_rival(const struct process *process, const GArray *found,
		      const struct prof_code *chosen)
{
	for (size_t i = 0; i < found->len; i++) {
		const struct prof_code *code = candidate(process, found, i);

		if (code->rank < chosen->rank && code->name != chosen->name)
			return true;
	}
	return false;
}

/* With no bounds, so that every compilation of a function is one function. */
static uint32_t function_of(struct builder *builder,
			    const struct prof_code *code)
{
	struct prof_object object = {
		.kind = PROF_OBJECT_ANON,
		.flags = PROF_OBJECT_SYMTAB,
		.path = "[jit]",
		.build_id = "",
		.problem = "",
		.pid = code->pid,
	};
	struct prof_function function = {
		.object = builder_object(builder, &object),
		.name = code->name,
	};

	return builder_function(builder, MODEL_FUNCTION_NAMED, &function);
}

static uint32_t name_frame(struct jit_names *names,
			   const struct process *process, uint32_t number,
			   uint64_t time, struct naming *naming)
{
	const struct model *model = names->builder->model;
	struct prof_frame frame = *model_frame(model, number);
	const struct model_object *object = model_object(model, frame.object);
	const struct prof_code *code;

	if (object->kind != PROF_OBJECT_ANON || object->pid != process->id.pid)
		return number;
	ranges_find(&process->ranges,
		    frame.address - !!(frame.flags & PROF_FRAME_RETURN),
		    names->found);
	code = choose(process, names->found, time, naming);
	if (!code || !*code->name)
		return number;
	if (has_rival(process, names->found, code) &&
	    !has_come(code->settled, time, naming))
		naming->doubtful = true;
	return builder_frame(names->builder, function_of(names->builder, code),
			     frame.address, frame.flags);
}

static struct naming name_stack(struct jit_names *names,
				const struct process *process, uint32_t stack,
				uint64_t time)
{
	struct naming naming = { .to = UINT64_MAX,
				 .edition = process->edition };
	struct naming *known = (struct naming *)names->namings->data;
	const struct model *model = names->builder->model;

	g_array_set_size(names->path, 0);
	for (; stack; stack = model_stack(model, stack)->parent) {
		if (known[stack].edition == process->edition &&
		    known[stack].from <= time && time < known[stack].to) {
			naming = known[stack];
			break;
		}
		g_array_append_val(names->path, stack);
	}
	for (size_t i = names->path->len; i--;) {
		struct model_stack old;
		uint32_t frame;

		stack = g_array_index(names->path, uint32_t, i);
		old = *model_stack(model, stack);
		frame = name_frame(names, process, old.frame, time, &naming);
		if (frame == old.frame && naming.stack == old.parent)
			naming.stack = stack;
		else
			naming.stack = builder_push(names->builder,
						    naming.stack, frame);
		known[stack] = naming;
	}
	return naming;
}

size_t jit_names_apply(struct jit_names *names, size_t first)
{
	const struct model *model = names->builder->model;
	size_t doubtful = 0;

	if (!names->editions)
		return 0;
	g_array_set_size(names->namings, model->stacks->len);
	for (size_t i = first; i < model->samples->len; i++) {
		struct model_sample *sample = model_sample(model, i);
		const struct process *process = g_hash_table_lookup(
			names->processes, model_thread(model, sample->thread));
		struct naming naming;

		if (!process)
			continue;
		naming =
			name_stack(names, process, sample->stack, sample->time);
		sample->stack = naming.stack;
		doubtful += naming.doubtful;
	}
	return doubtful;
}
