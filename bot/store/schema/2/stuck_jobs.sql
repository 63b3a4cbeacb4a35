-- A time for which one job had one problem with the verdict "never" or "blocked", for `report --since`.
CREATE TABLE stuck_job (
    id INTEGER PRIMARY KEY,
    job INTEGER NOT NULL,
    family INTEGER NOT NULL,
    tasks INTEGER NOT NULL,
    user TEXT NOT NULL,
    key TEXT NOT NULL,         -- as in the table "problem"
    reason TEXT,               -- Slurm's name for the limit, if a limit is the cause
    request INTEGER NOT NULL,  -- a hash of what the job asked for
    needs_mending INTEGER NOT NULL,
    since INTEGER NOT NULL,
    ended INTEGER NOT NULL DEFAULT 0,
    outcome INTEGER NOT NULL DEFAULT 0 -- QbotStuckOutcome
);

-- An alert or a reminder about a problem reached its owner.
CREATE TABLE told (
    user TEXT NOT NULL,
    key TEXT NOT NULL,
    time INTEGER NOT NULL,
    PRIMARY KEY (user, key, time)
) WITHOUT ROWID;

-- A trigger records this in the very transaction that records the sending, whichever channel sent it.
CREATE TRIGGER note_told AFTER UPDATE OF state ON delivery WHEN new.state = 'sent' AND NOT new.trial
BEGIN
    INSERT OR IGNORE INTO told
    SELECT user, key, new.updated FROM problem
    WHERE user = (SELECT user FROM letter WHERE id = new.letter) AND new.letter IN (first_letter, last_letter);
END;
