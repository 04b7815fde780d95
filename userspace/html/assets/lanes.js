// SPDX-License-Identifier: GPL-2.0
/* The rows of the timeline: which threads each has, and their weight over time. */

/** A process with more threads than this starts folded. */
const OPEN_THREADS = 8;

/** @param {Profile} profile @param {Thread} thread */
function threadId(profile, thread) {
	return profile.hosts.length > 1 ? `${thread.tid} on ${thread.host}` : thread.tid;
}

/** @param {Profile} profile @param {Thread} thread */
function threadLabel(profile, thread) {
	return `${thread.name} (${threadId(profile, thread)})`;
}

/**
 * A round time that is at most a hundredth of a period.
 * @param {Period} period
 */
function timeStep({ from, until }) {
	return 10 ** Math.max(0, Math.floor(Math.log10((until - from) / 100)));
}

/** @param {Period} period */
function describePeriod(period) {
	const step = Math.max(1, timeStep(period) / 10);

	return `${moment(period.from, step)} to ${moment(period.until, step)}`;
}

class Lane {
	/**
	 * @param {Profile} profile @param {string} label
	 * @param {number} first thread @param {number} count
	 */
	constructor(profile, label, first, count) {
		this.profile = profile;
		this.label = label;
		this.threads = Array.from({ length: count }, (_, i) => first + i);
		this.start = profile.firstSample[first];
		this.end = profile.firstSample[first + count];
		/** @type {Lane[]} */
		this.children = [];
		this.open = count <= OPEN_THREADS;
		this.nested = false;
		/** The weight of running, and that with waits. */
		this.cpu = this.wall = 0;
		for (let i = this.start; i < this.end; i++) {
			this.wall += profile.weight[i];
			if (profile.cause[i] < FIRST_WAIT)
				this.cpu += profile.weight[i];
		}
	}

	/**
	 * Weights in equal steps of time: a run of one for each cause, for each bin.
	 * @param {Period} period @param {number} bins @param {boolean} wall
	 */
	histogram({ from, until }, bins, wall) {
		const { time, span, weight, cause, about } = this.profile;
		const causes = about.causes.length, scale = bins / (until - from);
		const sums = new Float64Array(bins * causes);

		for (let i = this.start; i < this.end; i++) {
			if (cause[i] >= FIRST_WAIT && !wall)
				continue;

			/* Spreading a tick over the time it stands for avoids a comb. */
			const length = span[i] || (about.unit === "ns" ? weight[i] : 1);
			const right = (time[i] - from) * scale, left = right - length * scale;
			const last = Math.min(right, bins);

			for (let bin = Math.max(0, Math.floor(left)); bin < last; bin++)
				sums[bin * causes + cause[i]] += weight[i] / (right - left) *
					(Math.min(right, bin + 1) - Math.max(left, bin));
		}
		return sums;
	}
}

/**
 * A lane for each process name, with one for each of its threads if several.
 * @param {Profile} profile
 */
function processLanes(profile) {
	const { threads } = profile, lanes = [];

	for (let first = 0, end = 0; first < threads.length; first = end) {
		const { process } = threads[first];

		while (threads[end]?.process === process)
			end++;

		const count = end - first;
		const noun = threads.slice(first, end).every(each => each.pid === each.tid) ?
			"processes" : "threads";
		const lane = new Lane(profile,
			`${process} (${count > 1 ? `${grouped(count)} ${noun}` : threadId(profile, threads[first])})`,
			first, count);

		for (const thread of count > 1 ? lane.threads : []) {
			const child = new Lane(profile, threadLabel(profile, threads[thread]), thread, 1);

			child.nested = true;
			lane.children.push(child);
		}
		lanes.push(lane);
	}
	return lanes;
}

/**
 * Those to show, in order. By wall-clock that is the given one, with idle threads last.
 * @param {Lane[]} lanes @param {boolean} wall
 * @returns {Lane[]}
 */
function visibleLanes(lanes, wall) {
	const shown = wall ? lanes :
		lanes.filter(lane => lane.cpu).sort((a, b) => b.cpu - a.cpu);

	return shown.flatMap(lane =>
		lane.open ? [lane, ...visibleLanes(lane.children, wall)] : [lane]);
}
