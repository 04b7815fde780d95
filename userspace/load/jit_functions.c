// SPDX-License-Identifier: GPL-2.0
#include "load/jit_functions.h"

#include "base/jit_name.h"

uint32_t jit_function(struct builder *builder, uint32_t pid, const char *symbol)
{
	struct model *model = builder->model;
	struct model_function function = {
		.kind = MODEL_FUNCTION_NAMED,
		.object = builder_pseudo_object(builder, MODEL_JIT,
						PROF_OBJECT_SYMTAB, pid),
	};
	struct jit_name name;
	const char *stem;

	jit_name_parse(&name, symbol);
	stem = model_raw(model, name.function);
	/* Only V8's symbols differ from one compilation to the next. */
	function.raw_symbol = name.parameters ? model_raw(model, symbol) : stem;
	if (name.parameters) {
		function.base_name = model_text(model, stem);
		function.parameters = model_text(model, name.parameters);
	}
	if (name.script) {
		g_autofree char *path = jit_name_path(name.script);

		function.declared_in = model_text(model, path);
		function.declared = name.line;
		function.column = name.column;
	}
	jit_name_clear(&name);
	return builder_intern(
		builder, model->functions, &function,
		g_strdup_printf("j%u %p %p %p %u %u", function.object, stem,
				function.parameters, function.declared_in,
				function.declared, function.column));
}

/* "OFFSET LINE[ FILE]". The file stays as it was unless it is given. */
static bool parse_row(const struct model *model, const char *row,
		      struct jit_line *line)
{
	uint64_t previous = line->offset;
	char *end;

	line->offset = g_ascii_strtoull(row, &end, 10);
	line->number = g_ascii_strtoull(end, &end, 10);
	if (*end == ' ') {
		g_autofree char *path = jit_name_path(end + 1);

		line->raw_file = model_raw(model, path);
	}
	return (!*end || *end == ' ') && line->offset >= previous;
}

/*
 * After "=SYMBOL", rows are of that inlined function. "#N" returns to the Nth of those, and
 * "#0" to the code's own.
 */
GArray *jit_lines(const struct model *model, const struct prof_code *code)
{
	g_auto(GStrv) rows = g_strsplit(code->lines, "\n", 0);
	g_autoptr(GPtrArray) inlined = g_ptr_array_new();
	GArray *lines = array_of(struct jit_line);
	struct jit_line line = {};
	guint64 index;

	g_ptr_array_add(inlined, NULL);
	for (char **row = rows; *row && **row; row++) {
		if (**row == '=') {
			line.inlined = model_raw(model, *row + 1);
			g_ptr_array_add(inlined, (char *)line.inlined);
		} else if (**row == '#' &&
			   g_ascii_string_to_unsigned(*row + 1, 10, 0,
						      inlined->len - 1, &index,
						      NULL)) {
			line.inlined = inlined->pdata[index];
		} else if (parse_row(model, *row, &line)) {
			g_array_append_val(lines, line);
		} else {
			return g_array_set_size(lines, 0);
		}
	}
	return lines;
}
