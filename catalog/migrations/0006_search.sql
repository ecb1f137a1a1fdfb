-- A match can also be found by a part of its id or of its server's, in any letter
-- case. lower knows only ASCII, so upgrade.go redoes the other names.
INSERT INTO terms (ref, kind, term, start_time) SELECT ref, 'i', lower(id), start_time FROM matches WHERE 1 = 1 ON CONFLICT DO NOTHING;
INSERT INTO terms (ref, kind, term, start_time) SELECT ref, 's', lower(server_id), start_time FROM matches WHERE 1 = 1 ON CONFLICT DO NOTHING;
