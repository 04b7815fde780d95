# SPDX-License-Identifier: GPL-2.0
leased.flags := -fno-omit-frame-pointer
