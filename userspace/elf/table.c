// SPDX-License-Identifier: GPL-2.0
#include "elf/table.h"

#include "elf/cfi.h"
#include "elf/golang.h"
#include "elf/infer.h"
#include "elf/plt.h"
#include "elf/roots.h"
#include "elf/sort.h"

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
		/* Nothing called it, and its frame is still looked up a byte early. */
		if (fde[i].start == compiler->context_root)
			rows_add(rows, fde[i].start - 1, RULE_ROOT);
		/* Some start-up code says so one instruction late, some never. */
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

bool table_compile(struct rows *rows, const struct image *image,
		   const struct fdes *fdes, const struct gaps *gaps,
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
		compiler.context_root = roots_of_context(image, functions);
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
	cfi_destroy(compiler.cfi);
	return !rows->full ||
	       fail(error,
		    "its unwind table would have over %u rows or %u rules",
		    DIGEST_MAX_ROWS, DIGEST_MAX_RULES);
}
