package health

import "context"

// Probe checks one dependency. Check returns when ctx ends, and is safe for concurrent use.
type Probe struct {
	Name  string
	Check func(ctx context.Context) error
}

type Result struct {
	Name string
	Err  error
}
