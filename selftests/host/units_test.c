// SPDX-License-Identifier: GPL-2.0
/* Sizes, times and CPU lists as people type them. */
#include "base/units.h"

#define REFUSED UINT64_MAX

static uint64_t size_of(const char *text)
{
	uint64_t bytes;

	return units_parse_size(text, &bytes, NULL) ? bytes : REFUSED;
}

static uint64_t time_of(const char *text)
{
	uint64_t ns;

	return units_parse_time(text, &ns, NULL) ? ns : REFUSED;
}

/* The first 32 CPUs. */
static uint64_t cpus_of(const char *text)
{
	uint32_t bitmap[UNITS_MAX_CPUS / 32] = {};

	return units_parse_cpus(text, (uint8_t *)bitmap, NULL) ? bitmap[0] :
								 REFUSED;
}

TEST(sizes_take_every_spelling_of_a_unit)
{
	static const char *const same[] = { "64",	"64M",	   "64m",
					    "64MB",	"64MiB",   "64 mib",
					    "65536K",	"65536kb", "0.0625G",
					    "67108864B" };

	for (size_t i = 0; i < G_N_ELEMENTS(same); i++)
		EXPECT_EQ(67108864, size_of(same[i]));
	EXPECT_EQ(1099511627776, size_of("1T"));
}

TEST(times_add_up_their_parts)
{
	EXPECT_EQ(2000000000, time_of("2"));
	EXPECT_EQ(500000000, time_of("500ms"));
	EXPECT_EQ(1100000000, time_of("1.1s"));
	EXPECT_EQ(7000, time_of("7us"));
	EXPECT_EQ(5400000000000, time_of("1h30m"));
	EXPECT_EQ(REFUSED, time_of("1m30"));
}

TEST(what_is_no_quantity_is_refused)
{
	static const char *const bad[] = { "",
					   " ",
					   "M",
					   "-1",
					   ".",
					   "1.2.3",
					   "1e3",
					   "0x10",
					   "nan",
					   "inf",
					   "1X",
					   "1,5",
					   "99999999999999999999" };

	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
		EXPECT_EQ(REFUSED, size_of(bad[i]));
		EXPECT_EQ(REFUSED, time_of(bad[i]));
	}
	EXPECT_EQ(REFUSED, size_of("1M1K"));
}

TEST(a_refusal_quotes_the_text_and_gives_an_example)
{
	g_autoptr(GError) error = NULL;
	uint64_t bytes;

	ASSERT_FALSE(units_parse_size("lots", &bytes, &error));
	EXPECT_TRUE(g_pattern_match_simple("'lots'*64M*", error->message));
}

TEST(cpu_lists_take_numbers_and_ranges)
{
	static const char *const bad[] = { "",	  ",",	   "1,", "-1",	"1-",
					   "3-2", "1-2-3", "a",	 "8192" };

	EXPECT_EQ(0x13d, cpus_of("0,2-5,8"));
	EXPECT_EQ(0, cpus_of("8191"));
	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
		EXPECT_EQ(REFUSED, cpus_of(bad[i]));
}

TEST(sizes_are_printed_in_ascii)
{
	g_autofree char *text = units_format_size(1572864);

	EXPECT_STREQ("1.5 MiB", text);
}

TEST_HARNESS_MAIN
