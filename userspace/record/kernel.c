// SPDX-License-Identifier: GPL-2.0
#include "record/kernel.h"

#include <elf.h>

#include "record/generated.h"

/* Far longer than a sample takes to be read and to wait for its objects. */
#define REMEMBER (300 * NS_PER_S)
#define MAX_REMEMBERED_BYTES (16 * MIB)
#define MAX_ANSWERS 65536

/* One stay of a module in the kernel, which began or ended while recording. */
struct stay {
	char *name;
	uint64_t from; /* 0 if before the recording */
	uint64_t until; /* UINT64_MAX while it lasts */
	GArray *functions; /* of struct kernel_function */
	GStringChunk *names;
	size_t bytes;
	uint64_t low, high;
};

struct kernel {
	const struct device *device;
	GQueue stays; /* newest first */
	size_t bytes;
	/*
	 * What the module said of an address. Every sample that was waiting when a
	 * module came or went asks again, for each of its frames.
	 */
	GHashTable
		*answers; /* struct kernel_function; no name if there is none */
	GStringChunk *names;
	unsigned int nr_asked;
	struct generated generated;
};

static void stay_free(void *data)
{
	struct stay *stay = data;

	g_array_unref(stay->functions);
	g_string_chunk_free(stay->names);
	g_free(stay->name);
	g_free(stay);
}

static struct stay *begin_stay(struct kernel *kernel, const char *name,
			       uint64_t from, uint64_t until)
{
	struct stay *stay = g_new(struct stay, 1);

	*stay = (struct stay){
		.name = g_strdup(name),
		.from = from,
		.until = until,
		.functions = g_array_new(false, false,
					 sizeof(struct kernel_function)),
		.names = g_string_chunk_new(1024),
		.low = UINT64_MAX,
	};
	g_queue_push_head(&kernel->stays, stay);
	return stay;
}

static struct stay *latest_stay(struct kernel *kernel, const char *name)
{
	for (GList *link = kernel->stays.head; link; link = link->next) {
		struct stay *stay = link->data;

		if (!strcmp(stay->name, name))
			return stay;
	}
	return NULL;
}

char *kernel_take_function(struct cursor *c,
			   const struct sprof_kmod_function **entry)
{
	const char *name;
	size_t room;

	*entry = cursor_take(c, sizeof(**entry));
	if (!*entry || (*entry)->size % 8)
		return NULL;
	room = (*entry)->size - sizeof(**entry);
	name = cursor_take(c, room);
	return name ? g_strndup(name, strnlen(name, room)) : NULL;
}

bool kernel_add_sample(struct kernel *kernel, struct sprof_sample *sample)
{
	return generated_relocate(&kernel->generated, sample);
}

static void add_functions(struct kernel *kernel, struct stay *stay,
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
			g_string_chunk_insert(stay->names, name), stay->name
		};
		g_array_append_val(stay->functions, function);
		stay->low = MIN(stay->low, function.start);
		stay->high = MAX(stay->high, function.start + function.length);
	}
	stay->bytes += record->head.size;
	kernel->bytes += record->head.size;
}

static void forget_old_stays(struct kernel *kernel, uint64_t now)
{
	while (kernel->stays.length) {
		struct stay *stay = g_queue_peek_tail(&kernel->stays);
		uint64_t changed = stay->until == UINT64_MAX ? stay->from :
							       stay->until;

		if (changed + REMEMBER > now &&
		    kernel->bytes < MAX_REMEMBERED_BYTES)
			return;
		kernel->bytes -= stay->bytes;
		stay_free(g_queue_pop_tail(&kernel->stays));
	}
}

/* Only the kernel proper stays where it is. */
static gboolean may_move(void *address, void *value, void *unused)
{
	const struct kernel_function *function = value;

	return !function->name || *function->module;
}

void kernel_add_module(struct kernel *kernel,
		       const struct sprof_kmod_record *record)
{
	g_autofree char *name = g_strndup(record->name, sizeof(record->name));
	struct stay *stay;

	g_hash_table_foreach_remove(kernel->answers, may_move, NULL);
	forget_old_stays(kernel, record->time);
	stay = latest_stay(kernel, name);
	if (!(record->flags & SPROF_KMOD_GOING)) {
		if (!stay || stay->from != record->time)
			stay = begin_stay(kernel, name, record->time,
					  UINT64_MAX);
	} else if (!stay || stay->until < record->time) {
		stay = begin_stay(kernel, name, 0, record->time);
	} else if (stay->from) {
		/* It brought its functions when it came. */
		stay->until = record->time;
		return;
	}
	add_functions(kernel, stay, record);
}

static bool find_in_stay(const struct stay *stay, uint64_t address,
			 uint64_t time, struct kernel_function *function)
{
	if (time < stay->from || time > stay->until || address < stay->low ||
	    address >= stay->high)
		return false;
	for (guint i = 0; i < stay->functions->len; i++) {
		*function = g_array_index(stay->functions,
					  struct kernel_function, i);
		if (address - function->start < function->length)
			return true;
	}
	return false;
}

static const struct kernel_function *ask(struct kernel *kernel,
					 uint64_t address)
{
	struct sprof_ksym ksym = { .size = sizeof(ksym), .address = address };
	struct kernel_function *function = g_new0(struct kernel_function, 1);

	if (!(++kernel->nr_asked % MAX_ANSWERS)) {
		g_hash_table_remove_all(kernel->answers);
		g_string_chunk_clear(kernel->names);
	}
	if (!ioctl(kernel->device->fd, SPROF_IOC_KSYM, &ksym))
		*function = (struct kernel_function){
			ksym.start, ksym.length,
			g_string_chunk_insert_const(kernel->names, ksym.name),
			g_string_chunk_insert_const(kernel->names, ksym.module)
		};
	g_hash_table_insert(kernel->answers, (void *)address, function);
	return function;
}

bool kernel_find(struct kernel *kernel, uint64_t address, uint64_t time,
		 struct kernel_function *function)
{
	const struct kernel_function *answer;

	if (generated_find(&kernel->generated, address, function))
		return true;
	forget_old_stays(kernel, time);
	for (GList *link = kernel->stays.head; link; link = link->next)
		if (find_in_stay(link->data, address, time, function))
			return true;

	answer = g_hash_table_lookup(kernel->answers, (void *)address);
	*function = *(answer ?: ask(kernel, address));
	return function->name;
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

struct kernel *kernel_create(const struct device *device)
{
	struct kernel *kernel = g_new0(struct kernel, 1);

	kernel->device = device;
	generated_init(&kernel->generated);
	kernel->answers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	kernel->names = g_string_chunk_new(4096);
	return kernel;
}

void kernel_destroy(struct kernel *kernel)
{
	g_queue_clear_full(&kernel->stays, stay_free);
	g_hash_table_unref(kernel->answers);
	g_string_chunk_free(kernel->names);
	generated_deinit(&kernel->generated);
	g_free(kernel);
}
