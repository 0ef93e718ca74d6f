"""Mount and process namespaces for programs that leave daemons and mounts behind them."""

import os
import subprocess
from contextlib import contextmanager

import psutil

from tests.support.parts import need

# The first process lasts as long as its standard input, so even a killed test run leaves nothing.
# 10.0.2.3 is slirp4netns' resolver. /etc/resolv.conf may be a link into /run.
FIRST_PROCESS = """
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /dev/shm
mount -t tmpfs --mkdir tmpfs /var/lib/containers
echo nameserver 10.0.2.3 >/run/resolver
test -e /etc/resolv.conf || install -D /dev/null "$(readlink -m /etc/resolv.conf)"
mount --bind /run/resolver /etc/resolv.conf
echo ready
exec "$0" -- cat
"""


@contextmanager
def enclosure():
    """A command prefix. What runs behind it shares the caller's network, and is gone when this ends."""
    command = [need("unshare"), "--mount", "--pid", "--fork", "--mount-proc", "sh", "-ec", FIRST_PROCESS, need("tini")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"ready\n"
        (first,) = psutil.Process(holder.pid).children()
        yield [need("nsenter"), f"--target={first.pid}", "--mount", "--pid"]


@contextmanager
def uplink(outside):
    """Let the caller's network fetch packages for a while.

    slirp4netns relays through ordinary client sockets, so the machine gets no device, route or firewall rule.
    """
    ready, said = os.pipe()
    watched, held = os.pipe()
    options = ["--configure", "--disable-host-loopback", "--mtu=65520", f"--ready-fd={said}", f"--exit-fd={watched}"]
    network = f"/proc/{os.readlink('/proc/thread-self')}/ns/net"
    command = [*outside, need("slirp4netns"), *options, "--netns-type=path", network, "tap0"]
    with subprocess.Popen(command, pass_fds=[said, watched]), open(held, "wb"), open(ready, "rb") as answer:
        os.close(said)
        os.close(watched)
        assert answer.read(1) == b"1", "slirp4netns did not start"
        yield
