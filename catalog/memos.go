package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
)

// Memo reads what a queue's worker has noted about a match, or for an empty key about itself. It leaves into
// alone if there is nothing. A memo is pruned once its match is gone.
func (q Queries) Memo(ctx context.Context, queue, matchKey string, into any) error {
	return q.each(ctx, func(r *sql.Rows) error {
		var text sql.RawBytes
		if err := r.Scan(&text); err != nil {
			return err
		}
		return json.Unmarshal(text, into)
	}, `SELECT doc FROM memos WHERE queue = ? AND match_key = ?`, queue, matchKey)
}

// PutMemo adds or replaces a memo.
func (tx *Tx) PutMemo(ctx context.Context, queue, matchKey string, value any) error {
	_, err := tx.put(ctx, value, `INSERT INTO memos (doc, queue, match_key) VALUES (?, ?, ?)
		ON CONFLICT (queue, match_key) DO UPDATE SET doc = excluded.doc`, queue, matchKey)
	return err
}
