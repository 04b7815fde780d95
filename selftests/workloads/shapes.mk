# SPDX-License-Identifier: GPL-2.0
shapes.variants := shapes-fp shapes-realign
shapes-realign.flags := $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),-mstackrealign)
shapes-fp.flags := -fno-omit-frame-pointer
