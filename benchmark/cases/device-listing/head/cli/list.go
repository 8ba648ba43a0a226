package cli

import (
	"strings"

	"example.com/fleet/devices"
)

// List is the output of `fleet list`.
func List(fleet []devices.Device) string {
	var out strings.Builder
	out.WriteString(row("SERIAL", "SITE", "LAST SEEN", "FIRMWARE"))
	for _, d := range fleet {
		last := d.LastCheckIn
		out.WriteString(row(d.Serial, d.Site, timestamp(last.At), last.Firmware))
	}
	return out.String()
}
