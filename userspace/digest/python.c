// SPDX-License-Identifier: GPL-2.0
/*
 * Up to 3.12 the offsets are those of the release's headers, which hold for all its patch
 * releases, on both architectures. From 3.13 the runtime begins with a table of them, whose
 * own layout changes with each release.
 */
#include "digest/python.h"

#include "base/sort.h"
#include "digest/fde.h"
#include "elf/x86.h"

#define OLDEST 9
#define FIRST_WITH_TABLE 13
#define NEWEST 15

#define RELEASE_CANDIDATE 0xc0 /* the low byte of a version is at least this */

/* From the holder to the last futex, with the smallest mutexes that there are. */
#define GIL_BYTES 200
#define FIRST_SHIM_OWNER 3

enum {
	RUNTIME,
	CODE_TYPE,
	VERSION,
	LOOP,
	OLD_LOOP,
	SINCE_3_9,
	UNTIL_3_9,
	SINCE_3_10,
	NR_SYMBOLS
};

/* All are exported, so stripping leaves them. */
static const char *const symbol_names[NR_SYMBOLS] = {
	[RUNTIME] = "_PyRuntime",	   [CODE_TYPE] = "PyCode_Type",
	[VERSION] = "Py_Version",	   [LOOP] = "_PyEval_EvalFrameDefault",
	[OLD_LOOP] = "PyEval_EvalFrameEx", [SINCE_3_9] = "PyFrame_GetBack",
	[UNTIL_3_9] = "PyNode_Compile",	   [SINCE_3_10] = "PyIter_Send",
};

#define LAYOUT_3_9_AND_3_10                                  \
	.runtime = { 32 }, .interpreter = { .threads = 8 },  \
	.gil = { 360, GIL_BYTES }, .thread = { 8, 176, 24 }, \
	.code = { .size = 176,                               \
		  .type = 8,                                 \
		  .type_size = 32,                           \
		  .name = 112,                               \
		  .file = 104,                               \
		  .first_line = 40,                          \
		  .table = 120 },                            \
	.string = { 16, 32, 2, 48, 72 }, .bytes = { 16, 32 }

static const struct sprof_layout layouts[FIRST_WITH_TABLE - OLDEST] = {
	{
		LAYOUT_3_9_AND_3_10,
		.frame = { .size = 112,
			   .previous = 24,
			   .code = 32,
			   .instruction = 104 },
		.format = DIGEST_LINES_LNOTAB,
	},
	{
		LAYOUT_3_9_AND_3_10,
		.frame = { .size = 104,
			   .previous = 24,
			   .code = 32,
			   .instruction = 96 },
		.format = DIGEST_LINES_RANGES,
	},
	{
		.runtime = { 40 },
		.interpreter = { .threads = 16 },
		.gil = { 368, GIL_BYTES },
		.thread = { 8, 152, 56 },
		.cframe = { .frame = 8, .previous = 16 },
		.frame = { .size = 64,
			   .previous = 48,
			   .code = 32,
			   .instruction = 56 },
		.code = { .size = 184,
			  .type = 8,
			  .type_size = 32,
			  .name = 128,
			  .file = 112,
			  .first_line = 72,
			  .table = 136,
			  .bytecode = 184 },
		.string = { 16, 32, 2, 48, 72 },
		.bytes = { 16, 32 },
		.format = DIGEST_LINES_LOCATIONS,
	},
	{
		.runtime = { 40 },
		.interpreter = { .threads = 72, .gil = 384 },
		.gil = { 8, GIL_BYTES },
		.thread = { 8, 136, 56 },
		.cframe = { .frame = 0, .previous = 8 },
		.frame = { .size = 78,
			   .previous = 8,
			   .code = 0,
			   .instruction = 56,
			   .owner = 70,
			   .shim = FIRST_SHIM_OWNER },
		.code = { .size = 192,
			  .type = 8,
			  .type_size = 32,
			  .name = 128,
			  .file = 112,
			  .first_line = 68,
			  .table = 136,
			  .version = 92,
			  .bytecode = 192 },
		.string = { 16, 32, 2, 40, 56 },
		.bytes = { 16, 32 },
		.format = DIGEST_LINES_LOCATIONS,
	},
};

#define TABLE_COOKIE "xdebugpy"
#define TABLE_WORDS 96

/* Where a release's table has these fields, in words. Their neighbours never part from them. */
static const struct table_shape {
	uint8_t gil;
	uint8_t thread_next;
	uint8_t thread_id;
	uint8_t frame_previous;
	uint8_t code_file;
	uint8_t object_type;
	uint8_t bytes_size;
	uint8_t string_state;
} shapes[NEWEST + 1 - FIRST_WITH_TABLE] = {
	{ 14, 21, 24, 29, 35, 45, 65, 68 },
	{ 15, 24, 27, 32, 40, 51, 75, 78 },
	{ 15, 24, 30, 40, 48, 59, 87, 90 },
};

static bool has_name(const struct symtab *symtab, const char *name)
{
	return cursor_left(&symtab->strings) &&
	       memmem(symtab->strings.at, cursor_left(&symtab->strings), name,
		      strlen(name) + 1);
}

/* Returns whether it defines an interpreter's loop. Those that it lacks stay zero. */
static bool find_symbols(struct symtab symtab, GElf_Sym found[NR_SYMBOLS])
{
	GElf_Sym symbol;

	if (!has_name(&symtab, symbol_names[CODE_TYPE]))
		return false;
	for (int i = 0; gelf_getsym(symtab.symbols, i, &symbol); i++) {
		const char *name = symtab_name(&symtab, &symbol);

		if (symbol.st_shndx == SHN_UNDEF || !strstr(name, "Py"))
			continue;
		for (int j = 0; j < NR_SYMBOLS; j++)
			if (!strcmp(name, symbol_names[j]))
				found[j] = symbol;
	}
	return found[CODE_TYPE].st_value &&
	       (found[LOOP].st_value || found[OLD_LOOP].st_value);
}

static uint64_t word_at(const struct image *image, uint64_t address)
{
	struct cursor c = image_bytes(image, address, sizeof(uint64_t));

	return cursor_uint(&c, sizeof(uint64_t));
}

/* As PY_VERSION_HEX, or 0. Before 3.11 only its functions tell, and not the patch release. */
static uint32_t find_version(const struct image *image,
			     const GElf_Sym symbols[NR_SYMBOLS])
{
	if (symbols[VERSION].st_value)
		return word_at(image, symbols[VERSION].st_value);
	if (symbols[SINCE_3_10].st_value)
		return 0x030a00f0;
	if (symbols[SINCE_3_9].st_value && symbols[UNTIL_3_9].st_value)
		return 0x030900f0;
	return 0;
}

static struct sprof_layout layout_of_table(const uint64_t *word, int minor)
{
	const struct table_shape *at = &shapes[minor - FIRST_WITH_TABLE];
	const uint64_t *frame = word + at->frame_previous,
		       *code = word + at->code_file;
	const uint64_t *string = word + at->string_state;
	bool free_threaded = word[2];
	/* From 3.14, a build without the GIL gives each thread its own bytecode. */
	bool threaded_code = free_threaded && minor > FIRST_WITH_TABLE;
	uint64_t type = word[at->object_type];

	return (struct sprof_layout){
		.runtime = { word[5] },
		.interpreter = { word[8], word[9], word[at->gil] },
		.gil = { word[at->gil + 4] - word[at->gil + 1], GIL_BYTES },
		.thread = { word[at->thread_next], word[at->thread_id],
			    word[at->thread_next + 2] },
		.frame = { .size = frame[4] + sizeof(uint64_t),
			   .previous = frame[0],
			   .code = frame[1],
			   .instruction = frame[2],
			   .copy = threaded_code ? frame[6] : 0,
			   .owner = frame[4],
			   .shim = FIRST_SHIM_OWNER },
		/* The table lacks a type's size and the version, which keep these distances. */
		.code = { .size = code[8],
			  .type = type,
			  .type_size = type + 24,
			  .name = code[2],
			  .file = code[0],
			  .first_line = code[4],
			  .table = code[3],
			  .version = code[4] + 24,
			  .bytecode = code[8],
			  .copies = threaded_code ? code[9] : 0 },
		.string = { string[1], string[0], threaded_code ? 8 : 2,
			    string[2], string[2] + 16 },
		.bytes = { word[at->bytes_size], word[at->bytes_size + 1] },
		.format = DIGEST_LINES_LOCATIONS,
	};
}

static bool read_table(const struct image *image, uint64_t runtime,
		       struct digest_interpreter *found)
{
	uint64_t words[TABLE_WORDS];
	struct cursor c = image_bytes(image, runtime, sizeof(words));
	const void *bytes = cursor_take(&c, sizeof(words));

	if (!bytes || memcmp(bytes, TABLE_COOKIE, sizeof(*words)))
		return false;
	memcpy(words, bytes, sizeof(words));
	found->layout = layout_of_table(words, DIGEST_MINOR(found->version));
	return words[1] == found->version;
}

/* An optimiser that rewrites a linked file, such as BOLT, adds a segment of code. */
static bool place_runtime(const struct image *image, uint64_t runtime,
			  struct sprof_layout *layout)
{
	size_t count = 0;
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(image->elf, i, &header); i++) {
		uint64_t start = header.p_offset & -(uint64_t)4096;

		if (header.p_type != PT_LOAD || !(header.p_flags & PF_X))
			continue;
		if (count == SPROF_LAYOUT_SEGMENTS)
			return false;
		layout->segments[count].offset = start;
		layout->segments[count].size =
			header.p_offset + header.p_filesz - start;
		layout->segments[count++].runtime =
			runtime - (header.p_vaddr - header.p_offset);
	}
	return count;
}

/*
 * GCC moves the rare paths of the loop into a function of their own, which has no name in a
 * stripped file. It is the one that most branches out of the loop lead to.
 */
static struct digest_range find_cold_part(const struct image *image,
					  const GElf_Sym *loop)
{
	struct cursor c = image_bytes(image, loop->st_value, loop->st_size);
	struct digest_range best = {};
	g_autofree uint32_t *branches = NULL;
	const struct fde *all;
	struct x86_insn insn;
	uint32_t most = 0;
	struct fdes fdes;

	fdes_init(&fdes, image);
	all = (void *)fdes.list->data;
	branches = g_new0(uint32_t, fdes.list->len);
	for (uint64_t at = loop->st_value; x86_decode(&c, at, &insn);
	     at += insn.length) {
		uint64_t target = insn.value;
		size_t i = insn.op == X86_BRANCH || insn.op == X86_JUMP ?
				   array_rank(fdes.list, target) :
				   0;

		/* A tail call goes to the start of a function. */
		if (!i-- || target - loop->st_value < loop->st_size ||
		    target == all[i].start || target >= all[i].end ||
		    ++branches[i] <= most)
			continue;
		most = branches[i];
		best = (struct digest_range){ image_offset(image, all[i].start),
					      all[i].end - all[i].start };
	}
	fdes_deinit(&fdes);
	return best;
}

static void find_loop(const struct image *image, const GElf_Sym *loop,
		      struct digest_interpreter *found)
{
	found->loop[0] =
		(struct digest_range){ image_offset(image, loop->st_value),
				       loop->st_size };
	if (image->header.e_machine == EM_X86_64)
		found->loop[1] = find_cold_part(image, loop);
}

static enum digest_support find_layout(const struct image *image,
				       const GElf_Sym symbols[NR_SYMBOLS],
				       struct digest_interpreter *found)
{
	uint64_t runtime = symbols[RUNTIME].st_value;
	int minor = DIGEST_MINOR(found->version);
	struct sprof_layout *layout = &found->layout;

	if (found->version >> 24 != 3 || minor < OLDEST || minor > NEWEST ||
	    (found->version & 0xff) < RELEASE_CANDIDATE)
		return DIGEST_OTHER_VERSION;
	if (!runtime || image->header.e_ident[EI_CLASS] != ELFCLASS64)
		return DIGEST_OTHER_LAYOUT;
	if (minor < FIRST_WITH_TABLE)
		*layout = layouts[minor - OLDEST];
	else if (!read_table(image, runtime, found))
		return DIGEST_OTHER_LAYOUT;
	/* A build that traces references, or a fork with more fields, fails this. */
	if (word_at(image,
		    symbols[CODE_TYPE].st_value + layout->code.type_size) !=
		    layout->code.size ||
	    !place_runtime(image, runtime, layout))
		return DIGEST_OTHER_LAYOUT;
	if (!digest_marks_runs(found))
		find_loop(image, &symbols[LOOP], found);
	return DIGEST_SUPPORTED;
}

bool python_examine(const struct image *image, struct digest_interpreter *found)
{
	GElf_Sym symbols[NR_SYMBOLS] = {};
	bool is_python = find_symbols(symtab_dynamic(image), symbols);

	/* A program that has Python linked in may export only some of it, or none. */
	if (!is_python || !symbols[RUNTIME].st_value ||
	    !find_version(image, symbols))
		is_python |= find_symbols(symtab_of(image->elf, SHT_SYMTAB),
					  symbols);
	if (!is_python)
		return false;
	*found = (struct digest_interpreter){ .version = find_version(
						      image, symbols) };
	found->support = find_layout(image, symbols, found);
	return true;
}
