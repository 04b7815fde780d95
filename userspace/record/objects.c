// SPDX-License-Identifier: GPL-2.0
#include "record/objects.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/held.h"
#include "record/keeper.h"

/* Idle objects go above the first size, and any object above the second. */
#define DIGESTS_WANTED (32 * MIB)
#define DIGESTS_ALLOWED (512 * MIB)
#define IDLE (30 * TICKS_PER_S)

/* Records that are still in the rings may name a forgotten object. */
#define GRACE (2 * TICKS_PER_S)

/* A copy that takes longer is asked after only once a tick. */
#define QUICK_COPY (1 * TICKS_PER_S)

struct objects {
	const struct device *device;
	struct keeper *keeper;
	struct readers *readers;
	object_ready_fn *ready;
	void *context;
	uint64_t now;
	GHashTable *by_id;
	GQueue spooling; /* the module is copying them; oldest first */
	GQueue loaded; /* least recently used first */
	GQueue forgotten; /* likewise */
	uint64_t digest_bytes; /* of the loaded ones */
};

static void move_to(struct object *object, GQueue *queue)
{
	if (object->queue)
		g_queue_unlink(object->queue, &object->link);
	object->queue = queue;
	if (queue)
		g_queue_push_tail_link(queue, &object->link);
}

static void object_free(void *data)
{
	struct object *object = data;

	move_to(object, NULL);
	g_bytes_unref(object->bytes);
	g_free(object->path);
	g_free(object->problem);
	g_free(object->ticket);
	g_free(object);
}

static size_t digest_size(const struct object *object)
{
	return object->bytes ? g_bytes_get_size(object->bytes) : 0;
}

/* If the module meets the file again, it is a new object. */
static void forget(struct objects *objects, struct object *object)
{
	struct sprof_object_id id = { .size = sizeof(id),
				      .object = object->file.object };

	ioctl(objects->device->fd, SPROF_IOC_FORGET, &id);
	objects->digest_bytes -= digest_size(object);
	object->used = objects->now;
	move_to(object, &objects->forgotten);
}

/* False if no object has been left alone for @idle ticks. */
static bool forget_oldest(struct objects *objects, uint64_t idle)
{
	struct object *object = g_queue_peek_head(&objects->loaded);

	if (!object || objects->now - object->used < idle)
		return false;
	forget(objects, object);
	return true;
}

static void make_room(struct objects *objects)
{
	guint most = objects->device->info.max_objects / 4 * 3;

	while (g_hash_table_size(objects->by_id) - objects->forgotten.length >
		       most &&
	       forget_oldest(objects, 0))
		;
	while (objects->digest_bytes > DIGESTS_WANTED &&
	       forget_oldest(objects, objects->digest_bytes > DIGESTS_ALLOWED ?
					      0 :
					      IDLE))
		;
}

static bool same_rows(const struct digest *a, const struct digest *b)
{
	const struct sprof_rows *x = &a->rows, *y = &b->rows;

	return x->nr_rows == y->nr_rows && x->nr_rules == y->nr_rules &&
	       !memcmp(x->offsets, y->offsets,
		       x->nr_rows * sizeof(*x->offsets)) &&
	       !memcmp(x->indices, y->indices,
		       x->nr_rows * sizeof(*x->indices)) &&
	       !memcmp(x->rules, y->rules, x->nr_rules * sizeof(*x->rules));
}

/* A CRC can be forged, so it only says where to look, and in one place only. */
static uint32_t find_twin(struct objects *objects, const struct digest *digest)
{
	for (GList *link = objects->loaded.tail; link; link = link->prev) {
		const struct object *other = link->data;

		if (!other->has_table ||
		    other->digest.rows_crc != digest->rows_crc)
			continue;
		if (same_rows(digest, &other->digest))
			return other->file.object;
		break;
	}
	return 0;
}

static bool load_rows(struct objects *objects, struct object *object)
{
	const struct sprof_rows *rows = &object->digest.rows;
	struct sprof_table table = {
		.size = sizeof(table),
		.object = object->file.object,
		.share = find_twin(objects, &object->digest),
	};

	if (!table.share) {
		table.nr_rows = rows->nr_rows;
		table.nr_rules = rows->nr_rules;
		table.offsets = (uintptr_t)rows->offsets;
		table.indices = (uintptr_t)rows->indices;
		table.rules = (uintptr_t)rows->rules;
	}
	while (ioctl(objects->device->fd, SPROF_IOC_TABLE, &table)) {
		if (errno == ENOSPC && forget_oldest(objects, GRACE))
			continue;
		object->problem =
			g_strconcat("the module refused its unwind table: ",
				    g_strerror(errno), NULL);
		return false;
	}
	return true;
}

static void let_file_go(struct objects *objects, struct object *object)
{
	int path_fd = object->reading.path_fd;

	if (path_fd < 0)
		return;
	if (object->found &&
	    (!object->bytes ||
	     (object->found & SPROF_FOUND_REACHABLE && !object->deleted)))
		close(path_fd);
	else if (object->bytes)
		object->ticket = keeper_take(
			objects->keeper, path_fd, object->path, &object->file,
			object->found,
			object->digest.worth_caching ? object->bytes : NULL);
	else
		keeper_drop(objects->keeper, path_fd);
	object->reading.path_fd = -1;
}

/* Takes @bytes, or else @error says why there are none. */
static void settle(struct objects *objects, struct object *object,
		   GBytes *bytes, GError *error)
{
	struct sprof_table empty = { .size = sizeof(empty),
				     .object = object->file.object };

	if (bytes &&
	    digest_parse(&object->digest, g_bytes_get_data(bytes, NULL),
			 g_bytes_get_size(bytes), &error)) {
		object->bytes = bytes;
	} else {
		object->digest = (struct digest){};
		object->problem = g_strdup(error->message);
		g_bytes_unref(bytes);
		g_error_free(error);
	}
	object->has_table = object->digest.rows.nr_rows &&
			    load_rows(objects, object);
	/* If even this fails, samples keep coming with copies: slow but right. */
	if (!object->has_table)
		ioctl(objects->device->fd, SPROF_IOC_TABLE, &empty);

	let_file_go(objects, object);
	object->ready = true;
	object->used = objects->now;
	objects->digest_bytes += digest_size(object);
	move_to(object, &objects->loaded);
	objects->ready(objects->context, object->file.object);
	make_room(objects);
}

static void reading_done(void *context, struct reading *reading, GBytes *bytes,
			 GError *error)
{
	struct objects *objects = context;
	void *id = GUINT_TO_POINTER(reading->file->object);

	settle(objects, g_hash_table_lookup(objects->by_id, id), bytes, error);
}

/* The kernel's own code, so it needs no sandbox. Section headers come last. */
static GBytes *digest_vdso(GError **error)
{
	const ElfW(Ehdr) *header = (void *)getauxval(AT_SYSINFO_EHDR);
	g_autofree void *image = NULL;
	size_t size;

	if (!header) {
		fail(error, "the recorder has no vDSO to read");
		return NULL;
	}
	size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	image = g_memdup2(header, size);
	return digest_build_from_memory(image, size, error);
}

/* Makes a copy pass for its file, with those who check the time and the right to read. */
static void stamp_copy(const struct object *object)
{
	g_autofree char *link = held_link(object->reading.path_fd);
	const struct timespec time = { object->file.mtime_sec,
				       object->file.mtime_nsec };

	utimensat(AT_FDCWD, link, (struct timespec[]){ time, time }, 0);
	if (object->found & SPROF_FOUND_READABLE)
		chmod(link, 0444);
}

static void begin_reading(struct objects *objects, struct object *object,
			  int path_fd, const struct sprof_origin *origin)
{
	move_to(object, NULL);
	object->reading.path_fd = path_fd;
	object->file.mtime_sec = origin->mtime_sec;
	object->file.mtime_nsec = origin->mtime_nsec;
	object->found = origin->found;
	if (object->found) {
		object->path = g_strndup(origin->path, sizeof(origin->path));
		object->deleted = held_strip_deleted(object->path);
		stamp_copy(object);
	} else {
		object->path = held_path(path_fd, &object->deleted);
	}
	readers_add(objects->readers, &object->reading);
}

static void fetch(struct objects *objects, struct object *object)
{
	struct sprof_origin origin = {};
	struct sprof_fetch fetch = { .size = sizeof(fetch),
				     .object = object->file.object,
				     .origin = (uintptr_t)&origin };
	int path_fd = ioctl(objects->device->fd, SPROF_IOC_FETCH, &fetch);
	int code = errno;
	GError *error = NULL;

	if (path_fd >= 0) {
		begin_reading(objects, object, path_fd, &origin);
		return;
	}
	if (code == EAGAIN &&
	    objects->now - object->announced < READERS_TIMEOUT)
		return;
	if (code == EAGAIN)
		fail(&error, "its file system does not answer");
	else if (code == ESTALE)
		fail(&error,
		     "it could not be read in time, and the module let the file go");
	else
		fail_errno(&error, "cannot get it from the module");
	settle(objects, object, NULL, error);
	/* So that it gets another chance, if it runs again. */
	if (code == ESTALE && object->queue == &objects->loaded)
		forget(objects, object);
}

static void fetch_spooled(struct objects *objects)
{
	GList *link = objects->spooling.head;

	while (link) {
		struct object *object = link->data;

		link = link->next;
		fetch(objects, object);
	}
}

bool objects_are_busy(const struct objects *objects)
{
	const GList *newest = objects->spooling.tail;

	return newest &&
	       objects->now - ((struct object *)newest->data)->announced <=
		       QUICK_COPY;
}

void objects_add(struct objects *objects,
		 const struct sprof_object_record *record)
{
	struct object *object = g_new0(struct object, 1);
	GError *error = NULL;

	object->file = *record;
	object->reading.path_fd = -1;
	object->reading.file = &object->file;
	object->link.data = object;
	g_hash_table_insert(objects->by_id, GUINT_TO_POINTER(record->object),
			    object);

	if (record->kind == SPROF_OBJECT_VDSO) {
		GBytes *bytes = digest_vdso(&error);

		object->path = g_strdup("[vdso]");
		settle(objects, object, bytes, error);
	} else {
		object->announced = objects->now;
		move_to(object, &objects->spooling);
		fetch(objects, object);
		make_room(objects);
	}
}

const struct object *objects_use(struct objects *objects, uint32_t id)
{
	struct object *object =
		g_hash_table_lookup(objects->by_id, GUINT_TO_POINTER(id));

	if (!object)
		return NULL;
	if (!object->ready)
		readers_hurry(&object->reading);
	else if (object->used != objects->now)
		move_to(object, object->queue);
	object->used = objects->now;
	return object;
}

uint32_t objects_use_sample(struct objects *objects,
			    const struct sprof_sample *sample)
{
	const __u64 *frames = sample_user_frames(sample);
	uint32_t last = 0, unready = 0;

	for (unsigned int i = 0; i < sample->nr_user; i++) {
		const struct object *object;

		if (SPROF_FRAME_OBJECT(frames[i]) == last ||
		    frames[i] & SPROF_FRAME_ADDRESS)
			continue;
		last = SPROF_FRAME_OBJECT(frames[i]);
		object = objects_use(objects, last);
		if (object && !object->ready)
			unready = last;
	}
	return unready;
}

void objects_prepare(struct objects *objects,
		     struct pollfd fds[OBJECTS_MAX_READERS])
{
	/* First, lest a reader inherit a descriptor and be the last to close it. */
	keeper_flush(objects->keeper);
	readers_prepare(objects->readers, fds);
}

void objects_dispatch(struct objects *objects,
		      const struct pollfd fds[OBJECTS_MAX_READERS])
{
	readers_dispatch(objects->readers, fds);
	fetch_spooled(objects);
}

void objects_tick(struct objects *objects)
{
	struct object *object;

	objects->now++;
	keeper_tick(objects->keeper);
	readers_tick(objects->readers);
	make_room(objects);
	while ((object = g_queue_peek_head(&objects->forgotten)) &&
	       objects->now - object->used > GRACE)
		g_hash_table_remove(objects->by_id,
				    GUINT_TO_POINTER(object->file.object));
}

struct objects *objects_create(const struct device *device,
			       object_ready_fn *ready, void *context)
{
	struct objects *objects = g_new0(struct objects, 1);

	objects->device = device;
	objects->keeper = keeper_create(&device->lasting);
	objects->readers = readers_create(keeper_tables(objects->keeper),
					  device->info.max_objects / 2,
					  reading_done, objects);
	objects->ready = ready;
	objects->context = context;
	objects->by_id = g_hash_table_new_full(NULL, NULL, NULL, object_free);
	return objects;
}

static void abandon(void *id, void *object, void *objects)
{
	let_file_go(objects, object);
}

void objects_destroy(struct objects *objects)
{
	readers_destroy(objects->readers);
	g_hash_table_foreach(objects->by_id, abandon, objects);
	g_hash_table_destroy(objects->by_id);
	keeper_destroy(objects->keeper);
	g_free(objects);
}
