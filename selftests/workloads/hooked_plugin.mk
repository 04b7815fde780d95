# SPDX-License-Identifier: GPL-2.0
hooked_plugin.outputs := hooked_a.so hooked_b.so
hooked_a.so.flags := -finstrument-functions -DHIDDEN=in_a -Wl,--build-id=none
hooked_b.so.flags := -finstrument-functions -DHIDDEN=in_b -Wl,--build-id=none
