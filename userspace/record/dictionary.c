// SPDX-License-Identifier: GPL-2.0
#include "record/dictionary.h"

#include "record/cgroups.h"

#define UNKNOWN "[unknown]"
#define GUEST "[guest]"
#define RECENT_BITS 12

/* Each maps its key to a row. */
enum table {
	/* Keyed by a 64-bit number. */
	USER_FRAMES, /* the module's frame, in an object that is ready */
	KERNEL_FRAMES, /* the address, less its top bit for a return address */
	USER_FUNCTIONS, /* the object's row and the function's index */
	FILES, /* the module's number, and whether it was ready */
	/* Keyed by a structure, or by text. */
	THREADS,
	FRAMES, /* those that no number identifies */
	KERNEL_FUNCTIONS,
	MODULES,
	PROCESSES,
	NR_TABLES,
};

struct thread_key {
	uint64_t born;
	uint64_t cgroup;
	uint32_t pid;
	uint32_t tid;
	char comm[16];
	char process[16];
};

struct dictionary {
	struct prof_writer *writer;
	struct objects *objects;
	struct kernel *kernel;
	struct runtimes *runtimes;
	uint64_t kernel_changed;
	struct cgroups cgroups;
	GHashTable *tables[NR_TABLES];
	/* In front of THREADS: one CPU's samples come in runs. */
	struct thread_key last_thread;
	uint32_t last_thread_row;
	uint32_t guest_frame;
	/* In front of USER_FRAMES, which is asked for each frame of a new stack. */
	struct recent {
		uint64_t frame;
		uint32_t row;
	} recent[1 << RECENT_BITS];
};

static guint hash_number(const void *key)
{
	return (uintptr_t)key * 0x9e3779b97f4a7c15 >> 32;
}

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

	return hash_number((void *)(frame->address ^
				    (uint64_t)frame->function << 20 ^
				    (uint64_t)frame->object << 44));
}

static gboolean same_frame(const void *a, const void *b)
{
	const struct prof_frame *x = a, *y = b;

	return x->object == y->object && x->function == y->function &&
	       x->address == y->address && x->flags == y->flags;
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

static uint32_t add_thread(struct dictionary *d, const struct thread_key *key)
{
	g_autofree char *name = g_strndup(key->comm, sizeof(key->comm));
	g_autofree char *process =
		g_strndup(key->process, sizeof(key->process));
	struct prof_thread thread = {
		.pid = key->pid,
		.tid = key->tid,
		.born = key->born,
		.name = name,
		.process = process,
		.cgroup = cgroups_path(&d->cgroups, key->cgroup) ?: ""
	};

	return keep(d, THREADS, g_memdup2(key, sizeof(*key)),
		    prof_add_thread(d->writer, &thread));
}

uint32_t dictionary_thread(struct dictionary *d,
			   const struct sprof_sample *sample)
{
	struct thread_key key = { .born = sample->born,
				  .cgroup = sample->cgroup,
				  .pid = sample->pid,
				  .tid = sample->tid };
	uint32_t row;

	memcpy(key.comm, sample->comm, sizeof(key.comm));
	memcpy(key.process, sample->process, sizeof(key.process));
	if (d->last_thread_row && same_thread(&key, &d->last_thread))
		return d->last_thread_row;
	row = find(d, THREADS, &key);
	if (row) {
		d->last_thread = key;
		d->last_thread_row = row;
		return row;
	}
	/* A later sample may come with the name. */
	if (!cgroups_path(&d->cgroups, key.cgroup))
		key.cgroup = 0;
	return find(d, THREADS, &key) ?: add_thread(d, &key);
}

void dictionary_add_cgroup(struct dictionary *d,
			   const struct sprof_cgroup_record *record)
{
	cgroups_add(&d->cgroups, record);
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
			 (object->deleted ? PROF_OBJECT_DELETED : 0) |
			 (object->bytes ? 0 : PROF_OBJECT_UNREAD),
		.path = object->path ?: UNKNOWN,
		.build_id = build_id,
		.problem = object->problem ?: "",
		.ticket = object->ticket,
		.size = object->file.file_size,
		.mtime = object->file.mtime_sec * NS_PER_S +
			 object->file.mtime_nsec,
	};

	if (!object->ready)
		row.problem = "its samples could not wait until it was read";
	return prof_add_object(d->writer, &row);
}

static uint32_t file_row(struct dictionary *d, const struct object *object)
{
	void *key =
		(void *)((uint64_t)object->file.object << 1 | object->ready);

	return find(d, FILES, key) ?: keep(d, FILES, key, add_file(d, object));
}

static uint32_t function_row(struct dictionary *d, uint32_t object,
			     const struct digest *digest, uint64_t address)
{
	const struct digest_function *found = digest_function(digest, address);
	struct prof_function function = { .object = object };
	void *key;

	if (!found)
		return 0;
	key = (void *)((uint64_t)object << 32 | (found - digest->functions));
	function.start = found->start;
	function.size = found->size;
	function.name = digest->names + found->name;
	function.file = digest->names + found->file;
	function.folded = digest->names + found->folded;
	return find(d, USER_FUNCTIONS, key) ?:
					      keep(d, USER_FUNCTIONS, key,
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
	struct thread_key key = { .born = sample->born, .pid = sample->pid };

	return find(d, PROCESSES, &key) ?:
		       keep(d, PROCESSES, g_memdup2(&key, sizeof(key)),
			    prof_add_object(d->writer, &row));
}

static uint32_t add_user_frame(struct dictionary *d,
			       const struct sprof_sample *sample, uint64_t raw)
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
			runtimes_ask(d->runtimes, sample, frame.address - lag);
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
	return keep(d, USER_FRAMES, (void *)raw,
		    prof_add_frame(d->writer, &frame));
}

uint32_t dictionary_user_frame(struct dictionary *d,
			       const struct sprof_sample *sample,
			       uint64_t frame)
{
	struct recent *recent =
		&d->recent[hash_number((void *)frame) >> (32 - RECENT_BITS)];

	if (recent->frame != frame || !recent->row)
		*recent = (struct recent){ frame, find(d, USER_FRAMES,
						       (void *)frame) };
	return recent->row ?: add_user_frame(d, sample, frame);
}

static uint32_t add_module(struct dictionary *d, const char *module)
{
	g_autofree char *build_id = kernel_build_id(module);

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
	g_autofree char *key = g_strdup_printf("%x %x %x %s", object,
					       function.size, function.slot,
					       found->name);

	return find(d, KERNEL_FUNCTIONS, key) ?:
		       keep(d, KERNEL_FUNCTIONS, g_strdup(key),
			    prof_add_function(d->writer, &function));
}

/* An address with no name is left out: it would give the kernel's layout away. */
static uint32_t look_up_kernel_frame(struct dictionary *d, uint64_t address,
				     bool is_return, uint64_t time)
{
	struct prof_frame frame = {};
	struct kernel_function found;

	if (kernel_find(d->kernel, address - is_return, time, &found)) {
		frame.object = module_row(d, found.module);
		frame.function = kernel_function_row(d, frame.object, &found);
		frame.address = address - found.start;
		frame.flags = is_return ? PROF_FRAME_RETURN : 0;
	} else {
		frame.object = module_row(d, "");
	}
	return frame_row(d, &frame);
}

uint32_t dictionary_kernel_frame(struct dictionary *d, uint64_t address,
				 bool is_return, uint64_t time)
{
	void *key = (void *)(address ^ (uint64_t)is_return << 63);

	if (!dictionary_kernel_settled(d, time))
		return look_up_kernel_frame(d, address, is_return, time);
	return find(d, KERNEL_FRAMES, key) ?:
					     keep(d, KERNEL_FRAMES, key,
						  look_up_kernel_frame(d, address, is_return, time));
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

	d->kernel_changed = MAX(d->kernel_changed, record->time);
	g_hash_table_remove_all(d->tables[KERNEL_FRAMES]);
	/* It may be another build. */
	if (!(record->flags & SPROF_KMOD_GOING))
		g_hash_table_remove(d->tables[MODULES], name);
}

bool dictionary_kernel_settled(const struct dictionary *d, uint64_t time)
{
	return time > d->kernel_changed;
}

size_t dictionary_size(const struct dictionary *d)
{
	size_t size = 0;

	for (int i = 0; i < NR_TABLES; i++)
		size += g_hash_table_size(d->tables[i]);
	return size;
}

void dictionary_clear(struct dictionary *d)
{
	for (int i = 0; i < NR_TABLES; i++)
		g_hash_table_remove_all(d->tables[i]);
	memset(d->recent, 0, sizeof(d->recent));
	d->last_thread_row = 0;
	d->guest_frame = 0;
	runtimes_next_segment(d->runtimes);
}

struct dictionary *dictionary_create(struct prof_writer *writer,
				     struct objects *objects,
				     struct kernel *kernel,
				     struct runtimes *runtimes)
{
	struct dictionary *d = g_new0(struct dictionary, 1);

	d->writer = writer;
	d->objects = objects;
	d->kernel = kernel;
	d->runtimes = runtimes;
	cgroups_init(&d->cgroups);
	for (int i = 0; i < THREADS; i++)
		d->tables[i] = g_hash_table_new(hash_number, NULL);
	d->tables[THREADS] =
		g_hash_table_new_full(hash_thread, same_thread, g_free, NULL);
	d->tables[PROCESSES] =
		g_hash_table_new_full(hash_thread, same_thread, g_free, NULL);
	d->tables[FRAMES] =
		g_hash_table_new_full(hash_frame, same_frame, g_free, NULL);
	d->tables[KERNEL_FUNCTIONS] =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	d->tables[MODULES] =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return d;
}

void dictionary_destroy(struct dictionary *d)
{
	for (int i = 0; i < NR_TABLES; i++)
		g_hash_table_destroy(d->tables[i]);
	cgroups_deinit(&d->cgroups);
	g_free(d);
}
