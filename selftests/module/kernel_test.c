// SPDX-License-Identifier: GPL-2.0
/* Kernel stacks and their names: KSYM and KMOD records, against /proc/kallsyms. */
#include "support/session.h"

#define BUSY "sprof_busy"
#define SPIN "sprof_busy_spin"
#define PARAMETER(name) "/sys/module/" BUSY "/parameters/" name

struct symbol {
	uint64_t address;
	const char *name;
	const char *module;
};

/* The text symbols, in the file's order: the kernel's own are by address. */
static GArray *read_kallsyms(void)
{
	GArray *symbols = g_array_new(false, false, sizeof(struct symbol));
	char *text, *line;

	must(g_file_get_contents("/proc/kallsyms", &text, NULL, NULL));
	while ((line = strsep(&text, "\n")) && *line) {
		struct symbol symbol = { .address = strtoull(line, &line, 16) };

		if (line[1] != 't' && line[1] != 'T')
			continue;
		line += 3;
		symbol.name = strsep(&line, "\t");
		symbol.module = line++ ? strsep(&line, "]") : "";
		g_array_append_val(symbols, symbol);
	}
	return symbols;
}

static struct sprof_ksym look_up(struct session *s, uint64_t address)
{
	struct sprof_ksym ksym = { .size = sizeof(ksym), .address = address };

	/* It has to terminate the names itself. */
	memset(ksym.name, 'x', sizeof(ksym.name));
	memset(ksym.module, 'x', sizeof(ksym.module));
	if (session_call(s, SPROF_IOC_KSYM, &ksym))
		return (struct sprof_ksym){};
	return ksym;
}

static bool has_alias(const struct symbol *symbol)
{
	return symbol[-1].address == symbol->address ||
	       symbol[1].address == symbol->address;
}

TEST(ksym_agrees_with_kallsyms)
{
	GArray *symbols = read_kallsyms();
	struct session *s = session_open();
	unsigned int own = 0, in_sprof = 0;
	bool in_text = true;

	for (unsigned int i = 1; i + 1 < symbols->len; i++) {
		const struct symbol *symbol =
			&g_array_index(symbols, struct symbol, i);
		bool ours = !strcmp(symbol->module, "sprof");
		struct sprof_ksym ksym;

		/* Init code, which follows, has been freed. Then come modules. */
		in_text &= strcmp(symbol->name, "_etext") && !*symbol->module;
		if (ours ? !g_str_has_prefix(symbol->name, "sprof_") :
			   !in_text || i % 97 || has_alias(symbol))
			continue;
		ksym = look_up(s, symbol->address);
		ASSERT_STREQ(symbol->name, ksym.name);
		ASSERT_STREQ(symbol->module, ksym.module);
		ASSERT_EQ(symbol->address, ksym.start);
		ASSERT_EQ(ksym.start,
			  look_up(s, ksym.start + ksym.length - 1).start);
		/* The kernel stretches a module's last function over what follows. */
		if (strcmp(symbol->name, "sprof_exit"))
			ASSERT_NE(ksym.start,
				  look_up(s, ksym.start + ksym.length).start);
		in_sprof += ours;
		own += !ours;
	}
	EXPECT_GT(own, 50);
	EXPECT_GT(in_sprof, 10);
}

TEST(ksym_names_nothing_outside_the_kernel)
{
	struct session *s = session_open();

	EXPECT_EQ(-ENOENT, CALL(s, KSYM, ksym, .address = address_of(s)));
	EXPECT_EQ(-ENOENT, CALL(s, KSYM, ksym, .address = UINT64_MAX));
}

/* Maps the names in a module's loading or unloading records to their entries. */
static GHashTable *functions_of(struct session *s, const char *module,
				uint32_t flags)
{
	GHashTable *functions = g_hash_table_new(g_str_hash, g_str_equal);
	struct sprof_kmod_function *function;
	struct sprof_kmod_record *kmod;
	uint64_t time = 0;

	for_each_record(kmod, s->kmods) {
		if (strcmp(kmod->name, module) || kmod->flags != flags)
			continue;
		must(!kmod->reserved && (!time || time == kmod->time));
		time = kmod->time;
		for (size_t at = kmod->head.fixed; at < kmod->head.size;
		     at += function->size) {
			function = (void *)kmod + at;
			must(function->size > sizeof(*function) &&
			     !(function->size % 8));
			must(function->size <= kmod->head.size - at);
			must(!((char *)function)[function->size - 1]);
			g_hash_table_insert(functions, function + 1, function);
		}
	}
	return functions;
}

TEST(a_large_module_lists_every_function_as_it_comes_and_goes)
{
	struct session *s = RUN(.flags = SPROF_SETUP_FOLLOW);
	GArray *symbols;

	ASSERT_EQ(0, insert_test_module("sprof_large"));
	symbols = read_kallsyms();
	ASSERT_EQ(0, remove_module("sprof_large"));
	session_stop(s);
	EXPECT_GE(s->kmods->len, 4);
	for (uint32_t flags = 0; flags <= SPROF_KMOD_GOING; flags++) {
		GHashTable *functions = functions_of(s, "sprof_large", flags);
		unsigned int found = 0;

		for (unsigned int i = 0; i < symbols->len; i++) {
			const struct symbol *symbol =
				&g_array_index(symbols, struct symbol, i);
			const struct sprof_kmod_function *function;

			if (!g_str_has_prefix(symbol->name,
					      "sprof_large_function"))
				continue;
			function = g_hash_table_lookup(functions, symbol->name);
			ASSERT_TRUE(function && function->length);
			ASSERT_EQ(symbol->address, function->start);
			found++;
		}
		EXPECT_EQ(512, found);
	}
}

static unsigned int samples_in(struct session *s,
			       const struct sprof_kmod_function *function)
{
	const struct sprof_sample *sample;
	unsigned int count = 0;

	for_each_record(sample, s->samples)
		count += sample->nr_kernel &&
			 kernel_frames(sample)[0] - function->start <
				 function->length;
	return count;
}

TEST(a_module_is_announced_before_its_samples_and_named_after_it_has_gone)
{
	struct session *s = RUN();
	const struct sprof_kmod_function *spin;
	const struct sprof_sample *sample;
	const struct sprof_kmod_record *kmod;
	uint64_t before = now(), early = 0;

	ASSERT_EQ(0, insert_test_module(BUSY));
	EXPECT_TRUE(write_number(PARAMETER("task"), 300));
	ASSERT_EQ(0, remove_module(BUSY));
	/* Small reads, so that no sample can share one with a later record. */
	for (size_t size = 8; !s->kmods->len;) {
		for_each_record(sample, s->samples)
			early = MAX(early, sample->time);
		size = session_read_once(s, size) == -EMSGSIZE ? size + 8 : 8;
	}
	session_stop(s);
	kmod = s->kmods->pdata[0];
	EXPECT_GT(kmod->time, MAX(before, early));
	spin = g_hash_table_lookup(functions_of(s, BUSY, 0), SPIN);
	ASSERT_TRUE(spin);
	EXPECT_GT(samples_in(s, spin), 0);
	EXPECT_STRNE(SPIN, look_up(s, spin->start).name);
}

/* Has the test module compute until there are samples in it, and returns them. */
static GPtrArray *spin_samples(struct session *s, const char *parameter)
{
	GPtrArray *found = g_ptr_array_new();
	struct sprof_sample *sample;

	must(!insert_test_module(BUSY));
	until(found->len >= 20) {
		must(write_number(parameter, 50));
		session_read(s);
		g_ptr_array_set_size(found, 0);
		for_each_record(sample, s->samples)
			if (sample->nr_kernel &&
			    !strcmp(look_up(s, kernel_frames(sample)[0]).name,
				    SPIN))
				g_ptr_array_add(found, sample);
	}
	must(!remove_module(BUSY));
	return found;
}

static bool passes_through(struct session *s, const struct sprof_sample *sample,
			   const char *function)
{
	for (int i = 1; i < sample->nr_kernel; i++)
		if (!strcmp(look_up(s, kernel_frames(sample)[i] - 1).name,
			    function))
			return true;
	return false;
}

TEST(a_system_call_has_its_kernel_stack_over_its_caller)
{
	struct session *s = RUN(.this_cpu = true);
	GPtrArray *samples = spin_samples(s, PARAMETER("task"));
	const struct sprof_sample *sample;

	for_each_record(sample, samples) {
		ASSERT_EQ(getpid(), sample->tid);
		ASSERT_EQ(SPROF_SAMPLE_KERNEL,
			  sample->flags & ~SPROF_SAMPLE_OLD_MAPS);
		ASSERT_TRUE(passes_through(s, sample, "vfs_write"));
		ASSERT_GT(sample->nr_user, 0);
	}
}

TEST(softirq_work_is_marked)
{
	struct session *s = RUN(.this_cpu = true);
	GPtrArray *samples = spin_samples(s, PARAMETER("softirq"));
	const struct sprof_sample *sample;

	for_each_record(sample, samples) {
		ASSERT_TRUE(sample->flags & SPROF_SAMPLE_SOFTIRQ);
		/* A kernel thread has no user stack. */
		if (g_str_has_prefix(sample->comm, "ksoftirqd"))
			ASSERT_TRUE(sample->end == SPROF_END_NONE &&
				    !sample->nr_user);
	}
}

TEST_HARNESS_MAIN
