
-- The notices of the last minutes, which the nodes on PostgreSQL poll for. txid
-- is the transaction that sent one.
CREATE TABLE notices (
    txid    BIGINT NOT NULL,
    time    BIGINT NOT NULL,
    payload TEXT NOT NULL
);
CREATE INDEX notices_by_txid ON notices (txid);
