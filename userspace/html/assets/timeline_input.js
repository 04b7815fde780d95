// SPDX-License-Identifier: GPL-2.0
/* Selects times and threads in the timeline, with the mouse and with the keyboard. */

const LEAST_DRAG = 4;
/** An arrow key moves by the round time that gives at most this many steps. */
const MOST_STEPS = 100;

/** @param {number} a @param {number} b @returns {?Period} */
function periodBetween(a, b) {
	return a === b ? null : { from: Math.min(a, b), until: Math.max(a, b) };
}

/** @param {Period} period */
function describePending(period) {
	return [describePeriod(period), duration(period.until - period.from)];
}

class TimelinePointer {
	/** @param {Timeline} timeline */
	constructor(timeline) {
		const { canvas } = timeline.surface;

		this.timeline = timeline;
		/** @type {?{start: number, end: number}} */
		this.drag = null;
		canvas.onpointerdown = event => this.press(event);
		canvas.onpointermove = event => this.move(event);
		canvas.onpointerup = event => this.release(event);
		canvas.onpointercancel = () => this.drag = null;
	}

	pending() {
		const { drag, timeline } = this;

		return drag && Math.abs(drag.end - drag.start) >= LEAST_DRAG ?
			periodBetween(timeline.timeAt(drag.start), timeline.timeAt(drag.end)) : null;
	}

	/** @param {PointerEvent} event */
	onMarks({ offsetX, offsetY }) {
		return offsetX >= LABEL_WIDTH && offsetY >= RULER_HEIGHT && offsetY < this.timeline.headHeight;
	}

	/** @param {PointerEvent} event */
	press(event) {
		const { timeline } = this, x = event.offsetX, lane = timeline.laneAt(event.offsetY);

		if (event.button)
			return;
		if (x >= LABEL_WIDTH) {
			this.drag = { start: x, end: x };
			timeline.surface.canvas.setPointerCapture(event.pointerId);
		} else if (lane?.children.length && x < FOLD_WIDTH) {
			timeline.fold(lane);
		} else if (lane) {
			timeline.pick(lane, event);
		}
	}

	/** @param {PointerEvent} event */
	move(event) {
		this.timeline.surface.canvas.style.cursor =
			event.offsetX < LABEL_WIDTH || this.onMarks(event) ? "pointer" : "crosshair";
		if (this.drag) {
			this.drag.end = event.offsetX;
			this.timeline.draw();
		}
		showTip(event, this.tip(event));
	}

	/** @param {PointerEvent} event */
	release(event) {
		if (!this.drag)
			return;

		const period = this.pending() ??
			(this.onMarks(event) ? this.timeline.markedPeriod(event.offsetX) : null);

		this.drag = null;
		this.timeline.app.go({ period });
		this.timeline.draw();
	}

	/** @param {PointerEvent} event */
	tip(event) {
		const { timeline } = this, { offsetX } = event;
		const lane = timeline.laneAt(event.offsetY), dragged = this.pending();

		if (dragged)
			return describePending(dragged);
		if (this.onMarks(event)) {
			const period = timeline.markedPeriod(offsetX);

			return [period.text, `${describePeriod(period)}; click to select`];
		}
		if (!lane)
			return [];
		return offsetX < LABEL_WIDTH ?
			timeline.describeLane(lane) : timeline.describeMoment(lane, offsetX);
	}
}

/** A Cursor, which is in a lane at a moment. Row -1 is that of the marks. */
class TimelineKeyboard {
	/** @param {Timeline} timeline */
	constructor(timeline) {
		this.timeline = timeline;
		this.wantedRow = 0;
		this.wantedTime = 0;
		/** @type {?number} where Shift began to mark a time */
		this.anchor = null;
	}

	get row() {
		const { lanes, marks } = this.timeline;

		return Math.max(marks.length ? -1 : 0, Math.min(this.wantedRow, lanes.length - 1));
	}

	get time() {
		const { from, until } = this.timeline.shown;

		return Math.max(from, Math.min(this.wantedTime, until));
	}

	get x() {
		return Math.min(Math.floor(this.timeline.xOf(this.time)), this.timeline.surface.width - 1);
	}

	pending() {
		return this.anchor === null || !this.timeline.surface.keyed ?
			null : periodBetween(this.anchor, this.time);
	}

	/**
	 * The next round time; in the row of the marks, the next mark.
	 * @param {1|-1} direction
	 */
	neighbour(direction) {
		const { marks, shown: { from, until } } = this.timeline, { time } = this;
		const step = roundStep(Math.floor((until - from) / MOST_STEPS));

		if (this.row >= 0)
			return step * (direction > 0 ? Math.floor(time / step) + 1 : Math.ceil(time / step) - 1);
		return direction > 0 ? marks.find(mark => mark.time > time)?.time ?? until :
			marks.findLast(mark => mark.time < time)?.time ?? from;
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const { timeline, row } = this, lane = timeline.lanes[row];
		const toRow = (/** @type {number} */ wanted) => this.wantedRow = wanted;
		const toTime = (/** @type {number} */ wanted) => {
			this.anchor = event.shiftKey ? this.anchor ?? this.time : null;
			this.wantedTime = wanted;
		};
		const act = {
			ArrowUp: () => toRow(row - 1),
			ArrowDown: () => toRow(row + 1),
			PageUp: () => toRow(row - ROWS_IN_A_PAGE),
			PageDown: () => toRow(row + ROWS_IN_A_PAGE),
			ArrowLeft: () => toTime(this.neighbour(-1)),
			ArrowRight: () => toTime(this.neighbour(1)),
			Home: () => toTime(timeline.shown.from),
			End: () => toTime(timeline.shown.until),
			Enter: () => this.select(event),
			Escape: () => this.cancel(),
			" ": () => lane && timeline.fold(lane),
			"+": () => timeline.zoomIn(),
			"=": () => timeline.zoomIn(),
			"-": () => timeline.zoomOut(),
		}[event.key];

		/* With Ctrl, + and - are the browser's zoom. */
		if (!act || (event.ctrlKey || event.metaKey) && event.key !== "Enter")
			return false;
		act();
		return true;
	}

	/** @param {KeyboardEvent} event */
	select(event) {
		const { timeline, row } = this;
		const period = this.pending() ?? (row < 0 ? timeline.markedPeriod(this.x) : null);

		this.anchor = null;
		if (period)
			timeline.app.go({ period });
		else if (timeline.lanes[row])
			timeline.pick(timeline.lanes[row], event);
	}

	cancel() {
		if (!this.pending())
			this.timeline.app.go({ period: null, tracks: NO_FILTERS.tracks });
		this.anchor = null;
	}

	locate() {
		const { timeline, row, x } = this, above = Math.max(0, row) * LANE_HEIGHT;

		return { x, above, below: timeline.headHeight + (row + 1) * LANE_HEIGHT, lines: this.tip() };
	}

	tip() {
		const { timeline, row, x } = this, lane = timeline.lanes[row], marked = this.pending();

		if (marked)
			return [...describePending(marked), "Enter selects it"];
		if (row < 0) {
			const period = timeline.markedPeriod(x);

			return [period.text, `${describePeriod(period)}; Enter selects it`];
		}
		return lane ? timeline.describeMoment(lane, x) : [];
	}

	/** @param {number} height */
	draw(height) {
		const { row, timeline: { surface, headHeight } } = this;

		surface.fill("ink", this.x - 1, 0, 2, height);
		if (row < 0)
			surface.outline(0, RULER_HEIGHT, surface.width, RULER_HEIGHT);
		else
			surface.outline(0, headHeight + row * LANE_HEIGHT - surface.top, surface.width, LANE_HEIGHT);
	}
}
