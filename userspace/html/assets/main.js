// SPDX-License-Identifier: GPL-2.0
/* Holds what the user has chosen, and keeps the panels in step with it. */

/**
 * Text is found in any case; a /regular expression/ is taken as it is.
 * @param {string} query
 * @returns {(name: string) => boolean}
 */
function searchTest(query) {
	const lower = query.toLowerCase();

	if (!/^\/.+\/$/.test(query))
		return name => name.toLowerCase().includes(lower);

	const pattern = new RegExp(query.slice(1, -1));

	return name => pattern.test(name);
}

const EVERYTHING = { period: null, threads: new Set(), host: null };

class App {
	/** @param {Profile} profile */
	constructor(profile) {
		this.profile = profile;
		/** @type {Filter} */
		this.filter = { wall: profile.about.opensOnWall, ...EVERYTHING };
		this.weights = new Weights(profile, this.filter);
		/** @type {?Uint8Array} by function: whether the search finds it */
		this.matches = null;
		this.searchError = "";
		/** The function in the detail panel; the hottest, until the user picks one. */
		this.chosen = 0;
		this.picked = false;
		this.hostList = /** @type {HTMLSelectElement} */ ($("#host"));

		this.summary = new Summary(this);
		this.timeline = new Timeline(this);
		this.flame = new Flame(this);
		this.table = new FunctionTable(this);
		this.detail = new Detail(this);
		this.bindControls();
		this.listHosts();
		if (profile.about.hooked)
			this.adaptToCalls();
		if (profile.about.probe)
			$("#count-title").textContent = "Hits";
		this.followTheme();
		this.update();
	}

	bindControls() {
		const search = /** @type {HTMLInputElement} */ ($("#search"));

		search.oninput = () => this.search(search.value);
		$("#cpu").onclick = () => this.select({ wall: false });
		$("#wall").onclick = () => this.select({ wall: true });
		$("#clear").onclick = () => this.select(EVERYTHING);
		if (!this.profile.about.wallSummary) {
			$("#wall").toggleAttribute("disabled");
			$("#wall").title = "The page holds no waits";
		}
		document.onkeydown = event => {
			if (event.target === search)
				return;
			if (event.key === "Escape")
				this.flame.zoom([]);
			if (event.key === "/") {
				event.preventDefault();
				search.select();
			}
		};
	}

	listHosts() {
		const { hosts } = this.profile;

		this.hostList.hidden = hosts.length < 2;
		this.hostList.append(...hosts.map(host => element("option", "", host)));
		this.hostList.onchange = () =>
			this.select({ host: hosts[this.hostList.selectedIndex - 1] ?? null });
	}

	adaptToCalls() {
		for (const id of ["#clock", "#activity", "#moments"])
			$(id).hidden = true;
		$("#count-title").textContent = this.profile.about.unit === "ns" ? "Time" : "Calls";
	}

	followTheme() {
		const system = matchMedia("(prefers-color-scheme: dark)");
		const { dataset } = document.documentElement;
		const setDark = (/** @type {boolean} */ dark) => {
			dataset.theme = dark ? "dark" : "light";
			$("#theme").textContent = dark ? "Light" : "Dark";
			this.timeline.draw();
			this.flame.draw();
		};

		system.onchange = () => setDark(system.matches);
		$("#theme").onclick = () => setDark(dataset.theme !== "dark");
		setDark(system.matches);
	}

	/** @param {Partial<Filter>} change */
	select(change) {
		this.filter = { ...this.filter, ...change };
		this.weights = new Weights(this.profile, this.filter);
		this.update();
	}

	update() {
		if (!this.picked)
			this.chosen = this.weights.hottest();
		$("#cpu").setAttribute("aria-pressed", String(!this.filter.wall));
		$("#wall").setAttribute("aria-pressed", String(this.filter.wall));
		this.hostList.selectedIndex =
			this.profile.hosts.findIndex(host => host === this.filter.host) + 1;
		this.showMatched();
		for (const panel of [this.summary, this.timeline, this.flame, this.table, this.detail])
			panel.update();
	}

	/** @param {number} func */
	choose(func) {
		this.chosen = func;
		this.picked = true;
		this.flame.draw();
		this.table.markChosen();
		this.detail.update();
	}

	/** @param {string} query */
	search(query) {
		this.matches = null;
		this.searchError = "";
		try {
			const test = searchTest(query);

			if (query)
				this.matches = Uint8Array.from(this.profile.functions,
					({ name, kind }) => Number(kind !== "process" && test(name)));
		} catch {
			this.searchError = "Not a valid regular expression";
		}
		this.showMatched();
		this.flame.draw();
		this.table.update();
	}

	showMatched() {
		const { weights, matches } = this;

		$("#matched").textContent = matches ?
			`Matched ${weights.percent(weights.matching(matches))}` : this.searchError;
	}
}

Profile.unpack(String($("#profile").textContent)).then(profile => {
	$("#profile").remove();
	$("header").hidden = $("main").hidden = false;
	new App(profile);
	$("#status").hidden = true;
}).catch(error => {
	$("#status").textContent = `The profile cannot be shown: ${error}`;
});
