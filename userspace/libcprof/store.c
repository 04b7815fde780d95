// SPDX-License-Identifier: GPL-2.0
#include "libcprof/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libcprof/run.h"

#define DEFAULT_PATHS 1000000
#define MIN_PATHS 16
#define MAX_PATHS 50000000
#define NAME_BYTES_PER_PATH 32
#define LARGEST_PAGE 65536UL
#define ATTEMPTS 4

static size_t names_size(uint32_t paths)
{
	return roundup((size_t)paths * NAME_BYTES_PER_PATH, LARGEST_PAGE);
}

static void plan(struct store *store, uint32_t paths)
{
	uint32_t *limits = store->limits;

	limits[STORE_PATH] = paths;
	limits[STORE_EXCESS] = paths + paths / 4 + 256;
	limits[STORE_THREAD] = limits[STORE_EXCESS] + paths / 16 + 256;
	limits[STORE_OVERFLOW] = 2 * limits[STORE_THREAD];
	store->size = names_size(paths) +
		      roundup(limits[STORE_OVERFLOW] * sizeof(*store->records),
			      LARGEST_PAGE);
}

/* Passing the first limit raises a signal; the second is the program's room. */
static bool plan_within_limits(struct store *store, const struct run *run)
{
	uint32_t paths = cprof_setting("CPROF_PATHS",
				       run ? run->roster->paths : 0, MIN_PATHS,
				       MAX_PATHS, DEFAULT_PATHS);
	struct rlimit file, space;

	if (getrlimit(RLIMIT_FSIZE, &file) || getrlimit(RLIMIT_AS, &space))
		return false;
	for (; paths >= MIN_PATHS; paths /= 2) {
		plan(store, paths);
		if (store->size <= MIN(file.rlim_cur, space.rlim_cur / 16))
			return true;
	}
	return false;
}

/* On a full file system this fails, where a first store would raise SIGBUS. */
static bool back(void *base, size_t *backed, size_t wanted)
{
	size_t more;

	if (wanted <= *backed)
		return true;
	more = roundup(wanted - *backed, getpagesize());
	if (mprotect(base + *backed, more, PROT_READ | PROT_WRITE) ||
	    (madvise(base + *backed, more, MADV_POPULATE_WRITE) &&
	     errno != EINVAL))
		return false;
	*backed += more;
	return true;
}

/* The mapping keeps the file open, and so the lock held, until exit or exec. */
static bool map_file(struct store *store, int fd)
{
	struct stat status;
	void *base;

	/* Until it is locked it looks left over, and may have been removed. */
	if (flock(fd, LOCK_EX | LOCK_NB) || fstat(fd, &status) ||
	    !status.st_nlink || fchmod(fd, 0600) || ftruncate(fd, store->size))
		return false;
	base = mmap(NULL, store->size, PROT_NONE, MAP_SHARED, fd, 0);
	if (base == MAP_FAILED)
		return false;
	madvise(base, store->size, MADV_DONTDUMP);

	store->records = base + names_size(store->limits[STORE_PATH]);
	store->names_backed = 0;
	store->records_backed = 0;
	if (!back(base, &store->names_backed, sizeof(*store->header)) ||
	    !back(store->records, &store->records_backed, 1)) {
		munmap(base, store->size);
		return false;
	}
	store->header = base;
	return true;
}

static bool create(struct store *store, int dir, const char *name)
{
	int fd = openat(dir, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return false;
	if (!map_file(store, fd))
		unlinkat(dir, name, 0);
	close(fd);
	return store->header;
}

static void publish(struct store *store, struct cprof_header header)
{
	header.version = CPROF_VERSION;
	header.records_offset = (void *)store->records - (void *)store->header;
	header.baselines_offset = store->size;
	header.names_end = sizeof(header);
	header.nr_records = 1;
	*store->header = header;
	__atomic_store_n(&store->header->magic, CPROF_MAGIC, __ATOMIC_RELEASE);
}

static bool open_in(struct store *store, int dir, struct cprof_header header)
{
	char name[64] = CPROF_PREFIX, *tail, *end;

	tail = cprof_put_number(name + strlen(name), geteuid());
	tail = stpcpy(tail, ".");
	header.evicted = cprof_run() ? 0 : cprof_prune(dir, name);
	header.pid = getpid();
	for (int i = 0; i < ATTEMPTS; i++) {
		header.born = cprof_nanoseconds(CLOCK_REALTIME);
		end = cprof_put_number(tail, header.born);
		cprof_put_number(stpcpy(end, "."), header.pid);
		if (create(store, dir, name)) {
			publish(store, header);
			return true;
		}
	}
	return false;
}

bool cprof_store_open(struct store *store, const struct cprof_header *model)
{
	const struct run *run = cprof_run();
	const char *path = run ? run->dir : secure_getenv("CPROF_DIR");
	int dir = open(path && *path ? path : CPROF_DEFAULT_DIR,
		       O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool ok = dir >= 0 && plan_within_limits(store, run) &&
		  open_in(store, dir, *model);

	if (dir >= 0)
		close(dir);
	if (!ok && run)
		cprof_run_report(run, CPROF_NO_MEMORY);
	return ok;
}

uint32_t cprof_store_record(struct store *store, enum store_use use,
			    const struct cprof_record *record)
{
	uint32_t number = store->header->nr_records;

	if (number >= store->limits[use] ||
	    !back(store->records, &store->records_backed,
		  (number + 1) * sizeof(*record)))
		return 0;
	store->records[number] = *record;
	__atomic_store_n(&store->header->nr_records, number + 1,
			 __ATOMIC_RELEASE);
	return number;
}

uint32_t cprof_store_name(struct store *store, const void *head, size_t size,
			  const char *text)
{
	struct cprof_header *header = store->header;
	size_t offset = header->names_end, length = strlen(text) + 1;
	size_t end = roundup(offset + size + length, 8);

	if (end > header->records_offset ||
	    !back(header, &store->names_backed, end))
		return 0;
	memcpy(mempcpy((void *)header + offset, head, size), text, length);
	__atomic_store_n(&header->names_end, end, __ATOMIC_RELEASE);
	return offset;
}
