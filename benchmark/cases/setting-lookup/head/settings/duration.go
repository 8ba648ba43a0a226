package settings

import (
	"fmt"
	"time"
)

func (s Store) Duration(key string) (time.Duration, error) {
	text, err := s.Get(key)
	if err != nil {
		return 0, err
	}
	d, err := time.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", key, err)
	}
	return d, nil
}
