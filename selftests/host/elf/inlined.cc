// SPDX-License-Identifier: GPL-2.0
// Templates that inline deeply, a lambda and a local class.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

static inline __attribute__((always_inline)) void inner(volatile int *sum)
{
	*sum += 3;
}

static inline __attribute__((always_inline)) void mid(volatile int *sum)
{
	inner(sum);
}

extern "C" __attribute__((noinline)) void outer(volatile int *sum)
{
	mid(sum);
}

int main(int argc, char **argv)
{
	struct local {
		static __attribute__((noinline)) int twice(int n)
		{
			return 2 * n;
		}
	};
	std::vector<std::string> words(argv, argv + argc);
	std::map<std::string, int> counts;

	std::sort(words.begin(), words.end(),
		  [](auto &a, auto &b) { return a.size() < b.size(); });
	for (auto &word : words)
		outer(&counts[word]);
	return local::twice(counts.size());
}
