# SPDX-License-Identifier: GPL-2.0
# The assembler reads these, so the compiler's dependency files lack them.
$(O)/obj/html/assets.o: $(wildcard userspace/html/assets/*)
