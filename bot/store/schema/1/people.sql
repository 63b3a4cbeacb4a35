-- Preferences. NULL leaves one to the site. Times are Unix seconds; times of day are minutes after midnight.
CREATE TABLE people (
    user           TEXT PRIMARY KEY,
    alerts         INTEGER NOT NULL DEFAULT 1,
    pending_after  INTEGER,
    remind_after   INTEGER,
    digest_minute  INTEGER,                    -- NULL: no digest
    digest_weekday INTEGER NOT NULL DEFAULT 0, -- 0: daily; 1: Mondays
    digest_set_at  INTEGER NOT NULL DEFAULT 0,
    quiet_from     INTEGER NOT NULL DEFAULT 0,
    quiet_until    INTEGER NOT NULL DEFAULT 0,
    timezone       TEXT
) WITHOUT ROWID;

-- Someone with no row for a channel follows [users] policy.
CREATE TABLE subscriptions (
    user    TEXT NOT NULL,
    channel TEXT NOT NULL,
    address TEXT, -- '': the site address; NULL: unsubscribed
    changed INTEGER NOT NULL,
    refusal TEXT, -- the service's answer, while the address rests
    PRIMARY KEY (user, channel)
) WITHOUT ROWID;

-- Codes sent to addresses that await `qbot confirm`. Spent ones stay for a day, to be counted.
CREATE TABLE codes (
    user    TEXT NOT NULL,
    channel TEXT NOT NULL,
    address TEXT NOT NULL,
    code    TEXT, -- NULL once used, replaced or guessed at too often
    sent    INTEGER NOT NULL,
    tries   INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX codes_by_user ON codes (user);

CREATE TABLE mutes (
    user    TEXT NOT NULL,
    job     INTEGER NOT NULL, -- 0: all
    created INTEGER NOT NULL,
    until   INTEGER NOT NULL,
    PRIMARY KEY (user, job)
) WITHOUT ROWID;
