// SPDX-License-Identifier: GPL-2.0
/* The program in these recordings. Its binary is stored too, as they name its build. */
#define FRAME __attribute__((noipa))

static FRAME void heavy(volatile long count)
{
	while (count--)
		asm volatile("imul %%eax, %%eax; imul %%eax, %%eax" ::: "eax");
}

static FRAME void light(volatile long count)
{
	while (count--)
		asm volatile("imul %%eax, %%eax; imul %%eax, %%eax" ::: "eax");
}

FRAME void both(void)
{
	heavy(30000000);
	light(10000000);
}

asm(".globl _start; .type _start, @function; _start: .cfi_startproc;"
    ".cfi_undefined rip; xor %ebp, %ebp; call both;"
    "mov $60, %eax; xor %edi, %edi; syscall; .cfi_endproc; .size _start, . - _start");
