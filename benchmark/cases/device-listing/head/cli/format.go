package cli

import (
	"strings"
	"time"
)

func row(cells ...string) string {
	return strings.Join(cells, "\t") + "\n"
}

func timestamp(t time.Time) string {
	return t.UTC().Format(time.RFC3339)
}
