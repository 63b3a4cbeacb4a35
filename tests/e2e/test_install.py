"""qbot as a site gets it: from the Debian package, or by `make install` from a clone."""

import pathlib
import re
import shlex

import pytest

from harness import lab

BUILD_SECONDS = 1200
MAKE = "env -u SANITIZE -u BUILD make -s -j2"
UNIT = lab.CHECKOUT / "systemd/qbot.service"
FILES = [
    "bin/qbot",
    "lib/sysusers.d/qbot.conf",
    "share/bash-completion/completions/qbot",
    "share/qbot/grafana/qbot.dashboard.json",
    "share/man/man1/qbot.1*",
    "share/man/man5/qbot.ini.5*",
    "share/qbot/cli_filter.lua",
    "share/qbot/templates/reasons/Priority.mustache",
]

# dpkg does its real work, on layers over this machine's folders that go away with the namespace.
INSTALL_AND_PURGE = """
for folder in etc usr var; do
    mkdir -p $1/layers/$folder $1/work/$folder
    mount -t overlay -o lowerdir=/$folder,upperdir=$1/layers/$folder,workdir=$1/work/$folder none /$folder
done
dpkg --purge qbot
dpkg --install $1/qbot_*.deb
getent passwd qbot | grep /var/lib/qbot
grep 'ExecStart=/usr/bin/qbot ' /lib/systemd/system/qbot.service
grep 'ExecStart=/usr/bin/qbot .* -M %i ' /lib/systemd/system/qbot@.service
test ! -L /etc/systemd/system/multi-user.target.wants/qbot.service
echo '; the site was here' >>/etc/qbot/qbot.ini
dpkg --install $1/qbot_*.deb
grep 'the site was here' /etc/qbot/qbot.ini
dpkg --purge qbot
test ! -e /usr/bin/qbot -a ! -e /etc/qbot/qbot.ini
"""


@pytest.fixture
def does_its_main_job(request, monkeypatch):
    def check(prefix: pathlib.Path):
        assert [pattern for pattern in FILES if not any(prefix.glob(pattern))] == []
        monkeypatch.setattr(lab, "QBOT", prefix / "bin/qbot")
        cluster, office = request.getfixturevalue("cheap_cluster"), request.getfixturevalue("office")
        assert pathlib.Path(f"/proc/{office.daemon.pid}/exe").resolve() == prefix / "bin/qbot"
        office.subscribe("ana")
        job = cluster.submit("-t 3-0", "ana")
        for channel in ("slack", "teams", "email"):
            text = office.await_message(job, channel).text
        lab.sh(re.search(r"scontrol update .*", text).group().strip(), "ana")
        lab.expect(lambda: cluster.started(job), "the fix in the mail did not start the job")

    return check


def test_from_the_package(scratch, does_its_main_job):
    lab.sh(f"DEB_BUILD_OPTIONS=noopt {MAKE} -C {lab.CHECKOUT} deb BUILD={scratch} 2>&1", timeout=BUILD_SECONDS)
    (package,) = scratch.glob("qbot_*.deb")
    lab.sh(f"lintian --allow-root --fail-on error {package}", timeout=BUILD_SECONDS)
    lab.sh(f"unshare --mount sh -exc {shlex.quote(INSTALL_AND_PURGE)} - {scratch} 2>&1", timeout=BUILD_SECONDS)
    lab.sh(f"rm -r {scratch}/deb && dpkg-deb --extract {package} {scratch}/root")
    does_its_main_job(scratch / "root/usr")


@pytest.mark.skipif(not (lab.CHECKOUT / ".git").exists(), reason="this copy is not a git repository")
def test_from_a_clone(scratch, does_its_main_job):
    clone, prefix, stage = scratch / "clone", scratch / "opt", scratch / "stage"
    lab.sh(f"git clone --quiet file://{lab.CHECKOUT} {clone}")
    install = f"{MAKE} -C {clone} CFLAGS='-O0 -fPIE' install"

    lab.sh(f"{install} DESTDIR={stage}", timeout=BUILD_SECONDS)
    assert (stage / "etc/qbot/qbot.ini").exists()
    assert "ExecStart=/usr/local/bin/qbot " in (stage / "usr/local/lib/systemd/system/qbot.service").read_text()

    settings = prefix / "etc/qbot/qbot.ini"
    settings.parent.mkdir(parents=True)
    settings.write_text("; the site's own\n")
    lab.sh(f"{install} PREFIX={prefix} && rm -r {clone}", timeout=BUILD_SECONDS)
    assert settings.read_text() == "; the site's own\n"
    assert f"ExecStart={prefix}/bin/qbot -c {settings} run" in (prefix / "lib/systemd/system/qbot.service").read_text()
    does_its_main_job(prefix)


def test_the_unit_is_confined(host):
    rating = lab.sh(f"systemd-analyze security --offline=true {UNIT}")
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", rating).group(1)) <= 2.0


def test_the_unit_for_one_of_several_clusters_is_confined_alike():
    def settings(unit: pathlib.Path) -> set[str]:
        return {line for line in unit.read_text().splitlines() if not line.startswith("#")}

    differences = settings(UNIT) ^ settings(UNIT.with_name("qbot@.service"))
    keys = {"Description", "ExecStart", "EnvironmentFile", "StateDirectory", "RuntimeDirectory"}
    assert {line.partition("=")[0] for line in differences} == keys


def test_the_packages_have_the_programs_version(host):
    version = re.search(r"\d+\.\d+\.\d+", lab.sh("qbot --version")).group()
    assert (lab.CHECKOUT / "packaging/debian/changelog").read_text().startswith(f"qbot ({version})")
    assert re.search(r"^Version:\s+(\S+)", (lab.CHECKOUT / "packaging/qbot.spec").read_text(), re.M)[1] == version


def complete(line):
    words = shlex.join(line.split(" "))
    script = f'. "$0"; COMP_WORDS=({words}); COMP_CWORD={line.count(" ")}; _qbot qbot; echo "${{COMPREPLY[@]}}"'
    return lab.sh(f"bash -c {shlex.quote(script)} {lab.CHECKOUT}/packaging/completion.bash").split()


def test_completion(host):
    assert complete("qbot un") == ["unwatch", "unsubscribe", "unmute"]
    assert complete("qbot -c site.ini subscribe ") == ["email", "slack", "teams", "mattermost", "command"]
    assert complete(f"qbot check -c 2 {lab.CHECKOUT}/Makef") == [f"{lab.CHECKOUT}/Makefile"]
    assert complete("qbot run --o") == ["--once"]
    assert complete("qbot set digest w") == ["weekly"]


def test_the_manual_has_every_command_and_option(host):
    for page in ("qbot.1", "qbot.ini.5"):
        assert lab.attempt(f"man --warnings -l {lab.CHECKOUT}/man/{page}").stderr == ""

    manual = (lab.CHECKOUT / "man/qbot.1").read_text().replace("\\-", "-")
    entries = {}
    for entry in re.split(r"^\.(?:TP|SH).*\n", manual, flags=re.M):
        if heading := re.match(r"\\fBqbot (\w+)", entry):
            entries.setdefault(heading[1], set()).update(re.findall(r"--[a-z-]+", entry))

    shared = {"--config", "--help", "--user"}
    commands = complete("qbot ")
    assert "why" in commands
    assert entries == {command: set(complete(f"qbot {command} --")) - shared for command in commands} | {"help": set()}
