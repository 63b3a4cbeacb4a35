"""A short run, which allows no fault. Replay one with the options in its first line: see __main__.py."""

import re

import pytest

from differential.facts.case import SUFFIXES
from differential.facts.table import COMMON, TABLE
from differential.trial import Trial
from harness import lab

TEMPLATES = lab.CHECKOUT / "templates"


# No job of these seeds starts or stays by the luck of which nodes Slurm picks.
@pytest.mark.parametrize("seed", [21, 22])
def test_slurm_agrees(host, seed):
    outcome = Trial(seed, 80, ["gpus", "limits"]).run()
    assert not outcome.disagreements, "\n\n".join(outcome.disagreements)
    assert min(outcome.counts[name] for name in ("called never", "called waiting", "said there is no room")) >= 5
    assert outcome.counts["fixes"] >= 3


def values_in(template):
    """The names that a template uses, with those of its partials."""
    text = re.sub(r"\{\{!.*?\}\}", "", (TEMPLATES / f"{template}.mustache").read_text(), flags=re.DOTALL)
    partials = re.findall(r"\{\{> *(\S+?) *\}\}", text)
    return set(re.findall(r"\{\{[#^]?(\w+)\}\}", text)).union(*map(values_in, partials))


def test_every_fact_that_a_cause_speaks_of_has_a_check():
    """The random clusters do not reach every cause, so this goes by the templates."""
    unchecked = []
    for template in sorted(TEMPLATES.glob("causes/*.mustache")):
        checks = COMMON | TABLE.get(template.stem, {})
        names = {re.sub(f"({'|'.join(SUFFIXES)})$", "", name) for name in values_in(f"causes/{template.stem}")}
        unchecked += [f"{template.stem}.{name}" for name in sorted(names - set(checks))]
        assert template.stem in TABLE, "add the cause to facts/table.py"
    assert not unchecked, "add these to facts/table.py"
