// SPDX-License-Identifier: GPL-2.0
#include "record/output/sink.h"

#include <fcntl.h>
#include <unistd.h>

#include "helper/path_fd.h"
#include "record/output/output.h"
#include "record/output/rotate_client.h"

void sink_close(struct sink *sink)
{
	if (sink->own)
		sink->kind->close(sink);
	prof_writer_destroy(sink->writer);
	output_close(&sink->output);
	json_decref(sink->description);
}

bool sink_is_full(const struct sink *sink)
{
	return sink->config->max_size &&
	       prof_writer_size(sink->writer) >= sink->config->max_size;
}

bool sink_end_file(struct prof_writer *writer, const struct output *output,
		   uint64_t duration, const char *reason, GError **error)
{
	struct prof_note note = { duration, PROF_NOTE_END, reason };
	g_autoptr(GError) cause = NULL;

	prof_add_note(writer, &note);
	return prof_writer_flush(writer, &cause) ||
	       output_explain(output, cause, error);
}

static int file_open(struct sink *sink, GError **error)
{
	const struct record_config *config = sink->config;

	if (!output_open(&sink->output, config->output, config->owner,
			 config->group, error))
		return -1;
	sink->output.policy = (struct output_policy){
		.spares_snapshots = !config->chose_output,
		.on_trial = config->command,
	};
	return sink->output.fd;
}

/*
 * The worker gets a descriptor of its own: the recorder's carries the lock, and must be
 * the one to hear of a failed write, which each is told only once.
 */
static void start_syncing(struct sink *sink)
{
	int fd = path_fd_reopen(sink->output.fd, O_RDONLY | O_NONBLOCK);

	if (fd < 0)
		return;
	sink->own =
		rotate_client_start(sink->config, sink->output.directory, NULL);
	if (sink->own)
		rotate_client_add_file(sink->own, sink->output.path, fd, NULL);
	close(fd);
}

static bool file_commit(struct sink *sink, GError **error)
{
	if (!output_commit(&sink->output, error))
		return false;
	if (!sink->output.in_place)
		start_syncing(sink);
	return true;
}

bool sink_complete_file(struct sink *sink, const char *reason, GError **error)
{
	g_autoptr(GError) cause = NULL;

	return sink_end_file(sink->writer, &sink->output,
			     pipeline_file_time(sink->pipeline), reason,
			     error) &&
	       (output_sync(&sink->output, &cause) ||
		output_explain(&sink->output, cause, error));
}

/* Even a file that ends early has its samples so far. */
static bool file_finish(struct sink *sink, const char *reason, GError **error)
{
	bool ok = sink_complete_file(sink, reason, error);

	return rescue_check(&sink->output, ok ? error : NULL) && ok;
}

static void file_close(struct sink *sink)
{
	rotate_client_destroy(sink->own);
}

const struct sink_kind sink_file = {
	.open = file_open,
	.commit = file_commit,
	.finish = file_finish,
	.close = file_close,
};
