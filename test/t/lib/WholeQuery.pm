# Assertions about whole queries, in a session that has pg_gpu.force on.
package WholeQuery;

use strict;
use warnings;
use Exporter 'import';
use JSON::PP;
use Test::More;

our @EXPORT = qw(course query_node same_rows_ok);

my $JSON = JSON::PP->new->max_depth(10000);

sub analyzed { return $JSON->decode($_[0]->query("EXPLAIN (ANALYZE, FORMAT JSON) $_[1]"))->[0]{Plan} }

sub is_query_node { return ($_[0]{'Custom Plan Provider'} // '') eq 'GpuQuery' }

# The query's GpuQuery, as EXPLAIN ANALYZE gives it. It is empty if there is none.
sub query_node {
    my $node = analyzed(@_);
    $node = $node->{Plans}[0] while $node && !is_query_node($node);
    return $node // {};
}

# "whole", "fallback", or "host" if PostgreSQL's nodes do some or all of the work.
sub course {
    my $top = analyzed(@_);
    return !is_query_node($top) || $top->{Plans} ? 'host' : $top->{Fallback} ? 'fallback' : 'whole';
}

# In any order.
sub same_rows_ok {
    my ($session, $query, $name) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    my ($stock, $ours) =
      map { join "\n", sort split /\n/, $session->query("SET pg_gpu.enabled = $_; $query") } qw(off on);
    return ok($stock !~ /ERROR/ && $ours eq $stock, "$name: the rows are stock's")
      || diag substr($ours, 0, 300), "\ninstead of\n", substr($stock, 0, 300);
}

1;
