#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Views of a probe count its hits.

. "$(dirname "$0")/analysis/common.sh"

# make_probed [MORE SCRIPT]
make_probed() {
	make_profile <<-EOF
		describe '{"events": [{"name": "sdt:/bin/app:app:miss", "source": "sdt", "unit": "count", "period": 100}, {"name": "sched:sched_switch", "source": "tracepoint", "unit": "count", "period": 1}, {"name": "kprobe:miss", "source": "kprobe", "unit": "count", "period": 1}]}'
		thread 10 10 app
		sample 3 main;get event=0 weight=111
		sample 1 main;put event=0 weight=7
		sample 5 main;nap event=1 weight=1
		${1-}
	EOF
}

test_tables_count_hits_whatever_the_period() {
	make_probed
	assert_eq "$(folded)" 'app;main;get 333|app;main;put 7'
	run sprofalyze
	assert_match "$out" '^Hits: +340 in .* of sdt:/bin/app:app:miss$'
	assert_match "$out" '^Samples: +4, one in 85.0 hits'
	assert_match "$out" ' total +hits '
	assert_match "$out" ' 333 .* get '
	assert_match "$(sprofalyze callers get)" ' hits '
	assert_match "$(sprofalyze annotate get)" '333 and 333 hits'
}

test_probe_is_picked_by_the_end_of_its_name() {
	make_probed
	assert_eq "$(folded -e sched_switch)" 'app;main;nap 5'
	assert_eq "$(counts .weight -e app:miss)" '[340]'
	refused 1 "no event 'miss' was recorded, only: sdt:" -e miss
	refused 1 "no event 'switch'" -e switch
}

test_hits_with_no_stack_are_told() {
	make_probed 'tally event=1 taken=7 lost=2 lost_weight=40 unsampled=9 slowed=3'
	run sprofalyze -e sched_switch
	assert_match "$out" '^Lost: +40 more hits, in 2 samples'
	assert_match "$out" '^Missing: +9 more hits, by any process, have no stack'
	assert_match "$out" '^Thinned: +3 samples'
	assert_eq "$(counts .weight,.lost_weight,.unsampled_weight -e sched_switch)" '[5,40,9]'
}

run_tests
