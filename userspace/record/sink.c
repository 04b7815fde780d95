// SPDX-License-Identifier: GPL-2.0
#include "record/sink.h"

#include "record/rescue.h"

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

uint64_t sink_date(const struct sink *sink, uint64_t elapsed)
{
	const struct sprof_stats *stats = &sink->tallies->stats;
	uint64_t age = stats->started ? stats->now - stats->started - elapsed :
					0;

	return sink->tallies->date - age;
}

bool sink_next_file(struct sink *sink, int fd, json_t *description,
		    struct prof_writer **rest, GError **error)
{
	runtimes_end_file(sink->stream->runtimes);
	if (!samples_next_segment(sink->stream->samples, error) ||
	    !prof_writer_next_file(sink->writer, fd, description, rest, error))
		return false;
	tallies_next_file(sink->tallies);
	return true;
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

static bool file_commit(struct sink *sink, GError **error)
{
	return output_commit(&sink->output, error);
}

bool sink_complete_file(struct sink *sink, const char *reason, GError **error)
{
	g_autoptr(GError) cause = NULL;

	return sink_end_file(sink->writer, &sink->output,
			     tallies_file_time(sink->tallies), reason, error) &&
	       (output_sync(&sink->output, &cause) ||
		output_explain(&sink->output, cause, error));
}

/* Even a file that ends early has its samples so far. */
static bool file_finish(struct sink *sink, const char *reason, GError **error)
{
	bool ok = sink_complete_file(sink, reason, error);

	return rescue_check(&sink->output, ok ? error : NULL) && ok;
}

const struct sink_kind sink_file = {
	.open = file_open,
	.commit = file_commit,
	.finish = file_finish,
};
