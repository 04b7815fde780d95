// SPDX-License-Identifier: GPL-2.0
/* Sums over the selected samples, by the rules of query/selection.c and calltree.c. */

/** @param {Iterable<number>} numbers */
function sum(numbers) {
	let total = 0;

	for (const number of numbers)
		total += number;
	return total;
}

/** @param {Profile} profile @param {View} view */
function selectedTracks({ tracks }, view) {
	return [...tracks.keys()].filter(track =>
		(!view.tracks.size || view.tracks.has(track)) &&
		(view.host === null || tracks[track].host === view.host));
}

/**
 * By node: the weight of the selected samples that end in it, whatever the zoom.
 * @param {Profile} profile @param {View} view
 */
function weighNodes(profile, view) {
	const self = new Float64Array(profile.parent.length), { node } = profile;

	for (const track of selectedTracks(profile, view))
		profile.pick(track, view.clock, view.period,
			(sample, weight) => self[node[sample]] += weight);
	return self;
}

/**
 * Keeps the stacks that begin with some functions.
 * @param {Profile} profile @param {Float64Array} self @param {number[]} roots
 */
function keepRoots({ func, end }, self, roots) {
	const kept = new Float64Array(self.length);
	let nodes = [0];

	for (const wanted of roots) {
		const children = [];

		for (const node of nodes)
			for (let child = node + 1; child < end[node]; child = end[child])
				if (func[child] === wanted)
					children.push(child);
		nodes = children;
	}
	for (const node of nodes)
		kept.set(self.subarray(node, end[node]), node);
	return kept;
}

/**
 * Keeps the stacks that end in some functions.
 * @param {Profile} profile @param {Float64Array} self
 * @param {number[]} leaves innermost first
 */
function keepLeaves({ func, parent }, self, leaves) {
	return self.map((weight, leaf) => {
		for (let i = 0, node = leaf; weight && i < leaves.length; i++, node = parent[node])
			if (func[node] !== leaves[i])
				return 0;
		return weight;
	});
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

/** The selected samples that are in the zoom, by node and by function. */
class Weights {
	/**
	 * @param {Profile} profile @param {Float64Array} selected from weighNodes()
	 * @param {View} view
	 */
	constructor(profile, selected, { roots, leaves }) {
		const { parent, func } = profile;
		const rooted = roots.length ? keepRoots(profile, selected, roots) : selected;

		this.profile = profile;
		this.self = leaves.length ? keepLeaves(profile, rooted, leaves) : rooted;

		const total = this.total = this.self.slice();

		for (let node = total.length - 1; node; node--)
			total[parent[node]] += total[node];
		this.whole = total[0];
		this.unzoomed = this.self === selected ? this.whole : sum(selected);

		this.functions = new Sums(profile.functions.length);
		for (let node = 0; node < total.length; node = this.next(node))
			this.functions.add(func[node], node, this);
	}

	/**
	 * The next node in order, past any without weight.
	 * @param {number} node
	 */
	next(node) {
		let next = node + 1;

		while (next < this.total.length && !this.total[next])
			next = this.profile.end[next];
		return next;
	}

	/**
	 * The function with most self weight, or 0. A wait ends in a marker, which is no code,
	 * so it counts for the innermost function of the program.
	 */
	hottest() {
		const { func, parent, functions } = this.profile, { self } = this;
		const weights = new Float64Array(functions.length);

		for (let leaf = 1; leaf < self.length; leaf++) {
			let node = leaf;

			if (self[leaf] && functions[func[leaf]].kind === "marker")
				while (node && functions[func[node]].kind !== "program")
					node = parent[node];
			if (node)
				weights[func[node]] += self[leaf];
		}
		return weights.reduce((best, weight, each) => weight > weights[best] ? each : best, 0);
	}

	/**
	 * A function's callers, callees and sites.
	 * @param {number} chosen
	 */
	around(chosen) {
		const { func, parent, site, functions } = this.profile;
		const callers = new Sums(functions.length);
		const callees = new Sums(functions.length);
		const sites = new Sums(this.profile.sites.length);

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

	/** @param {number} weight */
	percent(weight) {
		return percent(weight, this.whole);
	}
}
