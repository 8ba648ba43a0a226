package feeds

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// ErrGone means that the publisher has removed the feed for good.
var ErrGone = errors.New("feed is gone")

type Feed struct {
	Titles []string `xml:"channel>item>title"`
}

func Fetch(ctx context.Context, client *http.Client, url string) (Feed, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return Feed{}, err
	}
	resp, err := client.Do(req)
	if err != nil {
		return Feed{}, err
	}
	if resp.StatusCode == http.StatusGone {
		return Feed{}, ErrGone
	}
	if resp.StatusCode != http.StatusOK {
		return Feed{}, fmt.Errorf("unexpected status %s", resp.Status)
	}
	defer resp.Body.Close()

	var feed Feed
	err = xml.NewDecoder(io.LimitReader(resp.Body, 4<<20)).Decode(&feed)
	return feed, err
}
