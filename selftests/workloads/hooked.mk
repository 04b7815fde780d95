# SPDX-License-Identifier: GPL-2.0
hooked.flags := -finstrument-functions
