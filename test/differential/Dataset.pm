# One round's random table, and the session settings under which it is read.
# Columns differ in their share of NULLs, their number of distinct values and their order, because the cache
# chooses a column's encoding by those.
package Dataset;

use strict;
use warnings;
use Random;
use Values;

our @ZONES = qw(UTC America/New_York America/New_York Europe/London Europe/Dublin Australia/Lord_Howe Asia/Kathmandu
  America/Sao_Paulo Pacific/Apia Africa/Casablanca <+0330>-03:30 AAA5BBB);

# A column's name, the type of its values, and if they differ, its declared type and what makes a value fit that.
my @COLUMNS = (
    (map { ([ "${_}_a", $_ ], [ "${_}_b", $_ ]) }
          qw(bool int2 int4 int8 float4 float8 numeric date time timestamp timestamptz interval text uuid mood bytea
          inet jsonb)),
    (map { [ "${_}_array", "$_\[]" ] } qw(int4 int8 numeric text)),
    [ 'cidr_a', 'cidr' ],
    [ 'int4_domain', 'int4', 'quantity' ],
    [ 'text_domain', 'text', 'label' ],
    [ 'price', 'numeric', 'numeric(12,2)', sub { /^(?:NaN|-?\d{1,9}(?:\.\d+)?)$/ ? $_ : '9999999999.99' } ],
    [ 'varchar_a', 'text', 'varchar(200)' ],
    [ 'char_a', 'bpchar', 'char(6)' ],
    [ 'char_b', 'bpchar', 'char(2)' ],
);

my %COLUMNS_OF;
push @{ $COLUMNS_OF{ $_->[1] } }, $_->[0] for @COLUMNS;

sub column_of { return pick(@{ $COLUMNS_OF{ $_[0] } }) }

sub any_column { return pick(@COLUMNS)->[0] }

sub new {
    my ($class, $database) = @_;
    my $self = bless {
        rows => chance(0.03) ? between(500, 2100) : pick(between(1, 64), 64, 65, between(66, 130), between(66, 130)),
        edge_share => pick(0, 0.03, 0.1, 0.3, 0.6),
        collation => chance(0.5) ? 'default' : pick(@{ $database->{collations} }),
        zone => pick(@ZONES),
        chunk_size => pick('8MB', '8MB', '8MB', '64kB'),
        in_place => pick('on', 'off'),
    }, $class;
    $self->{columns}{ $_->[0] } = $self->_make_column(@$_[ 1, 3 ]) for @COLUMNS;
    return $self;
}

sub _make_value {
    my ($self, $type) = @_;
    return chance($self->{edge_share}) ? edge_value($type) : ordinary_value($type);
}

sub _make_column {
    my ($self, $type, $fit) = @_;
    my $null_share = chance(0.01) ? 1 : pick(0, 0.05, 0.15);
    my $distinct = pick($self->{rows}, $self->{rows}, between(1, 12));
    my @values = map { $self->_make_value($type) } 1 .. $distinct;
    @values = map { $fit->() } @values if $fit;
    push @values, map { $values[ rand $distinct ] } $distinct + 1 .. $self->{rows};
    @values = sort @values if chance(0.1);
    return [ map { chance($null_share) ? undef : $_ } @values[ 0 .. $self->{rows} - 1 ] ];
}

# A value to compare with: often one that the table holds. It is never NULL.
sub constant {
    my ($self, $type) = @_;
    my $held = chance(0.5) ? $self->{columns}{ column_of($type) }[ rand $self->{rows} ] : undef;
    return $held // (chance(0.1) ? edge_value($type) : $self->_make_value($type));
}

sub settings {
    my ($self) = @_;
    return "SET TimeZone = '$self->{zone}'; SET pg_gpu.chunk_size = '$self->{chunk_size}'; "
      . "SET pg_gpu.read_in_place = $self->{in_place}";
}

sub _cast {
    my ($self, $name, $type, $declared) = @_;
    return "${name}::" . ($declared // $type) . ($type =~ /text|bpchar/ ? qq( COLLATE "$self->{collation}") : '');
}

# The statements that make the table "inputs". Unlike INSERT, CREATE TABLE AS stores the rows in their order.
sub creation {
    my ($self) = @_;
    my @names = map { $_->[0] } @COLUMNS;
    my @columns = @{ $self->{columns} }{@names};
    my @rows = map { my $row = $_; join ',', $row + 1, map { quoted($_->[$row]) } @columns } 0 .. $self->{rows} - 1;
    return 'DROP TABLE IF EXISTS inputs; '
      . sprintf 'CREATE UNLOGGED TABLE inputs AS SELECT id, %s FROM (VALUES (%s)) v (id, %s)',
      join(', ', map { $self->_cast(@$_) } @COLUMNS), join('),(', @rows), join(', ', @names);
}

1;
