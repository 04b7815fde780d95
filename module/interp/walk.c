// SPDX-License-Identifier: GPL-2.0
/*
 * A frame keeps its code alive, and the thread is stopped, so code is described at once, and
 * has a name even if its process ends a moment later. After that, a key finds its number.
 *
 * New code often gets the very addresses of code that was just freed, those of its name and
 * table included. So the key has the code's version or, where the interpreter keeps none, a
 * fingerprint of the text itself.
 */
#include "interp/walk.h"

/* Interpreters and threads together, in one search. */
#define MAX_LIST_STEPS 4096
#define MAX_GILS 256

/* All keys change every 8.6 s, and that of a partial description every 0.13 s. */
#define EPOCH_SHIFT 33
#define RETRY_SHIFT 27

/* How much of a name, and of a table of lines, its fingerprint covers beside its length. */
#define TEXT_PRINT_BYTES 256
#define TABLE_PRINT_BYTES 32

#define MAX_STRUCTURE_BYTES 1024

#define STRING_WIDTH 7
#define STRING_COMPACT 8
#define STRING_ASCII 16

struct frame_fields {
	u64 previous;
	u64 code;
	u64 instruction;
	u64 owner;
};

struct code_fields {
	u64 type;
	u64 name;
	u64 file;
	u64 table;
	u64 first_line;
	u64 version;
};

/* The contents of a string, or of a bytes object. */
struct text {
	u64 data;
	u64 size;
	unsigned int width;
};

static __always_inline u64 mix(u64 hash, u64 word)
{
	return rol64((hash ^ word) * 0x9e3779b97f4a7c15, 31);
}

static bool read_word(struct sprof_interp_walk *walk, u64 address, u64 *value)
{
	struct sprof_heap *heap = &walk->heap;

	return sprof_heap_open(heap, address, sizeof(*value)) &&
	       sprof_heap_close(heap, sprof_heap_load(heap, address, value));
}

static bool read_pair(struct sprof_interp_walk *walk, u64 base, u16 first,
		      u16 second, u64 *x, u64 *y)
{
	struct sprof_heap *heap = &walk->heap;

	return sprof_heap_open(heap, base, max(first, second) + sizeof(u64)) &&
	       sprof_heap_close(
		       heap, sprof_heap_load(heap, base + first, x) &&
				     sprof_heap_load(heap, base + second, y));
}

static __always_inline bool read_frame(struct sprof_interp_walk *walk,
				       const struct sprof_layout *layout,
				       u64 at, struct frame_fields *frame)
{
	struct sprof_heap *heap = &walk->heap;

	return sprof_heap_open(heap, at, layout->frame.size) &&
	       sprof_heap_close(
		       heap,
		       sprof_heap_load(heap, at + layout->frame.previous,
				       &frame->previous) &&
			       sprof_heap_load(heap, at + layout->frame.code,
					       &frame->code) &&
			       sprof_heap_load(heap,
					       at + layout->frame.instruction,
					       &frame->instruction) &&
			       sprof_heap_load(heap, at + layout->frame.owner,
					       &frame->owner));
}

static __always_inline bool read_code(struct sprof_interp_walk *walk,
				      const struct sprof_layout *layout, u64 at,
				      struct code_fields *code)
{
	struct sprof_heap *heap = &walk->heap;

	return sprof_heap_open(heap, at, layout->code.size) &&
	       sprof_heap_close(
		       heap,
		       sprof_heap_load(heap, at + layout->code.type,
				       &code->type) &&
			       sprof_heap_load(heap, at + layout->code.name,
					       &code->name) &&
			       sprof_heap_load(heap, at + layout->code.file,
					       &code->file) &&
			       sprof_heap_load(heap, at + layout->code.table,
					       &code->table) &&
			       sprof_heap_load(heap,
					       at + layout->code.first_line,
					       &code->first_line) &&
			       sprof_heap_load(heap, at + layout->code.version,
					       &code->version));
}

/* A type is known by its size, since a program may have its own copy of the symbol. */
static noinline bool is_code_type(struct sprof_interp_walk *walk, u64 type)
{
	u64 size;

	if (!read_word(walk, type + walk->layout->code.type_size, &size) ||
	    size != walk->layout->code.size)
		return false;
	walk->code_type = type;
	return true;
}

/* Between the opening of @string's header and its closing. Others than compact are empty. */
static __always_inline bool load_string(struct sprof_interp_walk *walk,
					const struct sprof_layout *layout,
					u64 string, struct text *text)
{
	u64 length, state;

	if (!sprof_heap_load(&walk->heap, string + layout->string.length,
			     &length) ||
	    !sprof_heap_load(&walk->heap, string + layout->string.state,
			     &state))
		return false;
	state >>= layout->string.shift;
	text->width = state & STRING_COMPACT ? state & STRING_WIDTH : 0;
	text->size = length * text->width;
	text->data = string + (state & STRING_ASCII ? layout->string.ascii :
						      layout->string.wide);
	return true;
}

static __always_inline bool load_bytes(struct sprof_interp_walk *walk,
				       const struct sprof_layout *layout,
				       u64 bytes, struct text *text)
{
	text->data = bytes + layout->bytes.data;
	text->width = 1;
	return sprof_heap_load(&walk->heap, bytes + layout->bytes.size,
			       &text->size);
}

static __always_inline size_t header_size(const struct sprof_layout *layout,
					  bool is_string)
{
	return is_string ? layout->string.ascii : layout->bytes.data;
}

static __always_inline bool load_text(struct sprof_interp_walk *walk,
				      const struct sprof_layout *layout,
				      u64 object, bool is_string,
				      struct text *text)
{
	return is_string ? load_string(walk, layout, object, text) :
			   load_bytes(walk, layout, object, text);
}

/* What follows the text in its last word stays the same for as long as the text does. */
static __always_inline bool mix_words(struct sprof_heap *heap, u64 from,
				      size_t size, u64 *hash)
{
	u64 end = from + size, word;

	for (; from != end; from += sizeof(word)) {
		if (!sprof_heap_load(heap, from, &word))
			return false;
		*hash = mix(*hash, word);
	}
	return true;
}

static noinline u64 mix_across_pages(struct sprof_heap *heap, u64 from,
				     size_t size, u64 hash)
{
	if (!size || !sprof_heap_open(heap, from, size))
		return hash;
	return sprof_heap_close(heap, mix_words(heap, from, size, &hash)) ?
		       hash :
		       0;
}

/* A text that cannot be read is not described either, so any value serves for it. */
static __always_inline u64 fingerprint(struct sprof_interp_walk *walk,
				       const struct sprof_layout *layout,
				       u64 object, bool is_string)
{
	struct sprof_heap *heap = &walk->heap;
	struct text text;
	size_t size;
	u64 hash;

	if (!sprof_heap_open(heap, object, header_size(layout, is_string)))
		return 0;
	if (!load_text(walk, layout, object, is_string, &text))
		return sprof_heap_close(heap, false);
	hash = mix(object, text.size);
	size = ALIGN(min_t(u64, text.size,
			   is_string ? TEXT_PRINT_BYTES : TABLE_PRINT_BYTES),
		     sizeof(u64));
	if (likely(sprof_heap_in_one_page(object, text.data - object + size)))
		return sprof_heap_close(heap, mix_words(heap, text.data, size,
							&hash)) ?
			       hash :
			       0;
	sprof_heap_close(heap, true);
	return mix_across_pages(heap, text.data, size, hash);
}

static noinline u64 fingerprint_file(struct sprof_interp_walk *walk, u64 file)
{
	walk->file = file;
	walk->file_print = fingerprint(walk, walk->layout, file, true);
	return walk->file_print;
}

static noinline u64 fingerprint_code(struct sprof_interp_walk *walk, u64 name,
				     u64 file, u64 table)
{
	u64 hash = file == walk->file ? walk->file_print :
					fingerprint_file(walk, file);

	hash = mix(hash, fingerprint(walk, walk->layout, name, true));
	return mix(hash, fingerprint(walk, walk->layout, table, false));
}

/* Appends the contents of @object to the descriptions. Leaves @text empty if it cannot. */
static bool copy_text(struct sprof_interp_walk *walk, u64 object,
		      bool is_string, struct text *text)
{
	const struct sprof_layout *layout = walk->layout;
	struct sprof_heap *heap = &walk->heap;
	struct text found;
	size_t padded;

	*text = (struct text){};
	if (!sprof_heap_open(heap, object, header_size(layout, is_string)) ||
	    !sprof_heap_close(heap, load_text(walk, layout, object, is_string,
					      &found)))
		return false;
	found.size = min_t(u64, found.size,
			   is_string ? SPROF_MAX_TEXT_BYTES :
				       SPROF_MAX_LINE_TABLE_BYTES);
	padded = ALIGN(found.size, sizeof(u64));
	if (!padded || padded > walk->room)
		return !padded;
	memset(walk->descriptions + padded - sizeof(u64), 0, sizeof(u64));
	if (!sprof_heap_copy(heap, walk->descriptions, found.data, found.size))
		return false;
	walk->descriptions += padded;
	walk->room -= padded;
	*text = found;
	return true;
}

/* The caller has seen that there is room for the fixed part. False if a text is missing. */
static bool describe(struct sprof_interp_walk *walk,
		     const struct code_fields *code, u64 number)
{
	struct sprof_description *description = walk->descriptions;
	struct text name, file, table;
	bool named, has_table;

	walk->descriptions += sizeof(*description);
	walk->room -= sizeof(*description);
	named = copy_text(walk, code->name, true, &name);
	named &= copy_text(walk, code->file, true, &file);
	has_table = copy_text(walk, code->table, false, &table);
	*description = (struct sprof_description){
		.code = number,
		.first_line = code->first_line,
		.table_bytes = table.size,
		.name_bytes = name.size,
		.file_bytes = file.size,
		.name_width = name.width,
		.file_width = file.width,
		.format = walk->layout->format,
		.table_cut = !has_table ||
			     table.size == SPROF_MAX_LINE_TABLE_BYTES,
	};
	return named && has_table;
}

static __always_inline struct sprof_known_code *
set_of(struct sprof_interp_walk *walk, u64 key)
{
	return &walk->codes[key & ((1 << SPROF_KNOWN_CODE_BITS) - 2)];
}

/* For a key that is not in its set. Returns the code's frame at position 0. */
static noinline u64 add_code(struct sprof_interp_walk *walk, u64 at, u64 key)
{
	struct sprof_known_code *set = set_of(walk, key);
	u64 partial = mix(key, walk->time >> RETRY_SHIFT), number;
	struct code_fields code;

	if (set[0].key == partial || set[1].key == partial)
		return set[set[0].key != partial].frame;
	if (walk->room < sizeof(struct sprof_description) ||
	    !read_code(walk, walk->layout, at, &code))
		return SPROF_FRAME_INTERPRETED;
	number = SPROF_FRAME_CODE((u64)atomic64_inc_return(walk->last_code)
				  << SPROF_POSITION_BITS);
	set[1] = set[0];
	set[0].key = describe(walk, &code, number) ? key : partial;
	set[0].frame = SPROF_FRAME_INTERPRETED | number << SPROF_POSITION_BITS;
	return set[0].frame;
}

/* Without the GIL, a thread may run a copy of the bytecode. Returns 0 if that is lost. */
static noinline u64 find_bytecode(struct sprof_interp_walk *walk, u64 frame,
				  u64 code)
{
	const struct sprof_layout *layout = walk->layout;
	u64 index, copies, start;

	if (!read_word(walk, frame + layout->frame.copy, &index))
		return 0;
	if (!(u32)index)
		return code + layout->code.bytecode;
	if (!read_word(walk, code + layout->code.copies, &copies) ||
	    !read_word(walk, copies + ((u32)index + 1ULL) * sizeof(u64),
		       &start))
		return 0;
	return start;
}

static __always_inline u32 position_of(struct sprof_interp_walk *walk,
				       const struct sprof_layout *layout,
				       u64 at, u64 code, u64 instruction)
{
	u64 position = (s32)instruction;

	if (unlikely(layout->frame.copy))
		position = instruction - find_bytecode(walk, at, code);
	else if (layout->code.bytecode)
		position = instruction - code - layout->code.bytecode;
	return min_t(u64, position + 2, SPROF_NO_POSITION);
}

static __always_inline bool add_frame(struct sprof_interp_walk *walk,
				      const struct sprof_layout *layout, u64 at,
				      const struct frame_fields *frame)
{
	u64 address = frame->code & ~3ULL, key, entry;
	const struct sprof_known_code *set;
	struct code_fields code;

	if (!read_code(walk, layout, address, &code) ||
	    (code.type != walk->code_type && !is_code_type(walk, code.type)))
		return false;
	key = mix(walk->salt + code.name, address + (code.first_line << 32));
	if (walk->has_versions && (u32)code.version) {
		key = mix(key + code.file, (u32)code.version);
	} else {
		/* The interpreter's own trampoline, which its tracebacks leave out too. */
		if (code.name == code.file && !(u32)code.first_line)
			return true;
		key = mix(key, fingerprint_code(walk, code.name, code.file,
						code.table));
	}
	if (unlikely(!walk->frames_left)) {
		walk->too_deep = true;
		return false;
	}
	walk->frames_left--;
	set = set_of(walk, key);
	entry = set[0].key == key ? set[0].frame :
		set[1].key == key ? set[1].frame :
				    add_code(walk, address, key);
	*walk->next++ =
		entry | SPROF_FRAME_INTERPRETED |
		position_of(walk, layout, at, address, frame->instruction);
	return true;
}

static void end_run(struct sprof_interp_walk *walk, u64 marker)
{
	if (walk->next == walk->run)
		return;
	*walk->next++ = sprof_place_run(&walk->placer, marker);
	walk->run = walk->next;
}

/* Adds the frames from @at to just before @stop. False if they do not lead there. */
static bool add_frames(struct sprof_interp_walk *walk, u64 at, u64 stop)
{
	const struct sprof_layout *layout = walk->layout;
	unsigned int shim = layout->frame.owner ? layout->frame.shim :
						  U8_MAX + 1;
	struct frame_fields frame;

	for (; at != stop; at = frame.previous) {
		if (unlikely(!walk->steps_left))
			return false;
		walk->steps_left--;
		if (!read_frame(walk, layout, at, &frame))
			return false;
		if ((u8)frame.owner >= shim)
			end_run(walk, at);
		else if (!add_frame(walk, layout, at, &frame))
			return false;
	}
	return true;
}

/*
 * A call's frames end where those of the call before it begin. For a few instructions, a new
 * cframe is linked in and still has whatever was on the stack. So frames that do not lead to
 * that end are left out, and the walk goes on from there.
 */
static bool add_cframes(struct sprof_interp_walk *walk, u64 cframe)
{
	const struct sprof_layout *layout = walk->layout;
	u64 frame, outer, stop = 0, beyond = 0;
	bool whole = true;

	if (!read_pair(walk, cframe, layout->cframe.frame,
		       layout->cframe.previous, &frame, &outer))
		return false;
	for (; cframe; cframe = outer, frame = stop, outer = beyond) {
		u64 *first = walk->next;

		stop = 0;
		beyond = 0;
		if (!walk->steps_left ||
		    (outer &&
		     !read_pair(walk, outer, layout->cframe.frame,
				layout->cframe.previous, &stop, &beyond)))
			return false;
		walk->steps_left--;
		if (!add_frames(walk, frame, stop)) {
			whole = false;
			if (!walk->too_deep) {
				walk->next = first;
				walk->run = first;
			}
		}
		end_run(walk, cframe);
		if (walk->too_deep)
			break;
	}
	return whole;
}

/* Adds the frames of the thread state at @thread, if that is the sampled thread's. */
static bool add_thread(struct sprof_interp_walk *walk, u64 thread)
{
	const struct sprof_layout *layout = walk->layout;
	u64 id, top;

	if (!read_pair(walk, thread, layout->thread.id, layout->thread.top, &id,
		       &top))
		return false;
	if (!sprof_is_thread(id, walk->thread_pointer))
		return true;
	if (layout->cframe.previous)
		return add_cframes(walk, top);
	return add_frames(walk, top, 0) &&
	       (!layout->frame.owner || walk->next == walk->run);
}

/*
 * The interpreter's own pointer to the current thread is null while the GIL is released, so
 * this goes by its lists. A thread has a state in each interpreter that it has entered, and
 * the newest comes first. It may also have some with no frames, which it made for new threads.
 */
static bool search_threads(struct sprof_interp_walk *walk, u64 interpreter,
			   u64 *found)
{
	const struct sprof_layout *layout = walk->layout;
	unsigned int steps = 0;
	u64 thread, id, next;
	bool whole = true;

	while (interpreter) {
		const u64 *before = walk->next;

		if (++steps > MAX_LIST_STEPS ||
		    !read_word(walk, interpreter + layout->interpreter.threads,
			       &thread) ||
		    !read_word(walk, interpreter + layout->interpreter.next,
			       &interpreter))
			return false;
		for (; thread && walk->next == before; thread = next) {
			if (++steps > MAX_LIST_STEPS ||
			    !read_pair(walk, thread, layout->thread.id,
				       layout->thread.next, &id, &next))
				return false;
			if (!sprof_is_thread(id, walk->thread_pointer))
				continue;
			whole &= add_thread(walk, thread);
			*found = thread;
		}
	}
	return whole;
}

static bool add_threads(struct sprof_interp_walk *walk)
{
	const struct sprof_layout *layout = walk->layout;
	u64 key = mix(mix(0, walk->space), walk->thread_pointer);
	struct sprof_known_thread *known =
		&walk->threads[key % ARRAY_SIZE(walk->threads)];
	bool is_known = known->key == key && known->state;
	u64 interpreter, second = 0;

	/* Until the interpreter starts, its runtime may not even be in memory. */
	if (!read_word(walk, walk->runtime + layout->runtime.interpreters,
		       &interpreter) ||
	    (interpreter &&
	     !read_word(walk, interpreter + layout->interpreter.next, &second)))
		return !is_known || (add_thread(walk, known->state) &&
				     walk->next != walk->entries);
	/* Each interpreter counts its versions from the start. */
	walk->has_versions = layout->code.version && !second;
	if (is_known && interpreter && !second) {
		bool whole = add_thread(walk, known->state);

		if (walk->next != walk->entries)
			return whole;
	}
	*known = (struct sprof_known_thread){ key };
	return search_threads(walk, interpreter, &known->state);
}

int sprof_interp_walk(struct sprof_interp_walk *walk)
{
	sprof_heap_reset(&walk->heap);
	walk->next = walk->entries;
	walk->run = walk->entries;
	walk->frames_left = walk->max_frames;
	/* A frame can have a shim and a cframe to itself, and a few have no entry. */
	walk->steps_left = 3 * walk->max_frames + 16;
	walk->too_deep = false;
	walk->has_versions = false;
	walk->salt = mix(mix(mix(0, walk->space), walk->time >> EPOCH_SHIFT),
			 walk->generation);
	/* No object lies at an odd address. */
	walk->code_type = 1;
	walk->file = 1;
	if (add_threads(walk))
		return SPROF_END_WHOLE;
	return walk->too_deep ? SPROF_END_DEPTH : SPROF_END_INTERPRETED;
}

static bool is_in_gil(struct sprof_interp_walk *walk, u64 gil, u64 futex,
		      u64 *holder)
{
	const struct sprof_layout *layout = walk->layout;
	u64 thread, locked;

	gil += layout->gil.holder;
	if (futex - gil >= layout->gil.size)
		return false;
	if (!read_pair(walk, gil, 0, sizeof(thread), &thread, &locked) ||
	    (u32)locked != 1 ||
	    !read_word(walk, thread + layout->thread.id, holder))
		*holder = 0;
	return true;
}

bool sprof_interp_find_gil(struct sprof_interp_walk *walk, u64 futex,
			   u64 *holder)
{
	const struct sprof_layout *layout = walk->layout;
	u64 link = walk->runtime + layout->runtime.interpreters, interpreter,
	    gil;
	unsigned int steps;

	sprof_heap_reset(&walk->heap);
	if (!layout->interpreter.gil)
		return is_in_gil(walk, walk->runtime, futex, holder);
	for (steps = 0; steps < MAX_GILS; steps++) {
		if (!read_word(walk, link, &interpreter) || !interpreter ||
		    !read_word(walk, interpreter + layout->interpreter.gil,
			       &gil))
			break;
		if (is_in_gil(walk, gil, futex, holder))
			return true;
		link = interpreter + layout->interpreter.next;
	}
	return false;
}

/* Each structure is looked up once, and its fields are then read as whole words. */
static bool all_within(u16 size, const u16 *fields, unsigned int nr)
{
	while (nr--)
		if (fields[nr] + sizeof(u64) > size)
			return false;
	return size <= MAX_STRUCTURE_BYTES;
}

#define ALL_WITHIN(size, ...)                          \
	all_within(size, (const u16[]){ __VA_ARGS__ }, \
		   sizeof((const u16[]){ __VA_ARGS__ }) / sizeof(u16))

bool sprof_layout_is_valid(const struct sprof_layout *layout)
{
	return ALL_WITHIN(layout->frame.size, layout->frame.previous,
			  layout->frame.code, layout->frame.instruction,
			  layout->frame.owner) &&
	       ALL_WITHIN(layout->code.size, layout->code.type,
			  layout->code.name, layout->code.file,
			  layout->code.table, layout->code.first_line,
			  layout->code.version) &&
	       ALL_WITHIN(layout->string.ascii, layout->string.length,
			  layout->string.state) &&
	       ALL_WITHIN(layout->bytes.data, layout->bytes.size) &&
	       ALL_WITHIN(MAX_STRUCTURE_BYTES, layout->thread.next,
			  layout->thread.id, layout->thread.top,
			  layout->cframe.frame, layout->cframe.previous) &&
	       !layout->frame.owner == !layout->frame.shim &&
	       layout->string.wide >= layout->string.ascii &&
	       layout->string.shift < 32 && layout->format <= U8_MAX;
}
