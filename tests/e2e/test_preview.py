"""qbot preview, which needs neither Slurm nor the daemon."""

import email
import email.policy
import json
import re

import pytest

from harness import lab, slack
from harness.services import strings


def test_a_cause_is_shown_in_each_channel_with_no_configuration(host):
    def preview(options):
        return lab.sh(f"qbot preview partition-time-limit {options}", "ana")

    text = preview("")
    command = next(line.strip() for line in text.splitlines() if line.startswith("    scontrol update"))
    assert text.startswith("Subject: [cluster] Job ")
    assert text == preview("--channel EMAIL")
    assert f">{command}</div>" in preview("--html")
    assert command in email.message_from_string(preview("--raw"), policy=email.policy.default).get_body().get_content()
    blocks = json.loads(preview("--channel slack"))["blocks"]
    assert (command in strings(blocks), slack.block_breaches(blocks)) == (True, [])
    assert command in strings(json.loads(preview("--channel teams"))["attachments"])


def test_the_digest_has_a_heading_for_each_problem(host):
    text, page = (lab.sh(f"qbot preview digest {options}", "ana") for options in ("", "--html"))
    headings = re.findall(r"^(.*)\n-{10,}$", text, re.MULTILINE)
    assert [heading.split()[0] for heading in headings] == ["Needs", "Still", "Still", "Maintenance", "Cleared"]
    assert page.count("<h2 ") == len(headings)


@pytest.mark.parametrize("support", ["help@example.edu", "https://help.example.edu/new", "call 4357"])
def test_any_kind_of_support_contact_fits_its_sentence(scratch, support):
    (scratch / "qbot.ini").write_text(f"[site]\nsupport = {support}\n")
    text = lab.sh(f"qbot -c {scratch}/qbot.ini preview held-by-staff", "ana")
    assert f"Contact the cluster's support staff ({support})." in text


def test_the_sites_templates_are_used_and_a_broken_one_is_named(scratch):
    (scratch / "qbot.ini").write_text(f"[site]\ntemplates = {scratch}/ours\n")
    for name, source in {"maintenance/footer": "Ask at desk <3>", "mail/banner.html": "<b>HPC {{tag}}</b>"}.items():
        template = scratch / f"ours/{name}.mustache"
        template.parent.mkdir(parents=True)
        template.write_text(source)
    preview = f"qbot -c {scratch}/qbot.ini preview"
    page = lab.sh(f"{preview} notice --html", "ana")
    assert "<b>HPC cluster</b>" in page
    assert "Ask at desk &lt;3&gt;" in page
    assert "has started" in lab.sh(f"{preview} cleared", "ana")
    assert '"kind":"started"' in lab.sh(f"{preview} started --channel command", "ana").replace(" ", "")
    assert "It runs on g1" in lab.sh(f"{preview} started", "ana")
    assert "--time=8:00:00" in lab.sh(f"{preview} ended", "ana")

    template.write_text("fine\n{{#tag}} never closed")
    done = lab.attempt(f"{preview} notice", "ana")
    assert (done.returncode, f"{template}:2" in done.stderr) == (78, True)


def test_wrong_usage_lists_the_choices(host):
    for words, hint in {
        "no-such-cause": "partition-time-limit",
        "notice --channel fax": "email, slack, teams, mattermost or command",
        "notice --channel slack --html": "--html",
    }.items():
        done = lab.attempt(f"qbot preview {words}", "ana")
        assert (done.returncode != 0, done.stdout, hint in done.stderr) == (True, "", True), done
