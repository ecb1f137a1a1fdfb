
-- The notices of the last minutes, which the nodes on PostgreSQL poll for. txid
-- is the transaction that sent one.
CREATE TABLE notices (
    txid    BIGINT NOT NULL,
    time    BIGINT NOT NULL,
    payload TEXT NOT NULL
);
CREATE INDEX notices_by_txid ON notices (txid);

-- A deleted match's events and deliveries are found by its key, to take its
-- players out of them. An event with an empty key is one that an earlier release
-- wrote, and forget.go gives it its key.
ALTER TABLE events ADD COLUMN match_key {{text}} NOT NULL DEFAULT '';
CREATE INDEX events_by_match ON events (match_key);
CREATE INDEX deliveries_by_match ON deliveries (match_key);
DELETE FROM names WHERE NOT EXISTS (SELECT 1 FROM terms WHERE kind = 'p' AND term = names.name);
