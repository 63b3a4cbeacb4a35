-- A finished message. All of a broadcast's letters share one.
CREATE TABLE message (
    id INTEGER PRIMARY KEY,
    subject TEXT NOT NULL,
    body TEXT NOT NULL -- qbot_message_serialize()
);

-- One message for one person.
CREATE TABLE letter (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    user TEXT NOT NULL,
    parent INTEGER NOT NULL,    -- the letter to thread under or to edit, or 0
    broadcast INTEGER NOT NULL, -- or 0
    created INTEGER NOT NULL
);
CREATE INDEX letter_by_user ON letter (user);
CREATE INDEX letter_by_broadcast ON letter (broadcast) WHERE broadcast > 0;

-- One letter on one channel.
CREATE TABLE delivery (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    letter INTEGER NOT NULL REFERENCES letter,
    message INTEGER NOT NULL REFERENCES message,
    channel TEXT NOT NULL,
    address TEXT NOT NULL,  -- '' is the site address
    token TEXT NOT NULL,    -- random: keeps a Message-ID unique across stores
    turn INTEGER NOT NULL,  -- QbotTurn: lower goes first
    state TEXT NOT NULL DEFAULT 'queued', -- queued, sending, sent, failed, dropped
    recalled INTEGER NOT NULL DEFAULT 0,  -- withdrawn: never to be tried again
    trial INTEGER NOT NULL DEFAULT 0,     -- it went to [trial] to
    tries INTEGER NOT NULL DEFAULT 0,
    not_before INTEGER NOT NULL,
    next_try INTEGER NOT NULL DEFAULT 0,
    expires INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    answer TEXT,
    receipt TEXT
);
CREATE INDEX delivery_by_letter ON delivery (letter);
CREATE INDEX delivery_by_message ON delivery (message);
CREATE INDEX delivery_in_turn ON delivery (turn, tries, id) WHERE state = 'queued';
CREATE INDEX delivery_in_turn_by_channel ON delivery (channel, turn, tries, id) WHERE state = 'queued';
CREATE INDEX delivery_by_state ON delivery (state, expires);
