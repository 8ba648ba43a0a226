package settings

import "time"

func (s Store) Duration(key string) (time.Duration, error) {
	text, err := s.Get(key)
	if err != nil {
		return 0, err
	}
	return time.ParseDuration(text)
}
