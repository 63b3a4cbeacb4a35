-- Who sent what, and when. Never pruned.
CREATE TABLE broadcast (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    sender TEXT NOT NULL,
    audience TEXT NOT NULL,
    subject TEXT NOT NULL,
    text TEXT NOT NULL,
    created INTEGER NOT NULL,
    due INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'scheduled', -- scheduled, posted, cancelled, missed
    reached INTEGER,                         -- people, once it is posted
    not_reached INTEGER,
    cancelled_by TEXT,
    cancelled INTEGER
);

-- A broadcast's deliveries that have been pruned.
CREATE TABLE broadcast_tally (
    broadcast INTEGER NOT NULL REFERENCES broadcast,
    channel TEXT NOT NULL,
    state TEXT NOT NULL,
    count INTEGER NOT NULL
);
CREATE INDEX broadcast_tally_by_broadcast ON broadcast_tally (broadcast);

-- Who had jobs where at the last good poll, for a broadcast while Slurm is down.
CREATE TABLE audience (
    name TEXT NOT NULL, -- active, partition:P, account:A, or enrolled: has an association
    user TEXT NOT NULL, -- '' only says that the audience exists
    PRIMARY KEY (name, user)
) WITHOUT ROWID;

CREATE TABLE audience_poll (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    cluster TEXT NOT NULL,
    time INTEGER NOT NULL
);
