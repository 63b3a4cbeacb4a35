"""A short run. Replay a failure with the options in its first line: see __main__.py."""

import pytest

from differential.trial import Trial


@pytest.mark.parametrize("seed", [1, 2])
def test_slurm_agrees(host, seed):
    outcome = Trial(seed, 120).run()
    report = "\n\n".join(outcome.disagreements)
    assert not any(outcome.counts[name] for name in ("false never", "false blocked", "failing fix")), report
    # Whether a few jobs start is down to which nodes Slurm happens to offer them: see docs/measurements.md.
    assert len(outcome.disagreements) <= 4, report
    assert min(outcome.counts[name] for name in ("called never", "called waiting", "fixes")) >= 10
