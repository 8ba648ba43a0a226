package metrics

import (
	"fmt"
	"net/http"
)

// Count wraps the handler of one route.
func Count(c *Counters, route string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.Add(route)
		next.ServeHTTP(w, r)
	})
}

// Report serves the counters as text.
func Report(c *Counters) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		total := 0
		for route, count := range c.Snapshot() {
			fmt.Fprintf(w, "requests{route=%q} %d\n", route, count)
			total += count
		}
		fmt.Fprintf(w, "requests_all %d\n", total)
	})
}
