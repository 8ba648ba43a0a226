package settings

import "errors"

var ErrNotFound = errors.New("setting not found")

type Store map[string]string

func (s Store) Get(key string) (string, error) {
	value, ok := s[key]
	if !ok {
		return "", ErrNotFound
	}
	return value, nil
}
