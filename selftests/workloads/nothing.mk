# SPDX-License-Identifier: GPL-2.0
nothing.flags := -fno-stack-protector
nothing.libs := -static -nostartfiles
