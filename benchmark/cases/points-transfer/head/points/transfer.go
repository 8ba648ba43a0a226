package points

import (
	"context"
	"database/sql"
)

type statement struct {
	query string
	args  []any
}

// Transfer moves points between two existing members.
func Transfer(ctx context.Context, db *sql.DB, from, to int64, points uint32) error {
	statements := []statement{
		{"UPDATE members SET points = points - ? WHERE id = ?", []any{points, from}},
		{"UPDATE members SET points = points + ? WHERE id = ?", []any{points, to}},
		{"INSERT INTO transfers (sender, recipient, points) VALUES (?, ?, ?)", []any{from, to, points}},
	}
	return inTransaction(ctx, db, func(tx *sql.Tx) error {
		var err error
		for _, s := range statements {
			if _, err := tx.ExecContext(ctx, s.query, s.args...); err != nil {
				break
			}
		}
		return err
	})
}
