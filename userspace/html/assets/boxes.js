// SPDX-License-Identifier: GPL-2.0
/*
 * The boxes of a flame graph. Only those wide enough to draw are ever split
 * into children, so the work follows the screen and not the profile.
 */

/** In place of a function: the box stands for all its siblings that are too narrow. */
const REMAINDER = -1;

class Box {
	/** @param {number} func @param {?Box} parent */
	constructor(func, parent) {
		this.func = func;
		this.parent = parent;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		this.weight = 0;
		/** The part of that whose stacks have a match, here or further from the root. */
		this.found = 0;
		/** @type {number[]} of the tree, until it is split */
		this.nodes = [];
		/** @type {number[]} if inverted: the weight that came through each */
		this.shares = [];
		/** @type {?Box[]} */
		this.children = null;
		/** @type {Box[]} that a remainder stands for */
		this.members = [];
	}

	/** The functions from below the root down to it. */
	path() {
		const path = [];

		for (let box = /** @type {Box} */ (this); box.parent; box = box.parent)
			path.push(box.func);
		return path.reverse();
	}
}

class Boxes {
	/** @param {Weights} weights @param {Search} search @param {boolean} inverted */
	constructor(weights, search, inverted) {
		const below = search.matches && search.below(weights);

		this.weights = weights;
		this.inverted = inverted;
		/** By node. If inverted, it says only whether there is a match. */
		this.found = below && (inverted ? search.above() : below);
		this.root = new Box(0, null);
		this.root.found = below?.[0] ?? 0;
		this.root.weight = weights.whole;
		this.root.nodes = [0];
		/** @type {(Box|undefined)[]} by function: the last box made */
		this.latest = new Array(weights.profile.functions.length).fill(undefined);
	}

	/**
	 * Heaviest first.
	 * @param {Box} box
	 */
	children(box) {
		if (box.children)
			return box.children;

		box.children = [];
		if (!this.inverted)
			this.addCallees(box);
		else if (box.parent)
			this.addCallers(box);
		else
			this.addLeaves(box);
		box.nodes = box.shares = [];
		return box.children.sort((a, b) => b.weight - a.weight);
	}

	/** @param {Box} box @param {number} node @param {number} weight */
	add(box, node, weight) {
		const func = this.weights.profile.func[node];
		let child = this.latest[func];

		if (child?.parent !== box) {
			child = this.latest[func] = new Box(func, box);
			box.children?.push(child);
		}
		child.weight += weight;
		if (this.found)
			child.found += this.found[node] * (this.inverted ? weight : 1);
		child.nodes.push(node);
		if (this.inverted)
			child.shares.push(weight);
	}

	/** @param {Box} box */
	addCallees(box) {
		const { total, profile: { end } } = this.weights;

		for (const node of box.nodes)
			for (let child = node + 1; child < end[node]; child = end[child])
				if (total[child])
					this.add(box, child, total[child]);
	}

	/** @param {Box} box */
	addCallers(box) {
		const { parent } = this.weights.profile, { nodes, shares } = box;

		for (let i = 0; i < nodes.length; i++)
			if (parent[nodes[i]])
				this.add(box, parent[nodes[i]], shares[i]);
	}

	/** @param {Box} box */
	addLeaves(box) {
		const { self } = this.weights;

		for (let node = 1; node < self.length; node++)
			if (self[node])
				this.add(box, node, self[node]);
	}

	/**
	 * The children of a box, with one remainder for those that are lighter than this.
	 * @param {Box} box @param {number} least
	 */
	visibleChildren(box, least) {
		const children = this.children(box), count = children.findIndex(each => each.weight < least);

		if (count < 0)
			return children;

		const rest = new Box(REMAINDER, box);

		rest.children = [];
		rest.members = children.slice(count);
		for (const { weight, found } of rest.members) {
			rest.weight += weight;
			rest.found += found;
		}
		return [...children.slice(0, count), rest];
	}

	/**
	 * Places the boxes, by depth.
	 * @param {number} width
	 */
	layOut(width) {
		const scale = width / this.root.weight, narrowest = 1;
		/** @type {{box: Box, x: number, width: number}[][]} */
		const rows = [];

		for (let row = [{ box: this.root, x: 0, width }]; row.length;) {
			rows.push(row);
			row = [];
			for (const above of rows.at(-1)) {
				let { x } = above;

				for (const box of this.visibleChildren(above.box, narrowest / scale)) {
					row.push({ box, x, width: box.weight * scale });
					x += box.weight * scale;
				}
			}
		}
		return rows;
	}
}
