// SPDX-License-Identifier: GPL-2.0
/* Draws the flame graph, root at the top, and zooms it. */

const BOX_HEIGHT = 18;

class Flame {
	/** @param {App} app */
	constructor(app) {
		this.app = app;
		this.surface = new Surface("#flame", () => this.draw());
		this.boxes = new Boxes(app.weights, false);
		/** @type {number[]} kept as functions, to outlast a change of filter */
		this.zoomPath = [];
		/** @type {ReturnType<Boxes["layOut"]>} */
		this.rows = [];
		this.laidOutFor = 0;

		this.surface.canvas.onpointermove = event => this.hover(event);
		this.surface.canvas.onclick = event => this.click(event);
		$("#unzoom").onclick = () => this.zoom([]);
		$("#invert").onclick = () => this.invert();
		$("#flame-key").append(keyEntry("code-program", "program"),
			keyEntry("code-library", "system library"),
			keyEntry("code-kernel", "kernel"));
	}

	update(inverted = this.boxes.inverted) {
		this.boxes = new Boxes(this.app.weights, inverted);
		$("#invert").setAttribute("aria-pressed", String(inverted));
		this.zoom(this.zoomPath);
	}

	invert() {
		this.zoomPath = [];
		this.surface.frame.scrollTop = 0;
		this.update(!this.boxes.inverted);
	}

	/** @param {number[]} path */
	zoom(path) {
		this.zoomPath = path;
		this.layOut();
		this.draw();
	}

	layOut() {
		const { weights, profile } = this.app;
		const focus = this.boxes.find(this.zoomPath);

		this.laidOutFor = this.surface.width;
		this.rows = weights.whole ? this.boxes.layOut(focus, this.laidOutFor) : [];
		this.surface.resize(Math.max(2, this.rows.length) * BOX_HEIGHT);
		$("#unzoom").toggleAttribute("disabled", !this.zoomPath.length);
		$("#zoomed").textContent = !focus.parent ? "" :
			`Zoomed to ${weights.percent(focus.weight)}: ${profile.functions[focus.func].name}`;
	}

	draw() {
		const { surface } = this;

		if (surface.width !== this.laidOutFor)
			this.layOut();

		const height = surface.clear(), { top } = surface;
		const leads = this.boxesAboveMatches();

		if (!this.rows.length)
			surface.write("faint", "No samples are selected.", 8, BOX_HEIGHT, surface.width);
		for (const row of this.rows.slice(top / BOX_HEIGHT, (top + height) / BOX_HEIGHT + 1))
			for (const { box, x, width } of row)
				this.drawBox(box, x, width, leads.has(box));
	}

	/** They keep their colours, to show the way to matches that are out of sight. */
	boxesAboveMatches() {
		const { matches } = this.app, leads = new Set();

		for (const { box } of matches ? this.rows.flat().reverse() : [])
			if (matches?.[box.func] || leads.has(box))
				leads.add(box.parent);
		return leads;
	}

	/** @param {Box} box @param {number} x @param {number} width @param {boolean} leads */
	drawBox({ func, depth }, x, width, leads) {
		const { surface, app: { matches, chosen, profile } } = this;
		const { name, kind } = profile.functions[func];
		const color = matches?.[func] ? "match" : !matches || leads ? kind : "other";
		const y = depth * BOX_HEIGHT - surface.top;
		const left = Math.round(x), inner = Math.max(1, Math.round(x + width) - left - 1);

		surface.fill(`code-${color}`, left, y, inner, BOX_HEIGHT - 1);
		if (func && func === chosen)
			surface.fill("accent", left, y + BOX_HEIGHT - 3, inner, 2);
		surface.write("ink", name, left + 3, y + BOX_HEIGHT / 2, inner - 5);
	}

	/** @param {MouseEvent} event */
	boxAt({ offsetX, offsetY }) {
		const row = this.rows[Math.floor((offsetY + this.surface.top) / BOX_HEIGHT)];

		return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box;
	}

	/** @param {PointerEvent} event */
	hover(event) {
		const { weights, profile } = this.app, box = this.boxAt(event);

		this.surface.canvas.style.cursor = box ? "pointer" : "";
		if (!box)
			return showTip(event, []);

		const { name, object } = profile.functions[box.func];

		showTip(event, [name, object,
			`${weights.percent(box.weight)}, ${weights.describe(box.weight)}`]);
	}

	/** @param {MouseEvent} event */
	click(event) {
		const box = this.boxAt(event);

		if (!box)
			return;
		showTip(event, []);
		this.zoom(box.path());
		if (this.app.profile.functions[box.func].kind !== "process")
			this.app.choose(box.func);
	}
}
