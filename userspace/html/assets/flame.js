// SPDX-License-Identifier: GPL-2.0
/*
 * Draws the flame graph, root at the top. A zoom is a filter on the samples, and the
 * graph has only those that pass, so the zoomed box and its ancestors fill the width.
 */

const BOX_HEIGHT = 18;
const STRIPE_GAP = 4;
const MEMBERS_NAMED = 3;

class Flame {
	/** @param {App} app */
	constructor(app) {
		this.app = app;
		this.keyboard = new FlameKeyboard(this);
		this.surface = new Surface("#flame", () => this.draw(), this.keyboard);
		/** @type {?Boxes} */
		this.boxes = null;
		/** @type {ReturnType<Boxes["layOut"]>} */
		this.rows = [];
		this.laidOutFor = 0;

		this.surface.canvas.onpointermove = event => this.hover(event);
		this.surface.canvas.onclick = event => this.click(event);
		$("#unzoom").onclick = () => app.go(NO_ZOOM);
		$("#invert").onclick = () => app.go({ inverted: !app.view.inverted });
		$("#flame-key").append(keyEntry("code-program", "program"),
			keyEntry("code-library", "system library"),
			keyEntry("code-kernel", "kernel"));
	}

	get zoomed() {
		const { roots, leaves } = this.app.view;

		return roots.length + leaves.length > 0;
	}

	update() {
		const { weights, search, view: { inverted } } = this.app;

		if (inverted !== this.boxes?.inverted)
			this.surface.frame.scrollTop = 0;
		this.boxes = new Boxes(weights, search, inverted);

		const { found } = this.boxes.root;

		$("#invert").setAttribute("aria-pressed", String(inverted));
		$("#unzoom").disabled = !this.zoomed;
		$("#zoomed").textContent = this.zoomed ?
			`Zoomed to ${percent(weights.whole, weights.unzoomed)}` : "";
		$("#matched").textContent = !search.matches ? search.error :
			found ? `Matched ${weights.percent(found)}` : "No match in these samples";
		this.layOut();
		this.draw();
	}

	layOut() {
		this.laidOutFor = this.surface.width;
		this.rows = this.app.weights.whole ? this.boxes.layOut(this.laidOutFor) : [];
		this.surface.resize(Math.max(2, this.rows.length) * BOX_HEIGHT);
	}

	/**
	 * Zooms to a box, and chooses its function. A remainder widens with its parent.
	 * @param {Box} box
	 */
	zoom(box) {
		const { app } = this, target = box.func === REMAINDER ? box.parent : box;

		if (!box.parent)
			app.go(NO_ZOOM);
		else
			app.go({ [app.view.inverted ? "leaves" : "roots"]: target.path(), ...this.choice(box) });
	}

	/** @param {Box} box @returns {Partial<View>} */
	choice({ func }) {
		return func === REMAINDER || this.app.profile.functions[func].kind === "process" ?
			{} : { func, line: 0 };
	}

	draw() {
		const { surface } = this;

		if (surface.width !== this.laidOutFor)
			this.layOut();

		const height = surface.clear(), { top } = surface;
		const cells = this.rows.slice(top / BOX_HEIGHT, (top + height) / BOX_HEIGHT + 1).flat();

		if (!this.rows.length)
			surface.write("faint", this.app.weights.unzoomed ?
				"No selected sample is in the zoom. Press Escape to zoom out." :
				"No samples are selected.", 8, BOX_HEIGHT, surface.width);
		/* What the search found comes last, so that no neighbour covers a sliver of it. */
		for (const cell of cells.sort((a, b) => Math.sign(a.box.found) - Math.sign(b.box.found)))
			this.drawBox(cell);
		if (surface.keyed && this.rows.length) {
			const { box, x, width } = this.keyboard.cell;

			surface.outline(Math.round(x), box.depth * BOX_HEIGHT - top, Math.round(width), BOX_HEIGHT);
		}
	}

	/** @param {Box} box */
	color({ func, found }) {
		const { search: { matches }, profile } = this.app;

		if (!matches)
			return func === REMAINDER ? "other" : profile.functions[func].kind;
		if (!found)
			return "other";
		return func === REMAINDER || matches[func] ? "match" : "lead";
	}

	/** @param {{box: Box, x: number, width: number}} cell */
	drawBox({ box, x, width }) {
		const { surface, app: { chosen, profile } } = this;
		const y = box.depth * BOX_HEIGHT - surface.top;
		const inner = Math.max(box.found ? 2 : 1, Math.round(x + width) - Math.round(x) - 1);
		const left = Math.min(Math.round(x), surface.width - inner), room = inner - 5;

		surface.fill(`code-${this.color(box)}`, left, y, inner, BOX_HEIGHT - 1);
		if (box.func === REMAINDER) {
			for (let stripe = 2; stripe < BOX_HEIGHT - 1; stripe += STRIPE_GAP)
				surface.fill("faint", left, y + stripe, inner, 1);
			return;
		}
		if (box.func && box.func === chosen)
			surface.fill("accent", left, y + BOX_HEIGHT - 3, inner, 2);
		if (room > BOX_HEIGHT / 2)
			surface.write("ink", surface.choose(shorterNames(profile.functions[box.func].name), room),
				left + 3, y + BOX_HEIGHT / 2, room);
	}

	/** @param {Box} box */
	describe(box) {
		const { weights, units, profile: { functions }, search } = this.app;
		const share = weights.percent(box.weight) + (this.zoomed ?
			` of the zoom, ${percent(box.weight, weights.unzoomed)} of the selection` : "");
		const members = [...box.members].sort((a, b) => b.found - a.found)
			.slice(0, MEMBERS_NAMED).map(({ func }) => shortName(functions[func].name));
		const names = box.func === REMAINDER ?
			[`${counted(box.members.length, "box", "boxes")} too narrow to draw`,
				members.join(", ") + (box.members.length > MEMBERS_NAMED ? ", \u2026" : "")] :
			[functions[box.func].name, functions[box.func].object];
		const leads = box.found && !search.matches[box.func] ?
			[`Leads to matches with ${weights.percent(box.found)}`] : [];

		return [...names, `${share}, ${units.describe(box.weight)}`, ...leads];
	}

	/** @param {MouseEvent} event */
	boxAt({ offsetX, offsetY }) {
		const row = this.rows[Math.floor((offsetY + this.surface.top) / BOX_HEIGHT)] ?? [];
		const within = (/** @type {number} */ slack) => row.find(({ x, width }) =>
			offsetX >= x - slack && offsetX < x + width + slack);

		/* A remainder may be drawn wider than it is. */
		return (within(0) ?? within(2))?.box;
	}

	/** @param {PointerEvent} event */
	hover(event) {
		const box = this.boxAt(event);

		this.surface.canvas.style.cursor = box ? "pointer" : "";
		showTip(event, box ? this.describe(box) : []);
	}

	/** @param {MouseEvent} event */
	click(event) {
		const box = this.boxAt(event);

		if (!box)
			return;
		showTip(event, []);
		this.keyboard.path = box.path();
		this.zoom(box);
	}
}

/** A Cursor, which is on a box. */
class FlameKeyboard {
	/** @param {Flame} flame */
	constructor(flame) {
		this.flame = flame;
		/** @type {number[]} as functions, to outlast the boxes */
		this.path = [];
	}

	/** The box at as much of the path as is drawn. */
	get cell() {
		const { rows } = this.flame;
		let [[cell]] = rows;

		for (const func of this.path) {
			const above = cell.box;
			const below = rows[above.depth + 1]
				?.find(({ box }) => box.parent === above && box.func === func);

			if (!below)
				break;
			cell = below;
		}
		return cell;
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const { flame, flame: { app, rows } } = this;

		if (event.key === "Escape")
			app.go(NO_ZOOM);
		if (!rows.length || event.ctrlKey || event.metaKey)
			return false;

		const { cell, cell: { box } } = this, row = rows[box.depth];
		const moveTo = (/** @type {Box|undefined} */ next) => this.path = (next ?? box).path();
		const children = (rows[box.depth + 1] ?? []).map(each => each.box)
			.filter(child => child.parent === box);
		const act = {
			ArrowUp: () => moveTo(box.parent),
			ArrowDown: () => moveTo(children.find(child => child.found) ?? children[0]),
			ArrowLeft: () => moveTo(row[row.indexOf(cell) - 1]?.box),
			ArrowRight: () => moveTo(row[row.indexOf(cell) + 1]?.box),
			Home: () => moveTo(rows[0][0].box),
			Enter: () => flame.zoom(box),
			Escape: () => moveTo(box),
			" ": () => app.go(flame.choice(box)),
		}[event.key];

		act?.();
		return Boolean(act);
	}

	locate() {
		if (!this.flame.rows.length)
			return { x: 0, above: 0, below: 0, lines: [] };

		const { box, x, width } = this.cell, above = box.depth * BOX_HEIGHT;

		return { x: x + width / 2, above, below: above + BOX_HEIGHT, lines: this.flame.describe(box) };
	}
}
