// SPDX-License-Identifier: GPL-2.0
#include "record/kcov/kcov.h"

#include "record/kcov/plan.h"
#include "record/resolve/kernel_symbols.h"

/* From this many blocks, placing the probes is slow enough to announce. */
#define MANY_BLOCKS 500

/* What is known of one of the plan's blocks. */
struct block_status {
	uint32_t first_site;
	uint8_t nr_sites;
	uint8_t state;
	uint8_t reason; /* why the state is unknown: PROF_DOUBT_* */
};

struct kcov {
	struct capture *capture;
	bool selective; /* only some processes count */
	struct plan *plan;
	struct block_status *statuses;
	GHashTable *build_ids; /* by module, as they were when probed */

	struct sprof_coverage query;
	uint8_t *states; /* of the sites */

	uint32_t *rows; /* each function's row in @segment; NULL at first */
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

static uint32_t measure(void *context, uint64_t address)
{
	struct capture *capture = context;
	struct sprof_ksym symbol = { sizeof(symbol), .address = address };

	if (capture->ops->name_address(capture, &symbol) ||
	    symbol.start != address)
		return 0;
	return symbol.length;
}

/* Lists the probe sites by address, with as many fallbacks for each block as fit. */
static GArray *list_sites(struct kcov *kcov)
{
	const struct plan *plan = kcov->plan;
	uint32_t share =
		kcov->capture->info.max_cover_sites / MAX(plan->blocks->len, 1);
	GArray *sites = g_array_new(false, false, sizeof(struct sprof_site));

	for (guint i = 0; i < plan->blocks->len; i++) {
		const struct block *block = block_at(plan, i);

		kcov->statuses[i].nr_sites = MIN(block->nr_sites, share);
		for (guint n = 0; n < kcov->statuses[i].nr_sites; n++) {
			struct sprof_site site = {
				.place = block->sites[n],
				.flags = n ? SPROF_SITE_SPARE : 0,
			};

			g_array_append_val(sites, site);
		}
	}
	sort_by_key(sites);
	for (guint i = 0; i < plan->blocks->len; i++)
		kcov->statuses[i].first_site =
			array_rank(sites, block_at(plan, i)->sites[0]) - 1;
	return sites;
}

static bool place_probes(struct kcov *kcov, GError **error)
{
	g_autoptr(GArray) sites = list_sites(kcov);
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
	number = kcov->capture->ops->add_source(kcov->capture, &source);
	if (number == -ENODEV)
		return fail(
			error,
			"kprobes are switched off; write 1 to /sys/kernel/debug/kprobes/enabled and /proc/sys/kernel/ftrace_enabled");
	if (number == -EBUSY)
		return fail(
			error,
			"--cover and -e kprobe: are not safe at the same time, even in two recordings; make one after the other");
	if (number < 0)
		return fail_code(error, -number,
				 "cannot place the probes of --cover");
	kcov->states = g_malloc(sites->len);
	kcov->query = (struct sprof_coverage){
		.size = sizeof(kcov->query),
		.source = number,
		.nr_sites = sites->len,
		.states = (uintptr_t)kcov->states,
	};
	return true;
}

static bool prepare(struct kcov *kcov, const struct record_config *config,
		    GError **error)
{
	struct plan_request request = {
		.patterns = config->cover,
		.max_blocks = kcov->capture->info.max_cover_sites / 2,
		.kallsyms = KALLSYMS_PATH,
		.kcore = KCORE_PATH,
		.measure = measure,
		.context = kcov->capture,
	};
	const struct plan *plan;

	if (!(kcov->capture->info.features & SPROF_FEATURE_COVER))
		return fail(
			error,
			"this kernel or module cannot do --cover; it needs CONFIG_KPROBES");
	plan = kcov->plan = plan_create(&request, error);
	if (!plan)
		return false;
	kcov->statuses = g_new0(struct block_status, plan->blocks->len);
	for_each_item(const struct planned, function, plan->functions)
		if (!g_hash_table_contains(kcov->build_ids, function->module))
			g_hash_table_insert(kcov->build_ids,
					    (char *)function->module,
					    kernel_build_id(function->module));
	if (plan->nr_undecoded)
		capture_warn(
			kcov->capture,
			"the code of %u of the functions cannot be read, most likely because they were being probed already; their coverage is unknown",
			plan->nr_undecoded);
	if (plan->blocks->len >= MANY_BLOCKS)
		config->tell("placing probes on %u blocks...",
			     plan->blocks->len);
	return place_probes(kcov, error);
}

struct kcov *kcov_create(struct capture *capture,
			 const struct record_config *config, GError **error)
{
	struct kcov *kcov = g_new0(struct kcov, 1);

	kcov->capture = capture;
	kcov->selective = config->pids->len || config->cgroup;
	kcov->build_ids = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (prepare(kcov, config, error))
		return kcov;
	kcov_destroy(kcov);
	return NULL;
}

void kcov_destroy(struct kcov *kcov)
{
	if (!kcov)
		return;
	plan_destroy(kcov->plan);
	g_hash_table_unref(kcov->build_ids);
	g_free(kcov->statuses);
	g_free(kcov->states);
	g_free(kcov->rows);
	g_free(kcov);
}

static void write_block(const struct kcov *kcov, struct prof_writer *writer,
			guint function, guint index)
{
	const struct block *block = block_at(kcov->plan, index);
	struct prof_basic_block row = {
		.covered = kcov->rows[function],
		.offset = block->address -
			  function_at(kcov->plan, function)->address,
		.size = block->size,
		.state = kcov->statuses[index].state,
		.doubt = kcov->statuses[index].reason,
	};

	prof_add_basic_block(writer, &row);
}

static void write_function(struct kcov *kcov, struct prof_writer *writer,
			   guint index, uint32_t object)
{
	const struct planned *planned = function_at(kcov->plan, index);
	struct prof_function function = { object, planned->size,
					  .name = planned->name };
	struct prof_covered covered = {
		.function = prof_add_function(writer, &function),
		.owner = planned->owner ? kcov->rows[planned->owner - 1] : 0,
		.namesakes = planned->namesakes,
		.rank = planned->rank,
	};

	kcov->rows[index] = prof_add_covered(writer, &covered);
	for (guint i = 0; i < planned->nr_blocks; i++)
		write_block(kcov, writer, index, planned->first_block + i);
	for (guint i = 0; i < planned->nr_instructions; i++) {
		struct prof_instruction row = g_array_index(
			kcov->plan->instructions, struct prof_instruction,
			planned->first_instruction + i);

		row.covered = kcov->rows[index];
		prof_add_instruction(writer, &row);
	}
}

static void write_all(struct kcov *kcov, struct prof_writer *writer)
{
	const struct plan *plan = kcov->plan;
	const char *module = NULL;
	uint32_t object = 0;

	kcov->segment = prof_writer_segment(writer);
	kcov->rows = g_renew(uint32_t, kcov->rows, plan->functions->len);
	for (guint i = 0; i < plan->functions->len; i++) {
		if (module != function_at(plan, i)->module) {
			module = function_at(plan, i)->module;
			object = kernel_add_object(
				writer, module,
				g_hash_table_lookup(kcov->build_ids, module));
		}
		write_function(kcov, writer, i, object);
	}
}

/* The state of the first of a block's sites that the module did not refuse. */
static uint8_t site_state(const struct kcov *kcov,
			  const struct block_status *status)
{
	for (guint n = 0; n < status->nr_sites; n++) {
		uint8_t state = kcov->states[status->first_site + n];

		if (state != SPROF_COVER_REFUSED)
			return state;
	}
	return SPROF_COVER_REFUSED;
}

static struct block_status read_status(const struct kcov *kcov, guint index,
				       bool reloaded)
{
	const struct block *block = block_at(kcov->plan, index);
	struct block_status status = kcov->statuses[index];
	uint8_t state = site_state(kcov, &status);

	status.state = PROF_BLOCK_UNKNOWN;
	status.reason = PROF_DOUBT_NONE;
	if (state == SPROF_COVER_RUN)
		status.state = PROF_BLOCK_RUN;
	else if (state == SPROF_COVER_NOT_RUN ||
		 (state == SPROF_COVER_GONE && !reloaded))
		status.state = PROF_BLOCK_NOT_RUN;
	else if (state == SPROF_COVER_GONE)
		status.reason = PROF_DOUBT_UNLOADED;
	else if (block->dominates_next &&
		 kcov->statuses[index + 1].state == PROF_BLOCK_RUN)
		status.state = PROF_BLOCK_RUN;
	else if (block->undecoded)
		status.reason = PROF_DOUBT_UNDECODED;
	else
		status.reason = state == SPROF_COVER_REFUSED ?
					PROF_DOUBT_REFUSED :
					PROF_DOUBT_MISSED;
	return status;
}

/* Goes backwards, because an unprobed block has run if the block it dominates has. */
static void update_function(struct kcov *kcov, struct prof_writer *writer,
			    guint index, bool reloaded)
{
	const struct planned *function = function_at(kcov->plan, index);

	for (guint i = function->first_block + function->nr_blocks;
	     i-- > function->first_block;) {
		struct block_status status = read_status(kcov, i, reloaded);

		if (status.state <= kcov->statuses[i].state)
			continue;
		kcov->statuses[i] = status;
		if (writer)
			write_block(kcov, writer, index, i);
	}
}

bool kcov_update(struct kcov *kcov, struct prof_writer *writer,
		 GHashTable *loaded, GError **error)
{
	bool fresh = !kcov->rows ||
		     kcov->segment != prof_writer_segment(writer);
	int result =
		kcov->capture->ops->read_coverage(kcov->capture, &kcov->query);

	if (result)
		return fail_code(error, -result,
				 "cannot read which blocks have run");
	for (guint i = 0; i < kcov->plan->functions->len; i++)
		update_function(kcov, fresh ? NULL : writer, i,
				g_hash_table_contains(
					loaded,
					function_at(kcov->plan, i)->module));
	if (fresh)
		write_all(kcov, writer);
	return true;
}

json_t *kcov_status(const struct kcov *kcov)
{
	const struct plan *plan = kcov->plan;
	int counts[PROF_BLOCK_RUN + 1] = {};

	for (guint i = 0; i < plan->blocks->len; i++)
		counts[kcov->statuses[i].state]++;
	return json_pack("{si si si si sb}", "functions", plan->nr_functions,
			 "blocks", plan->blocks->len, "run",
			 counts[PROF_BLOCK_RUN], "unknown",
			 counts[PROF_BLOCK_UNKNOWN], "selective",
			 kcov->selective);
}
