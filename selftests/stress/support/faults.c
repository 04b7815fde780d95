// SPDX-License-Identifier: GPL-2.0
#include "faults.h"

#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <stdio.h>

#include "module/support/process.h"

#define DEBUG "/sys/kernel/debug/"
#define STINGY "/sys/module/sprof_stingy/parameters/"

#define RETURNS_ENOMEM                                                         \
	"dup_user|^(misc_register|__cpuhp_setup_state|kthread_create_on_node|" \
	"tracepoint_probe_register|perf_event_create_kernel_counter|"          \
	"dentry_open|get_unused_fd_flags)$"

/* Bytes from a call's relocation to its return address, on both machines. */
#define RETURN_OFFSET 4

struct site {
	const char *callee;
	unsigned int section;
	uint64_t offset; /* of the return address */
	bool failed;
};

static int countdown;
static Elf *module;
static Elf_Data *symbols;
static unsigned int names;
static GArray *sites;

static void arm(unsigned int nth)
{
	char text[16];

	must(pwrite(countdown, text, sprintf(text, "%u", nth), 0) > 0);
}

static bool disarm(void)
{
	char left = 0;

	/* Should either be the call that fails, the count was not 0, and now is. */
	if (pread(countdown, &left, 1, 0) < 0 ||
	    pwrite(countdown, "0", 1, 0) < 0)
		return false;
	return left == '0';
}

const struct injector *kernel_injector(void)
{
	static const struct injector injector = { arm, disarm };
	/* A fault's stack in the log would pass for a warning. */
	static const char *const zeroed[] = {
		DEBUG "failslab/verbose",
		DEBUG "failslab/ignore-gfp-wait",
		DEBUG "fail_page_alloc/verbose",
		DEBUG "fail_page_alloc/ignore-gfp-wait",
		DEBUG "fail_page_alloc/ignore-gfp-highmem",
		DEBUG "fail_page_alloc/min-order",
		DEBUG "fail_usercopy/verbose",
	};

	countdown = open("/proc/thread-self/fail-nth", O_RDWR);
	for (size_t i = 0; i < G_N_ELEMENTS(zeroed); i++)
		if (countdown < 0 || !write_number(zeroed[i], 0))
			return NULL;
	return &injector;
}

/* NULL after the last. */
static const char *get_symbol(unsigned int number, GElf_Sym *symbol)
{
	return gelf_getsym(symbols, number, symbol) ?
		       elf_strptr(module, names, symbol->st_name) :
		       NULL;
}

static bool is_call(const GElf_Rela *relocation)
{
	return GELF_R_TYPE(relocation->r_info) == R_X86_64_PLT32 ||
	       GELF_R_TYPE(relocation->r_info) == R_AARCH64_CALL26;
}

static void find_calls(Elf_Data *relocations, unsigned int section)
{
	GElf_Rela relocation;
	GElf_Sym symbol;

	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
		struct site site = { .section = section,
				     .offset = relocation.r_offset +
					       RETURN_OFFSET };

		if (!is_call(&relocation))
			continue;
		site.callee =
			get_symbol(GELF_R_SYM(relocation.r_info), &symbol);
		if (symbol.st_shndx == SHN_UNDEF &&
		    (strstr(site.callee, "alloc") ||
		     strstr(site.callee, "dup_user")) &&
		    !g_str_has_prefix(site.callee, "__asan"))
			g_array_append_val(sites, site);
	}
}

static void read_module(void)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	elf_version(EV_CURRENT);
	module = elf_begin(open(getenv("SPROF_KO"), O_RDONLY), ELF_C_READ_MMAP,
			   NULL);
	sites = g_array_new(false, false, sizeof(struct site));
	while ((section = elf_nextscn(module, section))) {
		if (gelf_getshdr(section, &header)->sh_type != SHT_SYMTAB)
			continue;
		symbols = elf_getdata(section, NULL);
		names = header.sh_link;
	}
	while ((section = elf_nextscn(module, section))) {
		GElf_Shdr target;

		if (gelf_getshdr(section, &header)->sh_type != SHT_RELA)
			continue;
		gelf_getshdr(elf_getscn(module, header.sh_info), &target);
		if (target.sh_flags & SHF_EXECINSTR)
			find_calls(elf_getdata(section, NULL), header.sh_info);
	}
}

#define for_each_site(site)                           \
	for (struct site *site = (void *)sites->data; \
	     site < (struct site *)sites->data + sites->len; site++)

static bool is_called(const char *name)
{
	for_each_site(site)
		if (!strcmp(site->callee, name))
			return true;
	return false;
}

static void watch(const char *parameter, const char *name)
{
	int fd = open(parameter, O_WRONLY);

	if (dprintf(fd, "%s", name) < 0)
		give_up(__FILE__, __LINE__, name);
	close(fd);
}

static bool disarm_stingy(void)
{
	g_autofree char *text = NULL;
	const char *name, *offset;
	GElf_Sym symbol;

	if (!disarm())
		return false;
	must(g_file_get_contents(STINGY "site", &text, NULL, NULL));
	offset = g_strdelimit(strchr(text, '+'), "+", 0) + 1;
	for (int i = 0; (name = get_symbol(i, &symbol)); i++) {
		if (strcmp(name, text))
			continue;
		for_each_site(site)
			site->failed |=
				site->section == symbol.st_shndx &&
				site->offset ==
					symbol.st_value +
						strtoul(offset, NULL, 16);
	}
	return true;
}

const struct injector *stingy_injector(void)
{
	static const struct injector injector = { arm, disarm_stingy };
	GRegex *enomem = g_regex_new(RETURNS_ENOMEM, 0, 0, NULL);
	const char *name;
	GElf_Sym symbol;

	read_module();
	must(!insert_test_module("sprof_stingy"));
	for (int i = 0; (name = get_symbol(i, &symbol)); i++) {
		if (symbol.st_shndx != SHN_UNDEF)
			continue;
		if (g_regex_match(enomem, name, 0, NULL))
			watch(STINGY "enomem", name);
		else if (is_called(name))
			watch(STINGY "null", name);
	}
	countdown = open(STINGY "nth", O_RDWR);
	until(!remove_module("sprof")) nap();
	must(!insert_module(getenv("SPROF_KO")));
	return &injector;
}

unsigned int stingy_sites_missed(unsigned int *total)
{
	unsigned int missed = 0;

	for_each_site(site) {
		if (site->failed)
			continue;
		fprintf(stderr, "# Never failed: %s at %#lx in section %u\n",
			site->callee, site->offset, site->section);
		missed++;
	}
	*total = sites->len;
	return missed;
}
