// SPDX-License-Identifier: GPL-2.0
#include "record/binaries/objects.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "helper/path_fd.h"
#include "record/binaries/binary_cache.h"
#include "record/binaries/interpreters.h"

/* Above the first total size, idle objects are evicted; above the second, any object. */
#define DIGESTS_WANTED (32 * MIB)
#define DIGESTS_ALLOWED (512 * MIB)
#define IDLE (30 * TICKS_PER_S)

/* Records that are still in the rings may name a forgotten object. */
#define GRACE (2 * TICKS_PER_S)

/* A file that the module takes longer than this to spool is polled only once a tick. */
#define QUICK_COPY (1 * TICKS_PER_S)

/* A larger digest is not an early one, and is not parsed twice to find that out. */
#define EARLY_DIGEST_BYTES 512

struct objects {
	struct capture *capture;
	struct binary_cache *binary_cache; /* NULL unless the capture is live */
	struct digest_queue *queue;
	object_ready_fn *ready;
	void *context;
	GHashTable *by_id;
	struct object *recent[64]; /* in front of @by_id; emptied at each tick */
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
	g_free(object->cache_key);
	g_free(object->interpreter);
	g_free(object);
}

static size_t digest_size(const struct object *object)
{
	return object->bytes ? g_bytes_get_size(object->bytes) : 0;
}

/* If the module meets the file again, it is a new object. */
static void forget(struct objects *objects, struct object *object)
{
	objects->capture->ops->forget_object(objects->capture,
					     object->file.object);
	objects->digest_bytes -= digest_size(object);
	object->used = clock_ticks;
	move_to(object, &objects->forgotten);
}

/* False if no object has been left alone for @idle ticks. */
static bool forget_oldest(struct objects *objects, uint64_t idle)
{
	struct object *object = g_queue_peek_head(&objects->loaded);

	if (!object || clock_ticks - object->used < idle)
		return false;
	forget(objects, object);
	return true;
}

static void make_room(struct objects *objects)
{
	guint most = objects->capture->info.max_objects / 4 * 3;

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

/* Finds an object with the same table. A CRC can be forged, so one match is compared. */
static uint32_t find_same_table(struct objects *objects,
				const struct digest *digest)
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
		.share = find_same_table(objects, &object->digest),
	};
	int result;

	if (!table.share) {
		table.nr_rows = rows->nr_rows;
		table.nr_rules = rows->nr_rules;
		table.offsets = (uintptr_t)rows->offsets;
		table.indices = (uintptr_t)rows->indices;
		table.rules = (uintptr_t)rows->rules;
	}
	while ((result = objects->capture->ops->load_table(objects->capture,
							   &table))) {
		if (result == -ENOSPC && forget_oldest(objects, GRACE))
			continue;
		object->problem =
			g_strconcat("the module refused its unwind table: ",
				    g_strerror(-result), NULL);
		return false;
	}
	return true;
}

static void release_file(struct objects *objects, struct object *object)
{
	int path_fd = object->job.path_fd;

	if (path_fd < 0)
		return;
	if (object->found &&
	    (!object->bytes ||
	     (object->found & SPROF_FOUND_REACHABLE && !object->deleted)))
		close(path_fd);
	else if (object->bytes)
		object->cache_key = binary_cache_take(objects->binary_cache,
						      path_fd, object->path,
						      &object->file,
						      object->found);
	else
		binary_cache_drop(objects->binary_cache, path_fd);
	object->job.path_fd = -1;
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
	/* If even this fails, samples keep carrying stack copies: slow, but correct. */
	if (!object->has_table)
		objects->capture->ops->load_table(objects->capture, &empty);

	release_file(objects, object);
	object->ready = true;
	object->used = clock_ticks;
	objects->digest_bytes += digest_size(object);
	move_to(object, &objects->loaded);
	objects->ready(objects->context, object->file.object);
	make_room(objects);
}

/* False unless @bytes are an early digest, which is asked for only once. */
static bool take_early(struct objects *objects, struct object *object,
		       GBytes *bytes)
{
	struct digest digest;

	if (!bytes || !object->job.early ||
	    g_bytes_get_size(bytes) > EARLY_DIGEST_BYTES ||
	    !digest_parse(&digest, g_bytes_get_data(bytes, NULL),
			  g_bytes_get_size(bytes), NULL) ||
	    !digest_is_early(&digest))
		return false;
	if (interpreter_load(objects->capture, object->file.object,
			     object->path, digest.interpreter))
		object->interpreter = g_memdup2(digest.interpreter,
						sizeof(*digest.interpreter));
	g_bytes_unref(bytes);
	object->job.early = false;
	digest_queue_add(objects->queue, &object->job);
	digest_queue_hurry(&object->job);
	return true;
}

static void digest_done(void *context, struct digest_job *job, GBytes *bytes,
			GError *error)
{
	struct objects *objects = context;
	struct object *object = g_hash_table_lookup(
		objects->by_id, GUINT_TO_POINTER(job->file->object));

	if (!take_early(objects, object, bytes))
		settle(objects, object, bytes, error);
}

/* The kernel's own code, so it needs no helper. Section headers come last. */
GBytes *objects_digest_vdso(GError **error)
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

/* Gives a spooled copy its original's time and readability, which the helpers check. */
static void stamp_copy(const struct object *object)
{
	g_autofree char *link = path_fd_link(object->job.path_fd);
	const struct timespec time = { object->file.mtime_sec,
				       object->file.mtime_nsec };

	utimensat(AT_FDCWD, link, (struct timespec[]){ time, time }, 0);
	if (object->found & SPROF_FOUND_READABLE)
		chmod(link, 0444);
}

/*
 * A program is in every stack. So is an interpreter, and a sample that is taken before the
 * module has its layout lacks its frames for good.
 */
static bool is_surely_needed(const char *path)
{
	const char *slash = strrchr(path, '/'),
		   *name = slash ? slash + 1 : path;

	return !strstr(name, ".so") || g_str_has_prefix(name, "libpython");
}

static void queue_digest(struct objects *objects, struct object *object,
			 int path_fd, const struct sprof_origin *origin)
{
	move_to(object, NULL);
	object->job.path_fd = path_fd;
	object->file.mtime_sec = origin->mtime_sec;
	object->file.mtime_nsec = origin->mtime_nsec;
	object->found = origin->found;
	/* Any other file keeps a mount busy, or takes room in the spool. */
	object->job.may_wait = mounts_hold(&objects->capture->lasting, path_fd);
	if (object->found) {
		object->path = g_strndup(origin->path, sizeof(origin->path));
		object->deleted = path_fd_strip_deleted(object->path);
		stamp_copy(object);
	} else {
		object->path = path_fd_path(path_fd, &object->deleted);
	}
	digest_queue_add(objects->queue, &object->job);
	if (object->path && is_surely_needed(object->path))
		digest_queue_hurry(&object->job);
}

/* For a back end that looks files up by their paths, some time after they ran. */
static void explain_path(struct object *object,
			 const struct sprof_origin *origin, int code,
			 GError **error)
{
	object->path = g_strndup(origin->path, sizeof(origin->path));
	object->deleted = path_fd_strip_deleted(object->path);
	if (code == ENOENT)
		fail(error, "it was no longer at its path");
	else if (code == ETXTBSY)
		fail(error, "it was replaced or rewritten after it ran");
	else
		fail_code(error, code, "cannot open it");
}

static void fetch(void *data, void *context)
{
	struct objects *objects = context;
	struct object *object = data;
	struct sprof_origin origin = {};
	int path_fd = objects->capture->ops->open_object(
		objects->capture, object->file.object, &origin);
	int code = -path_fd;
	GError *error = NULL;

	if (path_fd >= 0) {
		queue_digest(objects, object, path_fd, &origin);
		return;
	}
	if (code == EAGAIN && clock_ticks - object->announced < DIGEST_TIMEOUT)
		return;
	if (code == EAGAIN)
		fail(&error, "its file system does not answer");
	else if (code == ESTALE)
		fail(&error,
		     "it could not be read in time, and the module let the file go");
	else if (!*origin.path)
		fail_code(&error, code, "cannot get it from the module");
	else
		explain_path(object, &origin, code, &error);
	settle(objects, object, NULL, error);
	/* Forget the object, so that it is tried again the next time that it runs. */
	if (code == ESTALE && object->queue == &objects->loaded)
		forget(objects, object);
}

bool objects_are_busy(const struct objects *objects)
{
	const GList *newest = objects->spooling.tail;

	return newest &&
	       clock_ticks - ((struct object *)newest->data)->announced <=
		       QUICK_COPY;
}

void objects_add(struct objects *objects,
		 const struct sprof_object_record *record)
{
	struct object *object = g_new0(struct object, 1);
	GError *error = NULL;

	object->file = *record;
	object->job.path_fd = -1;
	object->job.file = &object->file;
	object->job.early = capture_interprets(objects->capture);
	object->link.data = object;
	g_hash_table_insert(objects->by_id, GUINT_TO_POINTER(record->object),
			    object);

	if (!capture_is_live(objects->capture))
		return;
	if (record->kind == SPROF_OBJECT_VDSO) {
		GBytes *bytes = objects_digest_vdso(&error);

		object->path = g_strdup("[vdso]");
		settle(objects, object, bytes, error);
	} else {
		object->announced = clock_ticks;
		move_to(object, &objects->spooling);
		fetch(object, objects);
		make_room(objects);
	}
}

static void digest_now(struct objects *objects, struct object *object)
{
	GError *error = NULL;
	GBytes *bytes = objects->capture->ops->digest_object(
		objects->capture, &object->file, &object->path, &error);

	settle(objects, object, bytes, error);
}

const struct object *objects_use(struct objects *objects, uint32_t id)
{
	struct object **recent =
		&objects->recent[id % G_N_ELEMENTS(objects->recent)];
	struct object *object = *recent;

	if (!object || object->file.object != id)
		object = g_hash_table_lookup(objects->by_id,
					     GUINT_TO_POINTER(id));
	if (!object)
		return NULL;
	*recent = object;
	if (!object->ready && !capture_is_live(objects->capture))
		digest_now(objects, object);
	else if (!object->ready)
		digest_queue_hurry(&object->job);
	else if (object->used != clock_ticks)
		move_to(object, object->queue);
	object->used = clock_ticks;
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
		    !frame_has_object(frames[i]))
			continue;
		last = SPROF_FRAME_OBJECT(frames[i]);
		object = objects_use(objects, last);
		if (object && !object->ready)
			unready = last;
	}
	return unready;
}

void objects_note_sampled(struct objects *objects, const struct object *object)
{
	if (object->digest.interpreter && !object->interpreter)
		interpreter_explain(objects->capture, object->path,
				    object->digest.interpreter);
}

void objects_run(struct objects *objects)
{
	g_queue_foreach(&objects->spooling, fetch, objects);
	digest_queue_run(objects->queue);
	if (objects->binary_cache)
		binary_cache_flush(objects->binary_cache);
}

void objects_tick(struct objects *objects)
{
	struct object *object;

	if (objects->binary_cache)
		binary_cache_tick(objects->binary_cache);
	digest_queue_tick(objects->queue);
	make_room(objects);
	while ((object = g_queue_peek_head(&objects->forgotten)) &&
	       clock_ticks - object->used > GRACE)
		g_hash_table_remove(objects->by_id,
				    GUINT_TO_POINTER(object->file.object));
	memset(objects->recent, 0, sizeof(objects->recent));
}

struct objects *objects_create(struct capture *capture, object_ready_fn *ready,
			       void *context)
{
	struct objects *objects = g_new0(struct objects, 1);

	objects->capture = capture;
	if (capture_is_live(capture))
		objects->binary_cache = binary_cache_create(&capture->lasting);
	objects->queue = digest_queue_create(capture->info.max_objects / 2,
					     digest_done, objects);
	objects->ready = ready;
	objects->context = context;
	objects->by_id = g_hash_table_new_full(NULL, NULL, NULL, object_free);
	return objects;
}

static void abandon(void *id, void *object, void *objects)
{
	release_file(objects, object);
}

void objects_destroy(struct objects *objects)
{
	digest_queue_destroy(objects->queue);
	g_hash_table_foreach(objects->by_id, abandon, objects);
	g_hash_table_destroy(objects->by_id);
	if (objects->binary_cache)
		binary_cache_destroy(objects->binary_cache);
	g_free(objects);
}
