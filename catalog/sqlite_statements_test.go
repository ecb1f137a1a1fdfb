package catalog

import (
	"database/sql"
	"errors"
	"fmt"
	"testing"
)

func TestPreparedStatementsSurviveErrorsAndACrowdOfOthers(t *testing.T) {
	c, err := Open(t.Context(), engines["sqlite"](t))
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	const rows = `SELECT 1 UNION ALL SELECT 2`
	err = c.Update(t.Context(), "", func(tx *Tx) error {
		nested := tx.each(t.Context(), func(*sql.Rows) error {
			_, err := tx.number(t.Context(), rows)
			return errors.Join(err, errors.New("stop"))
		}, rows)
		if !errors.Is(nested, errRowsOpen) {
			t.Errorf("a query within another gave %v", nested)
		}
		for n := range int64(4 * maxStatements) {
			added := n % (2 * maxStatements)
			if sum, err := tx.number(t.Context(), fmt.Sprintf(`SELECT ? + %d`, added), n); err != nil || sum != n+added {
				t.Errorf("%d + %d is %d (%v)", n, added, sum, err)
			}
			if last, err := tx.number(t.Context(), rows); err != nil || last != 2 {
				t.Errorf("the last row is %d (%v)", last, err)
			}
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}
