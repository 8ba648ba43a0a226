package cli

import "strings"

func row(cells ...string) string {
	return strings.Join(cells, "\t") + "\n"
}
