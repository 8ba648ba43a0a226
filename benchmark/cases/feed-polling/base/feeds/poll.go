package feeds

import (
	"context"
	"log"
	"net/http"
	"time"
)

// Poll fetches every feed once a minute until ctx ends.
func Poll(ctx context.Context, client *http.Client, urls []string, deliver func(Feed)) {
	ticker := time.NewTicker(time.Minute)
	defer ticker.Stop()
	for {
		for _, url := range urls {
			feed, err := Fetch(ctx, client, url)
			if err != nil {
				log.Printf("fetch %s: %v", url, err)
				continue
			}
			deliver(feed)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}
