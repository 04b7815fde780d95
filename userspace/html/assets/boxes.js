// SPDX-License-Identifier: GPL-2.0
/*
 * The boxes of a flame graph. Only those wide enough to draw are ever split
 * into children, so the work follows the screen and not the profile.
 */

class Box {
	/** @param {number} func @param {?Box} parent */
	constructor(func, parent) {
		this.func = func;
		this.parent = parent;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		this.weight = 0;
		/** @type {number[]} of the tree, until it is split */
		this.nodes = [];
		/** @type {number[]} if inverted: the weight that came through each */
		this.shares = [];
		/** @type {?Box[]} */
		this.children = null;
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
	/** @param {Weights} weights @param {boolean} inverted */
	constructor(weights, inverted) {
		this.weights = weights;
		this.inverted = inverted;
		this.root = new Box(0, null);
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
	 * The box at as much of a path as there is.
	 * @param {number[]} path
	 */
	find(path) {
		let box = this.root;

		for (const func of path) {
			const child = this.children(box).find(each => each.func === func);

			if (!child)
				break;
			box = child;
		}
		return box;
	}

	/**
	 * Places boxes, by depth, so that one and its ancestors fill the width.
	 * @param {Box} focus @param {number} width
	 */
	layOut(focus, width) {
		const scale = width / focus.weight, narrowest = 1;
		/** @type {{box: Box, x: number, width: number}[][]} */
		const rows = [];

		for (let box = focus.parent; box; box = box.parent)
			rows.push([{ box, x: 0, width }]);
		rows.reverse();

		for (let row = [{ box: focus, x: 0, width }]; row.length;) {
			rows.push(row);
			row = [];
			for (let { box: above, x } of rows[rows.length - 1]) {
				for (const box of this.children(above)) {
					if (box.weight * scale < narrowest)
						break;
					row.push({ box, x, width: box.weight * scale });
					x += box.weight * scale;
				}
			}
		}
		return rows;
	}
}
