// SPDX-License-Identifier: GPL-2.0
/*
 * Turns a view into the fragment of the page's address, and back. Functions and threads
 * go by name and not by number, so a link never shows the wrong one in a page that was
 * written again.
 */

/**
 * All that the user has chosen. A view is replaced and never changed, and so are its
 * members.
 *
 * @typedef {object} View
 * @property {Clock} clock
 * @property {?string} host
 * @property {Set<number>} tracks empty for all
 * @property {?Period} period
 * @property {?Period} timeline what the timeline is zoomed to
 * @property {?number} cause whose lines are shown
 * @property {number[]} roots the zoom: stacks must begin with these functions...
 * @property {number[]} leaves ...and end in these, which are innermost first
 * @property {boolean} inverted
 * @property {string} search
 * @property {string} sort the table's column
 * @property {boolean} reversed
 * @property {number} func in the detail panel; 0 for the hottest
 * @property {number} line of its source, or 0 for the hottest
 */

const LONGEST_KEY = 48;
const SORT_KEYS = ["self", "total", "name", "object"];
const NO_ZOOM = { roots: [], leaves: [] };
const NO_FILTERS = { host: null, tracks: new Set(), period: null, search: "", ...NO_ZOOM };

/** FNV-1a. @param {string} text */
function digest(text) {
	let hash = 0x811c9dc5;

	for (let i = 0; i < text.length; i++)
		hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
	return (hash >>> 0).toString(36);
}

/** A short and unique word for each member of a list. */
class Keys {
	/**
	 * @param {string[]} names
	 * @param {(index: number) => string} details what tells those of one name apart
	 */
	constructor(names, details) {
		const counts = new Map();

		for (const name of names)
			counts.set(name, (counts.get(name) ?? 0) + 1);
		/** @type {Map<string, number>} */
		this.indices = new Map();
		this.keys = names.map((name, index) => {
			let key = counts.get(name) === 1 && name.length <= LONGEST_KEY ? name :
				`${[...name].slice(0, LONGEST_KEY / 2).join("")}.${digest(name + details(index))}`;

			while (this.indices.has(key))
				key += "_";
			this.indices.set(key, index);
			return key;
		});
	}
}

/** @param {Period} period */
function spellPeriod({ from, until }) {
	return `${from / NS_PER_S},${until / NS_PER_S}`;
}

class Address {
	/** @param {Profile} profile */
	constructor(profile) {
		const { functions, tracks } = profile;

		this.profile = profile;
		this.functions = new Keys(
			functions.map(({ name, kind }) => kind === "process" ? `(${name})` : name),
			func => functions[func].object);
		this.tracks = new Keys(tracks.map(({ tid }) => String(tid)),
			track => `${tracks[track].process} ${tracks[track].host}`);
		/** @type {Map<string, number[]>} the tracks of each name */
		this.processes = new Map(tracks.map(({ process }) => [process, []]));
		tracks.forEach(({ process }, track) => this.processes.get(process).push(track));
	}

	/** @param {View} view */
	write(view) {
		const { keys } = this.functions;
		const words = [
			["clock", view.clock],
			["host", view.host],
			...this.spellTracks(view.tracks),
			["time", view.period && spellPeriod(view.period)],
			["timeline", view.timeline && spellPeriod(view.timeline)],
			["cause", this.profile.about.causes[view.cause] ?? null],
			...view.roots.map(func => ["root", keys[func]]),
			...view.leaves.map(func => ["leaf", keys[func]]),
			["invert", view.inverted ? "1" : null],
			["search", view.search || null],
			["sort", view.sort === SORT_KEYS[0] ? null : view.sort],
			["reverse", view.reversed ? "1" : null],
			["function", view.func ? keys[view.func] : null],
			["line", view.line || null],
		];

		return `#${new URLSearchParams(words.filter(([, value]) => value !== null))}`
			.replaceAll("%2C", ",");
	}

	/** @param {Set<number>} chosen */
	spellTracks(chosen) {
		return [...this.processes].flatMap(([process, tracks]) => {
			const some = tracks.filter(track => chosen.has(track));

			return some.length > 1 && some.length === tracks.length ? [["process", process]] :
				some.map(track => ["thread", this.tracks.keys[track]]);
		});
	}

	/**
	 * Also returns the parts of the fragment that mean nothing in this page.
	 * @param {string} fragment
	 */
	read(fragment) {
		/** @type {View} */
		const view = {
			clock: this.profile.about.opensOn, host: null, tracks: new Set(), period: null,
			timeline: null, cause: null, roots: [], leaves: [], inverted: false,
			search: "", sort: SORT_KEYS[0], reversed: false, func: 0, line: 0,
		};
		const readers = new Map(Object.entries(this.readers(view))), unknown = [];

		for (const [key, word] of new URLSearchParams(fragment.slice(1))) {
			const [parse, store] = readers.get(key) ?? [], value = parse?.(word);

			if (value === undefined)
				unknown.push(`${key}=${word}`);
			else
				store(value);
		}
		return { view, unknown };
	}

	/**
	 * By key: a function that parses the word or returns undefined, and one that stores
	 * the result.
	 * @param {View} view
	 */
	readers(view) {
		const { about: { summaries, causes }, hosts } = this.profile;
		const among = words => word => words.find(each => each === word);
		const func = word => this.functions.indices.get(word);
		const period = word => this.parsePeriod(word);
		const set = member => value => view[member] = value;

		return {
			clock: [among(Object.keys(summaries).filter(key => summaries[key] !== null)), set("clock")],
			host: [among(hosts), set("host")],
			process: [word => this.processes.get(word),
				tracks => tracks.forEach(track => view.tracks.add(track))],
			thread: [word => this.tracks.indices.get(word), track => view.tracks.add(track)],
			time: [period, set("period")],
			timeline: [period, set("timeline")],
			cause: [among(causes), name => view.cause = causes.indexOf(name)],
			root: [func, value => view.roots.push(value)],
			leaf: [func, value => view.leaves.push(value)],
			invert: [among(["1"]), () => view.inverted = true],
			search: [word => word, set("search")],
			sort: [among(SORT_KEYS), set("sort")],
			reverse: [among(["1"]), () => view.reversed = true],
			function: [func, set("func")],
			line: [word => /^\d+$/.test(word) ? Number(word) : undefined, set("line")],
		};
	}

	/** @param {string} word */
	parsePeriod(word) {
		const times = word.split(",").map(seconds => Math.round(Number(seconds) * NS_PER_S));
		const from = Math.max(times[0], this.profile.from);
		const until = Math.min(times[1], this.profile.until);

		return times.length === 2 && from < until ? { from, until } : undefined;
	}
}
