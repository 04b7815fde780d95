// SPDX-License-Identifier: GPL-2.0
#include "html/assets.h"

#define BEGIN(symbol) ".pushsection .rodata; .globl " #symbol "; " #symbol ":\n"
#define ASSET(name) ".incbin \"userspace/html/assets/" name "\"\n"
#define END ".byte 0; .popsection\n"

asm(BEGIN(html_markup) ASSET("page.html") END);
asm(BEGIN(html_style) ASSET("page.css") END);

/* clang-format off */
asm(BEGIN(html_script)
    ASSET("profile.js")
    ASSET("weigh.js")
    ASSET("widgets.js")
    ASSET("summary.js")
    ASSET("lanes.js")
    ASSET("timeline.js")
    ASSET("boxes.js")
    ASSET("flame.js")
    ASSET("table.js")
    ASSET("detail.js")
    ASSET("main.js")
    END);
/* clang-format on */
