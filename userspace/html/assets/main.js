// SPDX-License-Identifier: GPL-2.0
/* Holds the view, and keeps the address and the panels in step with it. */

class App {
	/** @param {Profile} profile */
	constructor(profile) {
		this.profile = profile;
		this.units = new Units(profile.about);
		this.address = new Address(profile);
		/** @type {View} */
		this.view = null;
		/** The last step in the history is a search, which more typing replaces. */
		this.typing = false;

		/* show() derives these from the view. */
		/** @type {Float64Array} */
		this.selected = null;
		/** @type {Activity} */
		this.activity = null;
		/** @type {Weights} */
		this.weights = null;
		/** @type {Search} */
		this.search = null;
		/** The function in the detail panel. */
		this.chosen = 0;

		this.summary = new Summary(this);
		this.causes = new ActivityPanel(this);
		this.timeline = new Timeline(this);
		this.flame = new Flame(this);
		this.table = new FunctionTable(this);
		this.detail = new Detail(this);
		this.bindClocks();
		this.bindSearch();
		this.listHosts();
		if (profile.about.hooked)
			this.adaptToCalls();
		if (profile.about.probe)
			$("#count-title").textContent = "Hits";
		addEventListener("popstate", () => this.followAddress());
		this.followAddress();
		this.followTheme();
	}

	bindClocks() {
		for (const [clock, summary] of Object.entries(this.profile.about.summaries)) {
			$(`#${clock}`).onclick = () => this.go({ clock });
			$(`#${clock}`).disabled = summary === null;
		}
		if ($("#wall").disabled)
			$("#wall").title = "The page holds no waits";
		if ($("#path").disabled)
			$("#path").title = $("#wall").title ||
				"Make the page with --critical-path, and --comm, --pid or --tid for its start";
	}

	bindSearch() {
		const input = /** @type {HTMLInputElement} */ ($("#search"));

		input.oninput = () => this.go({ search: input.value }, true);
		document.onkeydown = event => {
			if (event.key === "Escape") {
				this.go(event.target === input ? { search: "" } : NO_ZOOM);
			} else if (event.key === "/" && event.target !== input) {
				event.preventDefault();
				input.focus();
				input.select();
			}
		};
	}

	listHosts() {
		const { hosts } = this.profile, list = $("#host");

		list.hidden = hosts.length < 2;
		list.append(...hosts.map(host => element("option", "", host)));
		list.onchange = () => this.go({ host: hosts[list.selectedIndex - 1] ?? null });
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

	followAddress() {
		const { view, unknown } = this.address.read(location.hash);

		this.typing = false;
		$("#ignored").textContent = unknown.length ?
			`Ignored, as this page has nothing of the kind: ${unknown.join(", ")}` : "";
		this.show(view);
	}

	/**
	 * Changes the view, as a step that Back undoes.
	 * @param {Partial<View>} change @param {boolean} typing
	 */
	go(change, typing = false) {
		const view = { ...this.view, ...change }, fragment = this.address.write(view);

		if (fragment === this.address.write(this.view))
			return;
		$("#ignored").textContent = "";
		this.show(view);
		history[typing && this.typing ? "replaceState" : "pushState"](null, "", fragment);
		this.typing = typing;
	}

	/**
	 * Works out and draws only what differs from the last view.
	 * @param {View} view
	 */
	show(view) {
		const { profile, view: old } = this;
		const changed = (/** @type {string[]} */ ...members) =>
			!old || members.some(member => view[member] !== old[member]);
		const selection = changed("clock", "host", "tracks", "period");
		const samples = selection || changed("roots", "leaves");

		this.view = view;
		if (selection) {
			this.selected = weighNodes(profile, view);
			this.activity = new Activity(profile, view);
			this.timeline.weigh();
			this.causes.showBar();
		}
		if (samples)
			this.weights = new Weights(profile, this.selected, view);
		if (changed("search"))
			this.search = new Search(profile, view.search);
		this.chosen = view.func || this.weights.hottest();

		this.showControls();
		this.summary.update();
		if (selection || changed("cause"))
			this.causes.showCause();
		if (selection || changed("timeline"))
			this.timeline.update();
		if (samples || changed("search", "inverted"))
			this.flame.update();
		else
			this.flame.draw();
		if (samples || changed("search", "sort", "reversed"))
			this.table.update();
		else
			this.table.markChosen();
		if (samples || changed("func", "line"))
			this.detail.update();
	}

	showControls() {
		const { view, profile: { about, hosts } } = this;

		for (const clock of Object.keys(about.summaries))
			$(`#${clock}`).setAttribute("aria-pressed", String(clock === view.clock));
		$("#host").selectedIndex = hosts.indexOf(view.host) + 1;
		/* Setting it would move the caret. */
		if ($("#search").value !== view.search)
			$("#search").value = view.search;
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
