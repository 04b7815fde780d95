# SPDX-License-Identifier: GPL-2.0
lives.variants := lives-static-pie
lives-static-pie.flags := -static-pie
