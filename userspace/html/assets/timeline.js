// SPDX-License-Identifier: GPL-2.0
/* Draws the lanes under a ruler. timeline_input.js has the mouse and the keyboard. */

const LANE_HEIGHT = 22;
const RULER_HEIGHT = 20;
const LABEL_WIDTH = 260;
const FOLD_WIDTH = 20;
const AMOUNT_WIDTH = 70;
const BIN_WIDTH = 2;
const TICK_GAP = 90;

/**
 * The first of 1, 2, 5, 10, 20 and so on that is no smaller.
 * @param {number} least
 */
function roundStep(least) {
	const power = 10 ** Math.max(0, Math.floor(Math.log10(least)));

	return power * ([1, 2, 5].find(times => times * power >= least) ?? 10);
}

class Timeline {
	/** @param {App} app */
	constructor(app) {
		const { profile } = app;

		this.app = app;
		this.processes = processLanes(profile, app.address.processes);
		this.marks = [...profile.about.marks].sort((a, b) => a.time - b.time);
		this.headHeight = RULER_HEIGHT * (this.marks.length ? 2 : 1);
		/** @type {Lane[]} */
		this.lanes = [];
		/** By track: its weight in the page, and in the selected time. */
		this.totals = this.amounts = new Float64Array(0);
		/** @type {Map<Lane, Float64Array>} */
		this.histograms = new Map();
		this.histogramKey = "";
		this.keyboard = new TimelineKeyboard(this);
		this.surface = new Surface("#timeline", () => this.draw(), this.keyboard);
		this.pointer = new TimelinePointer(this);
		$("#time-in").onclick = () => this.zoomIn();
		$("#time-out").onclick = () => this.zoomOut();
	}

	/** @returns {Period} */
	get shown() {
		return this.app.view.timeline ?? this.app.profile;
	}

	get plotWidth() {
		return Math.max(BIN_WIDTH, this.surface.width - LABEL_WIDTH);
	}

	get bins() {
		return Math.floor(this.plotWidth / BIN_WIDTH);
	}

	/** @param {number} time */
	xOf(time) {
		const { from, until } = this.shown;

		return LABEL_WIDTH + this.plotWidth * (time - from) / (until - from);
	}

	/**
	 * A round time, so that the one shown is the one used.
	 * @param {number} x
	 */
	timeAt(x) {
		const { from, until } = this.shown;
		const step = Math.max(1, timeStep(this.shown) / 10);
		const time = from + (until - from) * (x - LABEL_WIDTH) / this.plotWidth;

		return Math.max(from, Math.min(until, Math.round(time / step) * step));
	}

	/** @param {number} y @returns {Lane|undefined} */
	laneAt(y) {
		const row = (y - this.headHeight + this.surface.top) / LANE_HEIGHT;

		return y < this.headHeight ? undefined : this.lanes[Math.floor(row)];
	}

	zoomIn() {
		this.app.go({ timeline: this.app.view.period ?? this.app.view.timeline });
	}

	zoomOut() {
		this.app.go({ timeline: null });
	}

	weigh() {
		const { profile, view } = this.app;

		this.totals = weighTracks(profile, view, null);
		this.amounts = view.period ? weighTracks(profile, view, view.period) : this.totals;
		/* A link may select a thread of a process that starts folded. */
		for (const lane of this.processes)
			lane.open ||= lane.anyAmong(view.tracks) && !lane.allAmong(view.tracks);
	}

	update() {
		const { clock, period, timeline } = this.app.view;

		this.lanes = visibleLanes(this.processes, this.totals, clock);
		$("#time-in").disabled = !period ||
			period.from === timeline?.from && period.until === timeline.until;
		$("#time-out").disabled = !timeline;
		this.surface.resize(this.headHeight + this.lanes.length * LANE_HEIGHT);
		this.draw();
	}

	/** @param {Lane} lane */
	fold(lane) {
		lane.open = !lane.open;
		this.update();
	}

	/**
	 * Selects a lane's threads, or drops them if they were selected.
	 * @param {Lane} lane @param {MouseEvent|KeyboardEvent} event
	 */
	pick(lane, { ctrlKey, metaKey, shiftKey }) {
		const adding = ctrlKey || metaKey || shiftKey;
		const old = this.app.view.tracks, tracks = new Set(adding ? old : []);
		const dropping = lane.allAmong(old) && (adding || old.size === lane.tracks.length);

		for (const track of lane.tracks)
			tracks[dropping ? "delete" : "add"](track);
		this.app.go({ tracks });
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

	/** @param {Lane} lane */
	histogram(lane) {
		const { shown, bins, app: { view } } = this;
		const key = [shown.from, shown.until, bins, view.clock, view.host].join();

		if (key !== this.histogramKey || this.histograms.size > 200)
			this.histograms.clear();
		this.histogramKey = key;

		const sums = this.histograms.get(lane) ?? lane.histogram(shown, bins, view);

		this.histograms.set(lane, sums);
		return sums;
	}

	/** @param {Lane} lane */
	describeLane(lane) {
		const { profile, units } = this.app;
		const { thread, process, pid, tid } = profile.tracks[lane.tracks[0]];
		const names = lane.children.length ? [lane.label] :
			[thread, `TID ${tid} of ${process}, PID ${pid}`];

		return [...names, units.describe(lane.weight(this.amounts))];
	}

	/** @param {Lane} lane @param {number} x */
	describeMoment(lane, x) {
		const { profile } = this.app, { length } = profile.about.causes;
		const bin = Math.min(this.bins - 1, Math.floor(this.bins * (x - LABEL_WIDTH) / this.plotWidth));
		const sums = this.histogram(lane).subarray(bin * length, (bin + 1) * length);

		return [`${lane.label} at ${moment(this.timeAt(x), timeStep(this.shown))}`,
			...rankCauses(profile, sums).map(({ text }) => text)];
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
		if (surface.keyed)
			this.keyboard.draw(height);
	}

	/**
	 * A full lane is one thread's whole time; that of several is their peak.
	 * @param {Lane} lane @param {number} y
	 */
	drawPlot(lane, y) {
		const { causes, unit } = this.app.profile.about, { bins, surface } = this;
		const sums = this.histogram(lane), stacked = new Float64Array(bins);
		const width = this.plotWidth / bins, room = LANE_HEIGHT - 4;
		const binTime = unit === "ns" ? (this.shown.until - this.shown.from) / bins : 0;

		sums.forEach((weight, i) => stacked[Math.floor(i / causes.length)] += weight);

		const peak = binTime && !lane.children.length ?
			binTime : Math.max(binTime, ...stacked);
		/* Sampling error can put a bin over that. */
		const full = stacked.map(weight => Math.max(weight, peak));

		/* From the top down, so that running is at the bottom. */
		for (let cause = causes.length - 1; cause >= 0; cause--) {
			surface.use(`cause-${causes[cause]}`);
			for (let bin = 0; bin < bins; bin++) {
				const weight = sums[bin * causes.length + cause];
				const height = Math.max(1, room * stacked[bin] / full[bin]);
				const x = Math.round(bin * width);

				if (weight)
					surface.pen.fillRect(LABEL_WIDTH + x, y + 2 + room - height,
						Math.round((bin + 1) * width) - x, height);
				stacked[bin] -= weight;
			}
		}
	}

	/** @param {Lane} lane @param {number} y */
	drawLabel(lane, y) {
		const { surface, app: { units, view: { tracks } } } = this;
		const middle = y + LANE_HEIGHT / 2, x = FOLD_WIDTH + (lane.nested ? 12 : 0);
		const amount = units.amount(lane.weight(this.amounts));
		const amountWidth = Math.min(AMOUNT_WIDTH, surface.pen.measureText(amount).width);

		if (lane.allAmong(tracks))
			surface.fill("chosen", 0, y, LABEL_WIDTH, LANE_HEIGHT);
		else if (tracks.size && !lane.anyAmong(tracks))
			surface.fill("veil", LABEL_WIDTH, y, this.plotWidth, LANE_HEIGHT);
		if (lane.children.length)
			surface.write("faint", lane.open ? "\u25be" : "\u25b8", 7, middle, FOLD_WIDTH);
		surface.write("ink", lane.label, x, middle, LABEL_WIDTH - amountWidth - x - 12);
		surface.write("faint", amount, LABEL_WIDTH - amountWidth - 6, middle, AMOUNT_WIDTH);
		surface.fill("rule", 0, y + LANE_HEIGHT - 1, surface.width, 1);
	}

	/** @param {number} height */
	drawPeriod(height) {
		const period = this.pointer.pending() ?? this.keyboard.pending() ?? this.app.view.period;
		const { surface } = this;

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
		const { surface, shown: { from, until } } = this;
		const step = roundStep((until - from) * TICK_GAP / this.plotWidth);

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
		const { surface, shown } = this;
		const marks = this.marks.filter(({ time }) => time >= shown.from && time < shown.until);
		const places = marks.map(mark => Math.floor(this.xOf(mark.time)));

		marks.forEach((mark, i) => {
			const room = (places[i + 1] ?? surface.width) - places[i] - 8;

			surface.fill("ink", places[i], RULER_HEIGHT, 1, height);
			surface.write("ink", mark.text, places[i] + 4, RULER_HEIGHT * 1.5, room);
		});
	}
}
