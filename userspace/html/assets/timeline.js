// SPDX-License-Identifier: GPL-2.0
/* Draws the lanes under a ruler, and turns drags and clicks into the filter. */

const LANE_HEIGHT = 22;
const RULER_HEIGHT = 20;
const LABEL_WIDTH = 260;
const FOLD_WIDTH = 20;
const AMOUNT_WIDTH = 70;
const BIN_WIDTH = 2;
const TICK_GAP = 90;
const LEAST_DRAG = 4;

class Timeline {
	/** @param {App} app */
	constructor(app) {
		const { profile } = app;

		this.app = app;
		this.surface = new Surface("#timeline", () => this.draw());
		this.processes = processLanes(profile);
		this.marks = [...profile.about.marks].sort((a, b) => a.time - b.time);
		this.headHeight = RULER_HEIGHT * (this.marks.length ? 2 : 1);
		/** @type {Lane[]} */
		this.lanes = [];
		/** @type {Period} */
		this.view = profile;
		/** @type {?{start: number, end: number}} */
		this.drag = null;
		/** @type {Map<Lane, Float64Array>} */
		this.histograms = new Map();
		this.histogramKey = "";

		const { canvas } = this.surface;

		canvas.onpointerdown = event => this.press(event);
		canvas.onpointermove = event => this.move(event);
		canvas.onpointerup = event => this.release(event);
		canvas.onpointercancel = () => this.drag = null;
		$("#time-in").onclick = () => this.zoom(app.filter.period ?? profile);
		$("#time-out").onclick = () => this.zoom(profile);
	}

	get plotWidth() {
		return Math.max(BIN_WIDTH, this.surface.width - LABEL_WIDTH);
	}

	get bins() {
		return Math.floor(this.plotWidth / BIN_WIDTH);
	}

	/** @param {number} time */
	xOf(time) {
		const { from, until } = this.view;

		return LABEL_WIDTH + this.plotWidth * (time - from) / (until - from);
	}

	/**
	 * A round time, so that the one shown is the one used.
	 * @param {number} x
	 */
	timeAt(x) {
		const { from, until } = this.view;
		const step = Math.max(1, timeStep(this.view) / 10);
		const time = from + (until - from) * (x - LABEL_WIDTH) / this.plotWidth;

		return Math.max(from, Math.min(until, Math.round(time / step) * step));
	}

	/** @param {number} y @returns {Lane|undefined} */
	laneAt(y) {
		const row = (y - this.headHeight + this.surface.top) / LANE_HEIGHT;

		return y < this.headHeight ? undefined : this.lanes[Math.floor(row)];
	}

	/** @param {Period} view */
	zoom(view) {
		this.view = view;
		this.update();
	}

	update() {
		const { filter: { wall, period }, profile } = this.app;

		this.lanes = visibleLanes(this.processes, wall);
		$("#time-in").toggleAttribute("disabled", !period || period === this.view);
		$("#time-out").toggleAttribute("disabled", this.view === profile);
		this.surface.resize(this.headHeight + this.lanes.length * LANE_HEIGHT);
		this.draw();
	}

	/** @param {Lane} lane */
	histogram(lane) {
		const { view, bins, app: { filter: { wall } } } = this;
		const key = [view.from, view.until, bins, wall].join();

		if (key !== this.histogramKey || this.histograms.size > 200)
			this.histograms.clear();
		this.histogramKey = key;

		const sums = this.histograms.get(lane) ?? lane.histogram(view, bins, wall);

		this.histograms.set(lane, sums);
		return sums;
	}

	draw() {
		const { surface } = this, height = surface.clear();

		for (let row = Math.floor(surface.top / LANE_HEIGHT); row < this.lanes.length; row++) {
			const y = this.headHeight + row * LANE_HEIGHT - surface.top;

			if (y >= height)
				break;
			this.drawPlot(this.lanes[row], y);
			this.drawLabel(this.lanes[row], y);
		}
		this.drawPeriod(height);
		this.drawRuler();
		this.drawMarks(height);
	}

	/**
	 * A full lane is one thread's whole time; that of several is their peak.
	 * @param {Lane} lane @param {number} y
	 */
	drawPlot(lane, y) {
		const { causes, unit } = this.app.profile.about, { bins, surface } = this;
		const sums = this.histogram(lane), stacked = new Float64Array(bins);
		const width = this.plotWidth / bins, room = LANE_HEIGHT - 4;
		const binTime = unit === "ns" ? (this.view.until - this.view.from) / bins : 0;

		sums.forEach((sum, i) => stacked[Math.floor(i / causes.length)] += sum);

		const peak = binTime && !lane.children.length ?
			binTime : Math.max(binTime, ...stacked);
		/* Sampling error can put a bin over that. */
		const full = stacked.map(sum => Math.max(sum, peak));

		/* From the top down, so that running is at the bottom. */
		for (let cause = causes.length - 1; cause >= 0; cause--) {
			surface.use(`cause-${causes[cause]}`);
			for (let bin = 0; bin < bins; bin++) {
				const sum = sums[bin * causes.length + cause];
				const height = Math.max(1, room * stacked[bin] / full[bin]);
				const x = Math.round(bin * width);

				if (sum)
					surface.pen.fillRect(LABEL_WIDTH + x, y + 2 + room - height,
						Math.round((bin + 1) * width) - x, height);
				stacked[bin] -= sum;
			}
		}
	}

	/** @param {Lane} lane @param {number} y */
	drawLabel(lane, y) {
		const { surface, app: { weights, filter: { threads, wall } } } = this;
		const middle = y + LANE_HEIGHT / 2, x = FOLD_WIDTH + (lane.nested ? 12 : 0);
		const amount = weights.amount(wall ? lane.wall : lane.cpu);
		const amountWidth = Math.min(AMOUNT_WIDTH, surface.pen.measureText(amount).width);

		if (lane.threads.every(thread => threads.has(thread)))
			surface.fill("chosen", 0, y, LABEL_WIDTH, LANE_HEIGHT);
		else if (threads.size && !lane.threads.some(thread => threads.has(thread)))
			surface.fill("veil", LABEL_WIDTH, y, this.plotWidth, LANE_HEIGHT);
		if (lane.children.length)
			surface.write("faint", lane.open ? "\u25be" : "\u25b8", 7, middle, FOLD_WIDTH);
		surface.write("ink", lane.label, x, middle, LABEL_WIDTH - amountWidth - x - 12);
		surface.write("faint", amount, LABEL_WIDTH - amountWidth - 6, middle, AMOUNT_WIDTH);
		surface.fill("rule", 0, y + LANE_HEIGHT - 1, surface.width, 1);
	}

	/** @param {number} height */
	drawPeriod(height) {
		const period = this.dragged() ?? this.app.filter.period, { surface } = this;

		if (!period)
			return;

		const [left, right] = [period.from, period.until].map(time =>
			Math.max(LABEL_WIDTH, Math.min(surface.width - 1, Math.round(this.xOf(time)))));

		surface.fill("veil", LABEL_WIDTH, 0, left - LABEL_WIDTH, height);
		surface.fill("veil", right, 0, surface.width - right, height);
		surface.fill("accent", left, 0, 1, height);
		surface.fill("accent", right, 0, 1, height);
	}

	drawRuler() {
		const { surface, view: { from, until } } = this;
		const least = (until - from) * TICK_GAP / this.plotWidth;
		const power = 10 ** Math.max(0, Math.floor(Math.log10(least)));
		const step = power * ([1, 2, 5].find(times => times * power >= least) ?? 10);

		surface.fill("panel", 0, 0, surface.width, this.headHeight);
		for (let time = Math.ceil(from / step) * step; time < until; time += step) {
			const x = Math.round(this.xOf(time)), text = moment(time, step);

			surface.fill("rule", x, 0, 1, RULER_HEIGHT);
			if (x + 4 + surface.pen.measureText(text).width < surface.width)
				surface.write("faint", text, x + 4, RULER_HEIGHT / 2, TICK_GAP);
		}
	}

	/** @param {number} height */
	drawMarks(height) {
		const { surface, view } = this;
		const marks = this.marks.filter(({ time }) => time >= view.from && time < view.until);
		const places = marks.map(mark => Math.floor(this.xOf(mark.time)));

		marks.forEach((mark, i) => {
			const room = (places[i + 1] ?? surface.width) - places[i] - 8;

			surface.fill("ink", places[i], RULER_HEIGHT, 1, height);
			surface.write("ink", mark.text, places[i] + 4, RULER_HEIGHT * 1.5, room);
		});
	}

	/** @returns {?Period} */
	dragged() {
		if (!this.drag || Math.abs(this.drag.end - this.drag.start) < LEAST_DRAG)
			return null;

		const [from, until] = [this.drag.start, this.drag.end]
			.map(x => this.timeAt(x)).sort((a, b) => a - b);

		return from < until ? { from, until } : null;
	}

	/**
	 * From the mark before a place to the next.
	 * @param {number} x
	 */
	markedPeriod(x) {
		const { profile } = this.app;
		const before = this.marks.filter(mark => Math.floor(this.xOf(mark.time)) <= x);
		const mark = before.at(-1);

		return {
			text: mark?.text ?? "Before the first mark",
			from: Math.max(profile.from, mark?.time ?? 0),
			until: Math.min(profile.until, this.marks[before.length]?.time ?? Infinity),
		};
	}

	/** @param {PointerEvent} event */
	onMarks({ offsetX, offsetY }) {
		return offsetX >= LABEL_WIDTH && offsetY >= RULER_HEIGHT && offsetY < this.headHeight;
	}

	/** @param {PointerEvent} event */
	press(event) {
		const x = event.offsetX, lane = this.laneAt(event.offsetY);

		if (event.button)
			return;
		if (x >= LABEL_WIDTH) {
			this.drag = { start: x, end: x };
			this.surface.canvas.setPointerCapture(event.pointerId);
		} else if (lane?.children.length && x < FOLD_WIDTH) {
			lane.open = !lane.open;
			this.update();
		} else if (lane) {
			this.pick(lane, event.ctrlKey || event.metaKey || event.shiftKey);
		}
	}

	/** @param {Lane} lane @param {boolean} adding */
	pick(lane, adding) {
		const old = this.app.filter.threads, threads = new Set(adding ? old : []);
		const dropping = lane.threads.every(thread => old.has(thread)) &&
			(adding || old.size === lane.threads.length);

		for (const thread of lane.threads)
			dropping ? threads.delete(thread) : threads.add(thread);
		this.app.select({ threads });
	}

	/** @param {PointerEvent} event */
	move(event) {
		const { offsetX } = event;

		this.surface.canvas.style.cursor =
			offsetX < LABEL_WIDTH || this.onMarks(event) ? "pointer" : "crosshair";
		if (this.drag) {
			this.drag.end = offsetX;
			this.draw();
		}
		showTip(event, this.tip(event));
	}

	/** @param {PointerEvent} event */
	release(event) {
		if (!this.drag)
			return;

		const period = this.dragged() ??
			(this.onMarks(event) ? this.markedPeriod(event.offsetX) : null);

		this.drag = null;
		this.app.select({ period });
	}

	/** @param {PointerEvent} event */
	tip(event) {
		const { profile } = this.app, { offsetX } = event;
		const lane = this.laneAt(event.offsetY), dragged = this.dragged();

		if (dragged)
			return [duration(dragged.until - dragged.from)];
		if (this.onMarks(event)) {
			const period = this.markedPeriod(offsetX);

			return [period.text, `${describePeriod(period)}; click to select`];
		}
		if (!lane)
			return [];
		if (offsetX < LABEL_WIDTH) {
			const { name, process, pid, tid, idle } = profile.threads[lane.threads[0]];

			return lane.children.length ? [lane.label] :
				[name, `TID ${tid} of ${process}, PID ${pid}${idle ? "; idle" : ""}`];
		}

		const { length } = profile.about.causes;
		const bin = Math.floor(this.bins * (offsetX - LABEL_WIDTH) / this.plotWidth);
		const sums = this.histogram(lane).subarray(bin * length, (bin + 1) * length);

		return [`${lane.label} at ${moment(this.timeAt(offsetX), timeStep(this.view))}`,
			...rankCauses(profile, sums).map(cause => cause.text)];
	}
}
