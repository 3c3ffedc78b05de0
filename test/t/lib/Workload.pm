# Sessions that keep scanning in every way, and checking their rows, while a test makes something go wrong.
package Workload;

use strict;
use warnings;
use Cluster;
use Test::More;
use Time::HiRes 'time';

# Between them they take a chunk through every kernel. "refilled" is dropped from the cache before each scan.
my @SCANS = (
    [ 'SELECT * FROM steady WHERE k = 3', 'pg_gpu.enable_cache = off', 'pg_gpu.read_in_place = on' ],
    [ q{SELECT id FROM steady WHERE id * k > 900 AND upper(word) < 'C'}, 'pg_gpu.enable_cache = off',
        'pg_gpu.read_in_place = off' ],
    [ 'SELECT id, word FROM steady WHERE k = 4' ],
    [ 'SELECT k, id FROM steady ORDER BY id DESC LIMIT 3', 'pg_gpu.enable_query = off' ],
    [ 'SELECT a.k, sum(b.id), max(b.word) FROM steady a JOIN steady b ON b.k = a.id GROUP BY 1 ORDER BY 2 DESC LIMIT 5' ],
    [ 'SELECT * FROM refilled WHERE k = 5' ]);

my $SETUP = <<'SQL';
CREATE EXTENSION IF NOT EXISTS pg_gpu;
CREATE TABLE steady AS SELECT id, id % 10 AS k, md5(id::text) AS word FROM generate_series(1, 1500) id;
CREATE TABLE refilled AS TABLE steady;
VACUUM ANALYZE steady, refilled;
CREATE FUNCTION digest(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    answer text := '';
    line record;
BEGIN
    IF query ~ 'refilled' THEN PERFORM gpu_cache_drop('refilled'); END IF;
    -- A cast to text inside the query would depend on settings, so a whole query would fall back under this cursor.
    FOR line IN EXECUTE query LOOP
        answer := md5(answer || line::text);
    END LOOP;
    RETURN answer;
END $$;
-- It goes on for as long as the test holds the advisory lock.
CREATE PROCEDURE keep_scanning(query text, expected text) LANGUAGE plpgsql AS $$
BEGIN
    LOOP
        IF digest(query) IS DISTINCT FROM expected THEN RAISE 'wrong rows from %', query; END IF;
        EXIT WHEN pg_try_advisory_xact_lock_shared(1);
        COMMIT;
        PERFORM pg_sleep(0.02);
    END LOOP;
END $$
SQL

sub new {
    my ($class, $cluster) = @_;
    $cluster->query($SETUP);
    my @expected = map { $cluster->query("SET pg_gpu.enabled = off; SELECT digest(\$q\$$_->[0]\$q\$)") } @SCANS;
    return bless { cluster => $cluster, expected => \@expected }, $class;
}

# The sessions last from the first start until they are dismissed.
sub start {
    my ($self) = @_;
    $self->{keeper} //= $self->{cluster}->session;
    $self->{keeper}->query('SELECT pg_advisory_lock(1)');
    for my $i (keys @SCANS) {
        my ($query, @settings) = @{ $SCANS[$i] };
        my $session = $self->{sessions}[$i] //= $self->{cluster}->session;
        $session->query(join '; ', map { "SET $_" } 'pg_gpu.force = on', q{pg_gpu.chunk_size = '32kB'}, @settings);
        $session->start("CALL keep_scanning(\$q\$$query\$q\$, '$self->{expected}[$i]')");
    }
    return;
}

# Returns the sessions' complaints.
sub stop {
    my ($self) = @_;
    $self->{keeper}->query('SELECT pg_advisory_unlock_all()');
    return grep { $_ ne '' } map { $_->result } @{ $self->{sessions} };
}

# For when the server has ended the sessions.
sub dismiss {
    my ($self) = @_;
    delete @$self{qw(keeper sessions)};
    return;
}

# Waits until a streamed scan runs wholly on a device, and then one from the cache. Returns the seconds that it took.
sub wait_for_offload {
    my ($self) = @_;
    my $start = time;
    for my $cache (qw(off on)) {
        wait_until('offload resumes', sub {
            my $node = $self->{cluster}->analyzed($SCANS[2][0], "SET pg_gpu.force = on; SET pg_gpu.enable_cache = $cache");
            return $node->{ $cache eq 'on' ? 'Pages Resident' : 'Pages Streamed' } > 0 && $node->{Fallbacks} == 0;
        });
    }
    return time - $start;
}

# Waits for the queue and, once the tables are dropped from it, the cache to be empty. Returns what else is left over.
sub leftovers {
    my ($self) = @_;
    my $cluster = $self->{cluster};
    $cluster->query(q{SELECT gpu_cache_drop('steady'), gpu_cache_drop('refilled')});
    $cluster->poll('SELECT sum(queue_depth + queue_bytes + cache_bytes) = 0 FROM pg_stat_gpu');
    return ((map { "pins on $_" } grep { $cluster->pinned_pages($_) > 0 } qw(steady refilled)),
        $cluster->log_lines(qr/WARNING: .*(?:leak|not closed)|ERROR:  wrong rows/));
}

# Runs a function, which returns when its fault is over, beside the scans. Passes if they all kept their sessions and
# got the right rows, offload resumed within ten seconds, and no slot, pin or segment was leaked.
sub survives {
    my ($self, $name, $fault) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    $self->start;
    $fault->();
    my $seconds = $self->wait_for_offload;
    my @problems = ($self->stop, $seconds < 10 ? () : "offload resumed after $seconds seconds");
    return is_deeply([ @problems, $self->leftovers ], [], $name);
}

1;
