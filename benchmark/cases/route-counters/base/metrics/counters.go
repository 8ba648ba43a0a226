package metrics

import (
	"maps"
	"sync"
)

// Counters counts requests by route.
type Counters struct {
	mu     sync.Mutex
	counts map[string]int
}

func NewCounters() *Counters {
	return &Counters{counts: map[string]int{}}
}

func (c *Counters) Add(route string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts[route]++
}

func (c *Counters) Snapshot() map[string]int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.counts)
}
