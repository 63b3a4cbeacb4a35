"""A short run. Replay a failure with the options in its first line: see submissions.py."""

from differential.submissions import FAULTS, Trial


def test_sbatch_agrees_and_each_fix_starts(host):
    trial = Trial(5).run(50, [])
    assert not any(trial.counts[fault] for fault in FAULTS), "\n\n".join(trial.disagreements)
    assert min(trial.counts[name] for name in ("refused", "accepted", "fixes")) >= 10
