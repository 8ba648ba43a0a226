package health

import (
	"context"
	"sync"
	"time"
)

const probeTimeout = 2 * time.Second

// Run returns one result for each probe, in the probes' order.
func Run(ctx context.Context, probes []Probe) []Result {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()

	results := make([]Result, len(probes))
	var wg sync.WaitGroup
	for i, probe := range probes {
		wg.Add(1)
		go func() {
			defer wg.Done()
			results[i] = Result{Name: probe.Name, Err: probe.Check(ctx)}
		}()
	}
	wg.Wait()
	return results
}
