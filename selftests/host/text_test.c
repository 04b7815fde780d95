// SPDX-License-Identifier: GPL-2.0
#include <glib.h>

#include "base/text.h"

#define EXPECT_TEXT(call, wanted)              \
	do {                                   \
		g_autofree char *got = (call); \
		EXPECT_STREQ(wanted, got);     \
	} while (0)

TEST(ordinary_text_is_unchanged)
{
	EXPECT_TEXT(text_printable(""), "");
	EXPECT_TEXT(text_printable("a;b <&\"> \\n é 名"), "a;b <&\"> \\n é 名");
}

TEST(control_and_bidi_codes_are_spelled_out)
{
	EXPECT_TEXT(text_printable("\033[2J\n\t\177"),
		    "\\x1b[2J\\x0a\\x09\\x7f");
	EXPECT_TEXT(text_printable("\xc2\x9b"), "\\xc2\\x9b");
	EXPECT_TEXT(text_printable("\xe2\x80\xae"), "\\xe2\\x80\\xae");
	EXPECT_TEXT(text_printable("\xe2\x80\xa8"), "\\xe2\\x80\\xa8");
}

TEST(broken_utf8_is_spelled_out)
{
	EXPECT_TEXT(text_printable("x\xe5\x90"), "x\\xe5\\x90");
	EXPECT_TEXT(text_printable("\xc0\xaf"), "\\xc0\\xaf");
	EXPECT_TEXT(text_printable("\xed\xa0\x80"), "\\xed\\xa0\\x80");
}

TEST(distinct_names_stay_distinct)
{
	static const char letters[] = "\\x0a5c\n\xc3\xa9";
	g_autoptr(GHashTable) seen =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	unsigned int base = strlen(letters);

	/* Every string of up to five of those bytes. */
	for (unsigned int n = 0; n < 66430; n++) {
		char name[8] = "", *at = name, *text;

		for (unsigned int rest = n; rest; rest = (rest - 1) / base)
			*at++ = letters[(rest - 1) % base];
		text = text_printable(name);
		ASSERT_TRUE(g_utf8_validate(text, -1, NULL));
		ASSERT_TRUE(g_hash_table_add(seen, text));
	}
}

TEST(shortening_counts_columns_and_keeps_both_ends)
{
	EXPECT_EQ(5, text_width("名前e\xcc\x81"));
	EXPECT_TEXT(text_shorten("abcdefgh", 8), "abcdefgh");
	EXPECT_TEXT(text_shorten("abcdefghi", 8), "abc..ghi");
	EXPECT_TEXT(text_shorten("一二三四五", 8), "一..四五");
	EXPECT_TEXT(text_shorten("abc", 1), ".");
}

TEST_HARNESS_MAIN
