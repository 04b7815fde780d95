// SPDX-License-Identifier: GPL-2.0
#include "record/generated.h"

#include "base/cursor.h"
#include "record/kernel.h"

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

static void forget(struct generated *generated, uint32_t number)
{
	void *key = GUINT_TO_POINTER(number & MAX_NUMBER);
	struct function *function =
		g_hash_table_lookup(generated->by_number, key);

	if (!function)
		return;
	g_hash_table_remove(generated->by_name, function);
	g_hash_table_remove(generated->by_number, key);
}

/* Takes @key's name. */
static const struct function *intern(struct generated *generated,
				     struct function key)
{
	struct function *function =
		g_hash_table_lookup(generated->by_name, &key);

	if (function) {
		g_free(key.name);
		return function;
	}
	key.number = ++generated->last_number & MAX_NUMBER;
	forget(generated, key.number - MAX_FUNCTIONS);
	function = g_memdup2(&key, sizeof(key));
	g_hash_table_add(generated->by_name, function);
	g_hash_table_insert(generated->by_number, GUINT_TO_POINTER(key.number),
			    function);
	return function;
}

bool generated_relocate(struct generated *generated,
			struct sprof_sample *sample)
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
		start = start_of(
			intern(generated,
			       (struct function){ 0, entry->length, name }));
		for (unsigned int i = 0; i < sample->nr_kernel; i++)
			if (frames[i] - (i > 0) - entry->start < entry->length)
				frames[i] += start - entry->start;
	}
	return true;
}

bool generated_find(const struct generated *generated, uint64_t address,
		    struct kernel_function *function)
{
	const struct function *found = g_hash_table_lookup(
		generated->by_number,
		GUINT_TO_POINTER(address >> 32 & MAX_NUMBER));

	if (!found || address - start_of(found) >= found->length)
		return false;
	*function = (struct kernel_function){ start_of(found), found->length,
					      found->name, "" };
	return true;
}

void generated_init(struct generated *generated)
{
	*generated = (struct generated){
		.by_name = g_hash_table_new(hash_function, same_function),
		.by_number =
			g_hash_table_new_full(NULL, NULL, NULL, function_free),
	};
}

void generated_deinit(struct generated *generated)
{
	g_hash_table_unref(generated->by_name);
	g_hash_table_unref(generated->by_number);
}
