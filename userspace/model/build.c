// SPDX-License-Identifier: GPL-2.0
#include "model/build.h"

#include <inttypes.h>

static void memo_init(struct builder_memo *memo)
{
	pairs_init(&memo->keys);
	memo->values = g_array_new(false, true, sizeof(uint32_t));
}

static void memo_deinit(struct builder_memo *memo)
{
	pairs_deinit(&memo->keys);
	g_array_unref(memo->values);
}

/* Holds 0 at first. Valid until the next call. */
static uint32_t *memo_at(struct builder_memo *memo, uint32_t first,
			 uint32_t second)
{
	uint32_t key = pairs_intern(&memo->keys, first, second);

	if (key >= memo->values->len)
		g_array_set_size(memo->values, key + 1);
	return &g_array_index(memo->values, uint32_t, key);
}

void builder_init(struct builder *builder, struct model *model)
{
	builder->model = model;
	builder->known =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	builder->path = g_array_new(false, false, sizeof(uint32_t));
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

/* Appends @row unless @key, which this frees, has been seen. */
static uint32_t intern(struct builder *builder, GArray *dictionary,
		       const void *row, char *key)
{
	uint32_t number =
		GPOINTER_TO_UINT(g_hash_table_lookup(builder->known, key));

	if (number) {
		g_free(key);
		return number;
	}
	number = append(dictionary, row);
	g_hash_table_insert(builder->known, key, GUINT_TO_POINTER(number));
	return number;
}

static void add_ticket(struct model_object *object, const char *ticket)
{
	if (!object->tickets) {
		object->tickets = g_ptr_array_new();
		g_ptr_array_add(object->tickets, NULL);
	}
	if (!g_ptr_array_find(object->tickets, ticket, NULL))
		g_ptr_array_insert(object->tickets, 0, (char *)ticket);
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
		add_ticket(object, model_text(model, row->ticket));
}

uint32_t builder_object(struct builder *builder, const struct prof_object *row)
{
	struct model *model = builder->model;
	const char *slash = strrchr(row->path, '/');
	struct model_object object = {
		.kind = row->kind,
		.flags = row->flags,
		.name = model_text(model,
				   slash && slash[1] ? slash + 1 : row->path),
		.path = model_text(model, row->path),
		.raw_path =
			g_string_chunk_insert_const(model->strings, row->path),
		.build_id = model_text(model, row->build_id),
		.problem = model_text(model, row->problem),
		.size = row->size,
		.mtime = row->mtime,
		.pid = row->pid,
	};
	uint32_t number;

	/* One build, installed at different times on two hosts, is one object. */
	number = intern(builder, model->objects, &object,
			g_strdup_printf("o%u %u %u %p %p %" PRIu64 " %" PRIu64,
					row->kind, row->pid,
					row->flags & PROF_OBJECT_UNREAD,
					object.path, object.build_id, row->size,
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
		function->raw_folded =
			g_string_chunk_insert_const(model->strings, folded);
}

/* Kernel functions have no start: size tells most namesakes apart. */
static uint32_t intern_function(struct builder *builder,
				const struct model_function *function)
{
	struct model *model = builder->model;
	uint32_t number = intern(
		builder, model->functions, function,
		g_strdup_printf("f%u %u %" PRIx64 " %u %p", function->kind,
				function->object, function->start,
				function->size, function->raw_symbol));
	struct model_function *first = model_function(model, number);

	/* A row with no slot, as coverage has, goes with the first that has one. */
	first->slot = first->slot ?: function->slot;
	return function->slot && function->slot != first->slot ?
		       append(model->functions, function) :
		       number;
}

/* A module's function has one size while it is loaded, and another once it has gone. */
static uint32_t intern_by_slot(struct builder *builder,
			       const struct model_function *function)
{
	g_autofree char *key = g_strdup_printf("s%u %u %p", function->object,
					       function->slot,
					       function->raw_symbol);
	uint32_t number =
		GPOINTER_TO_UINT(g_hash_table_lookup(builder->known, key));

	if (number)
		return number;
	number = intern_function(builder, function);
	g_hash_table_insert(builder->known, g_steal_pointer(&key),
			    GUINT_TO_POINTER(number));
	return number;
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
		.raw_symbol = g_string_chunk_insert_const(
			builder->model->strings, row->name),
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
		.raw_symbol =
			g_string_chunk_insert_const(model->strings, symbol),
		.declared_in = declared_in,
		.declared = declared,
	};

	return intern(builder, model->functions, &function,
		      g_strdup_printf("i%u %p %p %u", object,
				      function.raw_symbol, declared_in,
				      declared));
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
		.host = host,
	};

	return intern(builder, model->threads, &thread,
		      g_strdup_printf("t%u %u %" PRIu64 " %p %p %p %p",
				      row->pid, row->tid, row->born,
				      thread.name, thread.process,
				      thread.cgroup, host));
}

uint32_t builder_frame(struct builder *builder, uint32_t function,
		       uint64_t address, uint32_t flags)
{
	struct prof_frame frame = {
		.object = model_function(builder->model, function)->object,
		.function = function,
		.address = address,
		.flags = flags,
	};
	uint32_t rest = pairs_intern(&builder->halves, address >> 32, flags);
	uint32_t *number =
		memo_at(&builder->frames, address,
			pairs_intern(&builder->halves, function, rest));

	if (!*number)
		*number = append(builder->model->frames, &frame);
	return *number;
}

uint32_t builder_marker(struct builder *builder, const char *name)
{
	struct prof_object nowhere = {
		.kind = PROF_OBJECT_ANON,
		.path = "",
		.build_id = "",
		.problem = "",
	};
	struct prof_function row = {
		.object = builder_object(builder, &nowhere),
		.name = name,
	};

	return builder_frame(
		builder, builder_function(builder, MODEL_FUNCTION_MARKER, &row),
		0, 0);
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
	uint32_t base = builder_push(builder, ancestor, frame), copy = base;
	struct model *model = builder->model;
	GArray *path = builder->path;

	/* Climb only as far as a stack that has been copied onto @base before. */
	g_array_set_size(path, 0);
	for (; stack != ancestor; stack = model_stack(model, stack)->parent) {
		uint32_t known = *memo_at(&builder->grafts, stack, base);

		if (known) {
			copy = known;
			break;
		}
		g_array_append_val(path, stack);
	}
	for (size_t i = path->len; i--;) {
		uint32_t original = g_array_index(path, uint32_t, i);
		struct model_stack row = {
			copy, model_stack(model, original)->frame
		};

		copy = append(model->stacks, &row);
		*memo_at(&builder->grafts, original, base) = copy;
	}
	return copy;
}
