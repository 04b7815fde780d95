# SPDX-License-Identifier: GPL-2.0
plugin.outputs := plugin-a.so plugin-b.so
plugin-a.so.flags := -DNAME=in_a
plugin-b.so.flags := -DNAME=in_b
