"""The demo that scripts/demo starts: three stuck jobs on a real Slurm, their messages, and one fix applied."""

import contextlib
import json
import os
import pathlib
import re
import shutil
import signal
import smtplib
import socket
import subprocess
import sys
import textwrap

from harness import host, lab, page
from harness.office import Office

NODES = lab.NODES[:4]
PARTITIONS = lab.PARTITIONS[:2]
NAMES = ("too-long", "dead-dependency", "held")
SCRIPT = "#!/bin/bash\n#SBATCH --partition=Long\nset -e\n#SBATCH --mem=8G\n./train\n"
INTERRUPTED = 128 + signal.SIGINT


def styled(text: str, style: str) -> str:
    return f"\033[{style}m{text}\033[0m" if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else text


def step(text: str) -> None:
    print(f"\n{styled(text, '1')}")


def type_as_ana(command: str, status: int = 0) -> str:
    print(styled(f"ana$ {command}", "36"))
    if output := lab.sh(f"{command}; test $? = {status}", "ana"):
        print(output)
    return output


def submit(options: str, script: str = "sleep 600") -> str:
    return type_as_ana(f"sbatch {options} --wrap '{script}'").split()[-1]


def print_mail(text: str) -> None:
    width = min(shutil.get_terminal_size().columns, 110) - 4
    subject, _, body = text.partition("\n")
    print()
    for line in textwrap.wrap(f"Subject: {subject}", width):
        print("  │", styled(line, "1"))
    for line in ["", *body.splitlines()]:
        for part in [styled(line, "32")] if line.startswith("    ") else textwrap.wrap(line, width) or [""]:
            print(f"  │ {part}".rstrip())


def show_messages(office: Office, job: str, stem: pathlib.Path) -> str:
    """Prints the mail about the job as it arrives, saves all three messages, and returns the mail's text."""
    text, mail = office.await_message(job, "email")
    print_mail(text)
    stem.with_suffix(".html").write_text(mail.get_body("html").get_content())
    stem.with_suffix(".eml").write_bytes(mail.envelope.content)
    for channel in ("slack", "teams"):
        payload = office.await_message(job, channel).raw
        stem.with_suffix(f".{channel}.json").write_text(json.dumps(payload, indent=2))
    print(f"\nThe stand-ins for Slack and Teams got it too. As HTML: {stem.with_suffix('.html')}")
    return text


def apply_first_fix(cluster: lab.Cluster, job: str, text: str) -> None:
    step(f"Ana pastes the first fix for job {job}.")
    for command in re.search(r"(?m)(^    \S.*\n)+", text).group().splitlines():
        type_as_ana(command.strip())
    lab.expect(lambda: cluster.started(job), f"job {job} did not start after its fix")
    type_as_ana("squeue -o '%6i %10P %9j %9T %R'")
    print(f"Job {job} is running.")


def check_a_script() -> None:
    step("Next time, Ana checks her script before she submits it.")
    (lab.ROOT / "train.sh").write_text(SCRIPT)
    type_as_ana("cat train.sh")
    type_as_ana("qbot check train.sh", status=3)


def watch_to_the_end(office: Office) -> None:
    step("Ana watches a job, which fails, and asks how it ended.")
    job = submit("-J convert", "convrt data.csv")
    type_as_ana(f"qbot watch {job}")
    print_mail(office.await_message(f'Job {job} "convert" failed', "email").text)
    print()
    type_as_ana(f"qbot why {job}")


def show_page(text: str, folder: pathlib.Path, listener: socket.socket) -> None:
    link = page.LINK.search(text).group()
    step("Each message links to Ana's own page, which shows how her jobs stand now.")
    (folder / "page.html").write_text(page.visit(link).text)
    print(link)
    if "--stay" not in sys.argv:
        print(f"To open that link, run scripts/demo --stay. A copy of the page is in {folder / 'page.html'}")
        return
    print(f"The report for staff is at\n{lab.sh('qbot report --link')}\nBoth are served until you press Ctrl-C.")
    page.forward(listener)


def play(folder: pathlib.Path, listener: socket.socket) -> None:
    too_long, dead_dependency, held = (folder / name for name in NAMES)
    step("Starting a private Slurm, a mail server and qbot.")
    lab.prepare_host()
    cluster = lab.Cluster(NODES, PARTITIONS, **lab.NO_ACCOUNTING)
    web = page.WEB | {"url": f"http://127.0.0.1:{listener.getsockname()[1]}"}
    with cluster, contextlib.closing(Office(web=web)) as office:
        os.environ["QBOT_CONF"] = str(lab.ROOT / "qbot.ini")
        type_as_ana("qbot subscribe email")
        office.subscribe("ana", ["slack", "teams"])

        step("1. A job that asks for more time than its partition allows.")
        job = submit("-J train -t 3-0")
        text = show_messages(office, job, too_long)

        step("2. A job that waits for another, which fails.")
        failing = submit("-J prepare", "sleep 1; exit 1")
        show_messages(office, submit(f"-J analyse -d afterok:{failing}"), dead_dependency)

        step("3. A job that was submitted on hold, and forgotten.")
        show_messages(office, submit("-J plots --hold"), held)

        apply_first_fix(cluster, job, text)
        check_a_script()
        watch_to_the_end(office)
        show_page(text, folder, listener)


def caller() -> dict:
    """The arguments that make a process belong to whoever ran sudo."""
    if "SUDO_UID" not in os.environ:
        return {}
    home = os.path.expanduser(f"~{os.environ['SUDO_USER']}")
    ids = {"user": int(os.environ["SUDO_UID"]), "group": int(os.environ["SUDO_GID"]), "extra_groups": []}
    return {**ids, "env": os.environ | {"HOME": home}}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def open_inbox(folder: pathlib.Path) -> None:
    smtp, web = free_port(), free_port()
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL) | caller()
    quiet["env"] = quiet.get("env", os.environ) | {"MP_DISABLE_VERSION_CHECK": "true"}
    mailpit = subprocess.Popen(["mailpit", "--smtp", f"127.0.0.1:{smtp}", "--listen", f"127.0.0.1:{web}"], **quiet)
    try:
        lab.expect(lambda: lab.listening(smtp) and lab.listening(web), "Mailpit did not start")
        with smtplib.SMTP("127.0.0.1", smtp, "localhost") as relay:
            for name in NAMES:
                relay.sendmail("qbot@example.edu", "ana@example.edu", (folder / f"{name}.eml").read_bytes())
        url = f"http://127.0.0.1:{web}/"
        if shutil.which("xdg-open") and {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
            subprocess.Popen(["xdg-open", url], start_new_session=True, **quiet)
        print(f"Ana's inbox is at {url} until you press Enter.")
        sys.stdin.readline()
    finally:
        mailpit.terminate()
        mailpit.wait()


def supervise(folder: pathlib.Path) -> int:
    """Runs the play in namespaces of its own. Every process and file in them ends with the first."""
    listener = socket.create_server(("127.0.0.1", 0))  # the way in for this host's browser
    command = [*host.ENTER, sys.executable, *sys.orig_argv[1:], "--inside", str(listener.fileno())]
    options = {"stdin": subprocess.DEVNULL, "start_new_session": True, "pass_fds": [listener.fileno()]}
    with listener, subprocess.Popen(command, **options) as namespaces:
        try:
            status = namespaces.wait()
        finally:
            namespaces.kill()
    if status != 0:
        return status
    step(f"The cluster is gone. The messages are in {folder}")
    if sys.stdin.isatty() and shutil.which("mailpit"):
        open_inbox(folder)
    return 0


def main(folder: pathlib.Path) -> int:
    if "--inside" in sys.argv:
        play(folder, socket.socket(fileno=int(sys.argv[-1])))
        return 0
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        return supervise(folder)
    except KeyboardInterrupt:
        print("\nStopped. Nothing is left running.")
        return INTERRUPTED


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1])))
