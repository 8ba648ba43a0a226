package server

import "example.com/service/settings"

const defaultAddress = "localhost:8080"

func ListenAddress(store settings.Store) (string, error) {
	address, err := store.Get("listen")
	if err == settings.ErrNotFound {
		return defaultAddress, nil
	}
	return address, err
}
