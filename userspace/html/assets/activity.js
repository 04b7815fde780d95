// SPDX-License-Identifier: GPL-2.0
/* The activity bar, and the lines of one cause, with the figures of sprofalyze activity. */

/** So many processes are listed, and so many places of each. The others are summed. */
const MOST_BLAMED = 20;

/** @param {string} name */
function causeLabel(name) {
	return name === "runqueue" ? "waiting for a CPU" : name;
}

/**
 * The causes that have any weight, heaviest first.
 * @param {Profile} profile @param {Float64Array} weights by cause
 */
function rankCauses(profile, weights) {
	const whole = sum(weights);

	return profile.about.causes
		.map((name, cause) => ({
			cause,
			color: `cause-${name}`,
			weight: weights[cause],
			text: `${percent(weights[cause], whole)} ${causeLabel(name)}`,
		}))
		.filter(({ weight }) => weight)
		.sort((a, b) => b.weight - a.weight);
}

/** What the selected threads did. Waits count on the CPU's clock too; the zoom does not. */
class Activity {
	/** @param {Profile} profile @param {View} view */
	constructor(profile, view) {
		/** @type {Map<number, ThreadTime>} */
		const byIdentity = new Map();

		this.profile = profile;
		this.period = view.period;
		/** @type {Clock} */
		this.clock = view.clock === "path" ? "path" : "wall";
		for (const track of selectedTracks(profile, view)) {
			const id = profile.tracks[track];
			const thread = byIdentity.get(id.identity) ?? new ThreadTime(profile, id);

			byIdentity.set(id.identity, thread);
			thread.tracks.push(track);
			profile.pick(track, this.clock, this.period,
				(sample, weight) => thread.add(sample, weight));
		}

		const threads = [...byIdentity.values()].filter(thread => thread.total)
			.sort((a, b) => b.total - a.total);

		if (this.clock === "wall" && profile.about.summaries.wall !== null)
			findIdle(profile, view, threads);
		this.active = threads.filter(thread => !thread.idle && !thread.ofSystem);
		this.ofSystem = threads.filter(thread => thread.ofSystem).length;
		this.idle = threads.length - this.active.length - this.ofSystem;
		this.byCause = Float64Array.from(profile.about.causes,
			(_, cause) => sum(this.active.map(thread => thread.byCause[cause])));
	}

	/**
	 * The processes that have time in a cause, with their places, heaviest first.
	 * @param {number} cause
	 */
	blame(cause) {
		const { profile } = this, processes = new Map();

		for (const { id: { lastProcess: name }, total, byCause, tracks } of this.active) {
			const process = processes.get(name) ?? { name, total: 0, weight: 0, places: new Map() };
			const { places } = process;

			processes.set(name, process);
			process.total += total;
			process.weight += byCause[cause];
			for (const track of byCause[cause] ? tracks : []) {
				profile.pick(track, this.clock, this.period, (sample, weight) => {
					const place = profile.place[sample];

					if (profile.cause[sample] === cause)
						places.set(place, (places.get(place) ?? 0) + weight);
				});
			}
		}
		return [...processes.values()].filter(({ weight }) => weight)
			.sort((a, b) => b.weight - a.weight);
	}
}

class ActivityPanel {
	/** @param {App} app */
	constructor(app) {
		this.app = app;
		this.keys = new ItemList("#activity-key");
		this.rows = new ItemList("#places-pane");
		$("#close-cause").onclick = () => app.go({ cause: null });
	}

	/** @param {number} cause */
	toggle(cause) {
		this.app.go({ cause: cause === this.app.view.cause ? null : cause });
	}

	showBar() {
		const { activity, profile, units } = this.app;
		const causes = rankCauses(profile, activity.byCause);

		$("#activity-bar").replaceChildren(...causes.map(({ cause, color, weight, text }) => {
			const part = element("div", "");

			part.style.flexGrow = String(1000 * weight / causes[0].weight);
			part.style.background = `var(--${color})`;
			part.title = `${text}, ${units.amount(weight)}`;
			part.onclick = () => this.toggle(cause);
			return part;
		}));
		this.keys.rebuild(() => $("#activity-key").replaceChildren(
			...causes.map(({ cause, color, text }) => {
				const button = keyEntry(color, text, "button");

				button.dataset.cause = String(cause);
				return listItem(button, () => this.toggle(cause));
			})));
		$("#activity-note").textContent = this.note();
	}

	note() {
		const { activity: { clock, idle, ofSystem }, profile } = this.app;
		const without = [idle && counted(idle, "idle thread"),
			ofSystem && `${counted(ofSystem, "thread")} of the kernel or sprof`].filter(Boolean);

		if (profile.about.summaries.wall === null)
			return "Running only, as the page holds no waits";
		if (clock === "path")
			return "On the critical path";
		return `By wall-clock${without.length ? `, without ${without.join(" and ")}` : ""}`;
	}

	showCause() {
		const { view: { cause }, activity, profile, units } = this.app;

		for (const button of this.keys.items)
			button.setAttribute("aria-pressed", String(Number(button.dataset.cause) === cause));
		$("#cause").hidden = cause === null;
		if (cause === null)
			return;

		const processes = activity.blame(cause), others = processes.slice(MOST_BLAMED);
		const rows = processes.slice(0, MOST_BLAMED).flatMap(process => this.processRows(process));

		if (others.length)
			rows.push(breakRow(`${counted(others.length, "more process", "more processes")}: ` +
				units.amount(sum(others.map(({ weight }) => weight))), 5));
		if (!rows.length)
			rows.push(breakRow("No active thread of the selection has any such time.", 5));
		$("#cause h2").textContent = `Lines: ${causeLabel(profile.about.causes[cause])}`;
		this.rows.rebuild(() => $("#places tbody").replaceChildren(...rows));
		$("#places-pane").scrollTop = 0;
	}

	/** @param {{name: string, total: number, weight: number, places: Map<number, number>}} process */
	processRows({ name, total, weight, places }) {
		const { app, app: { units } } = this;
		const ranked = [...places].sort((a, b) => b[1] - a[1]), others = ranked.slice(MOST_BLAMED);
		const row = (/** @type {number} */ part, /** @type {HTMLElement[]} */ ...cells) =>
			element("tr", "", shareCell(app, part, total, total),
				element("td", "count", units.amount(part)), ...cells);
		const rows = ranked.slice(0, MOST_BLAMED).map(([place, part]) => {
			const [label, func, text, site] = app.profile.places[place];

			return listItem(row(part, nameCell(label), nameCell(func), element("td", "code", text)),
				() => this.open(site));
		});

		if (others.length)
			rows.push(row(sum(others.map(([, part]) => part)),
				nameCell(counted(others.length, "more place"))));
		return [breakRow(`${name}: ${units.amount(weight)}, ` +
			`${percent(weight, total)} of its ${units.amount(total)}`, 5), ...rows];
	}

	/**
	 * Shows a site's source, on a clock and at a zoom that count its time.
	 * @param {number} site
	 */
	open(site) {
		const { app, app: { profile, view } } = this, func = profile.sites[site];
		const [line = 0] = profile.excerpts.filter(excerpt => excerpt.func === func)
			.flatMap(({ lines }) => lines).find(each => each[1] === site) ?? [];

		app.go({ func, line, clock: view.cause < FIRST_WAIT ? view.clock : app.activity.clock, ...NO_ZOOM });
		app.detail.reveal();
	}
}
