// SPDX-License-Identifier: GPL-2.0
#include "record/resolve/dictionary.h"

#include "format/pairs.h"

#define UNKNOWN "[unknown]"
#define UNKNOWN_SCRIPT "[python]"
#define GUEST "[guest]"

/* Each maps a 64-bit number to a row. They are asked for each frame of a new stack. */
enum index {
	USER_FRAMES, /* the module's frame, unless its object is not ready */
	USER_FUNCTIONS, /* the object's row and the function's index */
	FILES, /* the module's number, and whether it was ready */
	PIDS, /* any row of a thread of that process */
	NR_INDEXES,
};

struct numbered_rows {
	struct pairs keys;
	uint32_t *rows; /* by the number of a key; the first is 0, for no key */
	uint32_t room;
};

/* Each maps a structure, or text, to a row. */
enum table {
	THREADS,
	FRAMES, /* those that no number identifies */
	FUNCTIONS, /* likewise: those of the kernel and of scripts */
	MODULES,
	SCRIPTS,
	PROCESSES,
	NR_TABLES,
};

struct thread_key {
	struct sprof_task task;
	uint64_t cgroup;
};

struct dictionary {
	struct prof_writer *writer;
	struct objects *objects;
	struct kernel *kernel;
	struct jit_symbols *jit;
	struct tasks *tasks;
	struct lru *codes;
	uint64_t origin;
	struct numbered_rows indexes[NR_INDEXES];
	GHashTable *tables[NR_TABLES];
	/* In front of THREADS: one CPU's samples come in runs. */
	struct thread_key last_thread;
	uint32_t last_thread_row;
	uint32_t guest_frame;
};

/* Of all of it: a program can give one thread any number of names. */
static guint hash_thread(const void *key)
{
	uint64_t words[sizeof(struct thread_key) / sizeof(uint64_t)], hash = 0;

	memcpy(words, key, sizeof(words));
#pragma GCC unroll 8
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		hash = ((hash << 29 | hash >> 35) ^ words[i]) *
		       0x9e3779b97f4a7c15;
	return hash >> 32;
}

static gboolean same_thread(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct thread_key));
}

static guint hash_frame(const void *key)
{
	const struct prof_frame *frame = key;

	return (frame->address ^ (uint64_t)frame->function << 20 ^
		(uint64_t)frame->object << 44) *
		       0x9e3779b97f4a7c15 >>
	       32;
}

static gboolean same_frame(const void *a, const void *b)
{
	const struct prof_frame *x = a, *y = b;

	return x->object == y->object && x->function == y->function &&
	       x->address == y->address && x->flags == y->flags;
}

static guint hash_function(const void *key)
{
	const struct prof_function *function = key;

	return g_str_hash(function->name) +
	       pair_hash((struct pair){ function->object, function->start });
}

static gboolean same_function(const void *a, const void *b)
{
	const struct prof_function *x = a, *y = b;

	return x->object == y->object && x->start == y->start &&
	       x->size == y->size && x->slot == y->slot &&
	       !strcmp(x->name, y->name);
}

static uint32_t find(const struct dictionary *d, enum table table,
		     const void *key)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(d->tables[table], key));
}

/* Takes @key, and returns @row. */
static uint32_t keep(struct dictionary *d, enum table table, void *key,
		     uint32_t row)
{
	g_hash_table_insert(d->tables[table], key, GUINT_TO_POINTER(row));
	return row;
}

static inline uint32_t find_number(const struct dictionary *d, enum index index,
				   uint64_t key)
{
	const struct numbered_rows *known = &d->indexes[index];

	return known->rows[*pairs_slot(&known->keys,
				       (struct pair){ key >> 32, key })];
}

/* Returns @row. */
static uint32_t keep_number(struct dictionary *d, enum index index,
			    uint64_t key, uint32_t row)
{
	struct numbered_rows *known = &d->indexes[index];
	uint32_t number = pairs_intern(&known->keys, key >> 32, key);

	if (number == known->room) {
		known->room *= 2;
		known->rows = g_renew(uint32_t, known->rows, known->room);
	}
	known->rows[number] = row;
	return row;
}

static void init_indexes(struct dictionary *d)
{
	for (int i = 0; i < NR_INDEXES; i++) {
		d->indexes[i] =
			(struct numbered_rows){ .rows = g_new0(uint32_t, 1),
						.room = 1 };
		pairs_init(&d->indexes[i].keys);
	}
}

static void deinit_indexes(struct dictionary *d)
{
	for (int i = 0; i < NR_INDEXES; i++) {
		pairs_deinit(&d->indexes[i].keys);
		g_free(d->indexes[i].rows);
	}
}

static uint32_t add_thread(struct dictionary *d, const struct thread_key *key)
{
	const struct sprof_task *task = &key->task;
	g_autofree char *name = g_strndup(task->comm, sizeof(task->comm));
	g_autofree char *process =
		g_strndup(task->process, sizeof(task->process));
	struct prof_thread thread = {
		.pid = task->pid,
		.tid = task->tid,
		.born = task->born,
		.name = name,
		.process = process,
		.cgroup = tasks_cgroup(d->tasks, key->cgroup) ?: "",
		.args = tasks_args(d->tasks, task) ?: "",
	};
	uint32_t row = prof_add_thread(d->writer, &thread);

	keep_number(d, PIDS, task->pid, row);
	return keep(d, THREADS, g_memdup2(key, sizeof(*key)), row);
}

/* Adds a thread with its birth, and so on for those of its creators that are new here. */
static uint32_t add_lineage(struct dictionary *d, const struct thread_key *key)
{
	uint32_t first = add_thread(d, key), row = first;
	const struct sprof_task *task = &key->task;
	const struct sprof_fork_record *fork;

	while ((fork = tasks_fork(d->tasks, task)) && fork->time >= d->origin) {
		struct thread_key creator = { .task = fork->creator };
		uint32_t known = find(d, THREADS, &creator);
		struct prof_birth birth = { fork->time - d->origin, row,
					    known ?: add_thread(d, &creator) };

		prof_add_birth(d->writer, &birth);
		if (known)
			break;
		row = birth.creator;
		task = &fork->creator;
	}
	return first;
}

uint32_t dictionary_thread(struct dictionary *d,
			   const struct sprof_sample *sample)
{
	struct thread_key key = { .task = { .born = sample->born,
					    .pid = sample->pid,
					    .tid = sample->tid },
				  .cgroup = sample->cgroup };
	uint32_t row;

	memcpy(key.task.comm, sample->comm, sizeof(key.task.comm));
	memcpy(key.task.process, sample->process, sizeof(key.task.process));
	if (d->last_thread_row && same_thread(&key, &d->last_thread))
		return d->last_thread_row;
	row = find(d, THREADS, &key);
	if (row) {
		d->last_thread = key;
		d->last_thread_row = row;
		return row;
	}
	/* A later sample may come with the name. */
	if (!tasks_cgroup(d->tasks, key.cgroup))
		key.cgroup = 0;
	return find(d, THREADS, &key) ?: add_lineage(d, &key);
}

void dictionary_args_changed(struct dictionary *d,
			     const struct sprof_task *task)
{
	struct thread_key key = { .task = *task };
	const char *args = tasks_args(d->tasks, task);

	if (args && *args && find_number(d, PIDS, task->pid))
		add_lineage(d, &key);
}

void dictionary_set_origin(struct dictionary *d, uint64_t time)
{
	d->origin = time;
}

static uint32_t frame_row(struct dictionary *d, const struct prof_frame *frame)
{
	return find(d, FRAMES, frame) ?:
		       keep(d, FRAMES, g_memdup2(frame, sizeof(*frame)),
			    prof_add_frame(d->writer, frame));
}

static uint32_t add_file(struct dictionary *d, const struct object *object)
{
	const struct digest *digest = &object->digest;
	g_autofree char *build_id =
		format_build_id(digest->build_id, digest->build_id_size);
	struct prof_object row = {
		.kind = object->file.kind == SPROF_OBJECT_VDSO ?
				PROF_OBJECT_VDSO :
				PROF_OBJECT_FILE,
		.flags = (digest->has_symtab ? PROF_OBJECT_SYMTAB : 0) |
			 (object->has_table ? PROF_OBJECT_UNWIND : 0) |
			 (digest->source != DIGEST_DESCRIBED ?
				  PROF_OBJECT_INFERRED :
				  0) |
			 (digest->source == DIGEST_UNFINISHED ?
				  PROF_OBJECT_UNFINISHED :
				  0) |
			 (object->interpreter ? PROF_OBJECT_INTERPRETER : 0) |
			 (object->deleted ? PROF_OBJECT_DELETED : 0) |
			 (object->bytes ? 0 : PROF_OBJECT_UNREAD),
		.path = object->path ?: UNKNOWN,
		.build_id = build_id,
		.problem = object->problem ?: "",
		.ticket = object->cache_key,
		.size = object->file.file_size,
		.mtime = object->file.mtime_sec * NS_PER_S +
			 object->file.mtime_nsec,
	};

	objects_note_sampled(d->objects, object);
	if (!object->ready)
		row.problem = "its samples could not wait until it was read";
	return prof_add_object(d->writer, &row);
}

static uint32_t file_row(struct dictionary *d, const struct object *object)
{
	uint64_t key = (uint64_t)object->file.object << 1 | object->ready;

	return find_number(d, FILES, key) ?:
		       keep_number(d, FILES, key, add_file(d, object));
}

static uint32_t function_row(struct dictionary *d, uint32_t object,
			     const struct digest *digest, uint64_t address)
{
	const struct digest_function *found = digest_function(digest, address);
	struct prof_function function = { .object = object };
	uint64_t key;

	if (!found)
		return 0;
	key = (uint64_t)object << 32 | (found - digest->functions);
	function.start = found->start;
	function.size = found->size;
	function.name = digest->names + found->name;
	function.file = digest->names + found->file;
	function.folded = digest->names + found->folded;
	return find_number(d, USER_FUNCTIONS, key) ?:
		       keep_number(d, USER_FUNCTIONS, key,
				   prof_add_function(d->writer, &function));
}

static uint32_t process_row(struct dictionary *d,
			    const struct sprof_sample *sample)
{
	struct prof_object row = { .kind = PROF_OBJECT_ANON,
				   .path = "[anon]",
				   .build_id = "",
				   .problem = "",
				   .pid = sample->pid };
	struct thread_key key = { .task = { .born = sample->born,
					    .pid = sample->pid } };

	return find(d, PROCESSES, &key) ?:
		       keep(d, PROCESSES, g_memdup2(&key, sizeof(key)),
			    prof_add_object(d->writer, &row));
}

static uint32_t script_row(struct dictionary *d, const char *path)
{
	struct prof_object row = { .kind = PROF_OBJECT_SCRIPT,
				   .flags = PROF_OBJECT_SYMTAB,
				   .path = path,
				   .build_id = "",
				   .problem = "" };

	return find(d, SCRIPTS, path) ?:
					keep(d, SCRIPTS, g_strdup(path),
					     prof_add_object(d->writer, &row));
}

static uint32_t named_function_row(struct dictionary *d,
				   const struct prof_function *function)
{
	uint32_t row = find(d, FUNCTIONS, function);
	struct prof_function *key;
	size_t size;

	if (row)
		return row;
	size = strlen(function->name) + 1;
	key = g_malloc(sizeof(*key) + size);
	*key = *function;
	key->name = memcpy(key + 1, function->name, size);
	return keep(d, FUNCTIONS, key, prof_add_function(d->writer, function));
}

static G_GNUC_NO_INLINE uint32_t add_interpreted_frame(struct dictionary *d,
						       uint64_t raw)
{
	struct code_place place = codes_find(d->codes, raw);
	struct prof_frame frame = {
		.object = script_row(d,
				     *place.file ? place.file : UNKNOWN_SCRIPT),
		.address = *place.file ? place.line : 0,
		.flags = raw & SPROF_FRAME_GUESSED ? PROF_FRAME_GUESSED : 0,
	};
	struct prof_function function = { .object = frame.object,
					  .start = place.first_line,
					  .name = place.name };

	if (*place.name)
		frame.function = named_function_row(d, &function);
	return keep_number(d, USER_FRAMES, raw, frame_row(d, &frame));
}

/* Out of line, so that finding a known frame saves no registers. */
static G_GNUC_NO_INLINE uint32_t add_user_frame(
	struct dictionary *d, const struct sprof_sample *sample, uint64_t raw)
{
	static const struct object unknown = {
		.ready = true,
		.problem = "which file was mapped there is not known",
	};
	uint32_t lag = sprof_frame_lag(raw);
	struct prof_frame frame = {
		.flags = (lag ? PROF_FRAME_RETURN : 0) |
			 (raw & SPROF_FRAME_GUESSED ? PROF_FRAME_GUESSED : 0) |
			 (raw & SPROF_FRAME_SIGNAL ? PROF_FRAME_SIGNAL : 0),
	};
	const struct object *object;
	uint64_t code;

	if (raw & SPROF_FRAME_ADDRESS) {
		frame.object = process_row(d, sample);
		frame.address = SPROF_FRAME_VALUE(raw);
		if (!find(d, FRAMES, &frame))
			jit_symbols_ask(d->jit, sample, frame.address - lag);
		return frame_row(d, &frame);
	}
	object = objects_use(d->objects, SPROF_FRAME_OBJECT(raw)) ?: &unknown;
	frame.object = file_row(d, object);
	frame.address = SPROF_FRAME_OFFSET(raw);
	if (!object->ready)
		return frame_row(d, &frame);
	if (object->bytes &&
	    digest_address(&object->digest, frame.address - lag, &code)) {
		frame.address = code + lag;
		frame.function =
			function_row(d, frame.object, &object->digest, code);
	}
	return keep_number(d, USER_FRAMES, raw,
			   prof_add_frame(d->writer, &frame));
}

uint32_t dictionary_user_frame(struct dictionary *d,
			       const struct sprof_sample *sample,
			       uint64_t frame)
{
	uint32_t row = find_number(d, USER_FRAMES, frame);

	if (row)
		return row;
	return frame & SPROF_FRAME_INTERPRETED ?
		       add_interpreted_frame(d, frame) :
		       add_user_frame(d, sample, frame);
}

static uint32_t add_module(struct dictionary *d, const char *module)
{
	g_autofree char *build_id = kernel_sampled_build_id(d->kernel, module);

	return keep(d, MODULES, g_strdup(module),
		    kernel_add_object(d->writer, module, build_id));
}

static uint32_t module_row(struct dictionary *d, const char *module)
{
	return find(d, MODULES, module) ?: add_module(d, module);
}

static uint32_t kernel_function_row(struct dictionary *d, uint32_t object,
				    const struct kernel_function *found)
{
	struct prof_function function = {
		.object = object,
		.size = MIN(found->length, UINT32_MAX),
		.name = found->name,
		.slot = prof_slot(found->name, found->start)
	};

	return named_function_row(d, &function);
}

/* An address with no name is left out: it would give the kernel's layout away. */
uint32_t dictionary_kernel_frame(struct dictionary *d, uint64_t address,
				 bool is_return, uint64_t time)
{
	struct kernel_address *known =
		kernel_look_up(d->kernel, address - is_return, time);
	const struct kernel_function *found = &known->function;
	struct prof_frame frame = {};

	if (known->frame_rows[is_return])
		return known->frame_rows[is_return];
	frame.object = module_row(d, found->module ?: "");
	if (found->name) {
		frame.function = kernel_function_row(d, frame.object, found);
		frame.address = address - found->start;
		frame.flags = is_return ? PROF_FRAME_RETURN : 0;
	}
	known->frame_rows[is_return] = frame_row(d, &frame);
	return known->frame_rows[is_return];
}

uint32_t dictionary_guest_frame(struct dictionary *d)
{
	struct prof_object object = { .kind = PROF_OBJECT_ANON,
				      .flags = PROF_OBJECT_SYMTAB,
				      .path = GUEST,
				      .build_id = "",
				      .problem = "" };
	struct prof_function function = { .name = GUEST };
	struct prof_frame frame = {};

	if (d->guest_frame)
		return d->guest_frame;
	frame.object = prof_add_object(d->writer, &object);
	function.object = frame.object;
	frame.function = prof_add_function(d->writer, &function);
	d->guest_frame = prof_add_frame(d->writer, &frame);
	return d->guest_frame;
}

void dictionary_module_changed(struct dictionary *d,
			       const struct sprof_kmod_record *record)
{
	g_autofree char *name = g_strndup(record->name, sizeof(record->name));

	/* It may be another build. */
	if (!(record->flags & SPROF_KMOD_GOING))
		g_hash_table_remove(d->tables[MODULES], name);
}

size_t dictionary_size(const struct dictionary *d)
{
	size_t size = 0;

	for (int i = 0; i < NR_INDEXES; i++)
		size += d->indexes[i].keys.count;
	for (int i = 0; i < NR_TABLES; i++)
		size += g_hash_table_size(d->tables[i]);
	return size;
}

void dictionary_clear(struct dictionary *d)
{
	for (int i = 0; i < NR_TABLES; i++)
		g_hash_table_remove_all(d->tables[i]);
	deinit_indexes(d);
	init_indexes(d);
	d->last_thread_row = 0;
	d->guest_frame = 0;
	kernel_next_segment(d->kernel);
	jit_symbols_next_segment(d->jit);
}

struct dictionary *dictionary_create(struct prof_writer *writer,
				     struct objects *objects,
				     struct kernel *kernel,
				     struct jit_symbols *jit,
				     struct tasks *tasks, struct lru *codes)
{
	struct dictionary *d = g_new0(struct dictionary, 1);

	d->writer = writer;
	d->objects = objects;
	d->kernel = kernel;
	d->jit = jit;
	d->tasks = tasks;
	d->codes = codes;
	init_indexes(d);
	d->tables[THREADS] =
		g_hash_table_new_full(hash_thread, same_thread, g_free, NULL);
	d->tables[PROCESSES] =
		g_hash_table_new_full(hash_thread, same_thread, g_free, NULL);
	d->tables[FRAMES] =
		g_hash_table_new_full(hash_frame, same_frame, g_free, NULL);
	d->tables[FUNCTIONS] = g_hash_table_new_full(
		hash_function, same_function, g_free, NULL);
	for (int i = MODULES; i <= SCRIPTS; i++)
		d->tables[i] = g_hash_table_new_full(g_str_hash, g_str_equal,
						     g_free, NULL);
	return d;
}

void dictionary_destroy(struct dictionary *d)
{
	for (int i = 0; i < NR_TABLES; i++)
		g_hash_table_destroy(d->tables[i]);
	deinit_indexes(d);
	g_free(d);
}
