// SPDX-License-Identifier: GPL-2.0
/* The sortable table of functions. */

const TABLE_PAGE = 100;

class FunctionTable {
	/** @param {App} app */
	constructor(app) {
		this.app = app;
		this.key = "self";
		this.reversed = false;
		/** @type {number[]} the functions that pass the search, sorted */
		this.order = [];
		this.body = $("#table tbody");
		this.buttons = [...$("#table thead").querySelectorAll("button")];
		for (const button of this.buttons)
			button.onclick = () => this.sortBy(String(button.dataset.key));
		$("#more").onclick = () => this.extend();
	}

	/** @param {string} key */
	sortBy(key) {
		this.reversed = key === this.key && !this.reversed;
		this.key = key;
		this.update();
	}

	/** @returns {(a: number, b: number) => number} */
	comparison() {
		const { profile: { functions }, weights } = this.app, { key } = this;
		const { self, total } = weights.functions, { compare } = new Intl.Collator();

		if (key === "name" || key === "object")
			return (a, b) => compare(functions[a][key], functions[b][key]) ||
				self[b] - self[a];
		if (key === "total")
			return (a, b) => total[b] - total[a] || self[b] - self[a];
		return (a, b) => self[b] - self[a] || total[b] - total[a];
	}

	update() {
		const { profile: { functions }, weights, matches } = this.app;
		const descending = ["self", "total"].includes(this.key) !== this.reversed;

		this.order = [...functions.keys()].filter(func =>
			weights.functions.total[func] && functions[func].kind !== "process" &&
			(!matches || matches[func])).sort(this.comparison());
		if (this.reversed)
			this.order.reverse();

		for (const { dataset, parentElement } of this.buttons) {
			if (dataset.key === this.key)
				parentElement?.setAttribute("aria-sort",
					descending ? "descending" : "ascending");
			else
				parentElement?.removeAttribute("aria-sort");
		}
		$("#table-note").textContent =
			grouped(this.order.length) + (matches ? " found" : "");
		this.body.replaceChildren();
		this.extend();
	}

	extend() {
		const { app, app: { weights } } = this, { self, total } = weights.functions;
		const shown = this.body.children.length;

		for (const func of this.order.slice(shown, shown + Math.max(TABLE_PAGE, shown)))
			this.body.append(functionRow(app, func, [
				shareCell(weights, self[func]),
				shareCell(weights, total[func]),
				element("td", "count", weights.count(self[func])),
			]));
		$("#more").hidden = this.body.children.length === this.order.length;
		this.markChosen();
	}

	markChosen() {
		for (const row of this.body.querySelectorAll("tr"))
			row.classList.toggle("chosen", Number(row.dataset.func) === this.app.chosen);
	}
}
