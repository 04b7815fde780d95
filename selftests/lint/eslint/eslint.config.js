// SPDX-License-Identifier: GPL-2.0
"use strict";

const fs = require("node:fs");
const { configs } = require("@eslint/js");
const globals = require("globals");

const ASSETS = "userspace/html/assets";

const scripts = fs.readdirSync(ASSETS).filter(name => name.endsWith(".js")).map(name => {
	const text = fs.readFileSync(`${ASSETS}/${name}`, "utf8");

	return {
		name,
		words: new Set(text.replace(/\/\*[^]*?\*\//g, "").match(/[\w$]+/g)),
		declared: text.match(/(?<=^(?:class|const|function) )[\w$]+/gm) ?? [],
	};
});

/*
 * The page's scripts are joined into one. Each may therefore use what the others declare,
 * and a declaration is unused only if no other file has the name.
 */
function joinedWithOthers(script) {
	const others = scripts.filter(other => other !== script);
	const shared = script.declared.filter(name => others.some(({ words }) => words.has(name)));

	return {
		files: [`${ASSETS}/${script.name}`],
		languageOptions: {
			sourceType: "script",
			globals: {
				...globals.browser,
				...Object.fromEntries(others.flatMap(({ declared }) => declared)
					.map(name => [name, "readonly"])),
			},
		},
		rules: {
			"no-unused-vars": ["error", {
				varsIgnorePattern: `^(${shared.join("|").replace("$", "\\$")})$`,
			}],
		},
	};
}

module.exports = [
	configs.recommended,
	{
		rules: {
			"eqeqeq": "error",
			"no-eval": "error",
			"no-implied-eval": "error",
			"no-new-func": "error",
			"no-shadow": "error",
			"no-var": "error",
			"prefer-const": ["error", { destructuring: "all" }],
			/* A forgotten "this." would otherwise find the window's. */
			"no-restricted-globals": ["error", "event", "name", "parent", "self", "top", "length"],
			"no-restricted-properties": ["error",
				...["innerHTML", "outerHTML", "insertAdjacentHTML"].map(property =>
					({ property, message: "Names from a profile must stay text." }))],
		},
	},
	...scripts.map(joinedWithOthers),
	{
		files: ["selftests/**"],
		languageOptions: { sourceType: "commonjs", globals: globals.node },
	},
	{
		/* Some of its functions run in the page. */
		files: ["selftests/host/html/*.js"],
		languageOptions: { globals: globals.browser },
		rules: { "no-redeclare": ["error", { builtinGlobals: false }] },
	},
];
