// SPDX-License-Identifier: GPL-2.0
/* What the panels share. Text only ever enters the page as text nodes. */

const LONGEST_TIP = 600;
/** A table shortens a name that has more characters. */
const LONGEST_NAME = 64;
const ROWS_IN_A_PAGE = 10;

/** @param {string} selector */
function $(selector) {
	return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/** @param {string} tag @param {string} classes @param {...(Node|string)} children */
function element(tag, classes, ...children) {
	const made = document.createElement(tag);

	if (classes)
		made.className = classes;
	made.append(...children);
	return made;
}

/** @param {string} color a variable of the style sheet @param {string} text */
function keyEntry(color, text, tag = "span") {
	const swatch = element("span", "swatch");

	swatch.style.background = `var(--${color})`;
	return element(tag, "", swatch, text);
}

/**
 * A percentage of the selection, over a bar.
 * @param {App} app @param {number} weight @param {number} full fills the bar
 */
function shareCell({ units, weights }, weight, full = weights.whole, whole = weights.whole) {
	const cell = element("td", "share", weight ? percent(weight, whole) : "");

	if (weight) {
		cell.style.setProperty("--share", `${100 * weight / full}%`);
		cell.title = units.describe(weight);
	}
	return cell;
}

/** @param {string} name */
function shortName(name) {
	if (name.length <= LONGEST_NAME)
		return name;

	const forms = shorterNames(name);

	return forms.find(form => form.length <= LONGEST_NAME) ?? forms.at(-1);
}

/** @param {string} name */
function nameCell(name, shown = shortName(name)) {
	const parts = shown.split(/(?<=::)/).flatMap(part => [part, element("wbr", "")]);
	const cell = element("td", "name", element("span", "", ...parts));

	cell.title = name;
	return cell;
}

/** @param {Node|string} content @param {number} columns */
function breakRow(content, columns = 4) {
	const cell = element("td", "", content);

	cell.setAttribute("colspan", String(columns));
	return element("tr", "break", cell);
}

/**
 * Makes an element one of the items of its ItemList.
 * @param {HTMLElement} item @param {() => void} act on a click, Enter or Space
 */
function listItem(item, act) {
	item.dataset.item = "";
	item.tabIndex = -1;
	item.onclick = act;
	return item;
}

/**
 * A row that ends in a function's names, and chooses it.
 * @param {App} app @param {number} func @param {HTMLElement[]} cells
 */
function functionRow(app, func, cells, inFull = false) {
	const { name, object, kind } = app.profile.functions[func];
	const where = element("td", "object", kind === "process" ? "(process)" : object);
	const row = element("tr", "", ...cells, nameCell(name, inFull ? name : undefined), where);

	where.title = object;
	row.dataset.func = String(func);
	return func ? listItem(row, () => app.go({ func, line: 0 })) : row;
}

/** The items in an element are one stop for Tab, and the arrow keys move among them. */
class ItemList {
	/** @param {string} selector @param {() => void} [extend] adds items at the end */
	constructor(selector, extend) {
		this.frame = $(selector);
		this.extend = extend;
		this.frame.onkeydown = event => this.press(event);
		this.frame.addEventListener("focusin", ({ target }) => {
			if (target.matches("[data-item]"))
				this.stopAt(target);
		});
	}

	/** @returns {HTMLElement[]} */
	get items() {
		return [...this.frame.querySelectorAll("[data-item]")];
	}

	/** @param {HTMLElement} [item] */
	stopAt(item) {
		this.frame.querySelector("[data-item][tabindex='0']")?.setAttribute("tabindex", "-1");
		item?.setAttribute("tabindex", "0");
	}

	/**
	 * Keeps the focus in the list while its items are replaced.
	 * @param {() => HTMLElement|void} replace may return the item to stop at
	 */
	rebuild(replace) {
		const focused = this.items.includes(document.activeElement);
		const stop = replace() ?? this.items[0];

		this.stopAt(stop);
		if (focused)
			stop?.focus({ preventScroll: true });
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const at = this.items.indexOf(event.target);
		const to = {
			ArrowUp: at - 1, ArrowLeft: at - 1, PageUp: at - ROWS_IN_A_PAGE, Home: 0,
			ArrowDown: at + 1, ArrowRight: at + 1, PageDown: at + ROWS_IN_A_PAGE,
			End: this.items.length - 1, Enter: at, " ": at,
		}[event.key];

		if (at < 0 || to === undefined || event.altKey || event.ctrlKey || event.metaKey)
			return;
		event.preventDefault();
		if (event.key === "Enter" || event.key === " ") {
			event.target.click();
			return;
		}
		if (to >= this.items.length)
			this.extend?.();

		const { items } = this, item = items[Math.max(0, Math.min(to, items.length - 1))];

		item.focus({ preventScroll: true });
		item.scrollIntoView({ block: "nearest" });
	}
}

/** @param {{clientX: number, clientY: number}} event @param {string[]} lines none to hide it */
function showTip(event, lines) {
	const tip = $("#tip"), gap = 14;

	tip.hidden = !lines.length;
	tip.replaceChildren(...lines.map(line => element("div", "",
		line.length > LONGEST_TIP ? `${line.slice(0, LONGEST_TIP)}\u2026` : line)));
	tip.style.left = "0";

	const { offsetWidth, offsetHeight } = tip;
	const right = document.documentElement.clientWidth - offsetWidth - 4;
	const fits = event.clientY + gap + offsetHeight < innerHeight;

	tip.style.left = `${Math.max(0, Math.min(event.clientX + gap, right))}px`;
	tip.style.top = `${event.clientY + (fits ? gap : -gap - offsetHeight)}px`;
}
