# SPDX-License-Identifier: GPL-2.0
# Reads the tables of a Firefox profile. $p is the whole of it.

# A table's rows, as objects.
def rows: . as $table | range(.length) as $i | $table | map_values(arrays[$i]);

def function_name($p): $p.shared.stringArray[$p.shared.funcTable.name[$p.shared.frameTable.func[.]]];

def leaf($p): $p.shared.stackTable.frame[.];

# The frames of a stack, root first.
def frames($p): [recurse($p.shared.stackTable.prefix[.]; . != null) | leaf($p)] | reverse;

def folded($p): frames($p) | map(function_name($p)) | join(";");

def nanoseconds: . * 1e6 | round;

def within($limit): all(. == null or (. >= 0 and . < $limit));

# The name of each rule of the format that is broken.
def faults:
	.shared as $s | ($s.stringArray | length) as $strings |
	(.meta.categories | length) as $categories | [.threads[].samples] as $samples | {
		"columns are as long as their table": ([($s[] | objects), (.threads[] | .samples, .markers)] |
			all(.length as $rows | all(.[] | arrays; length == $rows))),
		"a stack comes after its prefix": ($s.stackTable.prefix | to_entries | all((.value // -1) < .key)),
		"stacks have frames": ($s.stackTable.frame | within($s.frameTable.length)),
		"frames have functions": ($s.frameTable.func | within($s.funcTable.length)),
		"frames and markers have categories": ([$s.frameTable.category[], .threads[].markers.category[]] |
			within($categories)),
		"functions have sources": ($s.funcTable.source | within($s.sources.length)),
		"functions have resources": ($s.funcTable.resource - [-1] | within($s.resourceTable.length)),
		"resources have libraries": ((.libs | length) as $libs | $s.resourceTable.lib | within($libs)),
		"names are strings": ([$s.funcTable.name[], $s.resourceTable.name[], $s.sources.filename[],
			.threads[].markers.name[]] | within($strings)),
		"samples have stacks": ([$samples[].stack[]] | within($s.stackTable.length)),
		"samples are in order": ($samples | all(.time == (.time | sort))),
		"samples are on the timeline": (.meta as $meta |
			all($samples[].time[]; . >= $meta.profilingStartTime and . < $meta.profilingEndTime)),
		"one category is grey": (.meta.categories | any(.color == "grey")),
		"threads have IDs of their own": ([.threads[].tid] | length == (unique | length)),
		"a process has at most one main thread": ([.threads[] | select(.isMainThread).pid] |
			length == (unique | length))
	} | to_entries[] | select(.value | not).key;
