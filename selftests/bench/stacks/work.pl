# SPDX-License-Identifier: GPL-2.0
use List::Util qw(sum);

while ((times)[0] < $ARGV[0]) {
	my %seen;
	my $text = join ' ', map { sprintf '%x', $_ * $_ } 1 .. 500;

	$text =~ s/(\d+)/$seen{$1}++/ge;
	sum map { length } sort { $seen{$a} <=> $seen{$b} } keys %seen;
}
