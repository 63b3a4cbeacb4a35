-- The secret that signs links to the web page. It has one row, which is made when it is first needed.
CREATE TABLE link_key (
    key TEXT NOT NULL -- base64
);

-- How often links were revoked. A link holds its person's count plus everyone's, and works while that sum stands.
CREATE TABLE link_revocations (
    user  TEXT PRIMARY KEY, -- '' is everyone
    count INTEGER NOT NULL
) WITHOUT ROWID;
