// SPDX-License-Identifier: GPL-2.0
/* How often the recorder asks the module for a kernel function's name. */
#include <stdarg.h>

#include "record/resolve/kernel_symbols.h"

#define PROPER 0x1000
#define IN_MODULE 0x2000

static const char *module_function = "old";
static unsigned int asked;

static int name_address(struct capture *capture, struct sprof_ksym *ksym)
{
	asked++;
	ksym->start = ksym->address;
	g_strlcpy(ksym->name,
		  ksym->address == PROPER ? "schedule" : module_function,
		  sizeof(ksym->name));
	g_strlcpy(ksym->module, ksym->address == PROPER ? "" : "driver",
		  sizeof(ksym->module));
	return 0;
}

static const char *name_at(struct kernel *kernel, uint64_t address)
{
	return kernel_look_up(kernel, address, 1)->function.name ?: "";
}

TEST(after_a_module_has_come_only_what_may_have_moved_is_asked_again)
{
	struct sprof_kmod_record record = {
		.head = { SPROF_RECORD_KMOD, sizeof(record), sizeof(record) },
		.time = 2,
		.name = "other",
	};
	struct capture_ops ops = { .name_address = name_address };
	struct capture capture = { .ops = &ops };
	struct kernel *kernel = kernel_create(&capture);

	EXPECT_STREQ("schedule", name_at(kernel, PROPER));
	EXPECT_STREQ("old", name_at(kernel, IN_MODULE));
	module_function = "new";
	kernel_add_module(kernel, &record);
	for (int i = 0; i < 100; i++) {
		EXPECT_STREQ("schedule", name_at(kernel, PROPER));
		EXPECT_STREQ("new", name_at(kernel, IN_MODULE));
	}
	EXPECT_EQ(3, asked);
	kernel_destroy(kernel);
}

TEST_HARNESS_MAIN
