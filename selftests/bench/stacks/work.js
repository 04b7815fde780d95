// SPDX-License-Identifier: GPL-2.0
const end = process.cpuUsage().user + process.argv[2] * 1e6;

function fibonacci(n) {
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function round() {
	const rows = Array.from({ length: 300 }, (_, key) => ({ key, text: `${key * key}` }));
	const text = JSON.stringify(rows);

	JSON.parse(text).sort((a, b) => a.text.length - b.text.length || b.key - a.key);
	text.match(/\d+/g).map(Number);
	fibonacci(22);
	if (process.cpuUsage().user < end)
		setImmediate(round);
}

round();
