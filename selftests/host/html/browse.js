// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: NODE_PATH=$(selftests/lib/node_modules selftests/host/html) \
 *		node browse.js chromium|firefox-esr <SCRIPTS
 *
 * Uses pages of sprofalyze's as a person would, all in one headless browser. A script
 * begins with "open" and ends with "close", which prints "closed: " and the first fault,
 * if any. It is a fault if the page throws, logs, opens a dialog or loads anything.
 *
 * A line is a step, in words quoted as for a shell. A PLACE is a CSS selector, alone for
 * its middle or with X and Y: pixels, from the right if negative, or a percentage.
 *
 *   open FILE [FRAGMENT] | close
 *   reload | back | forward
 *   paste-link           opens the present address in a new tab
 *   edit-link FRAGMENT   changes the address in this tab
 *   click PLACE | ctrl-click PLACE | hover PLACE
 *   drag SELECTOR X Y TO_X
 *   choose SELECTOR OPTION
 *   type TEXT
 *   press KEY [TIMES]    KEY may be as Shift+Tab
 *   tab-to SELECTOR      prints how often it pressed Tab to get inside that
 *   text SELECTOR        prints each match on a line, with | between its parts
 *   clipped SELECTOR     likewise, for those whose text is cut off or out of the window
 *   pixel PLACE          prints a canvas's colour
 *   colors PLACE         prints those of the 17 pixels from there down, once each
 *   eval EXPRESSION      prints its value
 *   say TEXT
 *   size WIDTH HEIGHT
 *   screenshot FILE
 *
 * Only Chromium has these:
 *
 *   prefer light|dark
 *   time STEP...         prints the milliseconds until the step is on the screen, and
 *                        those that the page's thread was on a CPU
 */
"use strict";

const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const readline = require("node:readline");
const { pathToFileURL } = require("node:url");
const puppeteer = require("puppeteer-core");
const shlex = require("shlex");

const MOST_TABS = 200;

/* Neither may reach the network. */
const BROWSERS = {
	"chromium": {
		pipe: true,
		ignoreDefaultArgs: ["--hide-scrollbars"],
		/* Tests run as root in containers, where the sandbox cannot start. */
		args: ["--no-sandbox", "--disable-gpu", "--disable-component-update",
			"--host-resolver-rules=MAP * ~NOTFOUND"],
	},
	"firefox-esr": {
		browser: "firefox",
		extraPrefsFirefox: { "network.dns.disabled": true, "network.proxy.type": 0 },
	},
};

/* These run in the page. */
const inPage = {
	reportViolations: () => {
		addEventListener("securitypolicyviolation", ({ effectiveDirective }) =>
			console.error(`The Content Security Policy refused ${effectiveDirective}`));
	},

	loaded: async () => {
		const status = document.querySelector("#status");

		while (!status.hidden && status.textContent.startsWith("Loading"))
			await new Promise(requestAnimationFrame);
		if (!status.hidden)
			throw new Error(status.textContent);
	},

	painted: async () => {
		await new Promise(requestAnimationFrame);
		await new Promise(requestAnimationFrame);
	},

	travel: to => {
		return new Promise(resolve => {
			addEventListener("popstate", () => resolve(), { once: true });
			if (typeof to === "number")
				history.go(to);
			else
				location.hash = to;
		});
	},

	bounds: selector => {
		const element = document.querySelector(selector);

		element.scrollIntoView({ block: "nearest" });
		return element.getBoundingClientRect().toJSON();
	},

	texts: (selector, onlyClipped) => {
		const clipped = element => element.scrollWidth > element.clientWidth + 1 ||
			element.scrollHeight > element.clientHeight + 1 ||
			element.getBoundingClientRect().right > document.documentElement.clientWidth;

		return [...document.querySelectorAll(selector)]
			.filter(element => !onlyClipped || [element, ...element.children].some(clipped))
			.map(element => [...element.childNodes].map(node => node.textContent).join("|"));
	},

	colors: (selector, { x, y }, height) => {
		const canvas = document.querySelector(selector), bounds = canvas.getBoundingClientRect();
		const copy = new OffscreenCanvas(1, height).getContext("2d");

		copy.drawImage(canvas, Math.round(bounds.left - x), Math.round(bounds.top - y));

		const { data } = copy.getImageData(0, 0, 1, height);

		return Array.from({ length: height }, (_, row) => [...data.slice(4 * row, 4 * row + 3)]);
	},
};

/** A method for each step. What it returns is printed. */
class Steps {
	constructor(browser) {
		this.browser = browser;
		this.page = null;
		/** The tab, if any, is unfit for the next script. */
		this.altered = true;
		this.opened = 0;
		this.file = "";
		this.faults = [];
	}

	async run([step, ...words]) {
		const method = step.replace(/-(.)/, (_, letter) => letter.toUpperCase());
		const result = await this[method](...words);

		for (const line of [result ?? []].flat())
			console.log(String(line));
		if (!["text", "clipped", "say", "pixel", "colors", "close"].includes(step))
			await this.page.evaluate(inPage.painted);
	}

	async newTab() {
		const old = this.page, page = this.page = await this.browser.newPage();

		await old?.close();
		this.altered = false;
		page.setDefaultTimeout(0);
		page.on("pageerror", error => this.faults.push(error.stack ?? error));
		page.on("console", message => this.faults.push(message.text()));
		page.on("dialog", dialog => {
			this.faults.push(`a dialog: ${dialog.message()}`);
			return dialog.dismiss();
		});
		page.on("request", request => {
			/* Firefox's own controls load a font in that way. */
			if (!request.url().startsWith(this.file) && !request.url().startsWith("data:font/"))
				this.faults.push(`the page asked for ${request.url()}`);
		});
		await page.evaluateOnNewDocument(inPage.reportViolations);
	}

	async visit(url) {
		await this.page.goto(url);
		await this.page.evaluate(inPage.loaded);
	}

	/* A tab costs a process, so scripts share it. The query makes each load the file anew. */
	async open(file, fragment = "") {
		if (this.altered)
			await this.newTab();
		/* Where the last script left it, the pointer could raise or hide a tip. */
		await this.page.mouse.move(0, 0);
		this.file = pathToFileURL(file).href;
		await this.visit(`${this.file}?${++this.opened}${fragment}`);
	}

	close() {
		this.altered ||= this.faults.length > 0;
		return `closed: ${String(this.faults.splice(0)[0] ?? "").replaceAll("\n", " ").slice(0, 500)}`;
	}

	async reload() {
		await this.page.reload();
		await this.page.evaluate(inPage.loaded);
	}

	back() {
		return this.page.evaluate(inPage.travel, -1);
	}

	forward() {
		return this.page.evaluate(inPage.travel, 1);
	}

	editLink(fragment) {
		return this.page.evaluate(inPage.travel, fragment);
	}

	async pasteLink() {
		const link = await this.page.evaluate("location.href");

		await this.newTab();
		await this.visit(link);
	}

	async point(selector, x = "50%", y = "50%") {
		const offset = (word, size) => word.endsWith("%") ?
			parseFloat(word) * size / 100 : Number(word) + (word.startsWith("-") ? size : 0);
		const bounds = await this.page.evaluate(inPage.bounds, selector);

		return { x: bounds.x + offset(x, bounds.width), y: bounds.y + offset(y, bounds.height) };
	}

	async hover(...place) {
		const { x, y } = await this.point(...place);

		await this.page.mouse.move(x, y);
	}

	async click(...place) {
		const { x, y } = await this.point(...place);

		await this.page.mouse.click(x, y);
	}

	async holding(keys, act) {
		for (const key of keys)
			await this.page.keyboard.down(key);
		await act();
		for (const key of keys)
			await this.page.keyboard.up(key);
	}

	ctrlClick(...place) {
		return this.holding(["Control"], () => this.click(...place));
	}

	async drag(selector, x, y, toX) {
		await this.hover(selector, x, y);
		await this.page.mouse.down();
		await this.hover(selector, toX, y);
		await this.page.mouse.up();
	}

	async choose(selector, option) {
		await this.page.select(selector, option);
	}

	type(text) {
		return this.page.keyboard.type(text);
	}

	press(chord, times = 1) {
		const keys = chord.split(/\+(?=.)/), key = keys.pop();

		return this.holding(keys, async () => {
			for (let i = 0; i < times; i++)
				await this.page.keyboard.press(key);
		});
	}

	async tabTo(selector) {
		for (let presses = 1; presses <= MOST_TABS; presses++) {
			await this.press("Tab");
			if (await this.page.evaluate(wanted => Boolean(document.activeElement.closest(wanted)), selector))
				return presses;
		}
		throw new Error(`Tab never reaches ${selector}`);
	}

	text(selector) {
		return this.page.evaluate(inPage.texts, selector, false);
	}

	clipped(selector) {
		return this.page.evaluate(inPage.texts, selector, true);
	}

	async column(height, place) {
		const colors = await this.page.evaluate(inPage.colors, place[0], await this.point(...place), height);

		return [...new Set(colors.map(rgb => `#${Buffer.from(rgb).toString("hex")}`))].join(" ");
	}

	pixel(...place) {
		return this.column(1, place);
	}

	colors(...place) {
		return this.column(17, place);
	}

	eval(expression) {
		return this.page.evaluate(expression);
	}

	say(text) {
		return text;
	}

	size(width, height) {
		this.altered = true;
		return this.page.setViewport({ width: Number(width), height: Number(height) });
	}

	async screenshot(path) {
		await this.page.screenshot({ path, captureBeyondViewport: false });
	}

	prefer(value) {
		this.altered = true;
		return this.page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
	}

	async time(...words) {
		const session = await this.page.createCDPSession();
		const cpuTime = async () => (await session.send("Performance.getMetrics")).metrics
			.find(metric => metric.name === "TaskDuration").value * 1000;

		await session.send("Performance.enable", { timeDomain: "threadTicks" });

		/* A new page counts from zero. */
		const before = words[0] === "reload" ? 0 : await cpuTime(), start = Date.now();

		await this.run(words);
		return `${Date.now() - start} ${Math.round(await cpuTime() - before)} ${words.join(" ")}`;
	}
}

async function serve(program, home) {
	const browser = await puppeteer.launch({
		...BROWSERS[program],
		executablePath: execFileSync("sh", ["-c", `command -v ${program}`]).toString().trim(),
		env: { ...process.env, HOME: home },
		defaultViewport: { width: 1280, height: 900 },
		/* The test harness has the time limit, which allows for a busy machine. */
		timeout: 0,
		protocolTimeout: 0,
	});
	const steps = new Steps(browser);

	try {
		for await (const line of readline.createInterface({ input: process.stdin })) {
			if (!line.trim() || steps.faults.length && line !== "close")
				continue;
			try {
				await steps.run(shlex.split(line));
			} catch (error) {
				steps.faults.push(`${line}: ${error.message}`);
			}
		}
	} finally {
		await browser.close();
	}
}

async function main(program) {
	const home = fs.mkdtempSync(`${os.tmpdir()}/browse-`);

	try {
		await serve(program, home);
	} finally {
		fs.rmSync(home, { recursive: true, force: true, maxRetries: 3 });
	}
}

if (!Object.hasOwn(BROWSERS, process.argv[2])) {
	console.error(`usage: browse.js ${Object.keys(BROWSERS).join("|")} <SCRIPTS`);
	process.exit(2);
}
main(process.argv[2]);
