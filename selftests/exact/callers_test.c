// SPDX-License-Identifier: GPL-2.0
/* Kernel stacks have every caller, whichever instruction a sample comes at. */
#include "module/support/kernel.h"
#include "module/support/session.h"

#define ROUNDS "/sys/module/sprof_calls/parameters/rounds"
#define PREFIX "sprof_calls_"
#define CHAIN "leaf inner outer loop "

FIXTURE(calls){};

FIXTURE_SETUP(calls)
{
	ASSERT_EQ(0, insert_test_module("sprof_calls"));
}

FIXTURE_TEARDOWN(calls)
{
	remove_module("sprof_calls");
}

/* The test module's functions in the stack, leaf first. */
static char *chain_of(struct session *s, const struct sprof_sample *sample)
{
	GString *chain = g_string_new("");

	for (int i = 0; i < sample->nr_kernel; i++) {
		struct sprof_ksym ksym = { .size = sizeof(ksym),
					   .address = kernel_frames(sample)[i] -
						      !!i };

		if (!session_call(s, SPROF_IOC_KSYM, &ksym) &&
		    g_str_has_prefix(ksym.name, PREFIX))
			g_string_append_printf(chain, "%s ",
					       ksym.name + strlen(PREFIX));
	}
	return g_string_free(chain, false);
}

TEST_F(calls, timer_loses_no_caller)
{
	struct session *s = RUN(.period = PERIOD / 10);
	GHashTable *places = g_hash_table_new(NULL, NULL);
	const struct sprof_sample *sample;

	ASSERT_TRUE(write_number(ROUNDS, 2000000));
	session_stop(s);
	for_each_record(sample, s->samples)
	{
		const char *chain = chain_of(s, sample);

		if (!*chain)
			continue;
		g_hash_table_add(places, (void *)kernel_frames(sample)[0]);
		ASSERT_TRUE(g_str_has_suffix(CHAIN, chain))
		TH_LOG("at %llx: %s",
		       (unsigned long long)kernel_frames(sample)[0], chain);
	}
	EXPECT_GE(g_hash_table_size(places), 10);
}

TEST_F(calls, kprobe_has_the_direct_caller)
{
	struct sprof_site site = { .place = kernel_address(PREFIX "inner") };
	struct session *s = PREPARE(.period = NS_PER_S);
	const struct sprof_sample *sample;
	unsigned int hits = 0;

	ASSERT_EQ(1,
		  CALL(s, SOURCE, source, .type = SPROF_SOURCE_KPROBE,
		       .period = 1, .sites = address_of(&site), .nr_sites = 1));
	session_start(s);
	ASSERT_TRUE(write_number(ROUNDS, 5));
	session_stop(s);
	for_each_record(sample, s->samples)
	{
		if (!sample->source)
			continue;
		ASSERT_STREQ("inner outer loop ", chain_of(s, sample));
		hits++;
	}
	EXPECT_EQ(5, hits);
}

TEST_HARNESS_MAIN
