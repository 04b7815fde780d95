// SPDX-License-Identifier: GPL-2.0
/* The title, the summary, the total and the filters that apply to it. */

const FILES_NAMED = 4;
const THREADS_NAMED = 3;

/** @type {Record<Clock, string>} */
const CLOCK_LABELS = {
	cpu: " of CPU time",
	wall: " of wall-clock time",
	path: " on the critical path",
};

/** @param {Recording} recording */
function describeRecording({ file, started, host, kernel }) {
	const date = new Date(started / 1e6).toISOString().slice(0, 16);

	return [file, started && `${date.replace("T", " ")} UTC`, host,
		kernel && `Linux ${kernel}`].filter(Boolean).join(", ");
}

class Summary {
	/** @param {App} app */
	constructor(app) {
		const { recordings, warnings, filters, chains } = app.profile.about;
		const [{ command, file }] = recordings;
		const [path = file, ...words] = command;
		const title = [path.split("/").at(-1), ...words].join(" ");
		const others = recordings.length - 1;

		this.app = app;
		$("#chains pre").textContent = chains;
		$("#title").textContent = $("#title").title =
			others ? `${title} and ${others} more` : title;
		document.title = `${$("#title").title} - sprof`;
		$("#made-with").hidden = !filters.length;
		$("#made-with").textContent = `Only ${filters.join(" ")}`;
		$("#warnings").hidden = !warnings.length;
		$("#warnings summary").textContent = counted(warnings.length, "warning");
		$("#warnings").toggleAttribute("open", warnings.length < 3);
		for (const warning of warnings)
			$("#warnings ul").append(element("li", "", warning));
		$("#clear").onclick = () => app.go(NO_FILTERS);
	}

	update() {
		const { view, weights, units, profile: { about } } = this.app;
		const label = about.unit === "ns" ? CLOCK_LABELS[about.hooked ? "wall" : view.clock] : "";
		const filters = this.filters();

		$("#chains").hidden = view.clock !== "path";
		$("#total").textContent = units.describe(weights.whole, label);
		$("#filters").replaceChildren(...filters);
		$("#clear").hidden = filters.length < 2;
		this.showFields();
	}

	showFields() {
		const { profile: { about }, view } = this.app;
		const more = about.recordings.length - FILES_NAMED;
		const lines = about.recordings.slice(0, FILES_NAMED)
			.map(recording => `File: ${describeRecording(recording)}`)
			.concat(more > 0 ? [`Others: ${counted(more, "more recording")}`] : [])
			.concat(about.summaries[view.clock].trimEnd().split("\n"));

		$("#summary").replaceChildren(...lines.flatMap(line => {
			const [, label = "", text] = line.match(/^(?:(\w+):)?\s*(.*)/);

			return [element("dt", "", label), element("dd", "", text)];
		}));
	}

	/** A button for each filter, which names it and removes it. */
	filters() {
		const { period, tracks, host, roots, leaves, search } = this.app.view;

		return [
			period && ["Time", describePeriod(period), { period: null }],
			tracks.size && ["Threads", this.describeTracks(), { tracks: NO_FILTERS.tracks }],
			host !== null && ["Host", host, { host: null }],
			roots.length && ["Zoom", this.describeZoom(roots), { roots: NO_ZOOM.roots }],
			leaves.length && ["Ends in", this.describeLeaves(), { leaves: NO_ZOOM.leaves }],
			search.trim() && ["Search", search.trim(), { search: "" }],
		].filter(Boolean).map(([label, text, change]) => {
			const button = element("button", "", element("span", "", `${label}: ${text}`));

			button.title = `Remove this filter\n${label}: ${text}`;
			button.onclick = () => this.app.go(change);
			return button;
		});
	}

	describeTracks() {
		const labels = coveringLanes(this.app.timeline.processes, this.app.view.tracks)
			.map(lane => lane.label);
		const more = labels.length - THREADS_NAMED;

		return labels.slice(0, THREADS_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
	}

	/** @param {number[]} path */
	describeZoom(path) {
		return shortName(this.app.profile.functions[path.at(-1)].name);
	}

	describeLeaves() {
		const { leaves } = this.app.view, leaf = this.describeZoom(leaves.slice(0, 1));

		return leaves.length > 1 ? `${leaf}, from ${this.describeZoom(leaves)}` : leaf;
	}
}
