// SPDX-License-Identifier: GPL-2.0
#include "view/render/code.h"

#include <inttypes.h>

#include "view/render/render.h"
#include "view/render/shorten.h"

#define MNEMONIC_WIDTH 7
#define LEAST_DIGITS 4
#define LEAST_NAME 12

char *place_label(const struct model *model, uint32_t line)
{
	struct source_line place = source_line(model, line);

	return g_strdup_printf("%s:%u", source_file_label(model, place.file),
			       place.number);
}

void place_add_label(struct table *table, const struct model *model,
		     uint32_t line, const char *otherwise)
{
	table_take(table,
		   line ? place_label(model, line) : g_strdup(otherwise));
}

void place_add_text(struct table *table, const struct model *model,
		    uint32_t line)
{
	g_autofree char *text =
		line ? listing_text(model, source_line(model, line)) : NULL;

	table_add(table, "%s", text ? g_strchug(text) : "");
}

const char *place_spell_function(const struct model *model,
				 const struct blame_place *place)
{
	g_autofree char *suffix = g_strdup_printf(" (%s)", place->object);
	const char *text = place->function;

	/* Its object stands beside it. */
	if (g_str_has_suffix(text, suffix))
		text = model_format(model, "%.*s",
				    (int)(strlen(text) - strlen(suffix)), text);
	if (place->callee)
		text = model_format(model, "%s > %s", text, place->callee);
	if (place->caller)
		text = model_format(model, "%s > %s", place->caller, text);
	if (place->system_call && g_strcmp0(place->system_call, place->callee))
		text = model_format(model, "%s, in %s()", text,
				    place->system_call);
	return text;
}

void place_add_blamed(struct table *table, const struct model *model,
		      const struct blame_place *place)
{
	const char *function = place_spell_function(model, place);

	/* The name of an unnamed function has its object in it, and a marker has none. */
	if (!place->line && (place->unnamed || !*place->object)) {
		table_add_rest(table, "%s", function);
		return;
	}
	place_add_label(table, model, place->line, place->object);
	if (!place->line) {
		table_add_rest(table, "%s", function);
		return;
	}
	table_add(table, "%s", function);
	place_add_text(table, model, place->line);
}

json_t *place_json(const struct model *model, const char *function,
		   const char *object, uint32_t line)
{
	struct source_line place = line ? source_line(model, line) :
					  (struct source_line){};

	return json_pack("{s:s, s:s, s:s?, s:o?}", "function", function,
			 "object", object, "file",
			 line ? place.file->path : NULL, "line",
			 line ? json_integer(place.number) : NULL);
}

int code_digits(const struct assembly *assembly)
{
	const struct assembly_row *last = &g_array_index(
		assembly->rows, struct assembly_row, assembly->rows->len - 1);

	return MAX(g_snprintf(NULL, 0, "%" PRIx64, last->address),
		   LEAST_DIGITS);
}

static void append_target(const struct request *request, GString *text,
			  const struct assembly *assembly,
			  const struct assembly_row *row)
{
	const struct instruction *instruction = row->instruction;
	uint64_t address = instruction->target.address;
	g_autofree char *name = NULL, *fitted = NULL;

	if (text->str[text->len - 1] != ' ')
		g_string_append_c(text, ' ');
	if (instruction->within) {
		g_string_append_printf(text, "%" PRIx64 " %c", address,
				       address > row->address ? 'v' : '^');
		return;
	}
	name = assembly_target(request->model, assembly, row);
	if (!name) {
		g_string_append_printf(text, "%" PRIx64, address);
		return;
	}
	fitted = shorten_name(name, MAX(request->width - (int)text->len - 2,
					LEAST_NAME));
	g_string_append_printf(text, "<%s>", fitted);
}

void code_append_row(const struct request *request, GString *text,
		     const struct assembly *assembly,
		     const struct assembly_row *row)
{
	const struct instruction *instruction = row->instruction;

	g_string_append_printf(text, "%c %*" PRIx64, row->jumped_to ? '>' : ' ',
			       code_digits(assembly), row->address);
	if (instruction) {
		g_string_append_printf(text, "  %-*s %s", MNEMONIC_WIDTH,
				       instruction->mnemonic,
				       instruction->operands);
		if (instruction->refers)
			append_target(request, text, assembly, row);
	} else if (row->call_end) {
		g_string_append(text, "  (the end of a call)");
	}
}

char *code_origin(const struct model *model, uint32_t function,
		  uint64_t address, uint32_t *last)
{
	g_autofree char *label = NULL, *text = NULL, *call = NULL;
	const struct source_step *steps;
	size_t count = source_chain_in(model, function, address, &steps);
	uint32_t line = count ? steps->line : 0;

	if (line == *last)
		return NULL;
	*last = line;
	if (!line)
		return g_strdup("(no line)");
	label = place_label(model, line);
	text = listing_text(model, source_line(model, line));
	if (count > 1 && steps[count - 1].line)
		call = g_strdup_printf(
			" (from line %u)",
			source_line(model, steps[count - 1].line).number);
	return g_strdup_printf("%s%s  %s", label, call ?: "",
			       text ? g_strchug(text) : "");
}

static void print_reason(const struct request *request, GHashTable *given,
			 const char *label, const char *reason)
{
	if (reason)
		render_field(request, label, "%s",
			     g_hash_table_add(given, (char *)reason) ?
				     reason :
				     "none, as above");
}

void code_print_reasons(const struct request *request, GHashTable *given,
			const char *no_source, const struct assembly *assembly)
{
	const GError *problem = assembly ? assembly->problem : NULL;
	const char *code = problem ? problem->message : NULL;

	/* One cause, which comes before the remedy, may account for both. */
	if (no_source && code &&
	    !strncmp(no_source, code, strcspn(no_source, ";")))
		code = NULL;
	print_reason(request, given, "Source", no_source);
	print_reason(request, given, "Code", code);
}

json_t *code_address_json(uint64_t address)
{
	return json_sprintf("0x%" PRIx64, address);
}

/* Innermost first, as "addr2line -i" has them. */
static json_t *origins_json(const struct model *model, uint32_t function,
			    uint64_t address)
{
	const struct source_step *steps;
	size_t count = source_chain_in(model, function, address, &steps);
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(
			list, place_json(model,
					 source_symbol_name(
						 model, steps[i].raw_symbol),
					 model_object_name(model, function),
					 steps[i].line));
	return list;
}

static json_t *instruction_json(const struct model *model,
				const struct assembly *assembly,
				const struct assembly_row *row)
{
	const struct instruction *instruction = row->instruction;
	g_autofree char *name = assembly_target(model, assembly, row);
	json_t *json = json_pack("{s:I, s:s, s:s, s:b}", "size",
				 (json_int_t)instruction->size, "mnemonic",
				 instruction->mnemonic, "operands",
				 instruction->operands, "jumped_to",
				 row->jumped_to);
	bool has_address = instruction->within ||
			   (instruction->target.address &&
			    !model_in_kernel(model, assembly->function));

	if (instruction->refers)
		json_object_set_new(
			json, "target",
			json_pack("{s:s?, s:o?, s:b}", "name", name, "address",
				  has_address ?
					  code_address_json(
						  instruction->target.address) :
					  NULL,
				  "within", instruction->within));
	return json;
}

json_t *code_row_json(const struct model *model,
		      const struct assembly *assembly,
		      const struct assembly_row *row)
{
	json_t *json = json_pack("{s:o, s:o}", "address",
				 code_address_json(row->address), "places",
				 origins_json(model, assembly->function,
					      row->address));

	if (row->instruction)
		json_object_update_new(json,
				       instruction_json(model, assembly, row));
	return json;
}
