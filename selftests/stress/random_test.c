// SPDX-License-Identifier: GPL-2.0
/*
 * Threads make calls on shared descriptors, in any order. Each argument starts out
 * sound and may then be spoilt, so that sessions do run, on programs whose
 * objects have random tables. $STRESS_SECONDS and $STRESS_SEED are as for the rounds.
 */
#include <elf.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/ioctl.h>

#include "support/dice.h"
#include "support/leaks.h"
#include "support/sources.h"
#include "support/tables.h"
#include "support/watchdog.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 0

#define STUCK_SECONDS 300
#define THREADS 4
#define SLOTS 3
#define LEAST_CALLS 2000
#define LEAST_STEPS 50

/* Far from all else, so that the module can do no harm through a spoilt pointer. */
#define ARENAS (1UL << 44)
/* Nor does one spoilt bit or field lead to another thread's, which is being read. */
#define ARENA_STEP 0x10101000000UL
#define BUFFER_BYTES (512 * KIB)

struct arena {
	union {
		struct sprof_setup setup;
		struct source source;
		struct sprof_follow follow;
		struct sprof_stats stats;
		struct sprof_object_id id;
		struct sprof_table table;
		struct sprof_ksym ksym;
		struct sprof_coverage coverage;
		struct sprof_spool_setup spool;
		struct sprof_fetch fetch;
		struct sprof_list_waits list;
		struct sprof_interpreter interpreter;
		uint32_t size;
	};
	struct sprof_origin origin;
	struct random_table rows;
	uint64_t cpus;
	uint64_t buffer[BUFFER_BYTES / 8];
};

/* A descriptor, and guesses about the session that is now behind it. */
struct slot {
	int fd;
	atomic_uint last_object;
	atomic_uint cover_source, cover_sites;
};

static struct slot slots[SLOTS];
static struct sprof_info info;
static pid_t victims[2];
static uint32_t first_seed;
static atomic_bool done;
static atomic_ulong calls, samples, steps;
static __thread struct arena *arena;

static uint64_t wild_value(uint64_t old)
{
	return PICK(0, 1, old + 1, old - 1, old * 2, old ^ 1ULL << below(64),
		    below(20), 4096, INT32_MAX, UINT32_MAX, INT64_MAX,
		    UINT64_MAX, 0xffffffff81000000, dice_roll(),
		    address_of(arena + 1) - below(64));
}

static void spoil(void *bytes, size_t size)
{
	size_t width = PICK(1, 4, 4, 8), at = below(size / width) * width;
	uint64_t value = 0;

	memcpy(&value, bytes + at, width);
	value = wild_value(value);
	memcpy(bytes + at, &value, width);
}

/* Sends the arena's argument, which has @size bytes. */
static int send_argument(struct slot *slot, unsigned long request, size_t size)
{
	uint64_t pointer = size ? address_of(arena) : 0;

	arena->size = size;
	while (size && one_in(4))
		spoil(arena, size);
	/* A claimed file is one that runs: see offer_file_to_probe(). */
	if (request == SPROF_IOC_SOURCE &&
	    arena->source.arg.fd > slots[SLOTS - 1].fd)
		arena->source.arg.fd |= 1 << 30;
	if (one_in(50))
		pointer = wild_value(pointer);
	return ioctl(slot->fd, request, pointer);
}

#define SEND(slot, request, member) \
	send_argument(slot, SPROF_IOC_##request, sizeof(arena->member))

static int call_reopen(struct slot *slot)
{
	int fd = open(DEVICE, O_RDONLY | (one_in(4) ? 0 : O_NONBLOCK));

	/* That closes the old one, whatever other threads are doing with it. */
	must(fd >= 0 && dup3(fd, slot->fd, O_CLOEXEC) == slot->fd);
	slot->last_object = 0;
	return close(fd);
}

static int call_info(struct slot *slot)
{
	return send_argument(slot, SPROF_IOC_INFO, sizeof(info));
}

static int call_setup(struct slot *slot)
{
	arena->setup = (struct sprof_setup){
		.flags = (one_in(2) ? SPROF_SETUP_FOLLOW : 0) |
			 (one_in(2) ? SPROF_SETUP_NAMES : 0) |
			 (one_in(2) ? SPROF_SETUP_TASKS : 0) |
			 (one_in(4) ? 0 : SPROF_SETUP_INTERPRETERS) |
			 (one_in(2) ? SPROF_SETUP_MORE_STACKS : 0),
		.ring_bytes = info.min_ring_bytes + below(256 * KIB),
		.depth = PICK(1, 8, 128, 128, info.max_depth),
		.copy_bytes = PICK(0, below(4096), info.max_copy_bytes),
	};
	if (one_in(6)) {
		arena->cpus = dice_roll();
		arena->setup.cpus = address_of(&arena->cpus);
		arena->setup.cpus_bytes = 1 + below(8);
	}
	return SEND(slot, SETUP, setup);
}

static int call_source(struct slot *slot)
{
	uint32_t type = one_in(3) ? SPROF_SOURCE_TIMER : 1 + below(LAST_SOURCE);
	struct sprof_source *arg = &arena->source.arg;
	int result;

	source_describe(&arena->source, &info, type);
	arg->period *= PICK(1, 20, 20, 100);
	arg->flags = one_in(8) ? SPROF_SOURCE_F_TRY : 0;
	if (type == SPROF_SOURCE_COUNTER)
		arg->flags |= below(8) * SPROF_COUNTER_RATE;
	if (type == SPROF_SOURCE_WAIT)
		arg->shift = below(3);
	if (arg->nr_sites && one_in(3))
		spoil(arena->source.sites,
		      arg->nr_sites * sizeof(struct sprof_site));
	result = SEND(slot, SOURCE, source.arg);
	if (result >= 0 && type == SPROF_SOURCE_COVER) {
		slot->cover_source = result;
		slot->cover_sites = arg->nr_sites;
	}
	return result;
}

static int call_follow(struct slot *slot)
{
	arena->follow = (struct sprof_follow){
		.flags = one_in(4) ? SPROF_FOLLOW_FROM_EXEC : 0,
		.pid = PICK(victims[0], victims[1], gettid(), below(100)),
	};
	return SEND(slot, FOLLOW, follow);
}

static int call_start(struct slot *slot)
{
	return send_argument(slot, SPROF_IOC_START, 0);
}

static int call_stop(struct slot *slot)
{
	return send_argument(slot, SPROF_IOC_STOP, 0);
}

static int call_stats(struct slot *slot)
{
	arena->stats = (struct sprof_stats){
		.tallies = address_of(arena->buffer),
		.tally_size = sizeof(struct sprof_tally) + below(64),
		.nr_tallies = below(100),
	};
	return SEND(slot, STATS, stats);
}

static int call_list_waits(struct slot *slot)
{
	arena->list = (struct sprof_list_waits){
		.flags = one_in(4) ? SPROF_LIST_AGAIN : 0,
		.before = PICK(now(), now() - below(NS_PER_S), UINT64_MAX),
	};
	return SEND(slot, LIST_WAITS, list);
}

static uint32_t any_object(struct slot *slot)
{
	uint32_t last = slot->last_object;

	return last - below(MIN(last, 8) + 1);
}

static int call_claim(struct slot *slot)
{
	int fd;

	arena->id = (struct sprof_object_id){ .object = any_object(slot) };
	fd = SEND(slot, CLAIM, id);
	return fd < 0 ? fd : close(fd);
}

static int call_spool(struct slot *slot)
{
	arena->spool = (struct sprof_spool_setup){
		.lasting = address_of(&slot->fd),
		.nr_lasting = below(2),
	};
	return SEND(slot, SPOOL, spool);
}

static int call_fetch(struct slot *slot)
{
	int fd;

	arena->fetch = (struct sprof_fetch){
		.object = any_object(slot),
		.origin = one_in(4) ? 0 : address_of(&arena->origin),
	};
	fd = SEND(slot, FETCH, fetch);
	return fd < 0 ? fd : close(fd);
}

static int call_forget(struct slot *slot)
{
	arena->id = (struct sprof_object_id){ .object = any_object(slot) };
	return SEND(slot, FORGET, id);
}

static int call_table(struct slot *slot)
{
	arena->table = (struct sprof_table){ .object = any_object(slot) };
	if (one_in(4))
		arena->table.share = any_object(slot);
	else
		table_invent(&arena->rows, &arena->table);
	while (one_in(3))
		spoil(&arena->rows,
		      PICK(sizeof(arena->rows.rules), sizeof(arena->rows)));
	return SEND(slot, TABLE, table);
}

/* Whatever a program's data points to is then taken for threads, frames and code. */
static int call_interpreter(struct slot *slot)
{
	arena->interpreter = (struct sprof_interpreter){
		.object = any_object(slot),
		.layout = { .segments = { { 0, UINT32_MAX,
					    0x3d00 + 8 * below(128) } },
			    .interpreter = { 8 * below(4), 8 * below(4),
					     8 * below(2) },
			    .gil.size = UINT16_MAX,
			    .frame.size = 8,
			    .code.size = 8,
			    .string = { .ascii = 8, .wide = 8 },
			    .bytes.data = 8 },
	};
	return SEND(slot, INTERPRETER, interpreter);
}

static int call_ksym(struct slot *slot)
{
	source_describe(&arena->source, &info, SPROF_SOURCE_KPROBE);
	arena->ksym =
		(struct sprof_ksym){ .address = arena->source.sites[0].place +
						below(MIB) };
	return SEND(slot, KSYM, ksym);
}

static int call_coverage(struct slot *slot)
{
	arena->coverage = (struct sprof_coverage){
		.source = slot->cover_source,
		.nr_sites = slot->cover_sites,
		.states = address_of(arena->buffer),
	};
	return SEND(slot, COVERAGE, coverage);
}

static int call_unknown(struct slot *slot)
{
	int result = ioctl(slot->fd,
			   _IO(SPROF_IOC_MAGIC, 64 + below(192)) |
				   below(4) << _IOC_DIRSHIFT,
			   arena);

	must(result < 0 && errno == ENOTTY);
	return 0;
}

static void note_sample(const struct sprof_sample *sample)
{
	const struct sprof_copy *copy = copy_of(sample);
	const void *end = end_of_frames(sample);

	if (copy)
		end += sizeof(*copy) + copy->length;
	for (uint32_t i = 0; copy && i < copy->nr_more; i++)
		end += sizeof(struct sprof_stack) +
		       ((const struct sprof_stack *)end)->length;
	must(end + sample->name_bytes ==
	     (const void *)sample + sample->head.size);
	must(sample->nr_user <= info.max_depth &&
	     sample->end <= SPROF_END_ENTRY);
	samples++;
	/* Only a rule leads to a frame that is not guessed. */
	steps += sample->nr_user > 1 &&
		 !(user_frames(sample)[1] & SPROF_FRAME_GUESSED);
}

static void note_records(struct slot *slot, const void *at, const void *end)
{
	for (const struct sprof_record *record; at < end; at += record->size) {
		record = at;
		must(record->fixed >= sizeof(*record) && !(record->size % 8));
		must(record->fixed <= record->size && record->size <= end - at);
		if (record->type == SPROF_RECORD_OBJECT)
			slot->last_object =
				((struct sprof_object_record *)at)->object;
		if (record->type == SPROF_RECORD_SAMPLE ||
		    record->type == SPROF_RECORD_WAIT)
			note_sample(at);
	}
}

static int call_read(struct slot *slot)
{
	size_t size = one_in(4) ? below(1024) : BUFFER_BYTES;
	/* It may run off the arena's end. */
	void *to = one_in(8) ? (void *)(arena + 1) - 8 * below(512) :
			       arena->buffer;
	ssize_t length = read(slot->fd, to, size);

	if (length > 0)
		note_records(slot, to, to + length);
	if (!length && one_in(4))
		call_reopen(slot);
	return length;
}

static int call_poll(struct slot *slot)
{
	return poll(&(struct pollfd){ slot->fd, POLLIN, 0 }, 1, below(10));
}

static struct call {
	const char *name;
	int (*make)(struct slot *slot);
	unsigned int weight;
	uint64_t feature;
	atomic_ulong made, accepted;
} repertoire[] = {
#define CALLS(name, ...)                                  \
	{                                                 \
#name, call_##name, .weight = __VA_ARGS__ \
	}
	CALLS(read, 100),      CALLS(poll, 50),
	CALLS(table, 100),     CALLS(setup, 30),
	CALLS(source, 50),     CALLS(follow, 30),
	CALLS(start, 15),      CALLS(stats, 20),
	CALLS(claim, 20),      CALLS(forget, 25),
	CALLS(ksym, 10),       CALLS(info, 10),
	CALLS(unknown, 5),     CALLS(stop, 1),
	CALLS(spool, 10),      CALLS(fetch, 20),
	CALLS(reopen, 1),      CALLS(coverage, 20, SPROF_FEATURE_COVER),
	CALLS(list_waits, 30), CALLS(interpreter, 20),
};

#define for_each_call(call)                  \
	for (struct call *call = repertoire; \
	     call < repertoire + ARRAY_SIZE(repertoire); call++)

static struct call *any_call(void)
{
	for (;;) {
		struct call *call = &ANY_OF(repertoire);

		if (below(100) < call->weight)
			return call;
	}
}

static void *make_calls(void *number)
{
	size_t size = sizeof(*arena) + -sizeof(*arena) % getpagesize();
	void *place =
		(void *)ARENAS + (GPOINTER_TO_UINT(number) + 1) * ARENA_STEP;

	must(place == mmap(place, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	arena = place + size - sizeof(*arena);
	dice_seed(first_seed + GPOINTER_TO_UINT(number));
	while (!done) {
		struct call *call = any_call();
		int result = call->make(&ANY_OF(slots));

		/* The kernel's own numbers must not get out. */
		must(result >= 0 || errno <= EHWPOISON);
		call->made++;
		call->accepted += result >= 0;
		calls++;
	}
	return NULL;
}

static bool has_gone_deep(void)
{
	for_each_call(call)
		if (!call->accepted && !(call->feature & ~info.features))
			return false;
	return calls >= LEAST_CALLS && steps >= LEAST_STEPS;
}

static pid_t start_victim(const char *name, const char *seconds,
			  const char *rounds)
{
	pid_t child = fork_child();

	if (child)
		return child;
	dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
	execl(workload(name), name, seconds, rounds, NULL);
	give_up(__FILE__, __LINE__, name);
}

/* A uprobe amid an instruction wrecks a program, so this one is never run. */
static void offer_file_to_probe(void)
{
	const char *path = copy_of_workload("tower");
	const Elf64_Ehdr *header = mmap(NULL, MIB, PROT_READ | PROT_EXEC,
					MAP_PRIVATE, open(path, O_RDONLY), 0);

	must(header != MAP_FAILED);
	sources_probe_file(path, header->e_entry);
	unlink(path);
}

static void on_nudge(int signal)
{
}

/* A signal ends a read that has blocked, and interrupts much else. */
static void nudge(pthread_t thread)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_nudge }, NULL);
	nap();
	pthread_kill(thread, SIGUSR1);
}

static void run_threads(void)
{
	uint64_t end = now() + setting("STRESS_SECONDS", 0) * NS_PER_S;
	pthread_t threads[THREADS];

	first_seed = setting("STRESS_SEED", 1) * THREADS;
	for (unsigned int i = 0; i < THREADS; i++)
		must(!pthread_create(&threads[i], NULL, make_calls,
				     GUINT_TO_POINTER(i)));
	for (unsigned int i = 0; now() < end || !has_gone_deep(); i++) {
		unsigned long before = calls;

		nudge(threads[i % THREADS]);
		if (calls != before)
			watchdog_feed();
	}
	done = true;
	for (unsigned int i = 0; i < THREADS; i++)
		while (pthread_tryjoin_np(threads[i], NULL))
			nudge(threads[i]);
}

TEST(any_calls_in_any_order_and_any_tables_do_no_harm)
{
	struct session *s = session_open();

	info = s->info;
	watchdog_start(STUCK_SECONDS);
	sources_init();
	offer_file_to_probe();
	victims[0] = start_victim("tower", "1e9", NULL);
	victims[1] = start_victim("wrecker", "0.02", "1e9");
	leaks_begin();
	for (int i = 0; i < SLOTS; i++)
		slots[i].fd = session_open()->fd;
	run_threads();
	for (int i = 0; i < SLOTS; i++)
		close(slots[i].fd);

	for_each_call(call)
		ksft_print_msg("%-8s %8lu calls, %8lu accepted\n", call->name,
			       call->made, call->accepted);
	ksft_print_msg("%lu samples, %lu of them led on by a random rule\n",
		       samples, steps);
	/* Neither has died, and the module still works. */
	EXPECT_EQ(0, waitpid(-1, NULL, WNOHANG));
	EXPECT_FALSE(leaks_found(true));
	session_compute(RUN(), 10);
}

TEST(kmemleak_finds_nothing_after_the_calls)
{
	if (!kmemleak_is_on())
		SKIP(return, NO_KMEMLEAK);
	watchdog_start(STUCK_SECONDS);
	EXPECT_FALSE(kmemleak_finds_any());
}

TEST_HARNESS_MAIN
