# SPDX-License-Identifier: GPL-2.0
thrower.outputs := thrower-gcc thrower-clang thrower-gcc-inlined \
	thrower-clang-inlined thrower-clang-after thrower.so
thrower-gcc.flags := -finstrument-functions -DENTRY=main
thrower-clang.flags := $(thrower-gcc.flags)
thrower-gcc-inlined.flags := $(thrower-gcc.flags) -DINLINED
thrower-clang-inlined.flags := $(thrower-gcc-inlined.flags)
thrower-clang-after.flags := -finstrument-functions-after-inlining -DENTRY=main -DINLINED
thrower.so.flags := -finstrument-functions -DENTRY=entry
thrower-clang.compiler := clang++
thrower-clang-inlined.compiler := clang++
thrower-clang-after.compiler := clang++
thrower.so.compiler := clang++
