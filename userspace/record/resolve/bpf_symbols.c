// SPDX-License-Identifier: GPL-2.0
#include "record/resolve/bpf_symbols.h"

#include "record/capture/capture.h"

#define BASE (1ULL << 62)
#define MAX_NUMBER ((1U << 29) - 1)

/* Only samples that wait for a file can still need an older one. */
#define MAX_FUNCTIONS 65536

struct function {
	uint32_t number;
	uint32_t length;
	char *name;
};

static guint hash_function(const void *key)
{
	return g_str_hash(((const struct function *)key)->name);
}

static gboolean same_function(const void *a, const void *b)
{
	const struct function *x = a, *y = b;

	return x->length == y->length && !strcmp(x->name, y->name);
}

static void function_free(void *data)
{
	g_free(((struct function *)data)->name);
	g_free(data);
}

static uint64_t start_of(const struct function *function)
{
	return BASE | (uint64_t)function->number << 32;
}

static void forget(struct bpf_symbols *bpf, uint32_t number)
{
	void *key = GUINT_TO_POINTER(number & MAX_NUMBER);
	struct function *function = g_hash_table_lookup(bpf->by_number, key);

	if (!function)
		return;
	g_hash_table_remove(bpf->by_name, function);
	g_hash_table_remove(bpf->by_number, key);
}

/* Takes @key's name. */
static const struct function *intern(struct bpf_symbols *bpf,
				     struct function key)
{
	struct function *function = g_hash_table_lookup(bpf->by_name, &key);

	if (function) {
		g_free(key.name);
		return function;
	}
	key.number = ++bpf->last_number & MAX_NUMBER;
	forget(bpf, key.number - MAX_FUNCTIONS);
	function = g_memdup2(&key, sizeof(key));
	g_hash_table_add(bpf->by_name, function);
	g_hash_table_insert(bpf->by_number, GUINT_TO_POINTER(key.number),
			    function);
	return function;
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

bool bpf_symbols_relocate(struct bpf_symbols *bpf, struct sprof_sample *sample)
{
	struct cursor c = cursor_over((char *)sample + sample->head.size -
					      sample->name_bytes,
				      sample->name_bytes);
	__u64 *frames = (__u64 *)sample_frames(sample);

	while (cursor_left(&c)) {
		const struct sprof_kmod_function *entry;
		char *name = kernel_take_function(&c, &entry);
		uint64_t start;

		if (!name)
			return false;
		start = start_of(intern(
			bpf, (struct function){ 0, entry->length, name }));
		for (unsigned int i = 0; i < sample->nr_kernel; i++)
			if (frames[i] - (i > 0) - entry->start < entry->length)
				frames[i] += start - entry->start;
	}
	return true;
}

bool bpf_symbols_find(const struct bpf_symbols *bpf, uint64_t address,
		      struct kernel_function *function)
{
	const struct function *found = g_hash_table_lookup(
		bpf->by_number, GUINT_TO_POINTER(address >> 32 & MAX_NUMBER));

	if (!found || address - start_of(found) >= found->length)
		return false;
	*function = (struct kernel_function){ start_of(found), found->length,
					      found->name, "" };
	return true;
}

void bpf_symbols_init(struct bpf_symbols *bpf)
{
	*bpf = (struct bpf_symbols){
		.by_name = g_hash_table_new(hash_function, same_function),
		.by_number =
			g_hash_table_new_full(NULL, NULL, NULL, function_free),
	};
}

void bpf_symbols_deinit(struct bpf_symbols *bpf)
{
	g_hash_table_unref(bpf->by_name);
	g_hash_table_unref(bpf->by_number);
}
