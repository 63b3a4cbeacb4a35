-- The people who have had a mail from qbot, and so need no line that says what it is.
CREATE TABLE introduced (
    user TEXT PRIMARY KEY
) WITHOUT ROWID;

INSERT INTO introduced
SELECT DISTINCT user FROM letter l JOIN delivery d ON d.letter = l.id
WHERE channel = 'email' AND state = 'sent' AND NOT trial AND user != '';
