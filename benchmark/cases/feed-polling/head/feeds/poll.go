package feeds

import (
	"context"
	"errors"
	"log"
	"net/http"
	"time"
)

// Poll fetches every feed once a minute until ctx ends.
func Poll(ctx context.Context, client *http.Client, urls []string, deliver func(Feed)) {
	ticker := time.NewTicker(time.Minute)
	defer ticker.Stop()
	gone := map[string]bool{}
	for {
		for _, url := range urls {
			if gone[url] {
				continue
			}
			feed, err := Fetch(ctx, client, url)
			if err != nil {
				gone[url] = errors.Is(err, ErrGone)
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
