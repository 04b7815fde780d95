// SPDX-License-Identifier: GPL-2.0
#include <vector>

std::vector<std::vector<long>> triangle(int rows)
{
	std::vector<std::vector<long>> all(1, std::vector<long>(1, 1));

	while (rows--) {
		std::vector<long> next = all.back();

		next.insert(next.begin(), 0);
		for (unsigned int i = 0; i + 1 < next.size(); i++)
			next[i] += next[i + 1];
		all.push_back(next);
	}
	return all;
}
