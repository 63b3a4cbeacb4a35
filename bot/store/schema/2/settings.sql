-- A row for each setting that a person has changed, so that a new setting needs no new column.
-- bot/store/setting_kinds.c has the forms of the values. Everybody who has ever changed a setting also has
-- the key 'digest_set_at', a Unix time before which no digest is owed.
CREATE TABLE settings (
    user  TEXT NOT NULL,
    key   TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (user, key)
) WITHOUT ROWID;

INSERT INTO settings
          SELECT user, 'digest_set_at', digest_set_at FROM people
UNION ALL SELECT user, 'alerts', 'off' FROM people WHERE NOT alerts
UNION ALL SELECT user, 'pending_after', pending_after FROM people WHERE pending_after NOT NULL
UNION ALL SELECT user, 'remind_after', remind_after FROM people WHERE remind_after NOT NULL
UNION ALL SELECT user, 'digest', digest_weekday || ' ' || digest_minute FROM people WHERE digest_minute NOT NULL
UNION ALL SELECT user, 'quiet_hours', quiet_from || ' ' || quiet_until FROM people WHERE quiet_from != quiet_until
UNION ALL SELECT user, 'timezone', timezone FROM people WHERE timezone NOT NULL;

DROP TABLE people;
