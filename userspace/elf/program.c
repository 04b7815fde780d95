// SPDX-License-Identifier: GPL-2.0
#include "elf/program.h"

#include <unistd.h>

#include "elf/functions.h"
#include "elf/ksyms.h"
#include "elf/sort.h"

struct relocation {
	uint64_t address;
	uint64_t info;
	int64_t addend;
};

struct program {
	int fd;
	Elf *elf;
	unsigned int machine;
	bool module; /* it has sections only, and no @image */
	struct image image;
	struct ksyms *ksyms; /* of the kernel or a module; others have ... */
	struct functions functions;
	struct symtab symtab; /* that @relocations refer to */
	GArray *relocations; /* by address */
};

/* A debug file keeps the headers of the sections, and not their bytes. */
static bool lacks_code(Elf *elf)
{
	Elf_Scn *section = NULL;
	bool hollow = false;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section))) {
		if (!gelf_getshdr(section, &header) ||
		    !(header.sh_flags & SHF_EXECINSTR))
			continue;
		if (header.sh_type != SHT_NOBITS)
			return false;
		hollow = true;
	}
	return hollow;
}

static bool take(const struct candidate *candidate, void *result,
		 GError **error)
{
	struct program *program = result;
	GElf_Ehdr header;

	if (lacks_code(candidate->elf) ||
	    !gelf_getehdr(candidate->elf, &header))
		return fail(error, "%s has debug information, but no code",
			    candidate->path);
	if (!program->module &&
	    !image_init(&program->image, candidate->elf, error)) {
		image_deinit(&program->image);
		g_prefix_error(error, "%s: ", candidate->path);
		return false;
	}
	program->fd = candidate->fd;
	program->elf = candidate->elf;
	program->machine = header.e_machine;
	return true;
}

/* A module's apply to sections of code; a program's are those it loads. */
static bool names_targets(const struct program *program,
			  const GElf_Shdr *header)
{
	GElf_Shdr target;

	if (header->sh_type != SHT_RELA)
		return false;
	if (!program->module)
		return !program->ksyms && header->sh_flags & SHF_ALLOC;
	return gelf_getshdr(elf_getscn(program->elf, header->sh_info),
			    &target) &&
	       target.sh_flags & SHF_EXECINSTR;
}

/* Other pointers may be changed by the program, and so tell nothing. */
static bool is_slot(const GElf_Shdr tables[2], const GElf_Rela *raw)
{
	return (raw->r_offset - tables[0].sh_addr < tables[0].sh_size ||
		raw->r_offset - tables[1].sh_addr < tables[1].sh_size) &&
	       (GELF_R_SYM(raw->r_info) ||
		GELF_R_TYPE(raw->r_info) == R_X86_64_RELATIVE ||
		GELF_R_TYPE(raw->r_info) == R_AARCH64_RELATIVE);
}

static GElf_Shdr offset_table(const struct program *program, const char *name)
{
	GElf_Shdr header;

	if (program->module || !image_section(&program->image, name, &header))
		return (GElf_Shdr){};
	return header;
}

static void read_relocations(struct program *program)
{
	const GElf_Shdr tables[] = { offset_table(program, ".got"),
				     offset_table(program, ".got.plt") };
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Rela raw;

	program->symtab = symtab_of(program->elf,
				    program->module ? SHT_SYMTAB : SHT_DYNSYM);
	program->relocations =
		g_array_new(false, false, sizeof(struct relocation));
	while ((section = elf_nextscn(program->elf, section))) {
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) ||
		    !names_targets(program, &header))
			continue;
		data = elf_getdata(section, NULL);
		for (int i = 0; gelf_getrela(data, i, &raw); i++) {
			struct relocation one = { raw.r_offset, raw.r_info,
						  raw.r_addend };

			if (program->module)
				one.address = ksyms_address(header.sh_info,
							    raw.r_offset);
			if (program->module || is_slot(tables, &raw))
				g_array_append_val(program->relocations, one);
		}
	}
	sort_by_key(program->relocations);
}

struct program *program_open(const struct recorded_file *file,
			     const char *const *places, GError **error)
{
	static const struct quest quest = { .code = true, .take = take };
	g_autofree struct program *program = g_new0(struct program, 1);
	struct fdes fdes;

	program->module = file->kind == RECORDED_MODULE;
	if (!search_build(file, places, &quest, program, error))
		return NULL;
	if (file->kind == RECORDED_FILE) {
		fdes_init(&fdes, &program->image);
		functions_init(&program->functions, &program->image, &fdes);
		fdes_deinit(&fdes);
	} else {
		program->ksyms = ksyms_create(program->elf);
	}
	read_relocations(program);
	return g_steal_pointer(&program);
}

void program_close(struct program *program)
{
	if (!program)
		return;
	g_array_unref(program->relocations);
	if (program->ksyms)
		ksyms_destroy(program->ksyms);
	else
		functions_deinit(&program->functions);
	if (!program->module)
		image_deinit(&program->image);
	elf_end(program->elf);
	close(program->fd);
	g_free(program);
}

unsigned int program_machine(const struct program *program)
{
	return program->machine;
}

static struct cursor bytes_at(const struct program *program, uint64_t address,
			      uint64_t size)
{
	struct cursor c;

	if (!program->module)
		return image_bytes(&program->image, address, size);
	c = image_cursor(elf_getdata(
		elf_getscn(program->elf, ksyms_section(address)), NULL));
	cursor_take(&c, ksyms_offset(address));
	return cursor_over(c.at, c.bad ? 0 : MIN(size, cursor_left(&c)));
}

bool program_read(struct program *program,
		  const struct recorded_function *function, struct cursor *code,
		  uint64_t *address, GError **error)
{
	uint64_t size = function->size;

	*address = function->start;
	if (program->ksyms) {
		const struct ksym *symbol = ksyms_find(
			program->ksyms, function->name, function->size, error);

		if (!symbol)
			return false;
		/* The running kernel counts the padding that follows. */
		size = symbol->size ?: size;
		*address = symbol->address;
	}
	*code = bytes_at(program, *address, size);
	return cursor_left(code) ||
	       fail(error, "the file has no code at this function's address");
}

GArray *program_functions(const struct program *program)
{
	GArray *list =
		g_array_new(false, false, sizeof(struct recorded_function));
	const struct functions *functions = &program->functions;

	for (size_t i = 0; !program->ksyms && i < functions->list->len; i++) {
		const struct digest_function *one = &g_array_index(
			functions->list, struct digest_function, i);
		struct recorded_function function = {
			functions->names->str + one->name, one->start,
			one->size, functions->names->str + one->file,
			functions->names->str + one->folded
		};

		g_array_append_val(list, function);
	}
	return list;
}

bool program_imports(const struct program *program, const char *name)
{
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(program->symtab.symbols, i, &symbol); i++)
		if (symbol.st_shndx == SHN_UNDEF &&
		    !strcmp(symtab_name(&program->symtab, &symbol), name))
			return true;
	return false;
}

static struct reference name_function(const struct functions *functions,
				      uint64_t address)
{
	const struct digest_function *all = (void *)functions->list->data;
	size_t rank = array_rank(functions->list, address);

	if (!rank-- || address - all[rank].start >= all[rank].size ||
	    !all[rank].name)
		return (struct reference){ .address = address };
	return (struct reference){ address,
				   functions->names->str + all[rank].name,
				   address - all[rank].start };
}

static struct reference name_section(Elf *elf, uint64_t address)
{
	struct reference reference = { address, NULL, ksyms_offset(address) };
	GElf_Shdr header;
	size_t names;

	if (gelf_getshdr(elf_getscn(elf, ksyms_section(address)), &header) &&
	    !elf_getshdrstrndx(elf, &names))
		reference.name = elf_strptr(elf, names, header.sh_name);
	return reference;
}

struct reference program_name(struct program *program, uint64_t address)
{
	const struct ksym *symbol;

	if (!program->ksyms)
		return name_function(&program->functions, address);
	symbol = ksyms_at(program->ksyms, address);
	if (symbol)
		return (struct reference){ address, symbol->name,
					   address - symbol->address };
	return program->module ? name_section(program->elf, address) :
				 (struct reference){ .address = address };
}

/* x86 counts from the end of the instruction, and the addend allows for that. */
static int64_t addend_of(const struct program *program,
			 const struct relocation *relocation, uint64_t end)
{
	uint32_t type = GELF_R_TYPE(relocation->info);
	bool relative = program->machine == EM_X86_64 &&
			(type == R_X86_64_PC32 || type == R_X86_64_PLT32);

	return relocation->addend + (relative ? end - relocation->address : 0);
}

static bool defines_function(const GElf_Sym *symbol)
{
	return symbol->st_shndx != SHN_UNDEF &&
	       GELF_ST_TYPE(symbol->st_info) == STT_FUNC;
}

bool program_relocation(struct program *program, uint64_t start, uint64_t end,
			struct reference *reference)
{
	const struct relocation *found = (void *)program->relocations->data;
	size_t rank = array_rank(program->relocations, end - 1);
	GElf_Sym symbol;
	int64_t addend;

	if (!rank || found[rank - 1].address < start)
		return false;
	found += rank - 1;
	addend = addend_of(program, found, end);
	if (!GELF_R_SYM(found->info))
		*reference = program_name(program, addend);
	else if (!gelf_getsym(program->symtab.symbols, GELF_R_SYM(found->info),
			      &symbol))
		return false;
	else if (program->module && symbol.st_shndx != SHN_UNDEF)
		*reference = program_name(
			program, ksyms_address(symbol.st_shndx,
					       symbol.st_value + addend));
	else
		*reference = (struct reference){
			defines_function(&symbol) ? symbol.st_value + addend :
						    0,
			symtab_name(&program->symtab, &symbol), addend
		};
	return true;
}
