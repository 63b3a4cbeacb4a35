-- A job whose owner wants to hear of its start and its end.
CREATE TABLE watch (
    user TEXT NOT NULL,
    job INTEGER NOT NULL, -- 0 stands for `set failures on`, and holds the time from which failures count
    uid INTEGER NOT NULL,
    created INTEGER NOT NULL,
    started INTEGER NOT NULL,                -- its start needs no message, or has had one
    start_letter INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (user, job)
) WITHOUT ROWID;

-- The end of a job or of an array's task. slurmctld forgets it within minutes, often before the message is due.
CREATE TABLE job_end (
    user TEXT NOT NULL,
    id INTEGER NOT NULL,
    end_time INTEGER NOT NULL,
    family INTEGER NOT NULL,
    task INTEGER NOT NULL,
    uid INTEGER NOT NULL,
    tasks INTEGER NOT NULL,
    is_array INTEGER NOT NULL,
    name TEXT,
    state TEXT NOT NULL,
    partition TEXT,
    reason TEXT,
    nodes TEXT,
    exit_code INTEGER NOT NULL,
    exit_signal INTEGER NOT NULL,
    log_not_opened INTEGER NOT NULL,
    log TEXT,
    submit_time INTEGER NOT NULL,
    start_time INTEGER NOT NULL,
    time_limit INTEGER NOT NULL,
    memory_asked INTEGER NOT NULL,
    told_at INTEGER NOT NULL DEFAULT 0, -- a row stays for a day after that, so that it is not told again
    PRIMARY KEY (user, id, end_time)
) WITHOUT ROWID;
CREATE INDEX job_end_by_told_at ON job_end (told_at);
CREATE INDEX job_end_by_family ON job_end (user, family);
