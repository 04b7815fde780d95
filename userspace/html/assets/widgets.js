// SPDX-License-Identifier: GPL-2.0
/* What the panels share. Text only ever enters the page as text nodes. */

const NS_PER_S = 1e9;
const LONGEST_TIP = 600;
const NUMBERS = new Intl.NumberFormat("en");

/** @param {string} selector */
function $(selector) {
	return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/** @param {string} tag @param {string} classes @param {...(Node|string)} children */
function element(tag, classes, ...children) {
	const made = document.createElement(tag);

	if (classes)
		made.className = classes;
	made.append(...children);
	return made;
}

/** @param {number} number */
function grouped(number) {
	return NUMBERS.format(number);
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
	return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} part @param {number} whole */
function percent(part, whole) {
	const value = whole && 100 * part / whole;
	/* The one tie that printf, and so report, rounds the other way. */
	const text = (value % 1 === 0.25 ? value - 0.05 : value).toFixed(1);

	return part && text === "0.0" ? "<0.1%" : `${text}%`;
}

/** @param {number} ns */
function duration(ns) {
	if (ns >= NS_PER_S)
		return `${(ns / NS_PER_S).toFixed(2)} s`;
	return ns >= 1e6 ? `${(ns / 1e6).toFixed(1)} ms` : `${(ns / 1e3).toFixed(1)} \u00b5s`;
}

/**
 * Seconds, with enough digits for steps of this size.
 * @param {number} ns @param {number} step
 */
function moment(ns, step) {
	const digits = Math.max(0, 9 - Math.floor(Math.log10(step)));

	return `${(ns / NS_PER_S).toFixed(digits)} s`;
}

/** @param {string} color a variable of the style sheet @param {string} text */
function keyEntry(color, text) {
	const swatch = element("span", "swatch");

	swatch.style.background = `var(--${color})`;
	return element("span", "", swatch, text);
}

/**
 * A percentage of the selection, over a bar.
 * @param {Weights} weights @param {number} weight @param {number} full
 */
function shareCell(weights, weight, full = weights.whole) {
	const cell = element("td", "share", weight ? weights.percent(weight) : "");

	if (weight) {
		cell.style.setProperty("--share", `${100 * weight / full}%`);
		cell.title = weights.describe(weight);
	}
	return cell;
}

/**
 * A row that ends in a function's names, and chooses it when clicked.
 * @param {App} app @param {number} func @param {HTMLElement[]} cells
 */
function functionRow(app, func, cells) {
	const { name, object, kind } = app.profile.functions[func];
	const label = element("td", "name", name);
	const row = element("tr", "", ...cells, label,
		element("td", "object", kind === "process" ? "(process)" : object));

	label.title = name;
	row.dataset.func = String(func);
	if (kind !== "process") {
		row.tabIndex = 0;
		row.onclick = () => app.choose(func);
		row.onkeydown = event => {
			if (event.key === "Enter")
				app.choose(func);
		};
	}
	return row;
}

/** @param {MouseEvent} event @param {string[]} lines none to hide it */
function showTip(event, lines) {
	const tip = $("#tip"), gap = 14;

	tip.hidden = !lines.length;
	tip.replaceChildren(...lines.map(line => element("div", "",
		line.length > LONGEST_TIP ? `${line.slice(0, LONGEST_TIP)}\u2026` : line)));
	tip.style.left = "0";

	const { offsetWidth, offsetHeight } = tip;
	const right = document.documentElement.clientWidth - offsetWidth - 4;
	const fits = event.clientY + gap + offsetHeight < innerHeight;

	tip.style.left = `${Math.max(0, Math.min(event.clientX + gap, right))}px`;
	tip.style.top = `${event.clientY + (fits ? gap : -gap - offsetHeight)}px`;
}

/** A scrolling picture of any height, of which only the visible part is a canvas. */
class Surface {
	/** @param {string} selector @param {() => void} draw */
	constructor(selector, draw) {
		this.frame = $(selector);
		this.canvas = document.createElement("canvas");
		this.sheet = element("div", "", this.canvas);
		this.frame.append(this.sheet);
		this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
		this.style = getComputedStyle(this.frame);
		/** @type {Map<string, string>} */
		this.colors = new Map();
		this.frame.onscroll = draw;
		this.canvas.onpointerleave = event => showTip(event, []);
		/* Drawing may resize the frame, which an observer must not do. */
		new ResizeObserver(() => requestAnimationFrame(draw)).observe(this.frame);
	}

	get width() {
		return this.frame.clientWidth;
	}

	get top() {
		return this.frame.scrollTop;
	}

	/** @param {number} height of the whole picture */
	resize(height) {
		this.sheet.style.height = `${height}px`;
	}

	/** Returns the visible height. */
	clear() {
		const { canvas, pen, width } = this;
		const height = Math.min(this.frame.clientHeight, this.sheet.offsetHeight);

		canvas.width = Math.round(width * devicePixelRatio);
		canvas.height = Math.round(height * devicePixelRatio);
		canvas.style.width = `${width}px`;
		canvas.style.height = `${height}px`;
		pen.scale(devicePixelRatio, devicePixelRatio);
		pen.font = "12px system-ui, sans-serif";
		pen.textBaseline = "middle";
		this.colors.clear();
		return height;
	}

	/** @param {string} name a variable of the style sheet */
	use(name) {
		const color = this.colors.get(name) ??
			this.style.getPropertyValue(`--${name}`);

		this.colors.set(name, color);
		this.pen.fillStyle = color;
	}

	/**
	 * @param {string} color @param {number} x @param {number} y
	 * @param {number} width @param {number} height
	 */
	fill(color, x, y, width, height) {
		this.use(color);
		this.pen.fillRect(x, y, width, height);
	}

	/**
	 * Writes as much as there is room for.
	 * @param {string} color @param {string} text
	 * @param {number} x @param {number} y @param {number} room
	 */
	write(color, text, x, y, room) {
		const narrowest = 3, least = 3;
		let length = Math.min(text.length, Math.floor(room / narrowest));

		while (length >= Math.min(least, text.length)) {
			const shown = length < text.length ?
				`${text.slice(0, length)}\u2026` : text;
			const { width } = this.pen.measureText(shown);

			if (width <= room) {
				this.use(color);
				this.pen.fillText(shown, x, y);
				return;
			}
			length = Math.min(length - 1, Math.floor(length * room / width));
		}
	}
}
