// SPDX-License-Identifier: GPL-2.0
#include "record/coverage.h"

#include "cover/plan.h"
#include "elf/sort.h"
#include "record/kernel.h"

/* Fewer are probed before anybody wonders. */
#define MANY_BLOCKS 500

/* What is known of one of the plan's blocks. */
struct verdict {
	uint32_t first_site;
	uint8_t nr_sites;
	uint8_t state;
	uint8_t doubt;
};

struct coverage {
	struct device *device;
	bool selective; /* only some processes count */
	struct plan *plan;
	struct verdict *verdicts;
	GHashTable *build_ids; /* by module, as they were when probed */

	struct sprof_coverage query;
	uint8_t *states; /* of the sites */

	uint32_t *rows; /* of the functions, in @segment; NULL at first */
	uint32_t segment;
};

static const struct planned *function_at(const struct plan *plan, guint index)
{
	return &g_array_index(plan->functions, struct planned, index);
}

static const struct block *block_at(const struct plan *plan, guint index)
{
	return &g_array_index(plan->blocks, struct block, index);
}

static G_GNUC_PRINTF(2, 3) void warn(struct coverage *coverage,
				     const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	g_ptr_array_add(coverage->device->warnings,
			(char *)g_intern_string(text));
}

static uint32_t measure(void *context, uint64_t address)
{
	const struct device *device = context;
	struct sprof_ksym symbol = { sizeof(symbol), .address = address };

	if (ioctl(device->fd, SPROF_IOC_KSYM, &symbol) ||
	    symbol.start != address)
		return 0;
	return symbol.length;
}

/* The module wants them by address. Each block gets as many spares as fit. */
static GArray *list_sites(struct coverage *coverage)
{
	const struct plan *plan = coverage->plan;
	uint32_t share = coverage->device->info.max_cover_sites /
			 MAX(plan->blocks->len, 1);
	GArray *sites = g_array_new(false, false, sizeof(struct sprof_site));

	for (guint i = 0; i < plan->blocks->len; i++) {
		const struct block *block = block_at(plan, i);

		coverage->verdicts[i].nr_sites = MIN(block->nr_sites, share);
		for (guint n = 0; n < coverage->verdicts[i].nr_sites; n++) {
			struct sprof_site site = {
				.place = block->sites[n],
				.flags = n ? SPROF_SITE_SPARE : 0,
			};

			g_array_append_val(sites, site);
		}
	}
	sort_by_key(sites);
	for (guint i = 0; i < plan->blocks->len; i++)
		coverage->verdicts[i].first_site =
			array_rank(sites, block_at(plan, i)->sites[0]) - 1;
	return sites;
}

static bool place_probes(struct coverage *coverage, GError **error)
{
	g_autoptr(GArray) sites = list_sites(coverage);
	struct sprof_source source = {
		.size = sizeof(source),
		.type = SPROF_SOURCE_COVER,
		.sites = (uintptr_t)sites->data,
		.nr_sites = sites->len,
	};
	int number;

	if (!sites->len)
		return fail(
			error,
			"no block of these functions can be probed, perhaps because they are being probed already; see 'profile status' and /sys/kernel/debug/kprobes/list");
	number = ioctl(coverage->device->fd, SPROF_IOC_SOURCE, &source);
	if (number < 0 && errno == ENODEV)
		return fail(
			error,
			"kprobes are switched off; write 1 to /sys/kernel/debug/kprobes/enabled and /proc/sys/kernel/ftrace_enabled");
	if (number < 0 && errno == EBUSY)
		return fail(
			error,
			"--cover and -e kprobe: are not safe at the same time, even in two recordings; make one after the other");
	if (number < 0)
		return fail_errno(error, "cannot place the probes of --cover");
	coverage->states = g_malloc(sites->len);
	coverage->query = (struct sprof_coverage){
		.size = sizeof(coverage->query),
		.source = number,
		.nr_sites = sites->len,
		.states = (uintptr_t)coverage->states,
	};
	return true;
}

static bool prepare(struct coverage *coverage,
		    const struct record_config *config, GError **error)
{
	struct plan_request request = {
		.patterns = config->cover,
		.max_blocks = coverage->device->info.max_cover_sites / 2,
		.kallsyms = KALLSYMS_PATH,
		.kcore = KCORE_PATH,
		.measure = measure,
		.context = coverage->device,
	};
	const struct plan *plan;

	if (!(coverage->device->info.features & SPROF_FEATURE_COVER))
		return fail(
			error,
			"this kernel or module cannot do --cover; it needs CONFIG_KPROBES");
	plan = coverage->plan = plan_create(&request, error);
	if (!plan)
		return false;
	coverage->verdicts = g_new0(struct verdict, plan->blocks->len);
	for (guint i = 0; i < plan->functions->len; i++) {
		const char *module = function_at(plan, i)->module;

		if (!g_hash_table_contains(coverage->build_ids, module))
			g_hash_table_insert(coverage->build_ids, (char *)module,
					    kernel_build_id(module));
	}
	if (plan->nr_undecoded)
		warn(coverage,
		     "the code of %u of the functions cannot be read, most likely because they were being probed already; their coverage is unknown",
		     plan->nr_undecoded);
	if (plan->blocks->len >= MANY_BLOCKS)
		config->tell("placing probes on %u blocks...",
			     plan->blocks->len);
	return place_probes(coverage, error);
}

struct coverage *coverage_create(struct device *device,
				 const struct record_config *config,
				 GError **error)
{
	struct coverage *coverage = g_new0(struct coverage, 1);

	coverage->device = device;
	coverage->selective = config->pids->len || config->cgroup;
	coverage->build_ids = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (prepare(coverage, config, error))
		return coverage;
	coverage_destroy(coverage);
	return NULL;
}

void coverage_destroy(struct coverage *coverage)
{
	if (!coverage)
		return;
	plan_destroy(coverage->plan);
	g_hash_table_unref(coverage->build_ids);
	g_free(coverage->verdicts);
	g_free(coverage->states);
	g_free(coverage->rows);
	g_free(coverage);
}

static void write_block(const struct coverage *coverage,
			struct prof_writer *writer, guint function, guint index)
{
	const struct block *block = block_at(coverage->plan, index);
	struct prof_basic_block row = {
		.covered = coverage->rows[function],
		.offset = block->address -
			  function_at(coverage->plan, function)->address,
		.size = block->size,
		.state = coverage->verdicts[index].state,
		.doubt = coverage->verdicts[index].doubt,
	};

	prof_add_basic_block(writer, &row);
}

static void write_function(struct coverage *coverage,
			   struct prof_writer *writer, guint index,
			   uint32_t object)
{
	const struct planned *planned = function_at(coverage->plan, index);
	struct prof_function function = { object, planned->size,
					  .name = planned->name };
	struct prof_covered covered = {
		.function = prof_add_function(writer, &function),
		.owner = planned->owner ? coverage->rows[planned->owner - 1] :
					  0,
		.namesakes = planned->namesakes,
		.rank = planned->rank,
	};

	coverage->rows[index] = prof_add_covered(writer, &covered);
	for (guint i = 0; i < planned->nr_blocks; i++)
		write_block(coverage, writer, index, planned->first_block + i);
	for (guint i = 0; i < planned->nr_instructions; i++) {
		struct prof_instruction row = g_array_index(
			coverage->plan->instructions, struct prof_instruction,
			planned->first_instruction + i);

		row.covered = coverage->rows[index];
		prof_add_instruction(writer, &row);
	}
}

static void write_all(struct coverage *coverage, struct prof_writer *writer)
{
	const struct plan *plan = coverage->plan;
	const char *module = NULL;
	uint32_t object = 0;

	coverage->segment = prof_writer_segment(writer);
	coverage->rows =
		g_renew(uint32_t, coverage->rows, plan->functions->len);
	for (guint i = 0; i < plan->functions->len; i++) {
		if (module != function_at(plan, i)->module) {
			module = function_at(plan, i)->module;
			object = kernel_add_object(
				writer, module,
				g_hash_table_lookup(coverage->build_ids,
						    module));
		}
		write_function(coverage, writer, i, object);
	}
}

/* The state of the site that stands for a block. */
static uint8_t site_state(const struct coverage *coverage,
			  const struct verdict *verdict)
{
	for (guint n = 0; n < verdict->nr_sites; n++) {
		uint8_t state = coverage->states[verdict->first_site + n];

		if (state != SPROF_COVER_REFUSED)
			return state;
	}
	return SPROF_COVER_REFUSED;
}

static struct verdict judge(const struct coverage *coverage, guint index,
			    bool reloaded)
{
	const struct block *block = block_at(coverage->plan, index);
	struct verdict verdict = coverage->verdicts[index];
	uint8_t state = site_state(coverage, &verdict);

	verdict.state = PROF_BLOCK_UNKNOWN;
	verdict.doubt = PROF_DOUBT_NONE;
	if (state == SPROF_COVER_RUN)
		verdict.state = PROF_BLOCK_RUN;
	else if (state == SPROF_COVER_NOT_RUN ||
		 (state == SPROF_COVER_GONE && !reloaded))
		verdict.state = PROF_BLOCK_NOT_RUN;
	else if (state == SPROF_COVER_GONE)
		verdict.doubt = PROF_DOUBT_UNLOADED;
	else if (block->leads_on &&
		 coverage->verdicts[index + 1].state == PROF_BLOCK_RUN)
		verdict.state = PROF_BLOCK_RUN;
	else if (block->undecoded)
		verdict.doubt = PROF_DOUBT_UNDECODED;
	else
		verdict.doubt = state == SPROF_COVER_REFUSED ?
					PROF_DOUBT_REFUSED :
					PROF_DOUBT_MISSED;
	return verdict;
}

/* Backwards, since a block that cannot be probed may be vouched for by the next. */
static void update_function(struct coverage *coverage,
			    struct prof_writer *writer, guint index,
			    bool reloaded)
{
	const struct planned *function = function_at(coverage->plan, index);

	for (guint i = function->first_block + function->nr_blocks;
	     i-- > function->first_block;) {
		struct verdict verdict = judge(coverage, i, reloaded);

		if (verdict.state <= coverage->verdicts[i].state)
			continue;
		coverage->verdicts[i] = verdict;
		if (writer)
			write_block(coverage, writer, index, i);
	}
}

bool coverage_update(struct coverage *coverage, struct prof_writer *writer,
		     GHashTable *loaded, GError **error)
{
	bool fresh = !coverage->rows ||
		     coverage->segment != prof_writer_segment(writer);

	if (ioctl(coverage->device->fd, SPROF_IOC_COVERAGE, &coverage->query))
		return fail_errno(error, "cannot read which blocks have run");
	for (guint i = 0; i < coverage->plan->functions->len; i++)
		update_function(
			coverage, fresh ? NULL : writer, i,
			g_hash_table_contains(
				loaded,
				function_at(coverage->plan, i)->module));
	if (fresh)
		write_all(coverage, writer);
	return true;
}

json_t *coverage_status(const struct coverage *coverage)
{
	const struct plan *plan = coverage->plan;
	int counts[PROF_BLOCK_RUN + 1] = {};

	for (guint i = 0; i < plan->blocks->len; i++)
		counts[coverage->verdicts[i].state]++;
	return json_pack("{si si si si sb}", "functions", plan->nr_functions,
			 "blocks", plan->blocks->len, "run",
			 counts[PROF_BLOCK_RUN], "unknown",
			 counts[PROF_BLOCK_UNKNOWN], "selective",
			 coverage->selective);
}
