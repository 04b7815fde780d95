// SPDX-License-Identifier: GPL-2.0
#include "record/kcov/kcore.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include "base/sort.h"

static void read_headers(struct kcore *kcore)
{
	GElf_Ehdr header;
	GElf_Phdr segment;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(kcore->fd, ELF_C_READ, NULL);
	if (gelf_getehdr(elf, &header))
		kcore->machine = header.e_machine;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			g_array_append_val(kcore->segments, segment);
	elf_end(elf);
}

bool kcore_open(struct kcore *kcore, const char *path, GError **error)
{
	*kcore = (struct kcore){
		.segments = g_array_new(false, false, sizeof(GElf_Phdr)),
	};
	kcore->fd = open(path, O_RDONLY | O_CLOEXEC);
	if (kcore->fd < 0)
		return fail(
			error,
			"cannot read the kernel's code from %s: %s; --cover needs CONFIG_PROC_KCORE, CAP_SYS_RAWIO and a kernel that is not locked down",
			path, g_strerror(errno));
	read_headers(kcore);
	if (!kcore->segments->len)
		return fail(
			error,
			"%s does not show the kernel's code, as happens in a container; run --cover outside it",
			path);
	return kcore->machine == EM_X86_64 || kcore->machine == EM_AARCH64 ||
	       fail(error, "--cover knows only x86-64 and arm64");
}

void kcore_close(struct kcore *kcore)
{
	if (kcore->fd >= 0)
		close(kcore->fd);
	g_array_unref(kcore->segments);
}

bool kcore_read(const struct kcore *kcore, uint64_t address, void *to,
		size_t size)
{
	for_each_item(const GElf_Phdr, segment, kcore->segments) {
		uint64_t offset = address - segment->p_vaddr;

		if (offset < segment->p_filesz &&
		    size <= segment->p_filesz - offset)
			return pread(kcore->fd, to, size,
				     segment->p_offset + offset) ==
			       (ssize_t)size;
	}
	return false;
}
