/* SPDX-License-Identifier: GPL-2.0 */
/* Lays a program out as the kernel is. */
SECTIONS {
	.text : {
		_stext = .;
		*(.text .text.*)
		_etext = .;
	}
	.rodata : { *(.rodata*) *(.data*) *(.bss*) }
	.tables : ALIGN(8) {
		__start___jump_table = .;
		*(__jump_table)
		__stop___jump_table = .;
		__start___ex_table = .;
		*(__ex_table)
		__stop___ex_table = .;
	}
	.init.text : {
		_sinittext = .;
		*(.init.text)
		LONG(0)
		_end = .;
	}
}
