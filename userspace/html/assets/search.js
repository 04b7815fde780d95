// SPDX-License-Identifier: GPL-2.0
/* Finds functions and processes by name, and the stacks that have them. */

/**
 * Text is found whatever its case and its spaces. A /regular expression/ may have flags.
 * @param {string} query
 * @returns {(name: string) => boolean}
 */
function searchTest(query) {
	const squeeze = (/** @type {string} */ text) => text.replace(/\s+/g, "").toLowerCase();
	const [, source, flags] = query.match(/^\/(.+)\/([gimsu]*)$/) ?? [];

	if (source) {
		/* With g, each test would begin where the last match ended. */
		const pattern = new RegExp(source, flags.replace("g", ""));

		return name => pattern.test(name);
	}

	const wanted = squeeze(query);

	return name => squeeze(name).includes(wanted);
}

class Search {
	/** @param {Profile} profile @param {string} query */
	constructor(profile, query) {
		this.profile = profile;
		/** @type {?Uint8Array} by function; null if nothing is sought */
		this.matches = null;
		/** @type {?(name: string) => boolean} */
		this.test = null;
		this.error = "";
		if (!query.trim())
			return;
		try {
			this.test = searchTest(query.trim());
			this.matches = Uint8Array.from(profile.functions,
				({ name }, func) => Number(func && this.test(name)));
		} catch {
			this.error = "Not a valid regular expression";
		}
	}

	/**
	 * Whether shortening a function's name would hide what was found in it.
	 * @param {number} func
	 */
	needsFullName(func) {
		return Boolean(this.matches?.[func]) && !this.test(shortName(this.profile.functions[func].name));
	}

	/**
	 * By node: the weight of the stacks that have a match in it or below it.
	 * @param {Weights} weights
	 */
	below({ total }) {
		const { matches, profile: { func, parent } } = this;
		const found = new Float64Array(total.length);

		for (let node = total.length - 1; matches && node; node--) {
			if (matches[func[node]])
				found[node] = total[node];
			found[parent[node]] += found[node];
		}
		return found;
	}

	/** By node: whether it or one above it is a match. */
	above() {
		const { matches, profile: { func, parent } } = this;
		const found = new Uint8Array(func.length);

		for (let node = 1; matches && node < func.length; node++)
			found[node] = matches[func[node]] | found[parent[node]];
		return found;
	}
}
