// SPDX-License-Identifier: GPL-2.0
/*
 * Each step of a session's life is tried with its first allocation failed, then
 * its second, and so on until there is none left to fail. A refused call is tried
 * again on the same session, which must work in the end.
 */
#include <fcntl.h>

#include "module/support/object.h"
#include "support/dice.h"
#include "support/faults.h"
#include "support/leaks.h"
#include "support/sources.h"

static const struct injector *injector;
static bool by_kernel, injected;
static unsigned int nth, faults;

/* The step's own, for as long as its calls are refused. */
static struct session *s;
static struct tower tower;
static uint32_t source_type;

#define FAULTY(expression)                     \
	({                                     \
		int result_;                   \
		injector->arm(nth);            \
		result_ = (expression);        \
		injected = injector->disarm(); \
		result_;                       \
	})

static void discard(void)
{
	close(s->fd);
	s = NULL;
}

static struct session *prepare(void)
{
	struct session *new =
		PREPARE(.flags = SPROF_SETUP_FOLLOW | SPROF_SETUP_INTERPRETERS,
			.ring_bytes = 64 * KIB, .copy_bytes = 512);

	new->nests = true;
	return new;
}

static void finish(void)
{
	session_stop(s);
	must(session_tally(s, ALL_CPUS).taken ==
	     session_tally(s, ALL_CPUS).lost + s->samples->len + s->waits->len);
	discard();
}

static int try_load(void)
{
	remove_module("sprof");
	must(access(DEVICE, F_OK));
	return FAULTY(insert_module(getenv("SPROF_KO")));
}

static int try_open(void)
{
	int fd = FAULTY(({
		int result = open(DEVICE, O_RDONLY);

		result < 0 ? -errno : result;
	}));

	return fd < 0 ? fd : close(fd);
}

static int try_setup(void)
{
	int result;

	s = s ?: session_open();
	result = FAULTY(
		CALL(s, SETUP, setup,
		     .flags = SPROF_SETUP_FOLLOW | SPROF_SETUP_INTERPRETERS,
		     .ring_bytes = s->info.min_ring_bytes, .depth = 1));
	if (!result)
		discard();
	return result;
}

/* The kernel warns of its own accord if it cannot arm a kprobe. */
static bool can_try(uint32_t type)
{
	return source_exists(&s->info, type) &&
	       (type != SPROF_SOURCE_NMI || allowed_cpu(1) >= 0) &&
	       !(by_kernel &&
		 (type == SPROF_SOURCE_KPROBE || type == SPROF_SOURCE_COVER));
}

static const struct sprof_source *describe(uint32_t type)
{
	static struct source source;

	dice_seed(type);
	source_describe(&source, &s->info, type);
	source.arg.period *= 100;
	return &source.arg;
}

static int try_source(void)
{
	const struct sprof_source *arg;
	int result;

	s = s ?: prepare();
	if (!can_try(source_type))
		return 0;
	arg = describe(source_type);
	result = FAULTY(session_call(s, SPROF_IOC_SOURCE, arg));
	if (result < 0)
		return result;
	must(result == 1);
	session_start(s);
	finish();
	return 0;
}

/* A CPU that gets no ring loses its samples, and counts them. */
static int try_start(void)
{
	int result;

	if (!s) {
		s = prepare();
		session_follow(s, getpid(), 0);
		/* Coverage cannot go with a kprobe. */
		for_each_source_type(type)
			if (can_try(type) && type != SPROF_SOURCE_KPROBE)
				must(session_call(s, SPROF_IOC_SOURCE,
						  describe(type)) > 0);
	}
	result = FAULTY(session_call(s, SPROF_IOC_START, NULL));
	if (result)
		return result;
	session_compute(s, 5);
	finish();
	return 0;
}

static int try_close(void)
{
	s = s ?: prepare();
	must(session_call(s, SPROF_IOC_SOURCE, describe(SPROF_SOURCE_WAIT)) >
	     0);
	session_start(s);
	return FAULTY((discard(), 0));
}

static int try_ksym(void)
{
	const struct sprof_site *site;

	s = s ?: session_open();
	site = (void *)(uintptr_t)describe(SPROF_SOURCE_KPROBE)->sites;
	return FAULTY(CALL(s, KSYM, ksym, .address = site->place));
}

static uint64_t threads_known(void)
{
	struct sprof_stats stats = session_stats(s);

	return stats.threads + stats.threads_missed;
}

/* A thread that gets no entry is counted. */
static int try_follow(void)
{
	pid_t child = fork_paused();
	uint64_t before;
	int result;

	s = s ?: prepare();
	before = threads_known();
	result = FAULTY(CALL(s, FOLLOW, follow, .pid = child));
	must(result || threads_known() == before + 1);
	discard();
	end_child(child);
	return result;
}

static int try_fork(void)
{
	pid_t child;

	s = prepare();
	session_follow(s, getpid(), 0);
	child = FAULTY(fork_paused());
	must(session_stats(s).threads_missed == injected);
	discard();
	end_child(child);
	return 0;
}

static void run_tower(void)
{
	s = prepare();
	session_start(s);
	session_follow(s, tower.pid, 0);
	resume(tower.pid);
	until(object_of(s, &tower.file)) session_wait(s);
	suspend(tower.pid);
	tower.object = object_of(s, &tower.file)->object;
}

static int try_claim(void)
{
	int fd;

	if (!s)
		run_tower();
	fd = FAULTY(object_claim(s, tower.object));
	if (fd < 0)
		return fd;
	finish();
	return close(fd);
}

static int try_table(void)
{
	const struct sprof_rule root = { .kind = SPROF_RULE_ROOT };
	int result;

	if (!s)
		run_tower();
	result = FAULTY(object_set_rule(s, tower.object, root) ?:
				object_forget(s, tower.object));
	must(!session_stats(s).table_bytes || result);
	/* It was FORGET's argument that could not be copied. */
	if (!result || session_stats(s).table_bytes)
		finish();
	return result;
}

static int try_interpreter(void)
{
	int result;

	if (!s)
		run_tower();
	result =
		FAULTY(CALL(s, INTERPRETER, interpreter, .object = tower.object,
			    .layout = { .frame.size = 8,
					.code.size = 8,
					.string = { .ascii = 8, .wide = 8 },
					.bytes.data = 8 }));
	if (!result)
		finish();
	return result;
}

/* A worker lists the mappings, once a sample has asked for them. */
static int try_maps(void)
{
	s = prepare();
	session_follow(s, tower.pid, 0);
	session_start(s);
	FAULTY(({
		resume(tower.pid);
		until(s->maps->len || session_stats(s).notes_lost)
			session_wait(s);
		suspend(tower.pid);
		session_stop(s);
		0;
	}));
	must(injected || !session_stats(s).notes_lost);
	discard();
	return 0;
}

/* A wait that one listing cannot report is left for the next. */
static int try_listing(void)
{
	s = RUN_WAITS(tower.pid, .flags = SPROF_SETUP_TASKS);
	FAULTY((session_list_waits(s), 0));
	session_list_waits(s);
	must(s->open_waits->len == 1);
	finish();
	return 0;
}

static int fetch_tower(struct sprof_origin *origin)
{
	int fd;

	until((fd = CALL(s, FETCH, fetch,
			 .object = object_of(s, &tower.file)->object,
			 .origin = address_of(origin))) != -EAGAIN) nap();
	return fd;
}

/* If a copy cannot be made, there is still the file itself. */
static int try_spool(void)
{
	struct sprof_origin origin;
	int fd, result;

	s = s ?: prepare();
	session_follow(s, tower.pid, 0);
	result = FAULTY(CALL(s, SPOOL, spool_setup) ?: ({
		session_start(s);
		resume(tower.pid);
		until(object_of(s, &tower.file)) session_wait(s);
		suspend(tower.pid);
		/* Workers make the copy. */
		fd = fetch_tower(&origin);
		0;
	}));
	if (result)
		return result;
	if (fd == -ENOMEM && injected)
		fd = fetch_tower(&origin);
	must(fd >= 0 && (injected || origin.found & SPROF_FOUND_COPY));
	finish();
	return close(fd);
}

/* The other module comes and goes all the same. */
static int try_other_module(void)
{
	uint64_t lost;

	s = s ?: prepare();
	lost = session_stats(s).notes_lost;
	must(!FAULTY(insert_test_module("sprof_busy") ?:
			     remove_module("sprof_busy")));
	must(session_stats(s).notes_lost == lost + injected);
	return 0;
}

static void sweep(const char *name, int (*attempt)(void))
{
	unsigned int refusals = 0;
	int result;

	nth = 0;
	do {
		nth++;
		injected = false;
		result = attempt();
		refusals += !!result;
		if (result &&
		    !(injected && (result == -ENOMEM ||
				   (by_kernel && result == -EFAULT)))) {
			ksft_print_msg("%s, fault %u: %s\n", name, nth,
				       strerror(-result));
			abort();
		}
	} while (injected);
	if (s)
		discard();
	faults += nth - 1;
	ksft_print_msg("%-12s %3u faults, %3u refusals\n", name, nth - 1,
		       refusals);
}

#define SWEEP(step) sweep(#step, try_##step)

static void begin(void)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	sources_init();
	s = RUN(.flags = SPROF_SETUP_FOLLOW);
	tower = tower_start(s, workload("tower"));
	suspend(tower.pid);
	/* What the kernel sets up on first use, it keeps. */
	for_each_source_type(type) {
		struct session *first = prepare();

		session_call(first, SPROF_IOC_SOURCE, describe(type));
		close(first->fd);
	}
	discard();
	leaks_begin();
}

static void sweep_calls(void)
{
	SWEEP(open);
	SWEEP(setup);
	for_each_source_type(type) {
		source_type = type;
		sweep(source_name(type), try_source);
	}
	SWEEP(follow);
	SWEEP(start);
	SWEEP(ksym);
	SWEEP(claim);
	SWEEP(table);
	SWEEP(interpreter);
	SWEEP(close);
}

TEST(each_of_the_modules_allocations_fails_cleanly)
{
	unsigned int sites;

	injector = stingy_injector();
	begin();
	SWEEP(load);
	sweep_calls();
	SWEEP(fork);
	SWEEP(maps);
	SWEEP(listing);
	/* Two workers take turns as they please, so one sweep can step over a call. */
	for (int i = 0; i < 3; i++)
		SWEEP(spool);
	SWEEP(other_module);
	EXPECT_EQ(0, stingy_sites_missed(&sites));
	ksft_print_msg("%u faults, and %u calls to allocators in the code\n",
		       faults, sites);
	EXPECT_FALSE(leaks_found(false));
	EXPECT_EQ(0, remove_module("sprof_stingy"));
}

TEST(each_allocation_and_copy_within_a_call_fails_cleanly)
{
	injector = kernel_injector();
	if (!injector)
		SKIP(return, "needs fault injection, as in KERNELS=debug");
	by_kernel = true;
	begin();
	sweep_calls();
	EXPECT_GT(faults, 50);
	EXPECT_FALSE(leaks_found(false));
}

TEST_HARNESS_MAIN
