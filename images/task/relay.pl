# Usage: perl relay.pl PORT...
# Listens on those ports of 127.0.0.1, and carries each connection over stdin and stdout to engine/relay.py.
# Perl, because Debian's base image has nothing else, and this runs before hdev's images exist.
# A frame is a connection's number, its port, a length and that many bytes. An empty frame closes the connection.
use strict;
use IO::Select;
use IO::Socket::INET;

$SIG{PIPE} = 'IGNORE';
$| = 1;
my $watched = IO::Select->new(\*STDIN);
my (%is_listener, %number_of, %connection_of, $count);

sub send_frame { print pack('NnN/a*', @_) or exit }

sub take {
  my ($length, $data) = (shift, '');
  sysread(STDIN, $data, $length - length $data, length $data) or exit while length $data < $length;
  return $data;
}

sub drop {
  my $connection = delete $connection_of{+shift} or return;
  delete $number_of{$connection};
  $watched->remove($connection);
  close $connection;
}

for my $port (@ARGV) {
  # Where the port is taken, the engine shares the host's 127.0.0.1, and nothing need be carried.
  my $listener = IO::Socket::INET->new(LocalAddr => "127.0.0.1:$port", Listen => 64, ReuseAddr => 1) or next;
  $is_listener{$listener} = 1;
  $watched->add($listener);
}
send_frame(0, 0, '');

while (1) {
  for my $ready ($watched->can_read) {
    if ($ready == \*STDIN) {
      my ($number, undef, $length) = unpack 'NnN', take(10);
      my $data = take($length);
      if (!$length) { drop($number) } elsif ($connection_of{$number}) { $connection_of{$number}->print($data) }
    } elsif ($is_listener{$ready}) {
      my $connection = $ready->accept or next;
      $connection_of{$number_of{$connection} = ++$count} = $connection;
      $watched->add($connection);
    } elsif (my $number = $number_of{$ready}) {
      sysread $ready, my $data, 65536;
      send_frame($number, $ready->sockport, $data // '');
      drop($number) if !length $data;
    }
  }
}
