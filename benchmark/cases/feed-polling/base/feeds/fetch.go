package feeds

import (
	"context"
	"encoding/xml"
	"io"
	"net/http"
)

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
	defer resp.Body.Close()

	var feed Feed
	err = xml.NewDecoder(io.LimitReader(resp.Body, 4<<20)).Decode(&feed)
	return feed, err
}
