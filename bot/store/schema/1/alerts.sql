-- What qbot has seen of one person's queue, and the clocks that pace their messages.
CREATE TABLE recipient (
    user TEXT PRIMARY KEY,
    sightings TEXT NOT NULL,        -- see sightings.h
    newest_submit INTEGER NOT NULL, -- a job submitted later is a new one, whatever its id
    burst_clock INTEGER NOT NULL,   -- when the whole burst will have been earned back
    digest_at INTEGER NOT NULL
);

-- A problem that has passed its threshold, or was in a digest.
CREATE TABLE problem (
    user TEXT NOT NULL,
    id INTEGER NOT NULL,
    key TEXT NOT NULL,
    verdict INTEGER NOT NULL, -- QbotVerdict
    job INTEGER NOT NULL,
    job_name TEXT NOT NULL,
    tasks INTEGER NOT NULL,
    told_at INTEGER NOT NULL,
    reminders INTEGER NOT NULL,
    first_letter INTEGER NOT NULL,
    last_letter INTEGER NOT NULL,
    ended_at INTEGER NOT NULL,
    fate INTEGER NOT NULL, -- QbotFate
    PRIMARY KEY (user, id)
) WITHOUT ROWID;

-- What a person was last told of a maintenance reservation.
CREATE TABLE notice (
    user TEXT NOT NULL,
    reservation TEXT NOT NULL,
    news INTEGER NOT NULL, -- QbotNews
    starts INTEGER NOT NULL,
    ends INTEGER NOT NULL,
    old_starts INTEGER NOT NULL,
    old_ends INTEGER NOT NULL,
    mark INTEGER NOT NULL,
    letter INTEGER NOT NULL,
    is_first INTEGER NOT NULL,
    PRIMARY KEY (user, reservation)
) WITHOUT ROWID;

-- A letter about the queue that some channel has yet to send.
CREATE TABLE draft (
    letter INTEGER PRIMARY KEY,
    user TEXT NOT NULL,
    kind INTEGER NOT NULL, -- QbotLetterKind
    fingerprint INTEGER NOT NULL,
    worded_at INTEGER NOT NULL,
    held_until INTEGER NOT NULL,
    covers_from INTEGER NOT NULL
);

CREATE TABLE pause (
    partition TEXT PRIMARY KEY, -- '' is the whole cluster
    author TEXT NOT NULL,
    starts INTEGER NOT NULL,
    ends INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE milestone (
    name TEXT PRIMARY KEY,
    time INTEGER NOT NULL
) WITHOUT ROWID;
