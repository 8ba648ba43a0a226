package devices

import "time"

type CheckIn struct {
	At       time.Time
	Firmware string
}

type Device struct {
	Serial      string
	Site        string
	LastCheckIn *CheckIn
}

// Enrol registers a device before it is shipped to its site.
func Enrol(fleet []Device, serial, site string) []Device {
	return append(fleet, Device{Serial: serial, Site: site})
}

func (d *Device) Report(firmware string, now time.Time) {
	d.LastCheckIn = &CheckIn{At: now, Firmware: firmware}
}
