package rocprof

import (
	"testing"

	"pgregory.net/rapid"
)

func TestDigits(t *testing.T) {
	var d digits
	check := func(t rapid.TB, n int64) {
		if got, want := d.append(nil, n), appendKnown(nil, n); string(got) != string(want) {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	for half := range int64(10_000) {
		check(t, half)
		check(t, 100_000_000+half*10_001)
	}
	rapid.Check(t, func(t *rapid.T) { check(t, rapid.Int64().Draw(t, "n")) })
}
