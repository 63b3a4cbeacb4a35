"""Running a command on a pseudo-terminal, as a person would."""

import contextlib
import os
import pty
import subprocess
import termios

from harness import lab


def on_terminal(command, user="ana", columns=80, typed=""):
    """Its exit status, and all that the terminal showed."""
    screen, keyboard = pty.openpty()
    termios.tcsetwinsize(keyboard, (24, columns))
    identity = lab.identity(user)
    identity["env"] = {"TERM": "xterm", "LC_ALL": "C.UTF-8"} | {
        name: value for name, value in identity["env"].items() if name not in ("TERM", "LC_ALL", "COLUMNS")
    }
    line = ["timeout", "--foreground", "100", "sh", "-c", command]
    with subprocess.Popen(line, stdin=keyboard, stdout=keyboard, stderr=keyboard, **identity) as process:
        os.close(keyboard)
        os.write(screen, typed.encode())
        shown = b""
        with contextlib.suppress(OSError):  # how a terminal says that the other side has closed
            while chunk := os.read(screen, 65536):
                shown += chunk
    os.close(screen)
    return process.returncode, shown.decode().replace("\r\n", "\n")
