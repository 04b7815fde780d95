// SPDX-License-Identifier: GPL-2.0
/* The rows of the timeline: which tracks each has, and their weight over time. */

/** A process with more threads than this starts folded. */
const OPEN_THREADS = 8;

/** @param {Profile} profile @param {Track} track */
function threadId(profile, { tid, host }) {
	return profile.hosts.length > 1 ? `${tid} on ${host}` : tid;
}

/**
 * By track: its weight, whichever threads are selected.
 * @param {Profile} profile @param {View} view @param {?Period} period
 */
function weighTracks(profile, { clock, host }, period) {
	const weights = new Float64Array(profile.tracks.length);

	for (const track of selectedTracks(profile, { ...NO_FILTERS, host }))
		profile.pick(track, clock, period, (_, weight) => weights[track] += weight);
	return weights;
}

class Lane {
	/** @param {Profile} profile @param {string} label @param {number[]} tracks */
	constructor(profile, label, tracks) {
		this.profile = profile;
		this.label = label;
		this.tracks = tracks;
		/** @type {Lane[]} */
		this.children = [];
		this.open = tracks.length <= OPEN_THREADS;
		this.nested = false;
	}

	/** @param {Float64Array} weights by track */
	weight(weights) {
		return sum(this.tracks.map(track => weights[track]));
	}

	/** @param {Set<number>} tracks */
	allAmong(tracks) {
		return this.tracks.every(track => tracks.has(track));
	}

	/** @param {Set<number>} tracks */
	anyAmong(tracks) {
		return this.tracks.some(track => tracks.has(track));
	}

	/**
	 * Weights in equal steps of time: a run of one for each cause, for each bin.
	 * @param {Period} period @param {number} bins @param {View} view
	 */
	histogram({ from, until }, bins, { clock, host }) {
		const { profile, profile: { time, span, weight, cause, about } } = this;
		const causes = about.causes.length, scale = bins / (until - from);
		const sums = new Float64Array(bins * causes);
		const add = (/** @type {number} */ i) => {
			/* Spreading a tick over the time it stands for avoids a comb. */
			const length = Math.min(span[i], time[i]) || (about.unit === "ns" ? weight[i] : 1);
			const right = (time[i] - from) * scale, left = right - length * scale;
			const last = Math.min(right, bins);

			for (let bin = Math.max(0, Math.floor(left)); bin < last; bin++)
				sums[bin * causes + cause[i]] += weight[i] / (right - left) *
					(Math.min(right, bin + 1) - Math.max(left, bin));
		};

		for (const track of this.tracks)
			if (host === null || profile.tracks[track].host === host)
				profile.pick(track, clock, null, add);
		return sums;
	}
}

/**
 * A lane for each process name, with one for each of its threads if several.
 * @param {Profile} profile @param {Map<string, number[]>} processes their tracks
 */
function processLanes(profile, processes) {
	return [...processes].map(([process, tracks]) => {
		const ids = tracks.map(track => profile.tracks[track]);

		if (ids.length === 1) {
			const name = ids[0].thread === process ? process : `${process}/${ids[0].thread}`;

			return new Lane(profile, `${name} (${threadId(profile, ids[0])})`, tracks);
		}

		const noun = ids.every(({ pid, tid }) => pid === tid) ? "processes" : "threads";
		const lane = new Lane(profile, `${process} (${grouped(ids.length)} ${noun})`, tracks);

		lane.children = ids.map((id, i) => Object.assign(
			new Lane(profile, `${id.thread} (${threadId(profile, id)})`, [tracks[i]]),
			{ nested: true }));
		return lane;
	});
}

/**
 * The fewest lanes that have just these tracks.
 * @param {Lane[]} lanes @param {Set<number>} tracks
 * @returns {Lane[]}
 */
function coveringLanes(lanes, tracks) {
	return lanes.flatMap(lane =>
		lane.allAmong(tracks) ? [lane] : coveringLanes(lane.children, tracks));
}

/**
 * Those to show, in order. By wall-clock that is the given one, with idle threads last.
 * @param {Lane[]} lanes @param {Float64Array} weights by track @param {Clock} clock
 * @returns {Lane[]}
 */
function visibleLanes(lanes, weights, clock) {
	const shown = lanes.map(lane => ({ lane, weight: lane.weight(weights) }))
		.filter(({ weight }) => weight);

	if (clock !== "wall")
		shown.sort((a, b) => b.weight - a.weight);
	return shown.flatMap(({ lane }) =>
		lane.open ? [lane, ...visibleLanes(lane.children, weights, clock)] : [lane]);
}
