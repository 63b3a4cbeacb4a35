-- Who ran or waited on which nodes, for a broadcast while Slurm is down. bot/alert/node_users.c has the form.
CREATE TABLE node_users (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    json TEXT NOT NULL,
    time INTEGER NOT NULL
);
