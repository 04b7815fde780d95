// SPDX-License-Identifier: GPL-2.0
/* The title, the summary and the activity bar. */

const FILES_NAMED = 4;

/** @type {Record<string, string>} */
const CAUSE_LABELS = { runqueue: "waiting for a CPU" };

/**
 * The causes that have any weight, heaviest first.
 * @param {Profile} profile @param {Float64Array} weights by cause
 */
function rankCauses(profile, weights) {
	const whole = weights.reduce((sum, weight) => sum + weight, 0);

	return profile.about.causes
		.map((name, cause) => ({
			color: `cause-${name}`,
			weight: weights[cause],
			text: `${percent(weights[cause], whole)} ${CAUSE_LABELS[name] ?? name}`,
		}))
		.filter(cause => cause.weight)
		.sort((a, b) => b.weight - a.weight);
}

/** @param {Recording} recording */
function describeRecording({ file, started, host, kernel }) {
	const date = new Date(started / 1e6).toISOString().slice(0, 16);

	return [file, started && `${date.replace("T", " ")} UTC`, host,
		kernel && `Linux ${kernel}`].filter(Boolean).join(", ");
}

class Summary {
	/** @param {App} app */
	constructor(app) {
		const { recordings, warnings } = app.profile.about;
		const [{ command, file }] = recordings;
		const [path = file, ...words] = command;
		const title = [path.split("/").at(-1), ...words].join(" ");
		const others = recordings.length - 1;

		this.app = app;
		$("#title").textContent = $("#title").title =
			others ? `${title} and ${others} more` : title;
		document.title = `${$("#title").title} - sprof`;
		$("#warnings").hidden = !warnings.length;
		$("#warnings summary").textContent = counted(warnings.length, "warning");
		$("#warnings").toggleAttribute("open", warnings.length < 3);
		for (const warning of warnings)
			$("#warnings ul").append(element("li", "", warning));
	}

	update() {
		this.showFields();
		this.showSelection();
		this.showActivity();
	}

	showFields() {
		const { profile: { about }, filter } = this.app;
		const text = filter.wall && about.wallSummary || about.cpuSummary;
		const more = about.recordings.length - FILES_NAMED;
		const lines = about.recordings.slice(0, FILES_NAMED)
			.map(recording => `File: ${describeRecording(recording)}`)
			.concat(more > 0 ? [`Others: ${counted(more, "more recording")}`] : [])
			.concat(text.trimEnd().split("\n"));

		$("#summary").replaceChildren(...lines.flatMap(line => {
			const colon = line.indexOf(":");

			return [element("dt", "", line.slice(0, colon)),
				element("dd", "", line.slice(colon + 1).trim())];
		}));
	}

	showSelection() {
		const { weights, profile, filter: { period, threads, host } } = this.app;
		const limits = [];

		if (threads.size === 1)
			limits.push(threadLabel(profile, profile.threads[[...threads][0]]));
		else if (threads.size)
			limits.push(counted(threads.size, "thread"));
		if (host !== null)
			limits.push(`host ${host}`);
		if (period)
			limits.push(describePeriod(period));
		$("#selection").textContent = weights.describe(weights.whole) +
			(limits.length ? ` in ${limits.join(", ")}` : "");
		$("#selection").classList.toggle("narrowed", limits.length > 0);
		$("#clear").hidden = !limits.length;
	}

	showActivity() {
		const { weights, profile } = this.app;
		const causes = rankCauses(profile, weights.activity);
		const idle = weights.idleThreads;

		$("#activity-bar").replaceChildren(...causes.map(cause => {
			const part = element("div", "");

			part.style.flexGrow = String(1000 * cause.weight / causes[0].weight);
			part.style.background = `var(--${cause.color})`;
			part.title = `${cause.text}, ${weights.amount(cause.weight)}`;
			return part;
		}));
		$("#activity-key").replaceChildren(
			...causes.map(cause => keyEntry(cause.color, cause.text)));
		$("#activity-note").textContent = !profile.about.wallSummary ?
			"Running only, as the page holds no waits" :
			`By wall-clock${idle ? `, without ${counted(idle, "idle thread")}` : ""}`;
	}
}
