// SPDX-License-Identifier: GPL-2.0
#include "record/resolve/backlog.h"

#include "record/resolve/interleave.h"

/* Past the first, samples wait without their copies, for their names only. */
#define COPIES_BUDGET (44 * MIB)
#define TOTAL_BUDGET (52 * MIB)

/* Past this, mappings count as unread, and the stacks that need them are cut. */
#define MAPS_BUDGET (32 * MIB)

#define OBJECT_TIMEOUT (DIGEST_TIMEOUT + 2 * TICKS_PER_S)
#define MAPS_TIMEOUT (5 * TICKS_PER_S)
#define MAPS_IDLE (3 * TICKS_PER_S)

/* What a sample waits for: an object's number, or this and a MAPS record's. */
#define FOR_MAPS (1ULL << 63)
#define FOR_NEXT_FILE (1ULL << 62)

enum patience {
	WAIT_FOR_ALL,
	WAIT_FOR_OBJECTS,
	WAIT_FOR_NOTHING
};

struct waiters {
	uint64_t since;
	GPtrArray *samples;
};

struct maps {
	uint64_t used;
	struct sprof_maps_record record; /* and its variable part */
};

struct backlog {
	struct samples *samples;
	struct objects *objects;
	struct open_waits *open;
	struct jit_symbols *jit;
	uint32_t depth;
	GHashTable *waiters; /* by what they wait for */
	GHashTable *maps; /* by ID */
	size_t maps_bytes;
	size_t bytes;
	size_t length;
	uint64_t cut; /* see backlog_hold_after() */
	GByteArray *scratch;
	GByteArray *interleaved;
	__u64 *sps; /* of the latest walk of a sample with interpreted frames */
	uint32_t unready; /* the object at which the latest walk stopped */
	struct walk_cache rules;
};

static const struct sprof_maps_record *
use_maps(struct backlog *backlog, const struct sprof_sample *sample)
{
	struct maps *maps = g_hash_table_lookup(
		backlog->maps, (void *)sample_copy(sample)->maps);

	if (!maps)
		return NULL;
	maps->used = clock_ticks;
	return &maps->record;
}

static const struct sprof_rows *find_rows(void *context, uint32_t id)
{
	struct backlog *backlog = context;
	const struct object *object = objects_use(backlog->objects, id);

	if (object && !object->ready)
		backlog->unready = id;
	return object && object->ready ? &object->digest.rows : NULL;
}

/* Valid until the next call. */
static struct sprof_sample *finish(struct backlog *backlog,
				   const struct sprof_sample *sample,
				   const struct sprof_maps_record *maps)
{
	static const struct sprof_maps_record no_maps;
	struct walk walk = { maps ?: &no_maps,
			     find_rows,
			     backlog,
			     backlog->depth,
			     &backlog->rules,
			     sample_interpreted(sample) &&
					     sample->nr_user <= backlog->depth ?
				     backlog->sps :
				     NULL };
	struct sprof_sample *out;

	g_byte_array_set_size(backlog->scratch,
			      sample_bare_size(sample) +
				      backlog->depth * sizeof(__u64));
	out = (void *)backlog->scratch->data;
	backlog->unready = 0;
	walk_finish(&walk, sample, out);
	out->flags |= SAMPLE_FROM_COPY;
	return out;
}

/* @native is @sample, or what finish() made of it. Valid until the next call. */
static const struct sprof_sample *
add_interpreted(struct backlog *backlog, const struct sprof_sample *sample,
		const struct sprof_sample *native)
{
	const struct sprof_interpreted *part = sample_interpreted(sample);
	const struct object *object =
		objects_use(backlog->objects, part->object);
	struct sprof_run_placer placer = { backlog->sps, sample->nr_user - 1,
					   native->nr_user };
	size_t size =
		sample_bare_size(native) + part->nr_entries * sizeof(__u64);

	if (size > backlog->interleaved->len)
		g_byte_array_set_size(backlog->interleaved, size);
	interleave(native, part, placer, object ? object->interpreter : NULL,
		   (void *)backlog->interleaved->data);
	return (void *)backlog->interleaved->data;
}

static void hold(struct backlog *backlog, const struct sprof_sample *sample,
		 uint64_t what)
{
	struct waiters *waiters =
		g_hash_table_lookup(backlog->waiters, (void *)what);

	if (!waiters) {
		waiters = g_new(struct waiters, 1);
		waiters->since = clock_ticks;
		waiters->samples = g_ptr_array_new();
		g_hash_table_insert(backlog->waiters, (void *)what, waiters);
	}
	g_ptr_array_add(waiters->samples, g_memdup2(sample, sample->head.size));
	backlog->bytes += sample->head.size;
	backlog->length++;
	jit_symbols_expect(backlog->jit, sample);
}

static uint64_t start_of(const struct sprof_sample *sample)
{
	return sample->head.type == SPROF_RECORD_WAIT ?
		       ((const struct sprof_wait *)sample)->began :
		       sample->time;
}

/* Its objects are ready, or are no longer waited for. */
static void write_in_parts(struct backlog *backlog,
			   const struct sprof_wait *wait)
{
	g_autofree struct sprof_wait *rest = NULL;

	if (wait->flags & SPROF_WAIT_OPEN) {
		open_waits_add(backlog->open, wait);
		return;
	}
	rest = wait->flags & SPROF_WAIT_WAS_OPEN ?
		       open_waits_end(backlog->open, wait) :
		       wait_copy(wait);
	if (backlog->cut && rest->sample.time > backlog->cut) {
		g_autofree struct sprof_wait *first = wait_copy(rest);

		wait_drop_after(first, backlog->cut);
		samples_write(backlog->samples, &first->sample, true);
		rest->flags &= ~WAIT_HAS_OPEN_ROW;
		wait_drop_before(rest, backlog->cut);
		hold(backlog, &rest->sample, FOR_NEXT_FILE);
	} else {
		samples_write(backlog->samples, &rest->sample, true);
	}
}

/* As samples_write(), but it may also return FOR_NEXT_FILE. */
static uint64_t write_whole(struct backlog *backlog,
			    const struct sprof_sample *sample, bool force)
{
	const struct sprof_wait *wait = (const void *)sample;
	bool past_cut = backlog->cut && sample->time > backlog->cut;
	uint32_t unready;

	if (past_cut && start_of(sample) >= backlog->cut)
		return FOR_NEXT_FILE;
	if (sample->head.type != SPROF_RECORD_WAIT ||
	    !(past_cut ||
	      wait->flags & (SPROF_WAIT_OPEN | SPROF_WAIT_WAS_OPEN)))
		return samples_write(backlog->samples, sample, force);
	unready = objects_use_sample(backlog->objects, sample);
	if (unready && !force)
		return unready;
	write_in_parts(backlog, wait);
	return 0;
}

static void submit(struct backlog *backlog, const struct sprof_sample *sample,
		   enum patience patience)
{
	const struct sprof_sample *given = sample;
	uint64_t unready;

	if (sample->flags & SPROF_SAMPLE_COPY) {
		const struct sprof_maps_record *maps =
			use_maps(backlog, sample);
		const struct sprof_sample *finished =
			finish(backlog, sample, maps);
		bool room = backlog->bytes + sample->head.size <= COPIES_BUDGET;

		if (room && backlog->unready && patience != WAIT_FOR_NOTHING) {
			hold(backlog, sample, backlog->unready);
			return;
		}
		if (room && !maps && finished->end == SPROF_END_NO_MAPS &&
		    patience == WAIT_FOR_ALL) {
			hold(backlog, sample,
			     FOR_MAPS | sample_copy(sample)->maps);
			return;
		}
		sample = finished;
	}
	if (given->flags & SPROF_SAMPLE_INTERPRETED)
		sample = add_interpreted(backlog, given, sample);
	unready = write_whole(backlog, sample,
			      patience == WAIT_FOR_NOTHING ||
				      backlog->bytes > TOTAL_BUDGET);
	if (unready)
		hold(backlog, sample, unready);
}

static void release(struct backlog *backlog, uint64_t what,
		    enum patience patience)
{
	struct waiters *waiters =
		g_hash_table_lookup(backlog->waiters, (void *)what);

	if (!waiters)
		return;
	g_hash_table_remove(backlog->waiters, (void *)what);
	for (guint i = 0; i < waiters->samples->len; i++) {
		struct sprof_sample *sample = waiters->samples->pdata[i];

		backlog->bytes -= sample->head.size;
		backlog->length--;
		submit(backlog, sample, patience);
		g_free(sample);
	}
	g_ptr_array_unref(waiters->samples);
	g_free(waiters);
}

/* Ends the waits that have lasted so many ticks. */
static void expire(struct backlog *backlog, uint64_t for_maps,
		   uint64_t for_objects)
{
	g_autoptr(GList) keys = g_hash_table_get_keys(backlog->waiters);

	for (GList *key = keys; key; key = key->next) {
		struct waiters *waiters =
			g_hash_table_lookup(backlog->waiters, key->data);
		uint64_t what = (uintptr_t)key->data;
		uint64_t age = clock_ticks - waiters->since;

		if (what == FOR_NEXT_FILE)
			continue;
		if (age >= for_objects)
			release(backlog, what, WAIT_FOR_NOTHING);
		else if (what & FOR_MAPS && age >= for_maps)
			release(backlog, what, WAIT_FOR_OBJECTS);
	}
}

void backlog_add_sample(struct backlog *backlog,
			const struct sprof_sample *sample)
{
	submit(backlog, sample, WAIT_FOR_ALL);
}

void backlog_add_maps(struct backlog *backlog,
		      const struct sprof_maps_record *record)
{
	bool fits = backlog->maps_bytes + record->head.size <= MAPS_BUDGET;
	size_t size = fits ? record->head.size : sizeof(*record);
	struct maps *maps = g_malloc(offsetof(struct maps, record) + size);
	const struct maps *old =
		g_hash_table_lookup(backlog->maps, (void *)record->id);

	maps->used = clock_ticks;
	memcpy((char *)maps + offsetof(struct maps, record), record, size);
	maps->record.head.size = size;
	if (!fits)
		maps->record.nr_mappings = 0;
	backlog->maps_bytes += size - (old ? old->record.head.size : 0);
	g_hash_table_insert(backlog->maps, (void *)record->id, maps);
	release(backlog, FOR_MAPS | record->id, WAIT_FOR_ALL);
}

void backlog_object_ready(struct backlog *backlog, uint32_t id)
{
	release(backlog, id, WAIT_FOR_ALL);
}

static void keep_alive(void *what, void *value, void *context)
{
	struct backlog *backlog = context;
	struct waiters *waiters = value;

	for (guint i = 0; i < waiters->samples->len; i++) {
		const struct sprof_sample *sample = waiters->samples->pdata[i];

		objects_use_sample(backlog->objects, sample);
		if (sample->flags & SPROF_SAMPLE_COPY)
			use_maps(backlog, sample);
	}
}

static gboolean retire_if_idle(void *id, void *value, void *context)
{
	struct backlog *backlog = context;
	const struct maps *maps = value;

	if (clock_ticks - maps->used <= MAPS_IDLE)
		return false;
	backlog->maps_bytes -= maps->record.head.size;
	return true;
}

void backlog_tick(struct backlog *backlog, bool caught_up)
{
	expire(backlog, MAPS_TIMEOUT, OBJECT_TIMEOUT);
	g_hash_table_foreach(backlog->waiters, keep_alive, backlog);
	/* Mappings overtake the samples that name them, by as long as those queue. */
	if (caught_up || backlog->maps_bytes > MAPS_BUDGET / 2)
		g_hash_table_foreach_remove(backlog->maps, retire_if_idle,
					    backlog);
}

void backlog_end_of_records(struct backlog *backlog)
{
	expire(backlog, 0, OBJECT_TIMEOUT);
}

void backlog_hold_after(struct backlog *backlog, uint64_t time)
{
	backlog->cut = time;
	release(backlog, FOR_NEXT_FILE, WAIT_FOR_ALL);
}

bool backlog_is_full(const struct backlog *backlog)
{
	return backlog->bytes > TOTAL_BUDGET;
}

void backlog_give_up(struct backlog *backlog)
{
	backlog_hold_after(backlog, 0);
	expire(backlog, 0, 0);
}

size_t backlog_length(const struct backlog *backlog)
{
	return backlog->length;
}

static gboolean has_sample_by(void *what, void *value, void *time)
{
	const GPtrArray *samples = ((struct waiters *)value)->samples;

	for (guint i = 0; (uintptr_t)what != FOR_NEXT_FILE && i < samples->len;
	     i++)
		if (start_of(samples->pdata[i]) <= *(uint64_t *)time)
			return true;
	return false;
}

bool backlog_reaches(const struct backlog *backlog, uint64_t time)
{
	return g_hash_table_find(backlog->waiters, has_sample_by, &time);
}

struct backlog *backlog_create(struct samples *samples, struct objects *objects,
			       struct open_waits *open, struct jit_symbols *jit,
			       uint32_t depth)
{
	struct backlog *backlog = g_new0(struct backlog, 1);

	backlog->samples = samples;
	backlog->objects = objects;
	backlog->open = open;
	backlog->jit = jit;
	backlog->depth = depth;
	backlog->waiters = g_hash_table_new(NULL, NULL);
	backlog->maps = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	backlog->scratch = g_byte_array_new();
	backlog->interleaved = g_byte_array_new();
	backlog->sps = g_new(__u64, depth);
	return backlog;
}

void backlog_destroy(struct backlog *backlog)
{
	backlog_give_up(backlog);
	g_hash_table_destroy(backlog->waiters);
	g_hash_table_destroy(backlog->maps);
	g_byte_array_unref(backlog->scratch);
	g_byte_array_unref(backlog->interleaved);
	g_free(backlog->sps);
	g_free(backlog);
}
