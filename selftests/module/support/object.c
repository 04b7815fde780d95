// SPDX-License-Identifier: GPL-2.0
#include "object.h"

#include <fcntl.h>

const struct sprof_object_record *object_of(struct session *s,
					    const struct stat *file)
{
	const struct sprof_object_record *object, *found = NULL;

	for_each_record(object, s->objects)
		if (object->file_size == file->st_size &&
		    object->mtime_sec == file->st_mtim.tv_sec &&
		    object->mtime_nsec == file->st_mtim.tv_nsec)
			found = object;
	return found;
}

struct tower tower_spawn(struct session *s, const char *path)
{
	struct tower tower = { .pid = fork_paused() };

	if (!tower.pid)
		exec_tower(path);
	must(!stat(path, &tower.file));
	session_follow(s, tower.pid, SPROF_FOLLOW_FROM_EXEC);
	resume(tower.pid);
	return tower;
}

struct tower tower_start(struct session *s, const char *path)
{
	struct tower tower = tower_spawn(s, path);

	until(object_of(s, &tower.file))
		session_wait(s);
	tower.object = object_of(s, &tower.file)->object;
	return tower;
}

struct tower tower_start_copy(struct session *s)
{
	const char *path = copy_of_workload("tower");
	int fd = open(path, O_RDONLY);

	/* Before it runs: a change to its links would make it a new object. */
	must(!unlink(path));
	return tower_start(s, g_strdup_printf("/proc/self/fd/%d", fd));
}

int object_claim(struct session *s, uint32_t object)
{
	return CALL(s, CLAIM, object_id, .object = object);
}

int object_forget(struct session *s, uint32_t object)
{
	return CALL(s, FORGET, object_id, .object = object);
}

int object_set_table(struct session *s, uint32_t object,
		     const struct sprof_rows *rows)
{
	return CALL(s, TABLE, table, .object = object, .nr_rows = rows->nr_rows,
		    .nr_rules = rows->nr_rules,
		    .offsets = address_of(rows->offsets),
		    .indices = address_of(rows->indices),
		    .rules = address_of(rows->rules));
}

int object_set_rule(struct session *s, uint32_t object, struct sprof_rule rule)
{
	struct sprof_rows rows = { &(uint32_t){ 0 }, &(uint16_t){ 0 }, &rule, 1,
				   1 };

	return object_set_table(s, object, &rows);
}

static void read_digest(struct digest *digest, int path_fd)
{
	int fd = open(g_strdup_printf("/proc/self/fd/%d", path_fd), O_RDONLY);
	GBytes *bytes = digest_build(fd, NULL);

	must(bytes);
	must(digest_parse(digest, g_bytes_get_data(bytes, NULL),
			  g_bytes_get_size(bytes), NULL));
}

/* A case that needs digests has one session, so the number is key enough. */
const struct digest *object_digest(struct session *s, uint32_t id)
{
	static struct digest *digests[256];
	const struct sprof_object_record *object;

	must(id < G_N_ELEMENTS(digests));
	if (digests[id])
		return digests[id];
	digests[id] = g_new0(struct digest, 1);
	for_each_record(object, s->objects)
		if (object->object == id && object->kind == SPROF_OBJECT_FILE)
			read_digest(digests[id], object_claim(s, id));
	return digests[id];
}

static bool runs_in(const struct sprof_sample *sample,
		    const struct tower *tower)
{
	return sample->tid == tower->pid && !sample->nr_kernel &&
	       sample->nr_user && !(sample->flags & SPROF_SAMPLE_OLD_MAPS) &&
	       !(user_frames(sample)[0] & SPROF_FRAME_ADDRESS) &&
	       SPROF_FRAME_OBJECT(user_frames(sample)[0]) == tower->object;
}

GPtrArray *tower_samples(struct session *s, const struct tower *tower,
			 unsigned int count)
{
	GPtrArray *found = g_ptr_array_new();
	unsigned int next = s->samples->len;
	uint64_t since = now();

	until(found->len == count) {
		session_wait(s);
		while (next < s->samples->len && found->len < count) {
			struct sprof_sample *sample = s->samples->pdata[next++];

			if (sample->time > since && runs_in(sample, tower))
				g_ptr_array_add(found, sample);
		}
	}
	return found;
}
