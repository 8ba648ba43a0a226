package presence

import (
	"sync"
	"time"
)

// Room tracks who is present. It holds at most a few dozen members.
type Room struct {
	mu       sync.Mutex
	lastSeen map[string]time.Time
}

func NewRoom() *Room {
	return &Room{lastSeen: map[string]time.Time{}}
}

func (r *Room) Leave(member string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.lastSeen, member)
}

// Heartbeat marks a member as present and returns how many are.
// Clients call it every 30 seconds.
func (r *Room) Heartbeat(member string, now time.Time) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastSeen[member] = now
	r.dropIdle(now)
	return len(r.lastSeen)
}
