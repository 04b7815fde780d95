// SPDX-License-Identifier: GPL-2.0
#include "model/builder.h"

#include <inttypes.h>

#define FIRST_ENTRIES 256
#define FLAG_BITS 3
#define INTERNED (1U << 31)

/* The value is beside its key, so that a look-up has one cache miss. */
struct builder_entry {
	struct pair key; /* its second is 0 in a free entry */
	uint32_t value;
};

static void memo_init(struct builder_memo *memo)
{
	*memo = (struct builder_memo){
		.entries = g_new0(struct builder_entry, FIRST_ENTRIES),
		.mask = FIRST_ENTRIES - 1,
	};
}

static void memo_deinit(struct builder_memo *memo)
{
	g_free(memo->entries);
}

static struct builder_entry *memo_find(const struct builder_memo *memo,
				       struct pair key)
{
	for (uint32_t i = pair_hash(key);; i++) {
		struct builder_entry *entry = &memo->entries[i & memo->mask];

		if (!entry->key.second || (entry->key.first == key.first &&
					   entry->key.second == key.second))
			return entry;
	}
}

static void memo_grow(struct builder_memo *memo)
{
	size_t size = (size_t)memo->mask + 1;
	g_autofree struct builder_entry *old = memo->entries;

	memo->entries = g_new0(struct builder_entry, 2 * size);
	memo->mask = 2 * size - 1;
	for (size_t i = 0; i < size; i++)
		if (old[i].key.second)
			*memo_find(memo, old[i].key) = old[i];
}

/* Holds 0 at first. Valid until the next call. @second is not 0. */
static uint32_t *memo_at(struct builder_memo *memo, uint32_t first,
			 uint32_t second)
{
	struct pair key = { first, second };
	struct builder_entry *entry;

	if (memo->count > memo->mask / 4 * 3)
		memo_grow(memo);
	entry = memo_find(memo, key);
	memo->count += !entry->key.second;
	entry->key = key;
	return &entry->value;
}

void builder_init(struct builder *builder, struct model *model)
{
	builder->model = model;
	builder->known = string_table();
	builder->path = array_of(uint32_t);
	pairs_init(&builder->halves);
	memo_init(&builder->frames);
	memo_init(&builder->pushes);
	memo_init(&builder->grafts);
}

void builder_deinit(struct builder *builder)
{
	memo_deinit(&builder->grafts);
	memo_deinit(&builder->pushes);
	memo_deinit(&builder->frames);
	pairs_deinit(&builder->halves);
	g_array_unref(builder->path);
	g_hash_table_unref(builder->known);
}

static uint32_t append(GArray *dictionary, const void *row)
{
	return g_array_append_vals(dictionary, row, 1)->len - 1;
}

uint32_t builder_intern(struct builder *builder, GArray *dictionary,
			const void *row, char *key)
{
	uint32_t number = intern_number(builder->known, key, dictionary->len);

	return number < dictionary->len ? number : append(dictionary, row);
}

static void add_cache_key(struct model_object *object, const char *ticket)
{
	if (!object->cache_keys) {
		object->cache_keys = g_ptr_array_new();
		g_ptr_array_add(object->cache_keys, NULL);
	}
	if (!g_ptr_array_find(object->cache_keys, ticket, NULL))
		g_ptr_array_insert(object->cache_keys, 0, (char *)ticket);
}

/* What is known of a build must not depend on which of its files came first. */
static void merge_object(struct model *model, struct model_object *object,
			 const struct prof_object *row)
{
	object->flags |= row->flags;
	if (row->mtime && (!object->mtime || row->mtime < object->mtime))
		object->mtime = row->mtime;
	if (!*object->problem)
		object->problem = model_text(model, row->problem);
	if (row->ticket && *row->ticket)
		add_cache_key(object, model_text(model, row->ticket));
}

/* Every Python package has an __init__.py, so that keeps its directory. */
static const char *short_name(const struct prof_object *row)
{
	const char *slash = strrchr(row->path, '/');

	if (slash && row->kind == PROF_OBJECT_SCRIPT &&
	    g_str_has_prefix(slash, "/__"))
		slash = memrchr(row->path, '/', slash - row->path);
	return slash && slash[1] ? slash + 1 : row->path;
}

uint32_t builder_object(struct builder *builder, const struct prof_object *row)
{
	struct model *model = builder->model;
	struct model_object object = {
		.kind = row->kind,
		.flags = row->flags,
		.name = model_text(model, short_name(row)),
		.path = model_text(model, row->path),
		.raw_path = model_raw(model, row->path),
		.build_id = model_text(model, row->build_id),
		.problem = model_text(model, row->problem),
		.size = row->size,
		.mtime = row->mtime,
		.pid = row->pid,
	};
	uint32_t number;

	/* One build, installed at different times on two hosts, is one object. */
	number = builder_intern(
		builder, model->objects, &object,
		g_strdup_printf("o%u %u %u %p %p %" PRIu64 " %" PRIu64,
				row->kind, row->pid,
				row->flags & PROF_OBJECT_UNREAD, object.path,
				object.build_id, row->size,
				*row->build_id ? 0 : row->mtime));
	merge_object(model, model_object(model, number), row);
	return number;
}

void builder_add_details(struct builder *builder, uint32_t number,
			 const char *file, const char *folded)
{
	struct model *model = builder->model;
	struct model_function *function = model_function(model, number);

	if (file && *file)
		function->file = model_text(model, file);
	if (folded && *folded)
		function->raw_folded = model_raw(model, folded);
}

/* Kernel functions have no address here, so size tells most of one name apart. */
static uint32_t intern_function(struct builder *builder,
				const struct model_function *function)
{
	struct model *model = builder->model;
	uint32_t number = builder_intern(
		builder, model->functions, function,
		g_strdup_printf("f%u %u %" PRIx64 " %u %p", function->kind,
				function->object, function->start,
				function->size, function->raw_symbol));
	struct model_function *first = model_function(model, number);

	/*
	 * Rows from coverage have no slot, and join the first function that has
	 * one.
	 */
	first->slot = first->slot ?: function->slot;
	return function->slot && function->slot != first->slot ?
		       append(model->functions, function) :
		       number;
}

/* A module's function has one size while it is loaded, and another once it has gone. */
static uint32_t intern_by_slot(struct builder *builder,
			       const struct model_function *function)
{
	char *key = g_strdup_printf("s%u %u %p", function->object,
				    function->slot, function->raw_symbol);

	return intern_number(builder->known, key,
			     number_of(builder->known, key) ?:
				     intern_function(builder, function));
}

uint32_t builder_function(struct builder *builder,
			  enum model_function_kind kind,
			  const struct prof_function *row)
{
	struct model_function function = {
		.kind = kind,
		.object = row->object,
		.start = row->start,
		.size = row->size,
		.slot = row->slot,
		.raw_symbol = model_raw(builder->model, row->name),
	};
	uint32_t number = row->slot ? intern_by_slot(builder, &function) :
				      intern_function(builder, &function);

	builder_add_details(builder, number, row->file, row->folded);
	return number;
}

uint32_t builder_inlined(struct builder *builder, uint32_t object,
			 const char *symbol, const char *declared_in,
			 uint32_t declared)
{
	struct model *model = builder->model;
	struct model_function function = {
		.kind = MODEL_FUNCTION_INLINED,
		.object = object,
		.raw_symbol = model_raw(model, symbol),
		.declared_in = declared_in,
		.declared = declared,
	};

	return builder_intern(builder, model->functions, &function,
			      g_strdup_printf("i%u %p %p %u", object,
					      function.raw_symbol, declared_in,
					      declared));
}

uint32_t builder_process(struct builder *builder, uint32_t pid, uint64_t born,
			 const char *host)
{
	struct model *model = builder->model;
	uint32_t id = intern_number(builder->known,
				    g_strdup_printf("p%u %" PRIu64 " %p", pid,
						    born, host),
				    model->nr_processes + 1);

	model->nr_processes = MAX(model->nr_processes, id);
	return id;
}

uint32_t builder_thread(struct builder *builder, const struct prof_thread *row,
			const char *host)
{
	struct model *model = builder->model;
	struct model_thread thread = {
		.pid = row->pid,
		.tid = row->tid,
		.born = row->born,
		.name = model_text(model, *row->name ? row->name : "[no name]"),
		.process = model_text(model, *row->process ? row->process :
							     "[no name]"),
		.cgroup = model_text(model, row->cgroup ?: ""),
		.args = model_text(model, row->args ?: ""),
		.host = host,
		.process_id =
			builder_process(builder, row->pid, row->born, host),
	};

	/* The idle tasks of all CPUs have TID 0, and differ only in name. */
	thread.identity = intern_number(
		builder->known,
		g_strdup_printf("T%u %u %p", thread.process_id, row->tid,
				row->tid ? NULL : thread.name),
		model->threads->len);
	return builder_intern(
		builder, model->threads, &thread,
		g_strdup_printf("t%u %p %p %p %p", thread.identity, thread.name,
				thread.process, thread.cgroup, thread.args));
}

/* One word for all of a frame's key but the low half of its address. Most fit as they are. */
static uint32_t pack_frame(struct builder *builder, uint32_t function,
			   uint64_t address, uint32_t flags)
{
	struct pairs *halves = &builder->halves;

	if (address <= UINT32_MAX && flags < 1U << FLAG_BITS &&
	    function < INTERNED >> FLAG_BITS)
		return function << FLAG_BITS | flags;
	return INTERNED |
	       pairs_intern(halves, function,
			    pairs_intern(halves, address >> 32, flags));
}

uint32_t builder_frame(struct builder *builder, uint32_t function,
		       uint64_t address, uint32_t flags)
{
	uint32_t *number =
		memo_at(&builder->frames, address,
			pack_frame(builder, function, address, flags));

	if (!*number)
		*number =
			append(builder->model->frames,
			       &(struct prof_frame){
				       .object = model_function(builder->model,
								function)
							 ->object,
				       .function = function,
				       .address = address,
				       .flags = flags,
			       });
	return *number;
}

uint32_t builder_pseudo_object(struct builder *builder, const char *name,
			       uint32_t flags, uint32_t pid)
{
	struct prof_object row = {
		.kind = PROF_OBJECT_ANON,
		.flags = flags,
		.path = name,
		.build_id = "",
		.problem = "",
		.pid = pid,
	};

	return builder_object(builder, &row);
}

uint32_t builder_marker(struct builder *builder, const char *name)
{
	struct prof_function row = {
		.object = builder_pseudo_object(builder, "", 0, 0),
		.name = name,
	};

	return builder_frame(
		builder, builder_function(builder, MODEL_FUNCTION_MARKER, &row),
		0, 0);
}

uint32_t builder_wait_marker(struct builder *builder, const char *name)
{
	struct model *model = builder->model;
	const char *symbol = model_format(model, "[wait:%s]", name);

	for (uint32_t i = 1; i < model->frames->len; i++) {
		const struct model_function *function =
			model_function(model, model_frame(model, i)->function);

		if (function->kind == MODEL_FUNCTION_MARKER &&
		    function->raw_symbol == symbol)
			return i;
	}
	return builder_marker(builder, symbol);
}

uint32_t builder_push(struct builder *builder, uint32_t parent, uint32_t frame)
{
	struct model_stack stack = { parent, frame };
	uint32_t *number = memo_at(&builder->pushes, parent, frame);

	if (!*number)
		*number = append(builder->model->stacks, &stack);
	return *number;
}

uint32_t builder_insert(struct builder *builder, uint32_t stack,
			uint32_t ancestor, uint32_t frame)
{
	uint32_t base = builder_push(builder, ancestor, frame);
	struct builder_memo *copies = &builder->grafts;
	struct model *model = builder->model;

	*memo_at(copies, ancestor, base) = base;
	for_each_new_stack(at, model->stacks, stack, builder->path,
			   *memo_at(copies, at, base)) {
		struct model_stack row = *model_stack(model, at);

		row.parent = *memo_at(copies, row.parent, base);
		*memo_at(copies, at, base) = append(model->stacks, &row);
	}
	return *memo_at(copies, stack, base);
}
