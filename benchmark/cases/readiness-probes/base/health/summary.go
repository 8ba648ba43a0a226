package health

// Failing names the probes that did not pass.
func Failing(results []Result) []string {
	var names []string
	for _, result := range results {
		if result.Err != nil {
			names = append(names, result.Name)
		}
	}
	return names
}
