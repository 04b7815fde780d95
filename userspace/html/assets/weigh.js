// SPDX-License-Identifier: GPL-2.0
/* Sums over the selected samples, by the rules of model/select.c and calltree.c. */

/**
 * @typedef {{from: number, until: number}} Period
 *
 * @typedef {object} Filter
 * @property {boolean} wall
 * @property {?Period} period
 * @property {Set<number>} threads empty for all
 * @property {?string} host
 */

/**
 * The part of a sample's weight that lies before a moment.
 * @param {number} moment @param {number} weight
 * @param {number} span @param {number} time
 */
function partBefore(moment, weight, span, time) {
	if (moment <= time - span)
		return 0;
	if (moment >= time)
		return weight;
	return Math.floor(weight * (moment - (time - span)) / span);
}

/** Weights by key, where a stack counts once however often it has the key. */
class Sums {
	/** @param {number} keys */
	constructor(keys) {
		this.self = new Float64Array(keys);
		this.total = new Float64Array(keys);
		/** Nodes before this one are below one that was counted. */
		this.counted = new Uint32Array(keys);
	}

	/**
	 * Nodes must come in order.
	 * @param {number} key @param {number} node @param {Weights} weights
	 */
	add(key, node, weights) {
		this.self[key] += weights.self[node];
		if (node >= this.counted[key]) {
			this.total[key] += weights.total[node];
			this.counted[key] = weights.profile.end[node];
		}
	}
}

class Weights {
	/** @param {Profile} profile @param {Filter} filter */
	constructor(profile, filter) {
		const { parent, func } = profile;

		this.profile = profile;
		this.filter = filter;
		/** By node. */
		this.self = new Float64Array(parent.length);
		/** By cause, with waits on either clock, but without idle threads. */
		this.activity = new Float64Array(profile.about.causes.length);
		this.idleThreads = 0;
		this.addThreads();

		const total = this.total = this.self.slice();

		for (let node = total.length - 1; node; node--)
			total[parent[node]] += total[node];
		this.whole = total[0];

		this.functions = new Sums(profile.functions.length);
		for (let node = 0; node < total.length; node = this.next(node))
			this.functions.add(func[node], node, this);
	}

	/**
	 * The next node in order, past any without weight.
	 * @param {number} node
	 */
	next(node) {
		for (node++; node < this.total.length && !this.total[node];)
			node = this.profile.end[node];
		return node;
	}

	addThreads() {
		const all = this.profile.threads, picked = this.filter.threads;
		const { host } = this.filter;
		const numbers = (picked.size ? [...picked] : [...all.keys()])
			.filter(number => host === null || all[number].host === host);
		const someActive = numbers.some(number => !all[number].idle);
		const unshown = this.activity.slice();

		for (const number of numbers) {
			const idle = someActive && all[number].idle;

			this.addThread(number, idle ? unshown : this.activity);
			this.idleThreads += Number(idle);
		}
	}

	/** @param {number} thread @param {Float64Array} activity */
	addThread(thread, activity) {
		const { time, span, weight, node, cause, firstSample } = this.profile;
		const { from, until } = this.filter.period ?? this.profile;
		const { self, filter: { wall } } = this;

		for (let i = firstSample[thread]; i < firstSample[thread + 1]; i++) {
			const part = partBefore(until, weight[i], span[i], time[i]) -
				partBefore(from, weight[i], span[i], time[i]);

			activity[cause[i]] += part;
			if (wall || cause[i] < FIRST_WAIT)
				self[node[i]] += part;
		}
	}

	/** The function with most self weight that is code, or 0. */
	hottest() {
		const { self } = this.functions, { functions } = this.profile;

		return self.reduce((best, weight, func) =>
			weight > self[best] && functions[func].kind !== "marker" ? func : best, 0);
	}

	/**
	 * A function's callers, callees and sites.
	 * @param {number} chosen
	 */
	around(chosen) {
		const { func, parent, site, functions, siteCount } = this.profile;
		const callers = new Sums(functions.length);
		const callees = new Sums(functions.length);
		const sites = new Sums(siteCount);

		for (let node = 0; node < func.length; node = this.next(node)) {
			if (func[node] === chosen) {
				callers.add(func[parent[node]], node, this);
				sites.add(site[node], node, this);
			}
			if (func[parent[node]] === chosen)
				callees.add(func[node], node, this);
		}
		return { callers, callees, sites };
	}

	/**
	 * Of the stacks with any of these functions.
	 * @param {Uint8Array} marked
	 */
	matching(marked) {
		const { func, end } = this.profile;
		let sum = 0;

		for (let node = 0; node < func.length; node = this.next(node)) {
			if (marked[func[node]]) {
				sum += this.total[node];
				node = end[node] - 1;
			}
		}
		return sum;
	}

	/** @param {number} weight */
	percent(weight) {
		return percent(weight, this.whole);
	}

	/** @param {number} weight */
	amount(weight) {
		const { hooked, probe, unit } = this.profile.about;

		if (unit === "ns")
			return duration(weight);
		if (probe)
			return counted(weight, "hit");
		return hooked ? counted(weight, "call") : `${grouped(weight)} ${unit}`;
	}

	/** @param {number} weight */
	describe(weight) {
		if (this.profile.about.hooked || this.profile.about.probe)
			return this.amount(weight);
		return `${this.amount(weight)}, ` +
			counted(this.profile.samples(weight), "sample");
	}

	/** For the table's column of counts. @param {number} weight */
	count(weight) {
		const { hooked, unit } = this.profile.about;

		return hooked && unit === "ns" ? duration(weight) : grouped(this.profile.samples(weight));
	}
}
