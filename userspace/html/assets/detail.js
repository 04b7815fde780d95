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

/** @param {Node|string} content */
function breakRow(content) {
	const cell = element("td", "", content);

	cell.setAttribute("colspan", "4");
	return element("tr", "break", cell);
}

class Detail {
	/** @param {App} app */
	constructor(app) {
		this.app = app;
		/** The function whose callers and callees are all shown. */
		this.unfolded = 0;
	}

	update() {
		const { profile, weights, chosen } = this.app;

		for (const body of $("#detail").querySelectorAll("tbody"))
			body.replaceChildren();
		$("#source-note").textContent = "";
		$("#source-pane").hidden = !profile.excerpts.some(({ func }) => func === chosen);
		if (!chosen)
			return;

		const { callers, callees, sites } = weights.around(chosen);
		const { self, total } = weights.functions;
		const row = this.row("", chosen, total[chosen]);

		row.classList.add("chosen");
		$("#callers").append(...this.rows("caller", callers).reverse());
		$("#chosen").append(row);
		if (self[chosen])
			$("#chosen").append(this.row("self", chosen, self[chosen]));
		$("#callees").append(...this.rows("callee", callees));
		centre("#butterfly-pane", row);
		this.showSource(sites);
	}

	/** @param {string} role @param {number} func @param {number} weight */
	row(role, func, weight) {
		const { weights, chosen } = this.app;

		return functionRow(this.app, func, [element("td", "role", role),
			shareCell(weights, weight, weights.functions.total[chosen])]);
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

			more.onclick = () => {
				this.unfolded = this.app.chosen;
				this.update();
			};
			rows.push(breakRow(more));
		}
		return rows;
	}

	/** @param {Sums} sites */
	showSource(sites) {
		const { profile, weights, chosen } = this.app, body = $("#source tbody");
		const excerpts = profile.excerpts.filter(({ func }) => func === chosen);
		const full = weights.functions.total[chosen];
		let hottest = null, most = 0, placed = 0;

		for (const { path, lines } of excerpts) {
			body.append(breakRow(lines.some(line => line[2] !== null) ?
				path : `${path} (not found; -s names a folder with it)`));
			for (const [i, [number, site, text]] of lines.entries()) {
				const row = element("tr", "",
					shareCell(weights, sites.self[site], full),
					shareCell(weights, sites.total[site], full),
					element("td", "count", String(number)),
					element("td", "", text ?? ""));

				if (i && text !== null && number > lines[i - 1][0] + 1)
					body.append(breakRow("\u22ef"));
				body.append(row);
				placed += sites.self[site];
				if (sites.total[site] > most)
					[hottest, most] = [row, sites.total[site]];
			}
		}
		$("#source-note").textContent = excerpts.length ?
			this.sourceNote(excerpts, weights.functions.self[chosen] - placed) :
			this.noSource();
		centre("#source-pane", hottest);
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
		if (profile.functions[chosen].kind === "marker")
			return "None: this is not code";
		return "None: no debug information was found, or it is under 0.1% of the profile";
	}
}
