package health

import (
	"context"
	"time"
)

const probeTimeout = 2 * time.Second

// Run returns one result for each probe, in the probes' order.
func Run(ctx context.Context, probes []Probe) []Result {
	results := make([]Result, len(probes))
	for i, probe := range probes {
		probeCtx, cancel := context.WithTimeout(ctx, probeTimeout)
		results[i] = Result{Name: probe.Name, Err: probe.Check(probeCtx)}
		cancel()
	}
	return results
}
