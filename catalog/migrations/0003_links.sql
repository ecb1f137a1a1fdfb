-- Links that open one match with no token.
CREATE TABLE links (
    id        {{text}} PRIMARY KEY,
    match_key {{text}} NOT NULL,
    revoked   INTEGER NOT NULL,
    doc       TEXT NOT NULL
);
CREATE INDEX links_by_match ON links (match_key);
CREATE INDEX links_revoked ON links (revoked, id);
