"""A short run. Replay a failure with the options in its first line: see __main__.py."""

import pytest

from differential.trial import Trial


@pytest.mark.parametrize("seed", [1, 2])
def test_slurm_agrees(host, seed):
    outcome = Trial(seed, 120).run()
    assert not outcome.disagreements, "\n\n".join(outcome.disagreements)
    assert min(outcome.counts[name] for name in ("called never", "called waiting", "fixes")) >= 10
