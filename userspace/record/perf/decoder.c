// SPDX-License-Identifier: GPL-2.0
#include "record/perf/decoder.h"

#include <sprof/unwind.h>
#include <sys/mman.h>

#include "record/perf/state.h"
#include "record/perf/switches.h"

#define WORD sizeof(uint64_t)
#define PC_REG SPROF_NR_REGS
#define NO_REG UINT8_MAX

/* From perf's number of a register to DWARF's. */
static unsigned int dwarf_number(unsigned int reg)
{
#ifdef __x86_64__
	static const uint8_t low[] = { 0, 3, 2, 1, 4, 5, 6, 7, PC_REG };

	if (reg < sizeof(low))
		return low[reg];
	return reg >= 16 && reg < 24 ? reg - 8 : NO_REG;
#else
	return reg <= PC_REG ? reg : NO_REG;
#endif
}

static void take_regs(struct sprof_regs *regs, uint64_t mask,
		      const struct perf_fields *fields)
{
	struct cursor values = fields->regs;

	for (; mask && cursor_left(&values); mask &= mask - 1) {
		unsigned int reg = dwarf_number(__builtin_ctzll(mask));
		uint64_t value = cursor_uint(&values, WORD);

		if (reg == PC_REG) {
			regs->pc = value;
		} else if (reg != NO_REG) {
			regs->r[reg] = value;
			regs->valid |= 1U << reg;
		}
	}
	if (fields->abi == PERF_SAMPLE_REGS_ABI_32)
		regs->flags = SPROF_REGS_COMPAT;
}

/* A chain is a series of contexts, each a marker and its addresses. */
static void split_chain(struct cursor chain, struct stacks *stacks)
{
	struct cursor *part = NULL;

	while (cursor_left(&chain)) {
		uint64_t word = cursor_uint(&chain, WORD);

		if (word < (uint64_t)PERF_CONTEXT_MAX) {
			if (part)
				part->end = chain.at;
			continue;
		}
		part = word == (uint64_t)PERF_CONTEXT_KERNEL ? &stacks->kernel :
		       word == (uint64_t)PERF_CONTEXT_USER   ? &stacks->chain :
							       NULL;
		if (part)
			*part = cursor_over(chain.at, 0);
	}
}

/* Chooses the best user stack that the sample has. */
static void choose_user_stack(const struct perf_event_attr *attr,
			      const struct perf_fields *fields,
			      struct stacks *stacks)
{
	bool in_kernel = stacks->flags & SPROF_SAMPLE_KERNEL;
	bool asked_chain = attr->sample_type & PERF_SAMPLE_CALLCHAIN &&
			   !attr->exclude_callchain_user;
	bool asked_copy = attr->sample_type & PERF_SAMPLE_STACK_USER;
	struct sprof_regs regs = {};

	take_regs(&regs, attr->sample_regs_user, fields);
	if (regs.pc && sprof_has_reg(&regs, SPROF_REG_SP) &&
	    cursor_left(&fields->stack)) {
		stacks->regs = regs;
		stacks->stack = fields->stack;
		stacks->chain = (struct cursor){};
		stacks->end = SPROF_END_COPY;
	} else if (cursor_left(&stacks->chain)) {
		stacks->end = SPROF_END_CHAIN;
	} else if (in_kernel && (asked_chain || asked_copy)) {
		/* A kernel thread, or a process whose memory exec or exit has taken. */
		stacks->end = SPROF_END_NONE;
	} else {
		stacks->regs.pc = in_kernel ? regs.pc : fields->ip;
		stacks->end = asked_copy ? SPROF_END_UNREADABLE :
					   SPROF_END_ABSENT;
	}
}

static void find_stacks(const struct perf_event_attr *attr,
			const struct perf_fields *fields, uint16_t misc,
			struct stacks *stacks)
{
	unsigned int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	split_chain(fields->chain, stacks);
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		stacks->flags = SPROF_SAMPLE_KERNEL | SPROF_SAMPLE_GUEST;
	else if (mode != PERF_RECORD_MISC_USER)
		stacks->flags = SPROF_SAMPLE_KERNEL;
	if (stacks->flags == SPROF_SAMPLE_KERNEL &&
	    !cursor_left(&stacks->kernel)) {
		stacks->kernel = cursor_over(&fields->ip, WORD);
		stacks->flags |= SPROF_SAMPLE_KERNEL_CUT;
	}
	choose_user_stack(attr, fields, stacks);
}

/* At a rate, the period is the kernel's choice, and only samples tell of it. */
static uint64_t usual_weight(const struct decoder *d,
			     const struct perf_stream *stream)
{
	return stream->attr.freq ? d->last_weight[stream->source] ?: 1 :
				   stream->attr.sample_period;
}

/* Threads outside the PID namespace are 0 too, but most of them have a user stack. */
static bool is_idle(const struct perf_event_attr *attr,
		    const struct perf_fields *fields,
		    const struct stacks *stacks)
{
	return attr->sample_type & PERF_SAMPLE_TID && !fields->tid &&
	       stacks->flags & SPROF_SAMPLE_KERNEL && !stacks->regs.pc &&
	       !cursor_left(&stacks->chain) &&
	       attr->type == PERF_TYPE_SOFTWARE &&
	       attr->config == PERF_COUNT_SW_CPU_CLOCK;
}

static bool is_in_softirq(const struct decoder *d, struct cursor chain)
{
	while (d->config.softirqs.length && cursor_left(&chain))
		if (cursor_uint(&chain, WORD) - d->config.softirqs.start <
		    d->config.softirqs.length)
			return true;
	return false;
}

/* No record names the idle tasks. */
static void name_idle_task(struct sprof_sample *sample)
{
	char name[COMM_BYTES] = "";

	g_snprintf(name, sizeof(name), "swapper/%u", sample->cpu);
	memcpy(sample->comm, name, sizeof(name));
	memcpy(sample->process, name, sizeof(name));
}

static void add_sample(struct decoder *d, const struct perf_stream *stream,
		       const struct perf_fields *fields, uint16_t misc)
{
	struct sprof_tally *tally =
		decoder_tally(d, fields->cpu, stream->source);
	uint64_t weight = fields->period ?: usual_weight(d, stream), late;
	struct sprof_sample *sample;
	struct stacks stacks = {};
	struct thread *thread = NULL;
	bool idle;

	find_stacks(&stream->attr, fields, misc, &stacks);
	d->last_weight[stream->source] = weight;
	idle = is_idle(&stream->attr, fields, &stacks);
	if (!stream->of_waits && is_in_softirq(d, stacks.kernel))
		stacks.flags |= SPROF_SAMPLE_SOFTIRQ;
	if (!idle || stacks.flags & SPROF_SAMPLE_SOFTIRQ) {
		thread = thread_look_up(d, fields->pid, fields->tid);
		thread->cgroup = fields->cgroup ?: thread->cgroup;
	}
	if (thread && stream->of_waits) {
		switches_add_stacks(d, thread, &stacks, fields->time);
		return;
	}
	late = switches_add_sample(d, thread, stream->source, fields);
	tally->late += late;
	weight += late * weight;
	if (!thread) {
		tally->idle++;
		tally->idle_weight += weight;
		return;
	}
	sample = emit_sample(d, thread, SPROF_RECORD_SAMPLE, &stacks);
	sample->time = fields->time;
	sample->weight = weight;
	sample->cpu = fields->cpu;
	sample->source = stream->source;
	if (idle)
		name_idle_task(sample);
	tally->taken++;
}

/* As in the module, code in a shared mapping may change, and so counts as generated. */
static bool has_file(const struct perf_mmap *mmap)
{
	static const char *const anonymous[] = { "//anon", "/dev/zero",
						 "/anon_hugepage", "/SYSV" };
	const char *path = mmap->file.path;

	/* A 32-bit process has another vDSO than the recorder's. */
	if (!strcmp(path, PERF_VDSO))
		return mmap->start > UINT32_MAX;
	for (size_t i = 0; i < G_N_ELEMENTS(anonymous); i++)
		if (g_str_has_prefix(path, anonymous[i]))
			return false;
	return *path == '/' && !(mmap->flags & MAP_SHARED);
}

void decoder_map(struct decoder *d, const struct perf_mmap *mmap)
{
	struct mapping mapping = { mmap->start, mmap->start + mmap->length,
				   mmap->offset, NULL };
	struct process *process =
		g_hash_table_lookup(d->processes, GUINT_TO_POINTER(mmap->pid));
	struct perf_file like = mmap->file;

	if (!(mmap->prot & PROT_EXEC) || mapping.end <= mapping.start)
		return;
	process = process ?: thread_get(d, mmap->pid, mmap->pid)->process;
	if (has_file(mmap)) {
		if (*like.path != '/')
			mapping.offset = 0;
		else if (d->config.hooks.version)
			like.version = d->config.hooks.version(
				d->config.context, &like, mmap->pid,
				mmap->time);
		mapping.file = spaces_get_file(&d->spaces, &like);
	}
	if (!space_map(&d->spaces, &process->space, &mapping))
		d->counts.mappings_missed++;
	spaces_put_file(&d->spaces, mapping.file);
}

static void take_identity(struct cursor *c, uint16_t misc,
			  struct perf_file *file)
{
	const uint8_t *bytes;

	if (!(misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
		file->major = cursor_uint(c, sizeof(file->major));
		file->minor = cursor_uint(c, sizeof(file->minor));
		file->inode = cursor_uint(c, WORD);
		file->generation = cursor_uint(c, WORD);
		return;
	}
	bytes = cursor_take(c, 4 + PERF_BUILD_ID_BYTES);
	if (!bytes)
		return;
	file->build_id_size = MIN(*bytes, PERF_BUILD_ID_BYTES);
	memcpy(file->build_id, bytes + 4, file->build_id_size);
}

bool decoder_parse_mmap(struct perf_fields *fields,
			struct perf_event_header header, struct perf_mmap *mmap)
{
	struct cursor *c = &fields->body;

	*mmap = (struct perf_mmap){ .time = fields->time };
	mmap->pid = cursor_uint(c, sizeof(mmap->pid));
	fields->tid = cursor_uint(c, sizeof(fields->tid));
	mmap->start = cursor_uint(c, WORD);
	mmap->length = cursor_uint(c, WORD);
	mmap->offset = cursor_uint(c, WORD);
	if (header.type == PERF_RECORD_MMAP2) {
		take_identity(c, header.misc, &mmap->file);
		cursor_take(c, sizeof(mmap->prot));
		mmap->flags = cursor_uint(c, sizeof(mmap->flags));
	}
	mmap->prot = header.misc & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC;
	mmap->file.path = cursor_string(c);
	return !c->bad;
}

static bool add_mmap(struct decoder *d, struct perf_fields *fields,
		     struct perf_event_header header)
{
	struct perf_mmap mmap;

	if (!decoder_parse_mmap(fields, header, &mmap))
		return false;
	/* The kernel's own mappings are for whoever names its addresses. */
	if ((header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
	    PERF_RECORD_MISC_USER) {
		thread_look_up(d, mmap.pid, fields->tid);
		decoder_map(d, &mmap);
	}
	return true;
}

void decoder_lose(struct decoder *d, const struct perf_stream *stream,
		  uint32_t cpu, uint64_t count)
{
	struct sprof_tally *tally = decoder_tally(d, cpu, stream->source);

	tally->taken += count;
	tally->lost += count;
	tally->lost_weight += count * usual_weight(d, stream);
}

static bool add_loss(struct decoder *d, const struct perf_stream *stream,
		     struct perf_fields *fields, uint32_t type)
{
	uint64_t count;

	if (type == PERF_RECORD_LOST)
		cursor_take(&fields->body, WORD);
	count = cursor_uint(&fields->body, WORD);
	decoder_lose(d, stream, fields->cpu, count);
	return !fields->body.bad;
}

static bool add_cgroup(struct decoder *d, struct cursor *c)
{
	uint64_t id = cursor_uint(c, WORD);
	const char *path = cursor_string(c);

	if (!c->bad)
		emit_cgroup(d, id, path);
	return !c->bad;
}

static bool dispatch(struct decoder *d, const struct perf_stream *stream,
		     struct perf_event_header header,
		     struct perf_fields *fields)
{
	switch (header.type) {
	case PERF_RECORD_SAMPLE:
		add_sample(d, stream, fields, header.misc);
		return true;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return add_mmap(d, fields, header);
	case PERF_RECORD_COMM:
		return threads_add_comm(d, fields, header.misc);
	case PERF_RECORD_FORK:
		return threads_add_fork(d, fields, header.misc);
	case PERF_RECORD_EXIT:
		return threads_add_exit(d, fields);
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		return add_loss(d, stream, fields, header.type);
	case PERF_RECORD_THROTTLE:
		decoder_tally(d, fields->cpu, stream->source)->throttled++;
		switches_throttled(d, stream->source, fields);
		return true;
	case PERF_RECORD_UNTHROTTLE:
		return true;
	case PERF_RECORD_CGROUP:
		return add_cgroup(d, &fields->body);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (!d->switches)
			break;
		switches_add(d, fields, header.misc);
		return true;
	}
	d->counts.ignored++;
	return true;
}

bool decoder_add(struct decoder *d, const struct perf_stream *stream,
		 const void *record)
{
	struct perf_fields fields;
	bool sound = perf_parse(&stream->attr, record, &fields);

	/* perf gives the records that it makes up a CPU of -1. */
	if (fields.cpu == UINT32_MAX)
		fields.cpu = 0;
	sound = sound && fields.cpu < d->config.nr_cpus &&
		dispatch(d, stream, perf_header(record), &fields);
	d->counts.malformed += !sound;
	return sound;
}

void decoder_add_args(struct decoder *d, const struct sprof_task *task,
		      const char *args, size_t length)
{
	struct sprof_args_record *record;

	length = MIN(length, SPROF_ARGS_BYTES);
	record = emit_record(d, SPROF_RECORD_ARGS, sizeof(*record), length);
	record->task = *task;
	record->length = length;
	memcpy(record + 1, args, length);
}

size_t decoder_pending(const struct decoder *d)
{
	return d->out->len;
}

size_t decoder_read(struct decoder *d, void *buffer, size_t size)
{
	size_t taken = 0;

	while (taken < d->out->len) {
		const struct sprof_record *next =
			(void *)(d->out->data + taken);

		if (next->size > size - taken)
			break;
		taken += next->size;
	}
	if (taken) {
		memcpy(buffer, d->out->data, taken);
		g_byte_array_remove_range(d->out, 0, taken);
	}
	return taken;
}

void decoder_stats(const struct decoder *d, struct sprof_stats *stats)
{
	size_t all = (size_t)d->config.nr_cpus * d->config.nr_sources;
	struct sprof_tally *out = (void *)stats->tallies;
	uint32_t count = 0;

	for (size_t i = 0; i < all; i++) {
		struct sprof_tally tally = d->tallies[i];

		if (!tally.taken && !tally.idle && !tally.unsampled &&
		    !tally.throttled && !tally.failures && !tally.lost_weight)
			continue;
		tally.cpu = i / d->config.nr_sources;
		tally.source = i % d->config.nr_sources;
		if (count < stats->nr_tallies)
			out[count] = tally;
		count++;
	}
	stats->nr_tallies = count;
	stats->objects_missed = d->counts.mappings_missed;
}

const struct decoder_counts *decoder_counts(const struct decoder *d)
{
	return &d->counts;
}

const struct perf_file *decoder_file(const struct decoder *d, uint32_t object)
{
	return g_hash_table_lookup(d->objects, GUINT_TO_POINTER(object));
}

static gboolean drop_object(void *id, void *value, void *context)
{
	struct decoder *d = context;
	struct perf_file *file = value;

	file->object = 0;
	spaces_put_file(&d->spaces, file);
	d->epoch++;
	return true;
}

void decoder_forget(struct decoder *d, uint32_t object)
{
	void *file;

	if (g_hash_table_steal_extended(d->objects, GUINT_TO_POINTER(object),
					NULL, &file))
		drop_object(NULL, file, d);
}

struct decoder *decoder_create(const struct decoder_config *config)
{
	struct decoder *d = g_new0(struct decoder, 1);

	d->config = *config;
	d->tallies = g_new0(struct sprof_tally,
			    (size_t)config->nr_cpus * config->nr_sources);
	d->last_weight = g_new0(uint64_t, config->nr_sources);
	d->frames = g_new(uint64_t, config->depth);
	d->out = g_byte_array_new();
	d->objects = g_hash_table_new(NULL, NULL);
	d->cgroups = g_hash_table_new(NULL, NULL);
	d->labels = g_ptr_array_new_with_free_func(g_free);
	spaces_init(&d->spaces);
	threads_init(d);
	return d;
}

void decoder_destroy(struct decoder *d)
{
	if (!d)
		return;
	threads_deinit(d);
	switches_destroy(d);
	g_queue_clear_full(&d->held_waits, g_free);
	g_hash_table_foreach_remove(d->objects, drop_object, d);
	spaces_deinit(&d->spaces);
	g_ptr_array_unref(d->labels);
	g_hash_table_unref(d->cgroups);
	g_hash_table_unref(d->objects);
	g_byte_array_unref(d->out);
	g_free(d->frames);
	g_free(d->last_weight);
	g_free(d->tallies);
	g_free(d);
}
