// SPDX-License-Identifier: GPL-2.0
/* The rules that every ioctl follows, tried on each of them. */
#include <sys/ioctl.h>

#include "support/layout.h"
#include "support/session.h"

enum state {
	NEW = 1,
	READY = 2,
	RUNNING = 4,
	STOPPED = 8,
	SET_UP = READY | RUNNING | STOPPED,
	ANY = NEW | SET_UP,
};

#define REQUEST(id, when) \
	.name = #id, .number = SPROF_IOC_##id, .states = (when)
#define ARG(type, ...) .arg = SIZED(type, __VA_ARGS__)
#define RESERVED(type) .reserved = offsetof(struct sprof_##type, reserved)

static const struct request {
	const char *name;
	unsigned long number;
	unsigned int states;
	const void *arg; /* well formed */
	int result; /* of that, in a state that allows the call */
	size_t reserved; /* the offset of such a field */
	size_t first_size; /* of its structure, if that has grown */
} requests[] = {
	{ REQUEST(INFO, ANY), ARG(info) },
	{ REQUEST(SETUP, NEW), ARG(setup, .ring_bytes = MIB, .depth = 1),
	  RESERVED(setup) },
	{ REQUEST(SOURCE, READY),
	  ARG(source, .type = SPROF_SOURCE_TIMER, .period = PERIOD),
	  .result = 2, RESERVED(source), .first_size = 64 },
	{ REQUEST(FOLLOW, READY | RUNNING), ARG(follow, .pid = UNKNOWN),
	  .result = -ESRCH, RESERVED(follow) },
	{ REQUEST(START, READY) },
	{ REQUEST(STOP, RUNNING) },
	{ REQUEST(STATS, SET_UP),
	  ARG(stats, .tally_size = sizeof(struct sprof_tally)),
	  .first_size = 96 },
	{ REQUEST(CLAIM, SET_UP), ARG(object_id, .object = UNKNOWN),
	  .result = -ENOENT, RESERVED(object_id) },
	{ REQUEST(TABLE, SET_UP), ARG(table, .object = UNKNOWN),
	  .result = -ENOENT },
	{ REQUEST(FORGET, SET_UP), ARG(object_id, .object = UNKNOWN),
	  .result = -ENOENT, RESERVED(object_id) },
	{ REQUEST(KSYM, ANY), ARG(ksym), .result = -ENOENT },
	{ REQUEST(COVERAGE, SET_UP), ARG(coverage, .source = UNKNOWN),
	  .result = -ENOENT },
	{ REQUEST(SPOOL, READY), ARG(spool_setup), RESERVED(spool_setup) },
	{ REQUEST(FETCH, SET_UP), ARG(fetch, .object = UNKNOWN),
	  .result = -ENOENT, RESERVED(fetch) },
	{ REQUEST(LIST_WAITS, RUNNING), ARG(list_waits) },
	{ REQUEST(INTERPRETER, SET_UP), ARG(interpreter, .object = UNKNOWN),
	  .result = -ENOENT, RESERVED(interpreter) },
};

#define for_each_request(r)                      \
	for (const struct request *r = requests; \
	     r < requests + ARRAY_SIZE(requests); r++)

#define EXPECT_RESULT(s, r, arg, result)                     \
	EXPECT_EQ(result, session_call(s, (r)->number, arg)) \
	TH_LOG("in %s", (r)->name)

/* Every structure starts like this; the rest is room to grow. */
struct argument {
	uint32_t size;
	uint32_t flags;
	uint8_t rest[1024];
};

static struct argument argument_of(const struct request *r)
{
	struct argument arg = {};

	memcpy(&arg, r->arg, *(const uint32_t *)r->arg);
	return arg;
}

static struct session *session_in(enum state state)
{
	struct session *s;

	if (state == NEW)
		return session_open();
	s = PREPARE(.flags = SPROF_SETUP_FOLLOW | SPROF_SETUP_INTERPRETERS,
		    .ring_bytes = MIB);
	must(CALL(s, SOURCE, source, .type = SPROF_SOURCE_WAIT,
		  .period = PERIOD) == 1);
	if (state > READY)
		session_start(s);
	if (state > RUNNING)
		session_stop(s);
	return s;
}

static struct session *session_for(const struct request *r)
{
	return session_in(r->states & -r->states);
}

/* A refusal changes nothing, so the call still does what it would have done. */
static void expect_unchanged(struct __test_metadata *_metadata,
			     struct session *s, const struct request *r)
{
	struct argument arg = r->arg ? argument_of(r) : (struct argument){};

	EXPECT_RESULT(s, r, r->arg ? &arg : NULL, r->result);
	close(s->fd);
}

TEST(each_works_in_its_own_states_only)
{
	for (enum state state = NEW; state <= STOPPED; state *= 2) {
		struct session *refuser = session_in(state);

		for_each_request(r) {
			struct argument arg;

			if (r->states & state) {
				expect_unchanged(_metadata, session_in(state),
						 r);
				continue;
			}
			if (r->arg)
				arg = argument_of(r);
			EXPECT_RESULT(refuser, r, r->arg ? &arg : NULL,
				      -EBADFD);
		}
		close(refuser->fd);
	}
}

TEST(refuses_an_unknown_request)
{
	static const unsigned long unknown[] = {
		_IO(SPROF_IOC_MAGIC, 255),
		_IO(SPROF_IOC_MAGIC + 1, 0),
		_IO(SPROF_IOC_MAGIC - 1, 255),
		_IOWR(SPROF_IOC_MAGIC, 0, struct sprof_info),
		TCGETS,
	};
	struct session *s = session_open();

	for (size_t i = 0; i < ARRAY_SIZE(unknown); i++)
		EXPECT_EQ(-ENOTTY, session_call(s, unknown[i], &s->info));
}

TEST(refuses_a_short_structure)
{
	for_each_request(r) {
		struct argument arg;
		struct session *s;

		if (!r->arg)
			continue;
		s = session_for(r);
		arg = argument_of(r);
		arg.size = (r->first_size ?: arg.size) - 1;
		EXPECT_RESULT(s, r, &arg, -EINVAL);
		arg.size = 0;
		EXPECT_RESULT(s, r, &arg, -EINVAL);
		expect_unchanged(_metadata, s, r);
	}
}

TEST(takes_the_first_version_of_a_structure_and_stays_within_it)
{
	for_each_request(r) {
		struct argument arg, before;
		size_t size = r->first_size;
		struct session *s;

		if (!size)
			continue;
		s = session_for(r);
		arg = argument_of(r);
		arg.size = size;
		memset((void *)&arg + size, 0xff, sizeof(arg) - size);
		before = arg;
		EXPECT_RESULT(s, r, &arg, r->result);
		EXPECT_EQ(0, memcmp((void *)&arg + size, (void *)&before + size,
				    sizeof(arg) - size));
		close(s->fd);
	}
}

TEST(fills_in_the_first_version_of_a_tally_and_no_more)
{
	uint64_t words[15] = { [14] = UNKNOWN };

	EXPECT_EQ(0, CALL(session_in(READY), STATS, stats, .nr_tallies = 1,
			  .tallies = address_of(words), .tally_size = 112));
	EXPECT_EQ(UNKNOWN, words[14]);
}

TEST(takes_a_longer_structure_only_if_the_rest_is_zero)
{
	for_each_request(r) {
		struct argument arg;
		struct session *s;

		if (!r->arg)
			continue;
		s = session_for(r);
		arg = argument_of(r);
		arg.rest[sizeof(arg.rest) - 1] = 1;
		arg.size = UINT32_MAX;
		EXPECT_RESULT(s, r, &arg, -E2BIG);
		arg.size = sizeof(arg);
		EXPECT_RESULT(s, r, &arg, -E2BIG);
		arg.rest[sizeof(arg.rest) - 1] = 0;
		EXPECT_RESULT(s, r, &arg, r->result);
		close(s->fd);
	}
}

TEST(refuses_unknown_flags_and_reserved_fields)
{
	for_each_request(r) {
		struct argument arg;
		struct session *s;

		if (!r->arg || r->number == SPROF_IOC_INFO)
			continue;
		s = session_for(r);
		arg = argument_of(r);
		arg.flags = 1U << 31;
		EXPECT_RESULT(s, r, &arg, -EINVAL);
		if (r->reserved) {
			arg.flags = 0;
			((uint8_t *)&arg)[r->reserved] = 1;
			EXPECT_RESULT(s, r, &arg, -EINVAL);
		}
		expect_unchanged(_metadata, s, r);
	}
}

TEST(refuses_a_bad_pointer)
{
	size_t page = getpagesize();
	void *edge = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) +
		     page;

	ASSERT_EQ(0, mprotect(edge, page, PROT_NONE));
	for_each_request(r) {
		struct session *s = session_for(r);

		if (r->arg) {
			EXPECT_RESULT(s, r, NULL, -EFAULT);
			EXPECT_RESULT(s, r, (void *)-page, -EFAULT);
			/* Only its start can be read. */
			EXPECT_RESULT(s, r, memcpy(edge - 8, r->arg, 8),
				      -EFAULT);
		} else {
			EXPECT_RESULT(s, r, edge, -EINVAL);
		}
		expect_unchanged(_metadata, s, r);
	}
}

TEST(refuses_to_answer_into_read_only_memory)
{
	static const struct sprof_info info = { .size = sizeof(info) };
	static const struct sprof_stats stats = { .size = sizeof(stats) };
	struct session *s = session_in(READY);

	EXPECT_EQ(-EFAULT, session_call(s, SPROF_IOC_INFO, &info));
	EXPECT_EQ(-EFAULT, session_call(s, SPROF_IOC_STATS, &stats));
}

/* That it was built shows that layout.h holds for it too. */
TEST(serves_a_32_bit_caller)
{
	const char *path = workload("caller32");
	pid_t child;
	int status;

#ifndef __x86_64__
	SKIP(return, "the 32-bit caller is an x86 program");
#endif
	child = fork_child();
	if (!child) {
		execl(path, path, NULL);
		_exit(errno == ENOEXEC ? 126 : 127);
	}
	status = reap(child);
	if (status == 126)
		SKIP(return, "this kernel runs no 32-bit programs");
	EXPECT_EQ(0, status);
}

TEST_HARNESS_MAIN
