// SPDX-License-Identifier: GPL-2.0
/*
 * Builds records. Every object that is announced gets digested, and a process maps many
 * libraries in which it never runs. So a file is announced only once a frame is in it, or
 * a word of a stack copy points into it, and a MAPS record leaves the others out.
 */
#include <sprof/unwind.h>

#include "base/sort.h"
#include "record/clock.h"
#include "record/perf/decoder.h"
#include "record/perf/state.h"

#define WORD sizeof(uint64_t)
#define MAX_KERNEL_FRAMES 1024
#define MAX_CGROUPS 65536

/* The pipeline forgets a MAPS record that has gone unused for a few seconds. */
#define LISTING_TICKS TICKS_PER_S

/* Labels lie in the lowest pages, where the kernel has no code. */
#define LABEL_BYTES 4096
#define MAX_LABELS 4096

void *emit_record(struct decoder *d, uint16_t type, size_t fixed, size_t rest)
{
	struct sprof_record head = { type, fixed, fixed + (rest + 7) / 8 * 8 };
	size_t at = d->out->len;
	uint8_t *record;

	g_byte_array_set_size(d->out, at + head.size);
	record = d->out->data + at;
	memset(record + head.size - WORD, 0, WORD);
	memset(record, 0, fixed);
	return memcpy(record, &head, sizeof(head));
}

uint64_t emit_label(struct decoder *d, const char *name)
{
	guint index = d->labels->len;

	if (!g_ptr_array_find_with_equal_func(d->labels, name, g_str_equal,
					      &index)) {
		if (index == MAX_LABELS)
			return 0;
		g_ptr_array_add(d->labels, g_strdup(name));
	}
	/* A caller is looked up by the byte before it. */
	return (index + 1ULL) * LABEL_BYTES + 1;
}

bool decoder_name(const struct decoder *d, struct sprof_ksym *ksym)
{
	uint64_t index = ksym->address / LABEL_BYTES - 1;

	if (index >= d->labels->len)
		return false;
	ksym->start = ksym->address - ksym->address % LABEL_BYTES;
	ksym->length = 0;
	*ksym->module = '\0';
	g_strlcpy(ksym->name, d->labels->pdata[index], sizeof(ksym->name));
	return true;
}

void emit_cgroup(struct decoder *d, uint64_t id, const char *path)
{
	struct sprof_cgroup_record *record;

	if (g_hash_table_size(d->cgroups) >= MAX_CGROUPS)
		g_hash_table_remove_all(d->cgroups);
	g_hash_table_add(d->cgroups, (void *)id);
	if (!path)
		return;
	record = emit_record(d, SPROF_RECORD_CGROUP, sizeof(*record),
			     strlen(path) + 1);
	record->id = id;
	memcpy(record + 1, path, strlen(path) + 1);
}

static void announce_cgroup(struct decoder *d, const struct thread *thread)
{
	g_autofree char *path = NULL;

	if (!thread->cgroup || !d->config.hooks.cgroup_path ||
	    g_hash_table_contains(d->cgroups, (void *)thread->cgroup))
		return;
	path = d->config.hooks.cgroup_path(d->config.context, thread->cgroup,
					   thread->tid);
	emit_cgroup(d, thread->cgroup, path);
}

static void announce(struct decoder *d, const struct process *process,
		     struct perf_file *file)
{
	struct sprof_object_record record = {
		.head = { SPROF_RECORD_OBJECT, sizeof(record), sizeof(record) },
		.object = ++d->last_object,
		.kind = strcmp(file->path, PERF_VDSO) ? SPROF_OBJECT_FILE :
							SPROF_OBJECT_VDSO,
	};

	file->object = record.object;
	file->users++;
	g_hash_table_insert(d->objects, GUINT_TO_POINTER(file->object), file);
	d->epoch++;
	if (d->config.hooks.announce)
		d->config.hooks.announce(d->config.context, file, process->pid,
					 &record);
	g_byte_array_append(d->out, (void *)&record, sizeof(record));
}

/* The mapping that holds @address, with its file announced; or NULL. */
static const struct mapping *
reach(struct decoder *d, const struct process *process, uint64_t address)
{
	const struct mapping *mapping = space_find(process->space, address);

	if (mapping && mapping->file && !mapping->file->object)
		announce(d, process, mapping->file);
	return mapping;
}

/* Completes @frame, which holds its flags. False if @pc is in no mapping. */
static bool locate(struct decoder *d, const struct process *process,
		   uint64_t pc, uint64_t *frame)
{
	const struct mapping *mapping =
		reach(d, process, pc - sprof_frame_lag(*frame));
	uint64_t offset = mapping ? pc - mapping->start + mapping->offset : 0;

	if (mapping && mapping->file && offset <= UINT32_MAX)
		*frame |= (uint64_t)mapping->file->object << 32 | offset;
	else
		*frame |= SPROF_FRAME_ADDRESS | SPROF_FRAME_VALUE(pc);
	return mapping;
}

static bool is_listed(const struct mapping *mapping)
{
	return !mapping->file || mapping->file->object;
}

static void list_mappings(struct decoder *d, struct space *space)
{
	struct listing *listing = &space->listing;
	struct sprof_maps_record *record;
	struct sprof_mapping *out;
	uint32_t count = 0;

	if (listing->id && listing->epoch == d->epoch &&
	    clock_ticks - listing->tick <= LISTING_TICKS)
		return;
	*listing = (struct listing){ .id = ++d->last_listing,
				     .epoch = d->epoch,
				     .tick = clock_ticks };
	for_each_item(struct mapping, mapping, space->mappings)
		count += is_listed(mapping);
	record = emit_record(d, SPROF_RECORD_MAPS, sizeof(*record),
			     count * sizeof(*out));
	record->id = listing->id;
	record->nr_mappings = count;
	out = (void *)(record + 1);
	for_each_item(struct mapping, mapping, space->mappings) {
		bool has_file = mapping->file && mapping->offset <= UINT32_MAX;

		if (is_listed(mapping)) {
			*out++ = (struct sprof_mapping){
				mapping->start, mapping->end,
				has_file ? mapping->file->object : 0,
				mapping->offset
			};
			continue;
		}
		if (!listing->high)
			listing->low = mapping->start;
		listing->high = mapping->end;
	}
}

static void reach_words(struct decoder *d, const struct process *process,
			struct cursor words, size_t size)
{
	const struct listing *listing = &process->space->listing;
	uint64_t low = listing->low, width = listing->high - low;
	uint64_t mask = size == WORD ? UINT64_MAX : UINT32_MAX, word;

	for (size_t at = 0; width && at + WORD <= cursor_left(&words);
	     at += size) {
		memcpy(&word, words.at + at, WORD);
		word = sprof_code_address(word & mask) - 1;
		if (word - low < width)
			reach(d, process, word);
	}
}

/* Announces all that a walk could reach, and returns the ID of the mappings. */
static uint64_t prepare_walk(struct decoder *d, const struct process *process,
			     const struct stacks *stacks)
{
	const struct sprof_regs *regs = &stacks->regs;
	struct space *space = process->space;

	list_mappings(d, space);
	reach_words(d, process, stacks->stack,
		    regs->flags & SPROF_REGS_COMPAT ? 4 : WORD);
	reach_words(d, process, cursor_over(regs->r, sizeof(regs->r)), WORD);
	list_mappings(d, space);
	space->listing.tick = clock_ticks;
	return space->listing.id;
}

struct user_frames {
	uint16_t count;
	uint8_t end;
	bool has_copy;
	uint64_t *frames;
};

/* Nothing says that frame pointers lead anywhere, so the chain ends where it leaves code. */
static void follow_chain(struct decoder *d, const struct process *process,
			 struct cursor chain, struct user_frames *user)
{
	while (cursor_left(&chain)) {
		uint64_t frame = SPROF_FRAME_GUESSED;

		if (!locate(d, process, cursor_uint(&chain, WORD), &frame))
			return;
		if (user->count == d->config.depth) {
			user->end = SPROF_END_DEPTH;
			user->has_copy = false;
			return;
		}
		user->frames[user->count++] = frame;
	}
}

static void find_user_frames(struct decoder *d, struct process *process,
			     const struct stacks *stacks,
			     struct user_frames *user)
{
	struct cursor chain = stacks->chain;
	bool in_kernel = stacks->flags & SPROF_SAMPLE_KERNEL;
	uint64_t pc = cursor_uint(&chain, WORD) ?: stacks->regs.pc;

	user->count = 0;
	user->end = stacks->end;
	user->has_copy = false;
	if (!pc)
		return;
	user->frames[0] = SPROF_FRAME_EXACT;
	if (locate(d, process, pc, user->frames)) {
		process->in_exec = false;
		user->count = 1;
		user->has_copy = stacks->end != SPROF_END_ABSENT;
		if (!stacks->regs.valid)
			follow_chain(d, process, chain, user);
	} else if (in_kernel && process->in_exec) {
		user->end = SPROF_END_NONE;
	} else {
		user->count = 1;
		user->end = SPROF_END_NO_MAPS;
		d->counts.unmapped++;
	}
}

static uint8_t *append(uint8_t *to, const void *from, size_t size)
{
	return size ? mempcpy(to, from, size) : to;
}

/* After a call chain the copy is empty: only the last frame's rule can say that it is whole. */
struct sprof_sample *emit_sample(struct decoder *d, struct thread *thread,
				 uint16_t type, const struct stacks *stacks)
{
	size_t fixed = type == SPROF_RECORD_WAIT ? sizeof(struct sprof_wait) :
						   sizeof(struct sprof_sample);
	size_t nr_kernel =
		MIN(cursor_left(&stacks->kernel) / WORD, MAX_KERNEL_FRAMES);
	struct process *process = thread->process;
	struct sprof_copy copy = { .regs = stacks->regs };
	struct sprof_sample *sample;
	struct user_frames user = { .frames = d->frames };
	uint8_t *at;

	announce_cgroup(d, thread);
	find_user_frames(d, process, stacks, &user);
	if (user.has_copy && copy.regs.valid) {
		copy.maps = prepare_walk(d, process, stacks);
		copy.address = copy.regs.r[SPROF_REG_SP];
		copy.length = cursor_left(&stacks->stack) / WORD * WORD;
	}
	sample =
		emit_record(d, type, fixed,
			    (nr_kernel + user.count) * WORD +
				    user.has_copy * sizeof(copy) + copy.length);
	sample->born = process->born;
	sample->pid = process->pid;
	sample->tid = thread->tid;
	sample->flags = stacks->flags | (user.has_copy ? SPROF_SAMPLE_COPY : 0);
	if (user.count && process->looked_up)
		sample->flags |= SPROF_SAMPLE_OLD_MAPS;
	sample->nr_kernel = nr_kernel;
	sample->nr_user = user.count;
	sample->end = user.end;
	sample->cgroup = thread->cgroup;
	memcpy(sample->comm, thread->comm, COMM_BYTES);
	memcpy(sample->process, process->name, COMM_BYTES);
	at = append((uint8_t *)sample + fixed, stacks->kernel.at,
		    nr_kernel * WORD);
	at = append(at, user.frames, user.count * WORD);
	at = append(at, &copy, user.has_copy * sizeof(copy));
	append(at, stacks->stack.at, copy.length);
	return sample;
}
