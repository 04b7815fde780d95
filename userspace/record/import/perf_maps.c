// SPDX-License-Identifier: GPL-2.0
#include "record/import/perf_maps.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/sort.h"
#include "record/import/binaries.h"
#include "record/jit/symbol_index.h"

/* For the dates of files, and of the recording. */
#define SLACK ((int64_t)(100 * NS_PER_MS))
#define MAX_WARNINGS 3

struct process {
	uint64_t born; /* 0 if before the recording */
	uint32_t pid;
	uint64_t ended; /* 0 if after it */
	GArray *addresses;
	struct prof_writer *writer;
};

static guint hash_process(const void *process)
{
	return ((const struct process *)process)->pid;
}

static gboolean same_process(const void *a, const void *b)
{
	const struct process *x = a, *y = b;

	return x->pid == y->pid && x->born == y->born;
}

static void process_free(void *process)
{
	g_array_unref(((struct process *)process)->addresses);
	g_free(process);
}

void perf_maps_ask(void *context, const struct sprof_sample *sample,
		   uint64_t address)
{
	struct process key = { .born = sample->born, .pid = sample->pid };
	struct perf_maps *maps = context;
	struct process *process = g_hash_table_lookup(maps->processes, &key);

	if (!process) {
		key.addresses = g_array_new(false, false, sizeof(address));
		process = g_memdup2(&key, sizeof(key));
		g_hash_table_add(maps->processes, process);
	}
	g_array_append_val(process->addresses, address);
}

void perf_maps_ended(struct perf_maps *maps, const struct sprof_task *task,
		     uint64_t time)
{
	struct process key = { .born = task->born, .pid = task->pid };
	struct process *process = g_hash_table_lookup(maps->processes, &key);

	if (process)
		process->ended = time;
}

/* PIDs are reused, so a map must have been written while its process lived. */
static bool check_dates(const struct perf_maps *maps,
			const struct process *process,
			const struct statx *status, GError **error)
{
	const struct origin *origin = maps->origin;
	int64_t written =
		date_of(status->stx_mtime.tv_sec, status->stx_mtime.tv_nsec);
	int64_t created =
		date_of(status->stx_btime.tv_sec, status->stx_btime.tv_nsec);
	int64_t end = origin->latest_epoch + SLACK +
		      (int64_t)(process->ended ?: maps->survey->last);
	/* perf forks a command itself, before the first record. */
	uint64_t born = process->born ?:
				survey_is_of_command(maps->survey) ?
				maps->survey->first :
				0;

	if (!origin->same_host || !origin->epoch)
		return fail(
			error,
			"nothing shows that the recording is from this machine, and when");
	if (written + SLACK <
	    origin->epoch + (int64_t)MIN(born, maps->survey->last))
		return fail(error, "it is older than the process");
	return (process->ended ? written : created) <= end ||
	       fail(error, "it is from a later process");
}

static bool check_map(const struct perf_maps *maps,
		      const struct process *process, int fd, GError **error)
{
	struct stat recording;
	struct statx status;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME,
		  &status) ||
	    fstat(maps->survey->file->fd, &recording))
		return fail_errno(error, "cannot examine it");
	if (status.stx_uid && status.stx_uid != geteuid() &&
	    status.stx_uid != recording.st_uid)
		return fail(error, "it belongs to user %u", status.stx_uid);
	return check_dates(maps, process, &status, error);
}

/* A map has no times, so each entry may have come at any time. */
static void write_code(void *context, const struct prof_code *found)
{
	const struct process *process = context;
	struct prof_code code = *found;

	code.pid = process->pid;
	code.born = process->born;
	prof_add_code(process->writer, &code);
}

static bool read_map(const struct perf_maps *maps, struct process *process,
		     const char *path, GError **error)
{
	const struct survey *survey = maps->survey;
	struct jit_times times = { .settled =
					   survey->last - survey->first + 1 };
	struct jit_index *index;
	struct stat status;
	bool ok;
	int fd;

	if (lstat(path, &status))
		return true;
	if (S_ISLNK(status.st_mode))
		return fail(error, "it is a link, and was not followed");
	fd = binaries_open(path, &status, error);
	if (fd < 0)
		return false;
	index = jit_index_create(JIT_MAP, write_code, NULL, process);
	jit_index_open(index, fd, 0);
	ok = check_map(maps, process, fd, error) &&
	     jit_index_read(index, status.st_size, &times, true, error);
	for_each_item(uint64_t, address, process->addresses)
		ok = ok && jit_index_ask(index,
					 &(struct jit_question){
						 .address = *address },
					 error);
	jit_index_destroy(index);
	return ok;
}

void perf_maps_answer(struct perf_maps *maps, struct prof_writer *writer,
		      struct capture *capture)
{
	unsigned int refused = 0;
	struct process *process;
	GHashTableIter at;

	g_hash_table_iter_init(&at, maps->processes);
	while (g_hash_table_iter_next(&at, (void **)&process, NULL)) {
		g_autofree char *path =
			g_strdup_printf("/tmp/perf-%u.map", process->pid);
		g_autoptr(GError) error = NULL;

		process->writer = writer;
		if (!read_map(maps, process, path, &error) &&
		    refused++ < MAX_WARNINGS)
			capture_warn(
				capture,
				"JIT names of process %u are missing: %s: %s",
				process->pid, path, error->message);
	}
	if (refused > MAX_WARNINGS)
		capture_warn(capture, "%u more perf maps were refused",
			     refused - MAX_WARNINGS);
}

void perf_maps_init(struct perf_maps *maps, const struct survey *survey,
		    const struct origin *origin)
{
	*maps = (struct perf_maps){ survey, origin,
				    g_hash_table_new_full(hash_process,
							  same_process,
							  process_free, NULL) };
}

void perf_maps_deinit(struct perf_maps *maps)
{
	g_hash_table_unref(maps->processes);
}
