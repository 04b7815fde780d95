// SPDX-License-Identifier: GPL-2.0
#include "load/jit_names.h"

#include "base/ranges.h"
#include "load/jit_functions.h"
#include "source/source.h"

struct code {
	struct prof_code row; /* first, so that a pointer to it leads here */
	/* These are set when a frame first needs them. */
	uint32_t function;
	GArray *lines; /* struct jit_line */
};

struct process {
	uint32_t pid;
	struct ranges ranges;
	GArray *codes; /* struct code, numbered as @ranges */
	GHashTable *ranks; /* of those: each segment repeats the rows it needs */
	uint32_t generation; /* changes with each row, and is unique across processes */
};

/* What a stack becomes in one process, from time @from until before @to. */
struct naming {
	uint64_t from;
	uint64_t to;
	uint32_t generation;
	uint32_t stack;
	bool doubtful;
};

struct jit_names {
	struct builder *builder;
	const char *host;
	GHashTable *processes; /* by process_id */
	uint32_t generations;
	GArray *namings; /* the latest of each stack */
	GArray *path;
	GArray *found;
};

static void clear_code(void *data)
{
	g_clear_pointer(&((struct code *)data)->lines, g_array_unref);
}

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
		.processes =
			g_hash_table_new_full(NULL, NULL, NULL, free_process),
		.namings = array_of(struct naming),
		.path = array_of(uint32_t),
		.found = array_of(uint32_t),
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
	void *id = GUINT_TO_POINTER(builder_process(names->builder, row->pid,
						    row->born, names->host));
	struct process *process = g_hash_table_lookup(names->processes, id);
	struct code code = { .row = *row };

	if (!process) {
		process = g_new(struct process, 1);
		process->pid = row->pid;
		process->codes = array_of(code);
		g_array_set_clear_func(process->codes, clear_code);
		process->ranks = g_hash_table_new(NULL, NULL);
		ranges_init(&process->ranges);
		g_hash_table_insert(names->processes, id, process);
	}
	if (!g_hash_table_add(process->ranks, (void *)row->rank))
		return;
	code.row.name = model_raw(names->builder->model, row->name);
	code.row.lines = model_raw(names->builder->model, row->lines);
	g_array_append_val(process->codes, code);
	ranges_add(&process->ranges, row->start, row->size);
	process->generation = ++names->generations;
}

static const struct prof_code *candidate(const struct process *process,
					 const GArray *found, size_t i)
{
	return &g_array_index(process->codes, struct code,
			      g_array_index(found, uint32_t, i))
			.row;
}

/*
 * Whether @moment is at or before @time. Narrows @naming to the times that agree.
 */
static bool has_come(uint64_t moment, uint64_t time, struct naming *naming)
{
	if (moment <= time)
		naming->from = MAX(naming->from, moment);
	else
		naming->to = MIN(naming->to, moment);
	return moment <= time;
}

/* Whether a jitdump has the code that @listed, from a perf map, stands for. */
static bool is_in_dump(const struct process *process, const GArray *found,
		       const struct prof_code *listed)
{
	for (size_t i = 0; i < found->len; i++) {
		const struct prof_code *code = candidate(process, found, i);

		if (!code->settled && code->name == listed->name)
			return true;
	}
	return false;
}

/*
 * A jitdump may lack its latest records, which the runtime had only buffered. Code that
 * only the perf map has, and that surely came after @dumped, then replaces it.
 */
static const struct prof_code *prefer_later(const struct process *process,
					    const GArray *found, uint64_t time,
					    const struct prof_code *dumped)
{
	const struct prof_code *later = NULL;

	for (size_t i = 0; i < found->len; i++) {
		const struct prof_code *code = candidate(process, found, i);

		if (code->settled && code->since > dumped->since &&
		    code->since <= time && (!later || code->rank > later->rank))
			later = code;
	}
	return later && !is_in_dump(process, found, later) ? later : dumped;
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
	if (latest && !latest->settled)
		return prefer_later(process, found, time, latest);
	return latest ?: first;
}

static bool has_rival(const struct process *process, const GArray *found,
		      const struct prof_code *chosen)
{
	for (size_t i = 0; i < found->len; i++) {
		const struct prof_code *code = candidate(process, found, i);

		if ((code->rank < chosen->rank ||
		     code->since < chosen->since) &&
		    code->name != chosen->name)
			return true;
	}
	return false;
}

static uint32_t frame_at(struct builder *builder, uint32_t function,
			 const struct prof_frame *frame,
			 const struct jit_line *line)
{
	return source_place_frame(builder->model,
				  builder_frame(builder, function,
						frame->address, frame->flags),
				  line->raw_file, line->number);
}

/* Returns @code's own frame, and sets @inlined to one below it, or leaves that alone. */
static uint32_t frames_in(struct builder *builder, struct code *code,
			  const struct prof_frame *frame, uint32_t *inlined)
{
	static const struct jit_line no_line;
	const struct jit_line *line = &no_line;
	uint32_t pid = code->row.pid;
	size_t rank;

	if (!code->function) {
		code->function = jit_function(builder, pid, code->row.name);
		code->lines = jit_lines(builder->model, &code->row);
	}
	rank = array_rank(code->lines, source_address(frame) - code->row.start);
	if (rank)
		line = &g_array_index(code->lines, struct jit_line, rank - 1);
	if (!line->inlined)
		return frame_at(builder, code->function, frame, line);
	*inlined = frame_at(builder, jit_function(builder, pid, line->inlined),
			    frame, line);
	/* The line of the call is not recorded. */
	return frame_at(builder, code->function, frame, &no_line);
}

static uint32_t name_frame(struct jit_names *names,
			   const struct process *process, uint32_t number,
			   uint64_t time, struct naming *naming,
			   uint32_t *inlined)
{
	const struct model *model = names->builder->model;
	struct prof_frame frame = *model_frame(model, number);
	const struct model_object *object = model_object(model, frame.object);
	const struct prof_code *code;

	if (object->kind != PROF_OBJECT_ANON || object->pid != process->pid)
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
	return frames_in(names->builder, (struct code *)code, &frame, inlined);
}

static struct naming name_stack(struct jit_names *names,
				const struct process *process, uint32_t stack,
				uint64_t time)
{
	struct naming *known = (struct naming *)names->namings->data;
	const struct model *model = names->builder->model;

	known[0] = (struct naming){ .to = UINT64_MAX,
				    .generation = process->generation };
	for_each_new_stack(at, model->stacks, stack, names->path,
			   known[at].generation == process->generation &&
				   known[at].from <= time &&
				   time < known[at].to) {
		struct model_stack old = *model_stack(model, at);
		struct naming naming = known[old.parent];
		uint32_t inlined = 0;
		uint32_t frame = name_frame(names, process, old.frame, time,
					    &naming, &inlined);

		if (frame == old.frame && naming.stack == old.parent)
			naming.stack = at;
		else
			naming.stack = builder_push(names->builder,
						    naming.stack, frame);
		if (inlined)
			naming.stack = builder_push(names->builder,
						    naming.stack, inlined);
		known[at] = naming;
	}
	return known[stack];
}

size_t jit_names_apply(struct jit_names *names, size_t first)
{
	const struct model *model = names->builder->model;
	size_t doubtful = 0;

	if (!names->generations)
		return 0;
	g_array_set_size(names->namings, model->stacks->len);
	for (size_t i = first; i < model->samples->len; i++) {
		struct model_sample *sample = model_sample(model, i);
		const struct process *process = g_hash_table_lookup(
			names->processes,
			GUINT_TO_POINTER(
				model_thread(model, sample->attr->thread)
					->process_id));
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
