package presence

import "time"

const idleAfter = 5 * time.Minute

func (r *Room) dropIdle(now time.Time) {
	for member, seen := range r.lastSeen {
		if now.Sub(seen) > idleAfter {
			delete(r.lastSeen, member)
		}
	}
}
