package metrics

import (
	"maps"
	"sync"
)

// Counters counts requests by route.
type Counters struct {
	mu     sync.RWMutex
	counts map[string]int
}

func NewCounters() *Counters {
	return &Counters{counts: map[string]int{}}
}

func (c *Counters) Add(route string) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	c.counts[route]++
}

func (c *Counters) Snapshot() map[string]int {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return maps.Clone(c.counts)
}
