// SPDX-License-Identifier: GPL-2.0
/* The canvas of the timeline and of the flame graph. */

/**
 * The keyboard's place in a picture.
 *
 * @typedef {object} Cursor
 * @property {(event: KeyboardEvent) => boolean} press false if the key has no use
 * @property {() => {x: number, above: number, below: number, lines: string[]}} locate
 *	what must be scrolled into view, and the text of the tip
 */

/** A scrolling picture of any height, of which only the visible part is a canvas. */
class Surface {
	/**
	 * @param {string} selector @param {() => void} draw
	 * @param {Cursor} cursor
	 */
	constructor(selector, draw, cursor) {
		this.frame = $(selector);
		this.draw = draw;
		this.cursor = cursor;
		/** The keyboard is in use here, so the cursor is shown. */
		this.keyed = false;
		this.canvas = document.createElement("canvas");
		this.sheet = element("div", "", this.canvas);
		this.frame.append(this.sheet);
		this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
		this.style = getComputedStyle(this.frame);
		/** @type {Map<string, string>} */
		this.colors = new Map();
		this.frame.onscroll = draw;
		this.canvas.onpointerleave = event => this.keyed ? this.showCursorTip() : showTip(event, []);
		/* Drawing may resize the frame, which an observer must not do. */
		new ResizeObserver(() => requestAnimationFrame(draw)).observe(this.frame);

		this.frame.onfocus = () => this.setKeyed(this.frame.matches(":focus-visible"));
		this.frame.onblur = this.frame.onpointerdown = () => this.setKeyed(false);
		this.frame.onkeydown = event => {
			/* With Alt, the arrows are the browser's Back and Forward. */
			if (event.altKey || !cursor.press(event))
				return;
			event.preventDefault();
			event.stopPropagation();
			this.setKeyed(true);
		};
		addEventListener("scroll", () => this.keyed && this.showCursorTip());
	}

	/** @param {boolean} keyed */
	setKeyed(keyed) {
		if (!keyed && !this.keyed)
			return;
		this.keyed = keyed;
		this.frame.parentElement.classList.toggle("keyed", keyed);
		if (keyed) {
			const { above, below } = this.cursor.locate(), { frame } = this;

			frame.scrollTop = Math.min(above, Math.max(this.top, below - frame.clientHeight));
		}
		this.draw();
		this.showCursorTip();
	}

	/** The tip keeps to the far side, where it hides nothing near the cursor. */
	showCursorTip() {
		const { x, below, lines } = this.cursor.locate();
		const { left, top } = this.frame.getBoundingClientRect();
		const clientX = left + (x > this.width * 0.7 ? LABEL_WIDTH : this.width);

		showTip({ clientX, clientY: top + below - this.top }, this.keyed ? lines : []);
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
	 * @param {number} x @param {number} y @param {number} width @param {number} height
	 */
	outline(x, y, width, height) {
		this.pen.strokeStyle = this.style.getPropertyValue("--ink");
		this.pen.lineWidth = 2;
		this.pen.strokeRect(x + 1, y + 1, Math.max(1, width - 2), height - 2);
	}

	/**
	 * The first that there is room for, or else the last.
	 * @param {string[]} texts @param {number} room
	 */
	choose(texts, room) {
		return texts.find(text => this.pen.measureText(text).width <= room) ?? texts.at(-1);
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
