# SPDX-License-Identifier: GPL-2.0
tower.variants := tower-fp
tower-fp.flags := -fno-omit-frame-pointer
