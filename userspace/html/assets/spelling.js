// SPDX-License-Identifier: GPL-2.0
/* Numbers, times and names as text. */

const NS_PER_S = 1e9;
const NUMBERS = new Intl.NumberFormat("en");

/** @param {number} number */
function grouped(number) {
	return NUMBERS.format(number);
}

/** @param {number} count @param {string} noun */
function counted(count, noun, plural = `${noun}s`) {
	return `${grouped(count)} ${count === 1 ? noun : plural}`;
}

/** @param {number} part @param {number} whole */
function percent(part, whole) {
	const value = whole && 100 * part / whole;
	/* The one tie that printf, and so report, rounds the other way. */
	const text = (value % 1 === 0.25 ? value - 0.05 : value).toFixed(1);

	return part && text === "0.0" ? "<0.1%" : `${text}%`;
}

/** @param {number} ns */
function duration(ns) {
	if (ns >= NS_PER_S)
		return `${(ns / NS_PER_S).toFixed(2)} s`;
	return ns >= 1e6 ? `${(ns / 1e6).toFixed(1)} ms` : `${(ns / 1e3).toFixed(1)} \u00b5s`;
}

/**
 * Seconds, with enough digits for steps of this size.
 * @param {number} ns @param {number} step
 */
function moment(ns, step) {
	const digits = Math.max(0, 9 - Math.floor(Math.log10(step)));

	return `${(ns / NS_PER_S).toFixed(digits)} s`;
}

/**
 * A round time that is at most a hundredth of a period.
 * @param {Period} period
 */
function timeStep({ from, until }) {
	return 10 ** Math.max(0, Math.floor(Math.log10((until - from) / 100)));
}

/** @param {Period} period */
function describePeriod(period) {
	const step = Math.max(1, timeStep(period) / 10);

	return `${moment(period.from, step)} to ${moment(period.until, step)}`;
}

/** Weights, in the unit of the profile's event. */
class Units {
	/** @param {About} about */
	constructor(about) {
		this.about = about;
	}

	/**
	 * As selection_samples() counts them.
	 * @param {number} weight
	 */
	samples(weight) {
		return weight && Math.max(1, Math.round(weight / this.about.period));
	}

	/** @param {number} weight */
	amount(weight) {
		const { hooked, probe, unit, event } = this.about;

		if (unit === "ns")
			return duration(weight);
		if (probe)
			return counted(weight, "hit");
		return hooked ? counted(weight, "call") : `${grouped(weight)} ${unit === "count" ? event : unit}`;
	}

	/** @param {number} weight @param {string} label follows the amount */
	describe(weight, label = "") {
		const amount = this.amount(weight) + label;

		return this.about.hooked || this.about.probe ?
			amount : `${amount}, ${counted(this.samples(weight), "sample")}`;
	}

	/** For the table's column of counts. @param {number} weight */
	count(weight) {
		const { hooked, unit } = this.about;

		return hooked && unit === "ns" ? duration(weight) : grouped(this.samples(weight));
	}
}

/**
 * Angle brackets that follow no identifier, as in Python's f.<locals>.g, are kept.
 * @param {string} name
 */
function withoutTemplateArguments(name) {
	let kept = "", depth = 0;

	for (const [part] of name.matchAll(/\boperator ?[<=>]+|(?<=operator[<=>]+) <|->|::<|\w*<|>|\w+|[^]/g)) {
		const opens = /^(::| |\w*)<$/.test(part) && part !== "operator<";

		if (!depth)
			kept += part;
		if (opens && (depth || part.length > 1))
			depth++;
		else if (part === ">" && depth && !--depth)
			kept += "..>";
	}
	return depth ? name : kept;
}

/**
 * A function's name and its ever shorter forms, which all keep its last component.
 * @param {string} name
 */
function shorterNames(name) {
	const plain = withoutTemplateArguments(name);
	const bare = plain.replace(/(?<=[\w>)])\([^()]+\)( const)?$/, "(..)");
	const forms = [name, plain, bare];
	let depth = 0;

	for (const { 0: part, index } of bare.matchAll(/\boperator.*|::(?!<)|[<>(){}]/g)) {
		depth += Number("<({".includes(part)) - Number(">)}".includes(part));
		if (part === "::" && !depth)
			forms.push(`\u2026${bare.slice(index + 2)}`);
	}
	return forms;
}
