-- The letter that carries a code, or 0.
ALTER TABLE codes ADD COLUMN letter INTEGER NOT NULL DEFAULT 0;

UPDATE codes SET letter = ifnull((
    SELECT max(l.id) FROM letter l JOIN delivery d ON d.letter = l.id
    WHERE l.kind = 'account' AND l.user = codes.user AND l.created = codes.sent
      AND d.channel = codes.channel AND d.address = codes.address), 0)
WHERE code NOT NULL;

-- The codes that have not been used or replaced. A code's lifetime runs from "since": the time at which it left,
-- which is far ahead for as long as it waits in the outbox.
CREATE VIEW open_codes AS
SELECT rowid AS id, user, channel, address, code, ifnull((
    SELECT CASE state WHEN 'sent' THEN updated ELSE 1 << 62 END FROM delivery
    WHERE delivery.letter = codes.letter AND +state IN ('queued', 'sending', 'sent')), sent) AS since
FROM codes WHERE code NOT NULL;
