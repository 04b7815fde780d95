/* SPDX-License-Identifier: GPL-2.0 */
/* The fixture "sinks": an empty directory for the rig, and ways to read what it writes. */
#ifndef HOST_SUPPORT_SINK_FILES_H
#define HOST_SUPPORT_SINK_FILES_H

#include <glob.h>

#include "host/support/private.h"
#include "host/support/sink_rig.h"
#include "load/load.h"

static void finish(void)
{
	backlog_give_up(pipeline.backlog);
	g_assert(sink.kind->finish(&sink, "done", NULL));
}

static struct model *load(const char *pattern)
{
	struct model *model;
	glob_t found;

	g_assert(!glob(pattern, 0, NULL, &found));
	model = model_load(found.gl_pathv, NULL);
	globfree(&found);
	g_assert(model);
	return model;
}

static uint64_t weight_in(const struct model *model, enum prof_state state)
{
	uint64_t weight = 0;

	for (size_t i = 0; i < model->samples->len; i++)
		if (model_sample(model, i)->state == state)
			weight += model_sample(model, i)->weight;
	return weight;
}

static void hear_helpers(void)
{
	g_usleep(1000);
	deliver();
}

static void save(void *saved, json_t *answer, const struct packet_fds *fds,
		 const GError *error)
{
	json_auto_t *plan = answer, *figures = NULL;
	struct output output;

	g_assert(plan && output_open(&output, "snapshot", 0, 0, NULL));
	figures = snapshot_save(plan, fds, &output, NULL);
	g_assert(figures && output_commit(&output, NULL));
	output_close(&output);
	*(bool *)saved = true;
}

static struct model *take_snapshot(void)
{
	bool saved = false;

	g_assert(flight_snapshot(&sink, save, &saved, NULL));
	while (!saved)
		hear_helpers();
	return load("snapshot");
}

FIXTURE(sinks)
{
	char *directory;
	struct model *model;
};

FIXTURE_SETUP(sinks)
{
	/* In memory: the stop waits only so long for a flush, and a disk can be slower. */
	self->directory = g_mkdtemp(g_strdup("/dev/shm/sinks-XXXXXX"));
	g_assert(self->directory && !chdir(self->directory));
}

static void remove_folder(char *path)
{
	g_autoptr(GDir) directory = g_dir_open(".", 0, NULL);
	const char *name;

	while ((name = g_dir_read_name(directory)))
		unlink(name);
	rmdir(path);
	g_free(path);
}

FIXTURE_TEARDOWN(sinks)
{
	if (config.on_rotate)
		unlink(config.on_rotate);
	g_clear_pointer(&self->model, model_destroy);
	g_clear_pointer(&self->directory, remove_folder);
}

#endif
