package points

import (
	"context"
	"database/sql"
)

// Transfer moves points between two existing members.
func Transfer(ctx context.Context, db *sql.DB, from, to int64, points uint32) error {
	return inTransaction(ctx, db, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, "UPDATE members SET points = points - ? WHERE id = ?", points, from)
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, "UPDATE members SET points = points + ? WHERE id = ?", points, to)
		return err
	})
}
