# SPDX-License-Identifier: GPL-2.0
shapes.variants := shapes-fp
shapes-fp.flags := -fno-omit-frame-pointer
