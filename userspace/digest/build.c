// SPDX-License-Identifier: GPL-2.0
/* Builds a digest. The unwind table comes from FDEs, and between them is inferred. */
#include <elfutils/libdwelf.h>
#include <sys/stat.h>

#include "base/sort.h"
#include "base/units.h"
#include "digest/cfi.h"
#include "digest/golang.h"
#include "digest/infer.h"
#include "digest/plt.h"
#include "digest/python.h"
#include "elf/x86.h"

/* The C library's start-up files leave less than this without CFI in any program. */
#define LEAST_NOTED_GAPS (1 * KIB)

struct compiler {
	struct rows *rows;
	const struct image *image;
	GArray *fdes;
	struct inference inference;
	struct cfi *cfi;
	struct golang golang;
	uint64_t entry; /* of a program, not a library */
	uint64_t context_root;
};

static void fill_gap(struct compiler *compiler, uint64_t start, uint64_t end)
{
	inference_add_rows(&compiler->inference, compiler->rows, start, end);
}

/* Covers the part of @code from @at to @end. */
static void compile_span(struct compiler *compiler, const struct code *code,
			 uint64_t at, uint64_t end)
{
	const struct fde *fde = (struct fde *)compiler->fdes->data;
	size_t i = array_rank(compiler->fdes, at);
	struct rows *rows = compiler->rows;

	if (i && fde[i - 1].end > at)
		i--;
	for (; i < compiler->fdes->len && fde[i].start < end && !rows->full;
	     i++) {
		if (at < fde[i].start)
			fill_gap(compiler, at, fde[i].start);
		/*
		 * It has no caller, but as a return address is still looked up
		 * a byte early.
		 */
		if (fde[i].start == compiler->context_root)
			rows_add(rows, fde[i].start - 1, RULE_ROOT);
		/*
		 * Some start-up code marks itself a root one instruction late,
		 * some never.
		 */
		else if (fde[i].start == compiler->entry)
			rows_add(rows, fde[i].start, RULE_ROOT);
		else if (cfi_is_mistaken(compiler->image->header.e_machine,
					 &fde[i]))
			fill_gap(compiler, fde[i].start, fde[i].end);
		else
			cfi_compile(compiler->cfi, &fde[i]);
		at = fde[i].end;
	}
	if (at == code->start && plt_is(code))
		plt_rows(rows, compiler->image, code);
	else if (at < end)
		fill_gap(compiler, at, end);
}

/* Go's own table knows more than its FDEs, and is there when they are not. */
static void compile_code(struct compiler *compiler, const struct code *code)
{
	GArray *list = compiler->golang.functions;
	const struct golang_function *go = (void *)list->data;
	struct rows *rows = compiler->rows;
	uint64_t at = code->start;

	rows->start = code->start;
	rows->end = code->end;
	rows->offset = code->offset;
	for (size_t i = at ? array_rank(list, at - 1) : 0;
	     i < list->len && go[i].start < code->end && !rows->full; i++) {
		if (go[i].start - at >= GOLANG_ALIGNMENT)
			compile_span(compiler, code, at, go[i].start);
		golang_rows(rows, compiler->image, &compiler->golang, &go[i]);
		at = go[i].end;
		rows_add(rows, at, RULE_NONE);
	}
	compile_span(compiler, code, at, code->end);
	rows_add(rows, code->end, RULE_NONE);
}

static int compare_offsets(const void *left, const void *right)
{
	const struct code *a = left, *b = right;

	return (a->offset > b->offset) - (a->offset < b->offset);
}

/*
 * The function that makecontext() puts on a new stack as the return address, or 0.
 * It is the only one whose address makecontext() takes. For x86-64.
 */
static uint64_t find_context_root(const struct image *image,
				  const struct functions *functions)
{
	const struct digest_function *function = (void *)functions->list->data;
	struct x86_insn insn;
	struct cursor c;
	size_t i = 0;

	while (i < functions->list->len &&
	       strcmp(functions->names->str + function[i].name, "makecontext"))
		i++;
	if (i == functions->list->len)
		return 0;
	c = image_bytes(image, function[i].start, function[i].size);
	for (uint64_t at = function[i].start; x86_decode(&c, at, &insn);
	     at += insn.length)
		if (insn.op == X86_PLAIN &&
		    array_find(functions->list, insn.value))
			return insn.value;
	return 0;
}

static bool compile_table(struct rows *rows, const struct image *image,
			  const struct fdes *fdes, const struct cfi_gaps *gaps,
			  const struct functions *functions, GError **error)
{
	g_autoptr(GArray) sorted = g_array_copy(image->code);
	struct compiler compiler = {
		.rows = rows,
		.image = image,
		.fdes = fdes->list,
	};
	bool arm64 = image->header.e_machine == EM_AARCH64;

	if ((image->header.e_machine != EM_X86_64 && !arm64) ||
	    image->header.e_ident[EI_CLASS] != ELFCLASS64)
		return true;
	compiler.cfi = cfi_create(rows, image->header.e_machine);
	if (image->header.e_type == ET_EXEC ||
	    image_dynamic(image, DT_FLAGS_1) & DF_1_PIE)
		compiler.entry = image->header.e_entry;
	golang_init(&compiler.golang, image);
	if (!arm64)
		compiler.context_root = find_context_root(image, functions);
	inference_init(&compiler.inference, rows, image, gaps, functions);
	rows->unfinished = compiler.inference.unfinished || gaps->unfinished;
	g_array_sort(sorted, compare_offsets);
	for (size_t i = 0; i < sorted->len && !rows->full; i++) {
		const struct code *code =
			&g_array_index(sorted, struct code, i);

		/* Frames have 32 bits for a file offset. */
		if (code->offset + (code->end - code->start) <= UINT32_MAX)
			compile_code(&compiler, code);
	}
	inference_deinit(&compiler.inference);
	golang_deinit(&compiler.golang);
	g_free(compiler.cfi);
	return !rows->full ||
	       fail(error,
		    "its unwind table would have over %u rows or %u rules",
		    DIGEST_MAX_ROWS, DIGEST_MAX_RULES);
}

/* Padding between functions may be in the gaps too, up to a few percent. */
static enum digest_source source_of(const struct image *image,
				    const struct cfi_gaps *gaps)
{
	uint64_t bytes = 0;

	for_each_item(struct code, code, image->code)
		bytes += code->end - code->start;
	return gaps->bytes >= MAX(LEAST_NOTED_GAPS, bytes / 20) ?
		       DIGEST_INFERRED :
		       DIGEST_DESCRIBED;
}

static GBytes *pack(const struct image *image, const struct cfi_gaps *gaps,
		    const struct functions *functions, const struct rows *rows,
		    const struct digest_interpreter *interpreter)
{
	const void *id = NULL;
	ssize_t id_size = dwelf_elf_gnu_build_id(image->elf, &id);

	return digest_pack(&(struct digest){
		.build_id = id,
		.build_id_size = id_size <= ELF_MAX_BUILD_ID ? MAX(id_size, 0) :
							       0,
		.has_symtab = functions->has_symtab,
		.source = rows->unfinished ? DIGEST_UNFINISHED :
					     source_of(image, gaps),
		.rows = { rows->offsets, rows->indices,
			  (void *)rows->rules->data, rows->count,
			  rows->rules->len },
		.segments = (void *)image->segments->data,
		.nr_segments = image->segments->len,
		.functions = (void *)functions->list->data,
		.nr_functions = functions->list->len,
		.names = functions->names->str,
		.names_size = functions->names->len,
		.interpreter = interpreter,
	});
}

static GBytes *digest_image(const struct image *image,
			    const struct digest_interpreter *interpreter,
			    GError **error)
{
	struct functions functions;
	struct cfi_gaps gaps;
	GBytes *bytes = NULL;
	struct fdes fdes;
	struct rows rows;

	fdes_init(&fdes, image);
	cfi_gaps_init(&gaps, image, &fdes);
	functions_init(&functions, image, &fdes);
	rows_init(&rows);
	if (compile_table(&rows, image, &fdes, &gaps, &functions, error))
		bytes = pack(image, &gaps, &functions, &rows, interpreter);
	rows_deinit(&rows);
	functions_deinit(&functions);
	cfi_gaps_deinit(&gaps);
	fdes_deinit(&fdes);
	return bytes;
}

static GBytes *examine(const struct image *image, bool early, GError **error)
{
	struct digest_interpreter interpreter;

	if (!python_examine(image, &interpreter))
		return digest_image(image, NULL, error);
	if (!early || interpreter.support != DIGEST_SUPPORTED)
		return digest_image(image, &interpreter, error);
	return digest_pack(&(struct digest){ .names = "",
					     .names_size = 1,
					     .interpreter = &interpreter });
}

/* Takes @elf, which is NULL if libelf refused the file. */
static GBytes *digest_elf(Elf *elf, bool early, GError **error)
{
	GBytes *bytes = NULL;
	struct image image;

	if (!elf) {
		fail(error, "cannot read it as ELF: %s", elf_errmsg(-1));
		return NULL;
	}
	if (image_init(&image, elf, error))
		bytes = examine(&image, early, error);
	image_deinit(&image);
	elf_end(elf);
	return bytes;
}

static GBytes *digest_file(int fd, bool early, GError **error)
{
	g_autoptr(GBytes) bytes = NULL;
	struct stat before, after;

	if (fstat(fd, &before) || !S_ISREG(before.st_mode)) {
		fail(error, "it is not a regular file");
		return NULL;
	}
	elf_version(EV_CURRENT);
	bytes = digest_elf(elf_begin(fd, ELF_C_READ, NULL), early, error);
	/* Half of one build and half of another would look like a whole. */
	if (bytes &&
	    (fstat(fd, &after) || after.st_size != before.st_size ||
	     memcmp(&after.st_mtim, &before.st_mtim, sizeof(after.st_mtim)))) {
		fail(error, "it changed while it was being read");
		return NULL;
	}
	return g_steal_pointer(&bytes);
}

GBytes *digest_build(int fd, GError **error)
{
	return digest_file(fd, false, error);
}

GBytes *digest_build_early(int fd, GError **error)
{
	return digest_file(fd, true, error);
}

GBytes *digest_build_from_memory(void *image, size_t size, GError **error)
{
	elf_version(EV_CURRENT);
	return digest_elf(elf_memory(image, size), false, error);
}
