"""scripts/check-includes, on small made-up checkouts."""

import subprocess

import pytest

from harness import lab


def check(root, files):
    for name, target in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"#include <glib.h>\n#include {target}\n")
    return subprocess.run([lab.CHECKOUT / "scripts/check-includes", root], capture_output=True, text=True)


def test_includes_that_go_down_pass(tmp_path):
    done = check(tmp_path, {"bot/cli/a.c": '"bot/base/b.h"', "notifiers/c.c": '"bot/message/d.h"'})
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({"bot/control/a.c": '"bot/daemon/b.h"'}, "bot/control/a.c:2: includes bot/daemon/b.h, but bot/daemon/ is abo"),
        ({"bot/config/a.h": "<notifiers/b.h>"}, "notifiers/ is above bot/config/"),
        ({"bot/diagnose/rules/a.c": '"bot/diagnose/fix/b.h"'}, "bot/diagnose/fix/ is above bot/diagnose/rules/"),
        ({"bot/diagnose/fix/a.c": '"bot/diagnose/b.h"'}, "bot/diagnose/ is above bot/diagnose/fix/"),
        ({"bot/store/a.c": '"notifiers/b.h"'}, "notifiers/ is beside bot/store/"),
        ({"bot/base/a.c": '"../cli/b.h"'}, "give its path from the top"),
        ({"bot/extra/a.c": '"bot/base/b.h"'}, "bot/extra/ has no place"),
        ({"bot/base/a.h": '"bot/base/b.h"', "bot/base/b.h": '"bot/base/a.h"'}, "headers include each other"),
    ],
)
def test_a_fault_is_named(tmp_path, files, complaint):
    done = check(tmp_path, files)
    assert done.returncode == 1
    assert complaint in done.stderr
