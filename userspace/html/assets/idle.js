// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the idle threads of a selection. A thread may be idle over the whole recording
 * and stuck in one part of it, so this cannot be done when the page is written. The
 * rules and their names are those of analysis/idle.c and activity.c, which explain them.
 */

const IDLE_BUSY_PERCENT = 1;
const IDLE_WORK_PERCENT = 10;
const SPARE_RATIO = 10;
const SPARE_WAIT_PERCENT = 80;
const SHORT_WAITS = 10;
const CHAIN_PERCENT = 10;
const STUCK_TIME = 1e9;
const LEAST_STALL = 1e8;
const STALL_PERCENT = 25;

/** The selected samples of one thread, from all of its tracks. */
class ThreadTime {
	/** @param {Profile} profile @param {Track} id */
	constructor(profile, id) {
		this.profile = profile;
		this.id = id;
		/** @type {number[]} */
		this.tracks = [];
		this.byCause = new Float64Array(profile.about.causes.length);
		this.total = 0;
		/** The weight of its heaviest sample. */
		this.longest = 0;
		/** @type {number[]} */
		this.waits = [];
		/** @type {number[]} of those waits */
		this.weights = [];
		/** Its last sample, and the last from before it may have been killed. */
		this.last = this.lastAlive = -1;
		this.ofSystem = false;
		this.idle = false;
	}

	/** @param {number} sample @param {number} weight */
	add(sample, weight) {
		const { cause, time, traits } = this.profile;

		this.byCause[cause[sample]] += weight;
		this.total += weight;
		this.longest = Math.max(this.longest, weight);
		if (cause[sample] >= FIRST_WAIT) {
			this.waits.push(sample);
			this.weights.push(weight);
		}
		if (this.last < 0 || time[sample] >= time[this.last])
			this.last = sample;
		if (!(traits[sample] & TRAIT.mayBeDying) &&
		    (this.lastAlive < 0 || time[sample] >= time[this.lastAlive]))
			this.lastAlive = sample;
	}

	/** @param {...string} causes */
	spent(...causes) {
		return sum(causes.map(name => this.byCause[this.profile.about.causes.indexOf(name)]));
	}

	/** @param {number} weight */
	percentOf(weight) {
		return 100 * weight / this.total;
	}

	get running() {
		return this.spent("user", "kernel");
	}

	get joined() {
		return this.spent("child", "join");
	}

	get isParkedHelper() {
		return this.id.tid !== this.id.pid && this.longest > Math.floor(this.total / 2);
	}

	/** @param {number} length of the selection */
	isStuck(length) {
		const { traits } = this.profile;
		const last = traits[this.lastAlive] & TRAIT.unfinished ? this.lastAlive : this.last;
		const least = Math.min(Math.max(Math.floor(length / 2), LEAST_STALL), STUCK_TIME);

		return Boolean(traits[last] & TRAIT.mayBeStuck) &&
			this.weights[this.waits.indexOf(last)] >= least;
	}

	/** @param {number} length of the selection */
	hasStall(length) {
		const { traits, retries } = this.profile;

		return this.waits.some((wait, i) => {
			const stall = this.weights[i] + retries[wait];

			return traits[wait] & TRAIT.lock && stall >= LEAST_STALL &&
				length && 100 * stall / length >= STALL_PERCENT;
		});
	}

	get work() {
		const { traits, span } = this.profile, short = Math.floor(this.total / SHORT_WAITS);

		return sum(this.waits.map((wait, i) => traits[wait] & TRAIT.work ||
			traits[wait] & TRAIT.workIfShort && span[wait] < short ? this.weights[i] : 0));
	}

	/** @param {number} busiest the longest time that a thread of its process ran */
	isSpare(busiest) {
		const parked = this.spent("condition", "futex", "poll") + this.joined;

		return this.percentOf(this.joined) >= SPARE_WAIT_PERCENT ||
			this.running < Math.floor(busiest / SPARE_RATIO) &&
			this.percentOf(parked) >= SPARE_WAIT_PERCENT;
	}

	/** @param {number} busiest @param {number} length of the selection */
	isIdle(busiest, length) {
		const busy = this.running + this.spent("runqueue", "throttled");

		if (this.isStuck(length) ||
		    this.percentOf(busy) >= IDLE_BUSY_PERCENT && !this.isSpare(busiest))
			return false;
		if (this.id.leadsCommand && this.spent("network") > Math.floor(this.total / 2))
			return false;
		return !this.hasStall(length) && this.percentOf(this.work) < IDLE_WORK_PERCENT;
	}

	/** The identities of the threads that held it up. */
	wakers() {
		const least = Math.floor(this.total * CHAIN_PERCENT / 100);
		const { waker } = this.profile, sums = new Map();

		this.waits.forEach((wait, i) =>
			sums.set(waker[wait], (sums.get(waker[wait]) ?? 0) + this.weights[i]));
		return [...sums.keys()].filter(identity => sums.get(identity) >= least);
	}
}

/**
 * How much of the recordings the view selects, as filter_duration() has it.
 * @param {Profile} profile @param {View} view
 */
function selectedLength(profile, { period, host }) {
	const { from, until } = period ?? profile;

	return sum(profile.about.recordings
		.filter(recording => host === null || recording.host === host)
		.map(({ begins, ends }) => Math.max(0, Math.min(ends, until) - Math.max(begins, from))));
}

/** @param {ThreadTime[]} threads @param {number} length */
function markIdle(threads, length) {
	const busiest = new Map();

	for (const { id: { processId }, running } of threads)
		busiest.set(processId, Math.max(busiest.get(processId) ?? 0, running));
	for (const thread of threads)
		thread.idle = thread.isIdle(busiest.get(thread.id.processId), length);
}

/** @param {ThreadTime[]} threads */
function keepChains(threads) {
	const byIdentity = new Map(threads.map(thread => [thread.id.identity, thread]));
	/* A set's loop reaches what is added to it, and again what is added anew. */
	const queue = new Set(threads.filter(thread =>
		!thread.ofSystem && (!thread.idle || thread.id.leadsCommand)));

	for (const thread of queue) {
		for (const waker of thread.wakers().map(identity => byIdentity.get(identity))) {
			if (!waker || waker.ofSystem)
				continue;
			if (waker.idle && (!thread.idle || waker.joined < Math.floor(waker.total / 2))) {
				waker.idle = false;
				queue.delete(waker);
			}
			queue.add(waker);
		}
	}
}

/** @param {ThreadTime[]} threads longest first */
function explainsEnough(threads) {
	return sum(threads.map(thread => thread.idle ? 0 : thread.total)) >=
		Math.floor((threads[0]?.total ?? 0) / 2);
}

/**
 * @param {Profile} profile @param {View} view
 * @param {ThreadTime[]} threads by wall-clock, longest first
 */
function findIdle(profile, view, threads) {
	const wholeSystem = profile.about.wholeSystem && !view.tracks.size;

	for (const thread of threads)
		thread.ofSystem = wholeSystem && thread.id.ofSystem;
	markIdle(threads, selectedLength(profile, view));
	keepChains(threads);
	if (wholeSystem || explainsEnough(threads))
		return;
	for (const thread of threads)
		thread.idle &&= thread.isParkedHelper;
	if (explainsEnough(threads))
		return;
	for (const thread of threads)
		thread.idle = false;
}
