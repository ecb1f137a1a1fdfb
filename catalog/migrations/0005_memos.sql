-- What a queue's worker remembers about a match, or with an empty key about itself.
CREATE TABLE memos (
    queue     {{text}} NOT NULL,
    match_key {{text}} NOT NULL,
    doc       TEXT NOT NULL,
    PRIMARY KEY (queue, match_key)
);
