// SPDX-License-Identifier: GPL-2.0
#include "host/support/tracee.h"

#include <elf.h>
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "host/support/digests.h"

struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	char path[256];
	struct digest digest;
	GBytes *bytes;
};

static struct mapping mappings[512];
static size_t nr_mappings;

bool tracee_peek(void *thread, __u64 address, __u64 *value)
{
	errno = 0;
	*value = ptrace(PTRACE_PEEKDATA, *(pid_t *)thread, address, 0);
	return !errno;
}

void tracee_move_regs(pid_t thread, int request, struct user_regs_struct *regs)
{
	struct iovec vector = { regs, sizeof(*regs) };

	if (ptrace(request, thread, NT_PRSTATUS, &vector))
		err(1, "ptrace");
}

#ifdef __x86_64__
static struct sprof_regs convert(struct user_regs_struct u)
{
	return (struct sprof_regs){
		.pc = u.rip,
		.valid = 0xffff,
		.r = { u.rax, u.rdx, u.rcx, u.rbx, u.rsi, u.rdi, u.rbp, u.rsp,
		       u.r8, u.r9, u.r10, u.r11, u.r12, u.r13, u.r14, u.r15 },
	};
}
#else
static struct sprof_regs convert(struct user_regs_struct u)
{
	struct sprof_regs regs = { .pc = u.pc, .valid = UINT32_MAX };

	memcpy(regs.r, u.regs, sizeof(u.regs));
	regs.r[SPROF_REG_SP] = u.sp;
	return regs;
}
#endif

struct sprof_regs tracee_regs(pid_t thread)
{
	struct user_regs_struct regs;

	tracee_move_regs(thread, PTRACE_GETREGSET, &regs);
	return convert(regs);
}

static bool load_mapping(struct mapping *m, pid_t thread, uint64_t pc)
{
	g_autofree char *name = g_strdup_printf("/proc/%d/maps", thread);
	FILE *maps = fopen(name, "r");
	bool found = false;
	char line[512];

	if (!maps)
		err(1, "%s", name);
	while (!found && fgets(line, sizeof(line), maps)) {
		*m->path = '\0';
		found = sscanf(line, "%lx-%lx %*2cx%*c %lx %*s %*s %255s",
			       &m->start, &m->end, &m->offset, m->path) >= 3 &&
			pc >= m->start && pc < m->end;
	}
	fclose(maps);
	if (found && *m->path)
		m->bytes = strcmp(m->path, "[vdso]") ?
				   digest_of_path(&m->digest, m->path) :
				   digest_of_vdso(&m->digest);
	return found;
}

static const struct mapping *mapping_at(pid_t thread, uint64_t pc)
{
	for (size_t i = 0; i < nr_mappings; i++)
		if (pc >= mappings[i].start && pc < mappings[i].end)
			return &mappings[i];
	g_assert(nr_mappings < G_N_ELEMENTS(mappings));
	if (!load_mapping(&mappings[nr_mappings], thread, pc))
		return NULL;
	return &mappings[nr_mappings++];
}

bool tracee_locate(pid_t thread, uint64_t pc, struct tracee_place *place)
{
	const struct mapping *m = mapping_at(thread, pc);
	const struct digest_function *function;
	uint64_t offset;

	if (!m)
		return false;
	offset = pc - m->start + m->offset;
	*place = (struct tracee_place){
		.path = m->path,
		.rule = sprof_rows_find(&m->digest.rows, offset),
	};
	digest_address(&m->digest, offset, &place->address);
	function = digest_function(&m->digest, place->address);
	place->function = function ? m->digest.names + function->name : "";
	return true;
}
