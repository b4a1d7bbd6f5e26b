"""Run in a new network namespace: raise its loopback, hand a listening socket to the test, and become the command.

usage: offline.py CHANNEL_FD PORT COMMAND...
"""

import fcntl
import os
import socket
import struct
import sys

SIOCSIFFLAGS, IFF_UP = 0x8914, 1

channel, port, *command = sys.argv[1:]
with socket.socket() as control:
    fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
with socket.create_server(("127.0.0.1", int(port))) as listener, socket.socket(fileno=int(channel)) as test:
    socket.send_fds(test, [b"."], [listener.fileno()])
os.execvp(command[0], command)
