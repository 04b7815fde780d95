# SPDX-License-Identifier: GPL-2.0
# The assembler reads these, so the compiler's dependency files lack them.
$(O)/obj/html/html.o: $(wildcard userspace/html/assets/*)
