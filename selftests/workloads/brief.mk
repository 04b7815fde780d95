# SPDX-License-Identifier: GPL-2.0
brief.variants := brief-decoy brief-static brief-nopie
brief-decoy.flags := -DNAME=decoy
brief-static.flags := -static
brief-nopie.flags := -fno-pie -no-pie
