# A psql session that stays open, so that a test can act while one of its statements runs.
package Session;

use strict;
use warnings;
use IO::Select;
use IPC::Open3;

my $END_MARK = '-- end of output';
my $PATIENCE = 120;    # seconds

sub new {
    my ($class, @connection) = @_;
    my $self = bless {}, $class;
    # With no handle of their own, errors arrive with the rows.
    $self->{psql} = open3($self->{input}, $self->{output}, undef, qw(psql -XAtq -v VERBOSITY=verbose), @connection);
    return $self;
}

# Sends statements and returns at once.
sub start {
    my ($self, $sql) = @_;
    local $SIG{PIPE} = 'IGNORE';
    print { $self->{input} } "$sql;\n\\echo $END_MARK\n";
    return;
}

# Waits for the output of what start() sent. An error reads "ERROR:  SQLSTATE: message".
sub result {
    my ($self) = @_;
    my $text = '';
    until ($text =~ s/\n?\Q$END_MARK\E\n\z//) {
        IO::Select->new($self->{output})->can_read($PATIENCE) or die "psql is stuck after: $text";
        sysread($self->{output}, $text, 65536, length $text) or last;
    }
    return $text;
}

# Whether what start() sent has output within that many seconds.
sub answers_within {
    my ($self, $seconds) = @_;
    return scalar IO::Select->new($self->{output})->can_read($seconds);
}

sub query {
    my ($self, $sql) = @_;
    $self->start($sql);
    return $self->result;
}

# Ends psql even if it is in the middle of a statement.
sub DESTROY {
    my ($self) = @_;
    local ($?, $!);
    kill 'TERM', $self->{psql};
    waitpid $self->{psql}, 0;
}

1;
