// SPDX-License-Identifier: GPL-2.0
/*
 * Reads what payload.c wrote: a zlib stream of the Head as JSON, a zero byte,
 * and columns of LEB128 numbers, in the order of Profile's constructor.
 *
 * The stacks form one tree. Node 0 is its root and process names come next.
 * Nodes are in depth-first order, so those below n are n + 1 to end[n] - 1.
 * Samples are in order of track, then time. Times are in nanoseconds.
 */
"use strict";

/**
 * @typedef {{name: string, object: string, kind: string}} Func
 * @typedef {{time: number, text: string}} Mark
 * @typedef {{from: number, until: number}} Period
 * @typedef {"cpu"|"wall"|"path"} Clock
 *
 * @typedef {object} Recording
 * @property {string} file
 * @property {string[]} command
 * @property {string} host
 * @property {string} kernel
 * @property {number} started
 * @property {number} begins
 * @property {number} ends
 *
 * @typedef {object} About
 * @property {Record<Clock, ?string>} summaries null for a clock that the page lacks
 * @property {?string} chains of the critical path, as text
 * @property {Clock} opensOn
 * @property {string[]} filters of the command line
 * @property {boolean} wholeSystem was recorded, and none of those picks threads
 * @property {boolean} hooked a call profile: no samples, moments, states or lines
 * @property {boolean} probe weights are hits
 * @property {boolean} hasSource
 * @property {string} event
 * @property {string} unit of weights
 * @property {number} period the nominal weight of a sample
 * @property {number} from
 * @property {number} until 0 for no limit
 * @property {string[]} causes
 * @property {Recording[]} recordings
 * @property {Mark[]} marks
 * @property {string[]} warnings
 *
 * @typedef {object} Track the part of a thread that ran under one process name
 * @property {string} host
 * @property {string} thread its last name
 * @property {string} process
 * @property {number} pid
 * @property {number} tid
 * @property {number} identity of the thread
 * @property {number} processId tells apart processes that had one PID
 * @property {string} lastProcess the name that its process had in the end
 * @property {boolean} ofSystem the kernel's or sprof's own; only with wholeSystem
 * @property {boolean} leadsCommand
 * @property {number} samples
 *
 * @typedef {object} Excerpt
 * @property {number} func
 * @property {string} path
 * @property {[number, number, ?string][]} lines number, site or 0, and text
 *
 * @typedef {object} Head
 * @property {About} about
 * @property {number} nodes
 * @property {Track[]} tracks those of one process name are together
 * @property {[string, string, string, number][]} places line or object, function,
 *	the line's text, and site
 * @property {[string, string, string][]} functions
 * @property {number[]} sites the function of each
 * @property {Excerpt[]} excerpts
 */

/** The causes before this one are running, in user and in kernel mode. */
const FIRST_WAIT = 2;

/** Bits that describe a sample. All but the first are for idle.js. */
const TRAIT = {
	/** It is a stretch of the critical path, and counts on that clock alone. */
	onPath: 1,
	/** It is a wait that is part of some work, and not a wait for work. */
	work: 2,
	workIfShort: 4,
	lock: 8,
	/** A thread that was killed in a wait could still have such a sample. */
	mayBeDying: 16,
	/** It held its thread up, and nothing ended it. */
	mayBeStuck: 32,
	unfinished: 64,
};

class Columns {
	/** @param {Uint8Array} bytes */
	constructor(bytes) {
		this.bytes = bytes;
		this.at = 0;
	}

	/**
	 * @template {Uint8Array|Uint32Array|Float64Array} T
	 * @param {T} column to fill
	 * @param {number} first
	 */
	read(column, first = 0) {
		const bytes = this.bytes;
		let at = this.at;

		for (let i = first; i < column.length; i++) {
			let value = 0, scale = 1;

			/* Shifts would stop at 32 bits. */
			for (; bytes[at] >= 128; scale *= 128)
				value += (bytes[at++] - 128) * scale;
			column[i] = value + bytes[at++] * scale;
		}
		this.at = at;
		return column;
	}
}

class Profile {
	/** @param {Head} head @param {Columns} columns */
	constructor(head, columns) {
		this.about = head.about;
		this.tracks = head.tracks;
		this.places = head.places;
		this.hosts = [...new Set(head.about.recordings.map(each => each.host))]
			.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
		this.excerpts = head.excerpts;
		this.sites = head.sites;
		/** @type {Func[]} */
		this.functions = head.functions.map(
			([name, object, kind]) => ({ name, object, kind }));

		/* A node's climb is how far its parent is above the node before. */
		const climbs = columns.read(new Uint32Array(head.nodes), 1);

		this.site = columns.read(new Uint32Array(head.nodes), 1);
		this.func = new Uint32Array(head.nodes);
		this.parent = new Uint32Array(head.nodes);
		this.end = new Uint32Array(head.nodes).fill(head.nodes);
		this.linkNodes(climbs, head.sites);

		/** By track, and one more: where its samples begin. */
		this.firstSample = [0];
		let count = 0;

		for (const track of head.tracks)
			this.firstSample.push(count += track.samples);
		this.time = columns.read(new Float64Array(count));
		/** A wait's weight is spread over this long before its time. */
		this.span = columns.read(new Float64Array(count));
		this.weight = columns.read(new Float64Array(count));
		this.node = columns.read(new Uint32Array(count));
		this.cause = columns.read(new Uint8Array(count));
		this.traits = columns.read(new Uint8Array(count));
		this.place = columns.read(new Uint32Array(count));
		/** The identity of the thread that ended the wait, or 0. */
		this.waker = columns.read(new Uint32Array(count));
		/** After a timeout: how much longer the thread went on trying. */
		this.retries = columns.read(new Float64Array(count));

		const last = Math.max(this.addUpTimes(),
			...this.about.recordings.map(each => each.ends));

		this.from = this.about.from;
		this.until = Math.max(this.from + 1,
			Math.min(this.about.until || Infinity, last + 1));
	}

	/** @param {Uint32Array} climbs @param {number[]} sites */
	linkNodes(climbs, sites) {
		const { parent, end, func, site } = this;

		for (let node = 1; node < climbs.length; node++) {
			let above = node - 1;

			for (let left = climbs[node]; left; left--) {
				end[above] = node;
				above = parent[above];
			}
			parent[node] = above;
			func[node] = sites[site[node]];
		}
	}

	/** Each is stored as the delay since its track's last. Returns the latest. */
	addUpTimes() {
		const { time, firstSample } = this;
		let latest = 0;

		for (let track = 0; track < this.tracks.length; track++) {
			const end = firstSample[track + 1];

			for (let i = firstSample[track] + 1; i < end; i++)
				time[i] += time[i - 1];
			latest = Math.max(latest, time[end - 1]);
		}
		return latest;
	}

	/** @param {number} sample @param {Clock} clock */
	counts(sample, clock) {
		if (this.traits[sample] & TRAIT.onPath)
			return clock === "path";
		return clock === "wall" || clock === "cpu" && this.cause[sample] < FIRST_WAIT;
	}

	/**
	 * The part of a sample's weight that lies before a moment, as in query/filter.c.
	 * @param {number} sample @param {number} limit
	 */
	partBefore(sample, limit) {
		const time = this.time[sample], since = Math.max(0, time - this.span[sample]);

		if (limit <= since)
			return 0;
		if (limit >= time)
			return this.weight[sample];
		return Math.floor(this.weight[sample] * (limit - since) / (time - since));
	}

	/**
	 * Calls a function for each sample of a track that has weight in a period.
	 * @param {number} track @param {Clock} clock @param {?Period} period null for all
	 * @param {(sample: number, weight: number) => void} take
	 */
	pick(track, clock, period, take) {
		const { from, until } = period ?? this;

		for (let i = this.firstSample[track]; i < this.firstSample[track + 1]; i++) {
			if (!this.counts(i, clock))
				continue;

			const weight = this.partBefore(i, until) - this.partBefore(i, from);

			if (weight)
				take(i, weight);
		}
	}

	/** @param {string} base64 */
	static async unpack(base64) {
		const text = atob(base64), packed = new Uint8Array(text.length);

		for (let i = 0; i < text.length; i++)
			packed[i] = text.charCodeAt(i);

		const stream = new Blob([packed]).stream()
			.pipeThrough(new DecompressionStream("deflate"));
		const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
		const zero = bytes.indexOf(0);
		const head = JSON.parse(new TextDecoder().decode(bytes.subarray(0, zero)));

		return new Profile(head, new Columns(bytes.subarray(zero + 1)));
	}
}
