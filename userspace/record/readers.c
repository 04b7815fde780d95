// SPDX-License-Identifier: GPL-2.0
#include "record/readers.h"

#include "record/held.h"
#include "record/sandbox.h"

/* Readers that are slow do not count, so that they hold up no other file. */
#define BUSY_READERS 3
#define SLOW_READER (1 * TICKS_PER_S)

#define MOUNT_READERS 8 /* running or stuck */
#define USER_READERS 16
#define USER_STUCK 48

/* What a user has, or has on one mount. */
struct share {
	uint64_t key;
	struct share *user; /* NULL in the user's own */
	unsigned int waiting;
	unsigned int running;
	unsigned int stuck;
	GQueue wanted;
	GQueue unwanted;
};

struct reader {
	struct reading *reading; /* NULL: a free place */
	struct share *mount;
	struct sandbox sandbox;
	uint64_t started;
};

/* A reader that has been killed, but has not ended. */
struct straggler {
	pid_t pid;
	struct share *mount;
};

struct readers {
	const struct cache *tables;
	unsigned int max_waiting;
	reading_done_fn *done;
	void *context;
	uint64_t now;
	GHashTable *users;
	GHashTable *mounts;
	GArray *stragglers;
	struct reader all[READERS_MAX];
};

#define COUNT(mount, field, change) \
	((mount)->field += (change), (mount)->user->field += (change))

static struct share *find_share(GHashTable *table, uint64_t key,
				struct share *user)
{
	struct share *share = g_hash_table_lookup(table, &key);

	if (!share) {
		share = g_new(struct share, 1);
		*share = (struct share){ .key = key, .user = user };
		g_hash_table_insert(table, &share->key, share);
	}
	return share;
}

static void refuse(struct readers *readers, struct reading *reading,
		   const char *why)
{
	readers->done(readers->context, reading, NULL,
		      g_error_new_literal(SPROF_ERROR, 0, why));
}

void readers_add(struct readers *readers, struct reading *reading)
{
	uint64_t uid = reading->file->uid;
	struct share *user = find_share(readers->users, uid, NULL);

	if (user->waiting >= readers->max_waiting) {
		refuse(readers, reading,
		       "too many files of its user were waiting to be read");
		return;
	}
	reading->mount = find_share(readers->mounts,
				    uid << 32 | held_mount(reading->path_fd),
				    user);
	reading->link.data = reading;
	g_queue_push_tail_link(&reading->mount->unwanted, &reading->link);
	COUNT(reading->mount, waiting, 1);
}

void readers_hurry(struct reading *reading)
{
	if (!reading->mount || reading->wanted)
		return;
	reading->wanted = true;
	g_queue_unlink(&reading->mount->unwanted, &reading->link);
	g_queue_push_tail_link(&reading->mount->wanted, &reading->link);
}

static struct reading *take_next(struct share *mount)
{
	GQueue *queue = mount->wanted.length ? &mount->wanted :
					       &mount->unwanted;
	struct reading *reading = g_queue_pop_head_link(queue)->data;

	reading->mount = NULL;
	COUNT(mount, waiting, -1);
	return reading;
}

static bool is_hopeless(const struct share *mount)
{
	return mount->stuck >= MOUNT_READERS ||
	       mount->user->stuck >= USER_STUCK;
}

static bool may_start(const struct share *mount)
{
	return mount->waiting && !is_hopeless(mount) &&
	       mount->running + mount->stuck < MOUNT_READERS &&
	       mount->user->running < USER_READERS;
}

/* Whoever has least goes first, so quick files overtake any number of slow ones. */
static unsigned int rank(const struct share *mount)
{
	return !mount->wanted.length << 16 | mount->user->running << 8 |
	       mount->running;
}

static struct share *choose_mount(struct readers *readers)
{
	struct share *mount, *best = NULL;
	GHashTableIter at;

	g_hash_table_iter_init(&at, readers->mounts);
	while (g_hash_table_iter_next(&at, NULL, (void **)&mount))
		if (may_start(mount) && (!best || rank(mount) < rank(best)))
			best = mount;
	return best;
}

static void finish(struct readers *readers, struct reader *reader,
		   GBytes *digest, GError *error)
{
	COUNT(reader->mount, running, -1);
	readers->done(readers->context, g_steal_pointer(&reader->reading),
		      digest, error);
}

/* Returns whether there was anything to read. */
static bool start(struct readers *readers, struct reader *reader)
{
	struct share *mount = choose_mount(readers);
	GError *error = NULL;

	if (!mount)
		return false;
	*reader = (struct reader){ .reading = take_next(mount),
				   .mount = mount,
				   .started = readers->now };
	COUNT(mount, running, 1);
	if (!sandbox_start(&reader->sandbox, reader->reading->path_fd,
			   reader->reading->file, readers->tables, &error))
		finish(readers, reader, NULL, error);
	return true;
}

void readers_prepare(struct readers *readers, struct pollfd fds[READERS_MAX])
{
	unsigned int busy = 0;
	bool more = true;

	for (int i = 0; i < READERS_MAX; i++)
		busy += readers->all[i].reading &&
			readers->now - readers->all[i].started < SLOW_READER;
	for (int i = 0; i < READERS_MAX; i++) {
		struct reader *reader = &readers->all[i];

		while (more && !reader->reading && busy < BUSY_READERS) {
			more = start(readers, reader);
			busy += !!reader->reading;
		}
		fds[i] = (struct pollfd){
			.fd = reader->reading ? reader->sandbox.pidfd : -1,
			.events = POLLIN,
		};
	}
}

void readers_dispatch(struct readers *readers,
		      const struct pollfd fds[READERS_MAX])
{
	for (int i = 0; i < READERS_MAX; i++) {
		GError *error = NULL;
		GBytes *digest;

		if (!fds[i].revents)
			continue;
		digest = sandbox_finish(&readers->all[i].sandbox, &error);
		finish(readers, &readers->all[i], digest, error);
	}
}

static void time_out(struct readers *readers, struct reader *reader)
{
	struct straggler straggler = { reader->sandbox.pid, reader->mount };
	GError *error = NULL;

	sandbox_abandon(&reader->sandbox);
	g_array_append_val(readers->stragglers, straggler);
	COUNT(reader->mount, stuck, 1);
	fail(&error, "reading it took over %d seconds",
	     READERS_TIMEOUT / TICKS_PER_S);
	finish(readers, reader, NULL, error);
}

static void reap_stragglers(struct readers *readers)
{
	for (guint i = readers->stragglers->len; i--;) {
		struct straggler *straggler = &g_array_index(
			readers->stragglers, struct straggler, i);

		if (!sandbox_reap(straggler->pid))
			continue;
		COUNT(straggler->mount, stuck, -1);
		g_array_remove_index_fast(readers->stragglers, i);
	}
}

/* Their samples need not wait for what will not come. */
static void refuse_hopeless(void *key, void *value, void *readers)
{
	struct share *mount = value;

	while (mount->waiting && is_hopeless(mount))
		refuse(readers, take_next(mount),
		       mount->stuck ?
			       "its file system does not answer" :
			       "its user's other file systems do not answer");
}

static gboolean is_unused(void *key, void *value, void *context)
{
	const struct share *share = value;

	return !share->waiting && !share->running && !share->stuck;
}

void readers_tick(struct readers *readers)
{
	readers->now++;
	/* First, so that those that are killed below get a tick to end. */
	reap_stragglers(readers);
	g_hash_table_foreach(readers->mounts, refuse_hopeless, readers);
	for (int i = 0; i < READERS_MAX; i++) {
		struct reader *reader = &readers->all[i];

		if (reader->reading &&
		    readers->now - reader->started >= READERS_TIMEOUT)
			time_out(readers, reader);
	}
	g_hash_table_foreach_remove(readers->mounts, is_unused, NULL);
	g_hash_table_foreach_remove(readers->users, is_unused, NULL);
}

struct readers *readers_create(const struct cache *tables,
			       unsigned int max_waiting, reading_done_fn *done,
			       void *context)
{
	struct readers *readers = g_new(struct readers, 1);

	*readers = (struct readers){
		.tables = tables,
		.max_waiting = max_waiting,
		.done = done,
		.context = context,
		.users = g_hash_table_new_full(g_int64_hash, g_int64_equal,
					       NULL, g_free),
		.mounts = g_hash_table_new_full(g_int64_hash, g_int64_equal,
						NULL, g_free),
		.stragglers =
			g_array_new(false, false, sizeof(struct straggler)),
	};
	return readers;
}

void readers_destroy(struct readers *readers)
{
	for (int i = 0; i < READERS_MAX; i++)
		if (readers->all[i].reading)
			sandbox_abandon(&readers->all[i].sandbox);
	g_array_unref(readers->stragglers);
	g_hash_table_unref(readers->mounts);
	g_hash_table_unref(readers->users);
	g_free(readers);
}
