"""Systems that offer less than this one, and a server that tells whether anything reached it."""

import select
import sys
from dataclasses import dataclass

from tests.verify.shop import EXIT_CODES

# As a container's profile does, it makes the kernel deny that it has some system calls, and then starts truepass.
_WITHOUT = """
import ctypes, os, struct, sys
seccomp = {"x86_64": 317, "aarch64": 277}[os.uname().machine]
program = [(0x20, 0, 0, 0)]
for number in {"landlock": [seccomp], "none": [seccomp, 444], "seccomp": [444]}[sys.argv[1]]:
    program += [(0x15, 0, 1, number), (0x06, 0, 0, 0x50000 | 38)]
program.append((0x06, 0, 0, 0x7FFF0000))
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in program))
libc = ctypes.CDLL(None)
assert libc.prctl(38, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
assert libc.syscall(seccomp, 1, 0, struct.pack("HP", len(program), ctypes.addressof(code))) == 0
os.execv(sys.executable, [sys.executable, "-m", "truepass", *sys.argv[2:]])
"""


def truepass_on(system, project, *arguments, **options):
    """`system` is `whole`, or all that is left of it: `seccomp`, `landlock` or `none`."""
    if system == "whole":
        return project.truepass(*arguments, **options)
    return project.run(sys.executable, "-c", _WITHOUT, system, *arguments, **options)


def verify_on(system, project, *command, flags=(), expect, **options):
    ran = truepass_on(system, project, "verify", "--json", *flags, "--", *command, **options)
    assert ran.code == EXIT_CODES[expect], ran
    return ran.json | ran.json["scenes"][0]


@dataclass
class Server:
    socket: object

    @property
    def port(self):
        return self.socket.getsockname()[1]

    @property
    def was_reached(self):
        return bool(select.select([self.socket], [], [], 0)[0])

    @property
    def client(self):
        """A shell line that connects, and fails if it cannot."""
        family, name = int(self.socket.family), self.socket.getsockname()
        return f"""python -S -c "import socket; socket.socket({family}).connect({name!r})" """
