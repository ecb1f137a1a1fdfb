-- Times are microseconds since 1970. A row's doc is its Go value as JSON; the
-- other columns repeat what queries need.

CREATE TABLE matches (
    ref          {{serial}},
    key          {{text}} NOT NULL UNIQUE,
    id           {{text}} NOT NULL UNIQUE,
    server_id    {{text}} NOT NULL,
    state        {{text}} NOT NULL,
    start_time   BIGINT NOT NULL,
    end_time     BIGINT NOT NULL,
    wanted_until BIGINT NOT NULL,
    doc          TEXT NOT NULL
);
CREATE INDEX matches_by_time ON matches (start_time, key, state, server_id);
CREATE INDEX matches_by_server ON matches (server_id, start_time, key, state);
CREATE INDEX matches_by_state ON matches (state, start_time, key, server_id);
CREATE INDEX matches_by_end ON matches (end_time);
CREATE INDEX matches_wanted ON matches (server_id, wanted_until);

-- What a match can be found by: its maps, labels, players and files' hashes.
CREATE TABLE terms (
    ref        BIGINT NOT NULL,
    kind       {{text}} NOT NULL,
    term       {{text}} NOT NULL,
    start_time BIGINT NOT NULL,
    PRIMARY KEY (ref, kind, term)
) {{clustered}};
CREATE INDEX terms_by_term ON terms (kind, term, start_time, ref);

-- Each player's name once, so that a search for a part of one reads little.
CREATE TABLE names (
    name {{text}} PRIMARY KEY
) {{clustered}};

CREATE TABLE logs (
    server_id {{text}} NOT NULL,
    run_id    {{text}} NOT NULL,
    finished  INTEGER NOT NULL,
    seen_time BIGINT NOT NULL,
    doc       TEXT NOT NULL,
    PRIMARY KEY (server_id, run_id)
);
CREATE INDEX logs_by_state ON logs (finished, server_id);

CREATE TABLE servers (
    id  {{text}} PRIMARY KEY,
    doc TEXT NOT NULL
);

CREATE TABLE nodes (
    id        {{text}} PRIMARY KEY,
    seen_time BIGINT NOT NULL,
    doc       TEXT NOT NULL
);

CREATE TABLE events (
    id   {{serial}},
    time BIGINT NOT NULL,
    doc  TEXT NOT NULL
);

-- Events that a webhook has yet to take.
CREATE TABLE deliveries (
    queue     {{text}} NOT NULL,
    match_key {{text}} NOT NULL,
    event     BIGINT NOT NULL,
    doc       TEXT NOT NULL,
    PRIMARY KEY (queue, match_key, event)
);

CREATE TABLE jobs (
    kind       {{text}} NOT NULL,
    key        {{text}} NOT NULL,
    queue_time BIGINT NOT NULL,
    due_time   BIGINT NOT NULL,
    attempts   INTEGER NOT NULL DEFAULT 0,
    generation BIGINT NOT NULL DEFAULT 0,
    owner      {{text}} NOT NULL DEFAULT '',
    lease_end  BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (kind, key)
);
CREATE INDEX jobs_by_due_time ON jobs (kind, due_time);

CREATE TABLE tokens (
    id   {{text}} PRIMARY KEY,
    hash {{text}} NOT NULL UNIQUE,
    doc  TEXT NOT NULL
);

CREATE TABLE settings (
    name  {{text}} PRIMARY KEY,
    value TEXT NOT NULL
);
