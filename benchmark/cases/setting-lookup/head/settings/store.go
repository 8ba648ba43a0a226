package settings

import (
	"errors"
	"fmt"
)

var ErrNotFound = errors.New("setting not found")

type Store map[string]string

func (s Store) Get(key string) (string, error) {
	value, ok := s[key]
	if !ok {
		return "", fmt.Errorf("%s: %w", key, ErrNotFound)
	}
	return value, nil
}
