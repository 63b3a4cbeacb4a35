-- A job that has stopped waiting. The queue that each job met is worked out from these rows.
CREATE TABLE past_job (
    wait_ended INTEGER NOT NULL, -- when it started, or left the queue without starting
    job INTEGER NOT NULL,
    started INTEGER NOT NULL,    -- 1 or 0
    waited INTEGER NOT NULL,     -- seconds
    ran INTEGER,                 -- seconds; NULL while it runs
    user TEXT NOT NULL,
    partition TEXT NOT NULL,
    time_limit INTEGER NOT NULL, -- seconds; 0 is none
    cpus INTEGER NOT NULL,
    gpus INTEGER NOT NULL,
    tasks INTEGER NOT NULL,
    PRIMARY KEY (wait_ended, job)
) WITHOUT ROWID;
