package cli

import (
	"strings"

	"example.com/fleet/devices"
)

// List is the output of `fleet list`.
func List(fleet []devices.Device) string {
	var out strings.Builder
	out.WriteString(row("SERIAL", "SITE"))
	for _, d := range fleet {
		out.WriteString(row(d.Serial, d.Site))
	}
	return out.String()
}
