// SPDX-License-Identifier: GPL-2.0
#include "record/resolve/kernel_symbols.h"

#include <elf.h>

/* Far longer than a sample takes to be read and to wait for its objects. */
#define REMEMBER (300 * NS_PER_S)
#define MAX_REMEMBERED_BYTES (16 * MIB)
#define MAX_ADDRESSES 65536

/* From the loading of a module to its removal; one of them was during the recording. */
struct kmod_lifetime {
	char *name;
	uint64_t from; /* 0 if before the recording */
	uint64_t until; /* UINT64_MAX while it lasts */
	GArray *functions; /* of struct kernel_function */
	GStringChunk *names;
	size_t bytes;
	uint64_t low, high;
};

struct kernel {
	struct capture *capture;
	GQueue lifetimes; /* newest first */
	size_t bytes;
	uint64_t changed; /* when a module last came or went */
	GHashTable *addresses; /* struct kernel_address, as they are since then */
	struct kernel_address earlier; /* for a sample from before */
	GStringChunk *names;
	unsigned int nr_asked;
	struct bpf_symbols bpf;
};

static void lifetime_free(void *data)
{
	struct kmod_lifetime *lifetime = data;

	g_array_unref(lifetime->functions);
	g_string_chunk_free(lifetime->names);
	g_free(lifetime->name);
	g_free(lifetime);
}

static struct kmod_lifetime *begin_lifetime(struct kernel *kernel,
					    const char *name, uint64_t from,
					    uint64_t until)
{
	struct kmod_lifetime *lifetime = g_new(struct kmod_lifetime, 1);

	*lifetime = (struct kmod_lifetime){
		.name = g_strdup(name),
		.from = from,
		.until = until,
		.functions = g_array_new(false, false,
					 sizeof(struct kernel_function)),
		.names = g_string_chunk_new(1024),
		.low = UINT64_MAX,
	};
	g_queue_push_head(&kernel->lifetimes, lifetime);
	return lifetime;
}

static struct kmod_lifetime *latest_lifetime(struct kernel *kernel,
					     const char *name)
{
	for (GList *link = kernel->lifetimes.head; link; link = link->next) {
		struct kmod_lifetime *lifetime = link->data;

		if (!strcmp(lifetime->name, name))
			return lifetime;
	}
	return NULL;
}

bool kernel_add_sample(struct kernel *kernel, struct sprof_sample *sample)
{
	return bpf_symbols_relocate(&kernel->bpf, sample);
}

static void add_functions(struct kernel *kernel, struct kmod_lifetime *lifetime,
			  const struct sprof_kmod_record *record)
{
	struct cursor c = cursor_over(record, record->head.size);

	cursor_take(&c, record->head.fixed);
	while (cursor_left(&c)) {
		const struct sprof_kmod_function *entry;
		g_autofree char *name = kernel_take_function(&c, &entry);
		struct kernel_function function;

		if (!name)
			break;
		function = (struct kernel_function){
			entry->start, entry->length,
			g_string_chunk_insert(lifetime->names, name),
			lifetime->name
		};
		g_array_append_val(lifetime->functions, function);
		lifetime->low = MIN(lifetime->low, function.start);
		lifetime->high =
			MAX(lifetime->high, function.start + function.length);
	}
	lifetime->bytes += record->head.size;
	kernel->bytes += record->head.size;
}

static void forget_old_lifetimes(struct kernel *kernel, uint64_t now)
{
	while (kernel->lifetimes.length) {
		struct kmod_lifetime *lifetime =
			g_queue_peek_tail(&kernel->lifetimes);
		uint64_t changed = lifetime->until == UINT64_MAX ?
					   lifetime->from :
					   lifetime->until;

		if (changed + REMEMBER > now &&
		    kernel->bytes < MAX_REMEMBERED_BYTES)
			return;
		kernel->bytes -= lifetime->bytes;
		lifetime_free(g_queue_pop_tail(&kernel->lifetimes));
	}
}

/* Only the kernel proper stays where it is. */
static gboolean may_move(void *address, void *value, void *unused)
{
	const struct kernel_function *function =
		&((struct kernel_address *)value)->function;

	return !function->name || *function->module;
}

void kernel_add_module(struct kernel *kernel,
		       const struct sprof_kmod_record *record)
{
	g_autofree char *name = g_strndup(record->name, sizeof(record->name));
	struct kmod_lifetime *lifetime;

	kernel->changed = MAX(kernel->changed, record->time);
	g_hash_table_foreach_remove(kernel->addresses, may_move, NULL);
	forget_old_lifetimes(kernel, record->time);
	lifetime = latest_lifetime(kernel, name);
	if (!(record->flags & SPROF_KMOD_GOING)) {
		if (!lifetime || lifetime->from != record->time)
			lifetime = begin_lifetime(kernel, name, record->time,
						  UINT64_MAX);
	} else if (!lifetime || lifetime->until < record->time) {
		lifetime = begin_lifetime(kernel, name, 0, record->time);
	} else if (lifetime->from) {
		/* It brought its functions when it came. */
		lifetime->until = record->time;
		return;
	}
	add_functions(kernel, lifetime, record);
}

static bool find_in_lifetime(const struct kmod_lifetime *lifetime,
			     uint64_t address, uint64_t time,
			     struct kernel_function *function)
{
	if (time < lifetime->from || time > lifetime->until ||
	    address < lifetime->low || address >= lifetime->high)
		return false;
	for (guint i = 0; i < lifetime->functions->len; i++) {
		*function = g_array_index(lifetime->functions,
					  struct kernel_function, i);
		if (address - function->start < function->length)
			return true;
	}
	return false;
}

static bool find_in_modules(struct kernel *kernel, uint64_t address,
			    uint64_t time, struct kernel_function *function)
{
	forget_old_lifetimes(kernel, time);
	for (GList *link = kernel->lifetimes.head; link; link = link->next)
		if (find_in_lifetime(link->data, address, time, function))
			return true;
	return false;
}

static struct kernel_address *add_address(struct kernel *kernel,
					  uint64_t address, uint64_t time)
{
	struct sprof_ksym ksym = { .size = sizeof(ksym), .address = address };
	struct kernel_address *known = g_new0(struct kernel_address, 1);
	struct kernel_function found;

	if (!(++kernel->nr_asked % MAX_ADDRESSES)) {
		g_hash_table_remove_all(kernel->addresses);
		g_string_chunk_clear(kernel->names);
	}
	g_hash_table_insert(kernel->addresses, (void *)address, known);
	if (!bpf_symbols_find(&kernel->bpf, address, &found) &&
	    !find_in_modules(kernel, address, time, &found)) {
		if (kernel->capture->ops->name_address(kernel->capture, &ksym))
			return known;
		found = (struct kernel_function){ ksym.start, ksym.length,
						  ksym.name, ksym.module };
	}
	found.name = g_string_chunk_insert_const(kernel->names, found.name);
	found.module = g_string_chunk_insert_const(kernel->names, found.module);
	known->function = found;
	return known;
}

bool kernel_is_current(const struct kernel *kernel, uint64_t time)
{
	return time > kernel->changed;
}

struct kernel_address *kernel_look_up(struct kernel *kernel, uint64_t address,
				      uint64_t time)
{
	struct kernel_function found;

	if (!kernel_is_current(kernel, time) &&
	    find_in_modules(kernel, address, time, &found)) {
		kernel->earlier = (struct kernel_address){ .function = found };
		return &kernel->earlier;
	}
	return g_hash_table_lookup(kernel->addresses, (void *)address) ?:
		       add_address(kernel, address,
				   MAX(time, kernel->changed + 1));
}

static void forget_rows(void *address, void *value, void *unused)
{
	struct kernel_address *known = value;

	memset(known->frame_rows, 0, sizeof(known->frame_rows));
}

void kernel_next_segment(struct kernel *kernel)
{
	g_hash_table_foreach(kernel->addresses, forget_rows, NULL);
}

char *format_build_id(const uint8_t *id, size_t size)
{
	GString *hex = g_string_new(NULL);

	for (size_t i = 0; i < size; i++)
		g_string_append_printf(hex, "%02x", id[i]);
	return g_string_free(hex, false);
}

char *kernel_build_id(const char *module)
{
	g_autofree char *path =
		*module ? g_strdup_printf(
				  "/sys/module/%s/notes/.note.gnu.build-id",
				  module) :
			  g_strdup("/sys/kernel/notes");
	g_autofree char *notes = NULL;
	const Elf64_Nhdr *note;
	struct cursor c;
	size_t size;

	if (!g_file_get_contents(path, &notes, &size, NULL))
		return g_strdup("");
	c = cursor_over(notes, size);
	while ((note = cursor_take(&c, sizeof(*note)))) {
		const char *owner =
			cursor_take(&c, (note->n_namesz + 3ULL) & ~3ULL);
		const uint8_t *id =
			cursor_take(&c, (note->n_descsz + 3ULL) & ~3ULL);

		if (!c.bad && note->n_type == NT_GNU_BUILD_ID &&
		    note->n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(owner, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)))
			return format_build_id(id, note->n_descsz);
	}
	return g_strdup("");
}

char *kernel_sampled_build_id(struct kernel *kernel, const char *module)
{
	struct capture *capture = kernel->capture;

	return capture_is_live(capture) ?
		       kernel_build_id(module) :
		       capture->ops->kernel_build_id(capture, module);
}

uint32_t kernel_add_object(struct prof_writer *writer, const char *module,
			   const char *build_id)
{
	struct prof_object row = {
		.kind = *module ? PROF_OBJECT_KMOD : PROF_OBJECT_KERNEL,
		.flags = PROF_OBJECT_SYMTAB | PROF_OBJECT_UNWIND,
		.path = *module ? module : "[kernel]",
		.build_id = build_id,
		.problem = "",
	};

	return prof_add_object(writer, &row);
}

struct kernel *kernel_create(struct capture *capture)
{
	struct kernel *kernel = g_new0(struct kernel, 1);

	kernel->capture = capture;
	bpf_symbols_init(&kernel->bpf);
	kernel->addresses = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	kernel->names = g_string_chunk_new(4096);
	return kernel;
}

void kernel_destroy(struct kernel *kernel)
{
	g_queue_clear_full(&kernel->lifetimes, lifetime_free);
	g_hash_table_unref(kernel->addresses);
	g_string_chunk_free(kernel->names);
	bpf_symbols_deinit(&kernel->bpf);
	g_free(kernel);
}
