package suggest

import "testing"

func TestUnknown(t *testing.T) {
	choices := []string{"abcds", "cubes", "house"}
	for name, want := range map[string]string{
		"cube":   `unknown world "cube"; did you mean "cubes"?`,
		"ABCDs":  `unknown world "ABCDs"; did you mean "abcds"?`,
		"huose":  `unknown world "huose"; did you mean "house"?`,
		"garden": `unknown world "garden"; choose from abcds, cubes, house`,
	} {
		if got := Unknown("world", name, choices).Error(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
