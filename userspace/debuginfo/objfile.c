// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/objfile.h"

#include <unistd.h>

#include "base/sort.h"
#include "debuginfo/ksyms.h"
#include "digest/functions.h"

struct relocation {
	uint64_t address;
	uint64_t info;
	int64_t addend;
};

struct objfile {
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
	bool has_headers = false;
	GElf_Shdr header;

	for_each_section(section, header, elf) {
		if (!(header.sh_flags & SHF_EXECINSTR))
			continue;
		if (header.sh_type != SHT_NOBITS)
			return false;
		has_headers = true;
	}
	return has_headers;
}

static bool take(const struct candidate *candidate, void *result,
		 GError **error)
{
	struct objfile *objfile = result;
	GElf_Ehdr header;

	if (lacks_code(candidate->elf) ||
	    !gelf_getehdr(candidate->elf, &header))
		return fail(error, "%s has debug information, but no code",
			    candidate->path);
	if (!objfile->module &&
	    !image_init(&objfile->image, candidate->elf, error)) {
		image_deinit(&objfile->image);
		g_prefix_error(error, "%s: ", candidate->path);
		return false;
	}
	objfile->fd = candidate->fd;
	objfile->elf = candidate->elf;
	objfile->machine = header.e_machine;
	return true;
}

/*
 * Is it a useful relocation section? In a module those for code, else loaded
 * ones.
 */
static bool names_targets(const struct objfile *objfile,
			  const GElf_Shdr *header)
{
	GElf_Shdr target;

	if (header->sh_type != SHT_RELA)
		return false;
	if (!objfile->module)
		return !objfile->ksyms && header->sh_flags & SHF_ALLOC;
	return gelf_getshdr(elf_getscn(objfile->elf, header->sh_info),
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

static GElf_Shdr offset_table(const struct objfile *objfile, const char *name)
{
	GElf_Shdr header;

	if (objfile->module || !image_section(&objfile->image, name, &header))
		return (GElf_Shdr){};
	return header;
}

static void read_relocations(struct objfile *objfile)
{
	const GElf_Shdr tables[] = { offset_table(objfile, ".got"),
				     offset_table(objfile, ".got.plt") };
	GElf_Shdr header;
	GElf_Rela raw;

	objfile->symtab = symtab_of(objfile->elf,
				    objfile->module ? SHT_SYMTAB : SHT_DYNSYM);
	objfile->relocations =
		g_array_new(false, false, sizeof(struct relocation));
	for_each_section(section, header, objfile->elf) {
		Elf_Data *data;

		if (!names_targets(objfile, &header))
			continue;
		data = elf_getdata(section, NULL);
		for (int i = 0; gelf_getrela(data, i, &raw); i++) {
			struct relocation one = { raw.r_offset, raw.r_info,
						  raw.r_addend };

			if (objfile->module)
				one.address = ksyms_address(header.sh_info,
							    raw.r_offset);
			if (objfile->module || is_slot(tables, &raw))
				g_array_append_val(objfile->relocations, one);
		}
	}
	sort_by_key(objfile->relocations);
}

struct objfile *objfile_open(const struct recorded_file *file,
			     const char *const *places, GError **error)
{
	static const struct search_spec spec = { .code = true,
						 .keeps_open = true,
						 .take = take };
	g_autofree struct objfile *objfile = g_new0(struct objfile, 1);
	struct fdes fdes;

	objfile->module = file->kind == RECORDED_MODULE;
	if (!search_build(file, places, &spec, objfile, error))
		return NULL;
	if (file->kind == RECORDED_FILE) {
		fdes_init(&fdes, &objfile->image);
		functions_init(&objfile->functions, &objfile->image, &fdes);
		fdes_deinit(&fdes);
	} else {
		objfile->ksyms = ksyms_create(objfile->elf);
	}
	read_relocations(objfile);
	return g_steal_pointer(&objfile);
}

void objfile_close(struct objfile *objfile)
{
	if (!objfile)
		return;
	g_array_unref(objfile->relocations);
	if (objfile->ksyms)
		ksyms_destroy(objfile->ksyms);
	else
		functions_deinit(&objfile->functions);
	if (!objfile->module)
		image_deinit(&objfile->image);
	elf_end(objfile->elf);
	close(objfile->fd);
	g_free(objfile);
}

unsigned int objfile_machine(const struct objfile *objfile)
{
	return objfile->machine;
}

static struct cursor bytes_at(const struct objfile *objfile, uint64_t address,
			      uint64_t size)
{
	struct cursor c;

	if (!objfile->module)
		return image_bytes(&objfile->image, address, size);
	c = image_cursor(elf_getdata(
		elf_getscn(objfile->elf, ksyms_section(address)), NULL));
	cursor_take(&c, ksyms_offset(address));
	return cursor_over(c.at, c.bad ? 0 : MIN(size, cursor_left(&c)));
}

bool objfile_read(struct objfile *objfile,
		  const struct recorded_function *function, struct cursor *code,
		  uint64_t *address, GError **error)
{
	uint64_t size = function->size;

	*address = function->start;
	if (objfile->ksyms) {
		const struct ksym *symbol = ksyms_find(
			objfile->ksyms, function->name, function->size, error);

		if (!symbol)
			return false;
		/* The running kernel counts the padding that follows. */
		size = symbol->size ?: size;
		*address = symbol->address;
	}
	*code = bytes_at(objfile, *address, size);
	return cursor_left(code) ||
	       fail(error, "the file has no code at this function's address");
}

GArray *objfile_functions(const struct objfile *objfile)
{
	GArray *list =
		g_array_new(false, false, sizeof(struct recorded_function));
	const struct functions *functions = &objfile->functions;

	if (objfile->ksyms)
		return list;
	for_each_item(const struct digest_function, one, functions->list) {
		struct recorded_function function = {
			functions->names->str + one->name, one->start,
			one->size, functions->names->str + one->file,
			functions->names->str + one->folded
		};

		g_array_append_val(list, function);
	}
	return list;
}

bool objfile_imports(const struct objfile *objfile, const char *name)
{
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(objfile->symtab.symbols, i, &symbol); i++)
		if (symbol.st_shndx == SHN_UNDEF &&
		    !strcmp(symtab_name(&objfile->symtab, &symbol), name))
			return true;
	return false;
}

static struct reference name_function(const struct functions *functions,
				      uint64_t address)
{
	const struct digest_function *found =
		functions_at(functions->list, address);

	if (!found || !found->name)
		return (struct reference){ .address = address };
	return (struct reference){ address, functions->names->str + found->name,
				   address - found->start };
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

struct reference objfile_name(struct objfile *objfile, uint64_t address)
{
	const struct ksym *symbol;

	if (!objfile->ksyms)
		return name_function(&objfile->functions, address);
	symbol = ksyms_at(objfile->ksyms, address);
	if (symbol)
		return (struct reference){ address, symbol->name,
					   address - symbol->address };
	return objfile->module ? name_section(objfile->elf, address) :
				 (struct reference){ .address = address };
}

/* x86 counts from the end of the instruction, and the addend allows for that. */
static int64_t addend_of(const struct objfile *objfile,
			 const struct relocation *relocation, uint64_t end)
{
	uint32_t type = GELF_R_TYPE(relocation->info);
	bool relative = objfile->machine == EM_X86_64 &&
			(type == R_X86_64_PC32 || type == R_X86_64_PLT32);

	return relocation->addend + (relative ? end - relocation->address : 0);
}

static bool defines_function(const GElf_Sym *symbol)
{
	return symbol->st_shndx != SHN_UNDEF &&
	       GELF_ST_TYPE(symbol->st_info) == STT_FUNC;
}

bool objfile_relocation(struct objfile *objfile, uint64_t start, uint64_t end,
			struct reference *reference)
{
	const struct relocation *found = (void *)objfile->relocations->data;
	size_t rank = array_rank(objfile->relocations, end - 1);
	GElf_Sym symbol;
	int64_t addend;

	if (!rank || found[rank - 1].address < start)
		return false;
	found += rank - 1;
	addend = addend_of(objfile, found, end);
	if (!GELF_R_SYM(found->info))
		*reference = objfile_name(objfile, addend);
	else if (!gelf_getsym(objfile->symtab.symbols, GELF_R_SYM(found->info),
			      &symbol))
		return false;
	else if (objfile->module && symbol.st_shndx != SHN_UNDEF)
		*reference = objfile_name(
			objfile, ksyms_address(symbol.st_shndx,
					       symbol.st_value + addend));
	else
		*reference = (struct reference){
			defines_function(&symbol) ? symbol.st_value + addend :
						    0,
			symtab_name(&objfile->symtab, &symbol), addend
		};
	return true;
}
