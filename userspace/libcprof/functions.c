// SPDX-License-Identifier: GPL-2.0
/*
 * The process names its own functions, at their first call. Its files may be
 * rebuilt or deleted afterwards, and no reader has to open them.
 */
#include "libcprof/process.h"

#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libcprof/symbols.h"

/* A file. Loading it again, or forking, makes no new one. */
struct object {
	struct object *older;
	uint32_t number; /* from 1 */
	const struct link_map *loaded; /* as of @version */
	uint64_t version;
	struct mapping mapping;
	struct symbols symbols;
	struct cprof_object head;
};

static struct object *newest;

static void examine(int fd, struct cprof_object *head)
{
	struct stat status;

	if (fd < 0 || fstat(fd, &status)) {
		head->flags = CPROF_OBJECT_UNREAD;
		return;
	}
	head->size = status.st_size;
	head->mtime =
		status.st_mtim.tv_sec * 1000000000ULL + status.st_mtim.tv_nsec;
}

/*
 * A file that is gone can only be told by its inode, and that number may have
 * been another's before. So it must also be loaded as it was.
 */
static bool is_object(const struct object *object, const struct link_map *map,
		      const struct mapping *mapping,
		      const struct cprof_object *head)
{
	if (object->mapping.device != mapping->device ||
	    object->mapping.inode != mapping->inode)
		return false;
	if (head->flags & CPROF_OBJECT_UNREAD)
		return object->loaded == map;
	return object->head.size == head->size &&
	       object->head.mtime == head->mtime;
}

static struct object *object_for(const struct link_map *map,
				 const struct mapping *mapping, int fd)
{
	struct cprof_object head = {};
	struct object *object;

	examine(fd, &head);
	for (object = newest; object; object = object->older)
		if (is_object(object, map, mapping, &head))
			return object;

	object = cprof_allocate(sizeof(*object));
	if (!object)
		return NULL;
	object->older = newest;
	object->number = newest ? newest->number + 1 : 1;
	object->mapping = *mapping;
	object->head = head;
	if (!head.flags)
		cprof_symbols_read(&object->symbols, fd, &object->head);
	/* Another thread may fork at any moment. */
	__atomic_store_n(&newest, object, __ATOMIC_RELEASE);
	return object;
}

static struct object *identify(const struct link_map *map, uintptr_t address)
{
	static struct mapping mapping;
	struct object *object;
	int fd;

	if (!cprof_mapping_at(address, &mapping))
		return NULL;
	fd = cprof_mapping_open(&mapping, mapping.path);
	if (fd < 0)
		fd = cprof_mapping_open(&mapping,
					*map->l_name ? map->l_name :
						       "/proc/thread-self/exe");
	object = object_for(map, &mapping, fd);
	if (fd >= 0)
		close(fd);
	return object;
}

static struct object *object_at(const struct process *process,
				const struct link_map *map, uintptr_t address)
{
	bool unloading = __atomic_load_n(&cprof_unloading, __ATOMIC_SEQ_CST);
	uint64_t version = __atomic_load_n(&process->version, __ATOMIC_SEQ_CST);
	struct object *object;

	for (object = newest; object && !unloading; object = object->older)
		if (object->loaded == map && object->version == version)
			return object;
	object = identify(map, address);
	if (object) {
		object->loaded = map;
		object->version = version;
	}
	return object;
}

/* Stores @head and @text under @entry's key, unless that has been done. */
static uint32_t intern(struct process *process, struct map_entry entry,
		       const void *head, size_t size, const char *text)
{
	const struct map_entry *known =
		map_find(&process->names, entry.key, entry.scope);

	if (known)
		return known->value;
	entry.value = cprof_store_name(&process->store, head, size, text);
	if (entry.value)
		cprof_map_put(&process->names, entry);
	return entry.value;
}

uint32_t cprof_function_at(struct process *process, uintptr_t address)
{
	struct cprof_function function = { .address = address };
	struct map_entry entry = { .key = UINT64_MAX };
	const struct object *object = NULL;
	struct dl_find_object found;
	const char *name = "";

	/* Unlike dladdr(), this takes no lock. */
	if (!_dl_find_object((void *)address, &found))
		object = object_at(process, found.dlfo_link_map, address);
	if (object) {
		entry.scope = object->number;
		function.object = intern(process, entry, &object->head,
					 sizeof(object->head),
					 object->mapping.path);
		if (!function.object)
			return 0;
		function.address -= found.dlfo_link_map->l_addr;
		name = cprof_symbols_name(&object->symbols, &function);
	}
	entry.key = function.address + 1;
	return intern(process, entry, &function, sizeof(function), name);
}
