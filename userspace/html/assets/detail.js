// SPDX-License-Identifier: GPL-2.0
/* The chosen function: its callers above it, its callees below, and its source. */

const BUTTERFLY_ROWS = 20;

/**
 * Scrolls a pane, and not the page.
 * @param {string} selector @param {?HTMLElement} row
 */
function centre(selector, row) {
	const pane = $(selector);

	pane.scrollTop = row ? row.offsetTop - (pane.clientHeight - row.offsetHeight) / 2 : 0;
}

class Detail {
	/** @param {App} app */
	constructor(app) {
		this.app = app;
		/** The function whose callers and callees are all shown. */
		this.unfolded = 0;
		this.list = new ItemList("#butterfly-pane");
	}

	update() {
		const { profile, weights, chosen } = this.app;
		const around = chosen ? weights.around(chosen) : null;

		this.list.rebuild(() => {
			for (const body of $("#detail").querySelectorAll("tbody"))
				body.replaceChildren();
			return around && this.showButterfly(around);
		});
		$("#source-note").textContent = "";
		$("#source-pane").hidden = !profile.excerpts.some(({ func }) => func === chosen);
		centre("#butterfly-pane", $("#chosen tr"));
		if (around)
			this.showSource(around.sites);
	}

	/** Brings the source into view, and the keyboard to it. */
	reveal() {
		$("#detail").scrollIntoView({ block: "nearest" });
		$($("#source-pane").hidden ? "#chosen tr" : "#source-pane")?.focus({ preventScroll: true });
	}

	/**
	 * Returns the function's own row.
	 * @param {{callers: Sums, callees: Sums}} around
	 */
	showButterfly({ callers, callees }) {
		const { chosen, weights: { functions: { self, total } } } = this.app;
		const row = this.row("", chosen, total[chosen]);

		row.classList.add("chosen");
		$("#callers").append(...this.rows("caller", callers).reverse());
		$("#chosen").append(row);
		if (self[chosen])
			$("#chosen").append(this.row("self", chosen, self[chosen]));
		$("#callees").append(...this.rows("callee", callees));
		return row;
	}

	/** @param {string} role @param {number} func @param {number} weight */
	row(role, func, weight) {
		const { app, app: { weights, chosen } } = this;

		return functionRow(app, func, [element("td", "role", role),
			shareCell(app, weight, weights.functions.total[chosen])], !role);
	}

	/**
	 * Heaviest first.
	 * @param {string} role @param {Sums} sums
	 */
	rows(role, { total }) {
		const all = [...total.keys()].filter(func => total[func])
			.sort((a, b) => total[b] - total[a]);
		const shown = this.unfolded === this.app.chosen ? all : all.slice(0, BUTTERFLY_ROWS);
		const rows = shown.map(func => this.row(role, func, total[func]));

		if (shown.length < all.length) {
			const more = element("button", "",
				`Show ${counted(all.length - shown.length, `more ${role}`)}`);

			rows.push(breakRow(listItem(more, () => {
				this.unfolded = this.app.chosen;
				this.update();
			})));
		}
		return rows;
	}

	/** @param {Sums} sites */
	showSource(sites) {
		const { app, app: { profile, weights, chosen, view } } = this, body = $("#source tbody");
		const excerpts = profile.excerpts.filter(({ func }) => func === chosen);
		const full = weights.functions.total[chosen];
		let hottest = null, most = 0, placed = 0;

		for (const { path, lines } of excerpts) {
			body.append(breakRow(lines.some(line => line[2] !== null) ?
				path : `${path} (not found; -s names a folder with it)`));
			for (const [i, [number, site, text]] of lines.entries()) {
				const row = element("tr", "",
					shareCell(app, sites.self[site], full),
					shareCell(app, sites.total[site], full),
					element("td", "count", String(number)),
					element("td", "code", text ?? ""));

				if (i && text !== null && number > lines[i - 1][0] + 1)
					body.append(breakRow("\u22ef"));
				row.classList.toggle("chosen", site > 0 && number === view.line);
				body.append(row);
				placed += sites.self[site];
				if (sites.total[site] > most)
					[hottest, most] = [row, sites.total[site]];
			}
		}
		$("#source-note").textContent = excerpts.length ?
			this.sourceNote(excerpts, weights.functions.self[chosen] - placed) :
			this.noSource();
		centre("#source-pane", $("#source .chosen") ?? hottest);
	}

	/** @param {Excerpt[]} excerpts @param {number} lineless weight */
	sourceNote(excerpts, lineless) {
		const files = excerpts.map(({ path }) => path.split("/").at(-1)).join(", ");

		return lineless ? `${files}; ${this.app.weights.percent(lineless)} is on no line` : files;
	}

	noSource() {
		const { profile, chosen } = this.app;

		if (profile.about.hooked)
			return "None: a call profile knows no lines";
		if (!profile.about.hasSource)
			return "Left out by --no-source";
		if (["marker", "process"].includes(profile.functions[chosen].kind))
			return "None: this is not code";
		return "None: no debug information was found, or it is under 0.1% of the profile";
	}
}
