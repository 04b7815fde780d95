// SPDX-License-Identifier: GPL-2.0
/* The sortable table of functions. */

const TABLE_PAGE = 100;

class FunctionTable {
	/** @param {App} app */
	constructor(app) {
		this.app = app;
		/** @type {number[]} the functions that pass the search, sorted */
		this.order = [];
		this.body = $("#table tbody");
		this.list = new ItemList("#table-pane", () => this.extend());
		this.buttons = [...$("#table thead").querySelectorAll("button")];
		for (const button of this.buttons)
			button.onclick = () => this.sortBy(String(button.dataset.key));
		$("#more").onclick = () => this.extend();
	}

	/** @param {string} key */
	sortBy(key) {
		const { sort, reversed } = this.app.view;

		this.app.go({ sort: key, reversed: key === sort && !reversed });
	}

	/** @returns {(a: number, b: number) => number} */
	comparison() {
		const { profile: { functions }, weights, view: { sort: key } } = this.app;
		const { self, total } = weights.functions, { compare } = new Intl.Collator();

		if (key === "name" || key === "object")
			return (a, b) => compare(functions[a][key], functions[b][key]) ||
				self[b] - self[a];
		if (key === "total")
			return (a, b) => total[b] - total[a] || self[b] - self[a];
		return (a, b) => self[b] - self[a] || total[b] - total[a];
	}

	update() {
		const { profile: { functions }, weights, search: { matches } } = this.app;
		const { sort, reversed } = this.app.view;
		const descending = ["self", "total"].includes(sort) !== reversed;

		/* A process has a row only when the search finds it. */
		this.order = [...functions.keys()].filter(func => weights.functions.total[func] &&
			(matches ? matches[func] : functions[func].kind !== "process"))
			.sort(this.comparison());
		if (reversed)
			this.order.reverse();

		for (const { dataset, parentElement } of this.buttons) {
			if (dataset.key === sort)
				parentElement?.setAttribute("aria-sort",
					descending ? "descending" : "ascending");
			else
				parentElement?.removeAttribute("aria-sort");
		}
		$("#table-note").textContent =
			grouped(this.order.length) + (matches ? " found" : "");
		this.list.rebuild(() => {
			this.body.replaceChildren();
			this.extend();
		});
		$("#table-pane").scrollTop = 0;
	}

	extend() {
		const { app, app: { weights, units } } = this, { self, total } = weights.functions;
		const shown = this.body.children.length;

		for (const func of this.order.slice(shown, shown + Math.max(TABLE_PAGE, shown)))
			this.body.append(functionRow(app, func, [
				shareCell(app, self[func]),
				shareCell(app, total[func]),
				element("td", "count", units.count(self[func])),
			], app.search.needsFullName(func)));
		$("#more").hidden = this.body.children.length === this.order.length;
		this.markChosen();
	}

	markChosen() {
		for (const row of this.body.querySelectorAll("tr"))
			row.classList.toggle("chosen", Number(row.dataset.func) === this.app.chosen);
	}
}
