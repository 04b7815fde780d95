# SPDX-License-Identifier: GPL-2.0
jumper.outputs := jumper-gcc jumper-clang jumper-gcc-inlined jumper-clang-inlined \
	jumper-fortified
jumper-gcc.flags := -finstrument-functions -foptimize-sibling-calls
jumper-clang.flags := $(jumper-gcc.flags)
jumper-gcc-inlined.flags := $(jumper-gcc.flags) -DINLINED
jumper-clang-inlined.flags := $(jumper-gcc-inlined.flags)
jumper-fortified.flags := $(jumper-gcc.flags) -D_FORTIFY_SOURCE=2
jumper-clang.compiler := clang
jumper-clang-inlined.compiler := clang
