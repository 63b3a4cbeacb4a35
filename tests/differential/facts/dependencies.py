"""Checks of what is said about the jobs that a job waits for."""

from differential.dump import Job
from differential.facts.case import Case

MOST_LISTED = 5


def ended(job: Job) -> bool:
    return not job.pending and not job.running


def has_failed(c: Case, term: tuple[str, str, str]) -> bool:
    """Slurm marks a term only when it next looks, and one on an array only when the last task has ended."""
    kind, parent, state = term
    records = c.dump.named(parent) if parent else []
    good = [job["JobState"] == "COMPLETED" for job in records if ended(job)]
    return (
        state == "failed"
        or (kind == "afterok" and not all(good))
        or (kind == "afternotok" and bool(records) and good == [True] * len(records))
    )


def failed_terms(c: Case) -> list[tuple[str, str, str]]:
    return [term for term in c.job.terms if has_failed(c, term)]


def failed_parents(c: Case) -> set[str]:
    return {parent for _, parent, _ in failed_terms(c)}


def ended_tasks(c: Case) -> list[str]:
    """The state of each, in the job's own array."""
    return [job["JobState"] for job in c.dump.family(c.job.family) if ended(job) for _ in job.tasks]


def namesakes(c: Case, job: Job | None = None) -> list[Job]:
    """Those that a singleton waits for."""
    job = job or c.job
    return [
        other
        for other in c.dump.jobs
        if (other.user, other["JobName"]) == (job.user, job["JobName"]) and other is not job
        if other.running or other.pending and int(other["JobId"]) < int(job["JobId"])
    ]


def labels(jobs: list[Job]) -> set[str]:
    return {name for job in jobs for name in (job.label, job.family)}


def live_terms(c: Case) -> list[tuple[str, str, str]]:
    return [term for term in c.job.terms if not has_failed(c, term) and (term[1] or namesakes(c))]


def awaited(c: Case, job: Job | None = None) -> set[str]:
    job = job or c.job
    return {name for _, parent, _ in job.terms for name in ([parent] if parent else labels(namesakes(c, job)))}


def lists_parents(c: Case) -> bool:
    listed = [name.split("_[")[0] for name in c.facts["parents"].split(", ")]
    failed = failed_parents(c) - {parent for _, parent, _ in live_terms(c)}
    return set(listed) <= awaited(c) - failed and len(listed) == min(len(live_terms(c)), MOST_LISTED)


def ancestors(c: Case, label: str) -> set[str]:
    """The pending jobs that it waits for, however far up, and their parts."""
    found, to_visit = set(), [label]
    while to_visit:
        for job in c.dump.family(c.dump.named(to_visit.pop())[0].family):
            new = {name for name in awaited(c, job) - found if any(one.pending for one in c.dump.named(name))}
            found |= new
            to_visit += new
    return found


def owner(c: Case, label: str) -> str:
    return c.dump.named(label)[0].user


def parent(c: Case) -> Job:
    """The record whose end is told: of an array, the task that is named."""
    job = c.dump.named(c.facts.get("failed_task", c.facts["parent"]))[0]
    if job.user != c.job.user:
        raise LookupError("it is another person's job")
    return job


def exit_status(job: Job) -> tuple[int, int]:
    code, signal = job["ExitCode"].split(":")
    return int(code), int(signal)


def failed_tasks(c: Case) -> set[str]:
    return {job.label for job in c.dump.named(c.facts["parent"]) if ended(job) and job["JobState"] != "COMPLETED"}


def only_parent_is(c: Case, state: str) -> bool:
    return any(job["JobState"] == state for job in c.dump.named(c.facts["parents"]))
