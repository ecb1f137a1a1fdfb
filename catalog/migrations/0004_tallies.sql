-- What each final match adds to totals, in the form of tally_format.go. It only
-- saves reading the match, so a row may be missing. time is that of its last news.
CREATE TABLE tallies (
    ref   BIGINT PRIMARY KEY,
    time  BIGINT NOT NULL,
    tally {{bytes}} NOT NULL
);
