#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The web page's tests again, in Firefox.

PAGE_BROWSER=firefox-esr exec "$(dirname "$0")/sprofalyze_html_test.sh" "$@"
