// SPDX-License-Identifier: GPL-2.0
/* 512 functions, whose names are too much for one record. */
#include <linux/linkage.h>
#include <linux/module.h>

/* x86 has its own, for its mitigations. */
#ifndef ASM_RET
#define ASM_RET "ret\n"
#endif

/* The assembler numbers each use of a macro. */
#define NAME "sprof_large_function_with_a_name_that_takes_up_a_lot_of_room_\\@"

asm(".macro sprof_function\n"
    ".type " NAME ", @function\n" NAME ":\n" ASM_RET ".size " NAME ", . - " NAME
    "\n"
    ".endm\n"
    ".pushsection .text\n"
    ".rept 512\n"
    "sprof_function\n"
    ".endr\n"
    ".popsection\n");

MODULE_DESCRIPTION("Many kernel functions for sprof's tests to name");
MODULE_LICENSE("GPL");
