package table

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSharesReadAsOneTable(t *testing.T) {
	const rows = 3 * shareRows
	lines, want := []string{"omega;re;sample"}, columns{}
	for i := range rows {
		lines = append(lines, fmt.Sprintf("%d;1.5;run %d", i, (rows-i)/100))
		want["omega"], want["sample"] = append(want["omega"], float64(i)), append(want["sample"], float64(rows/100-(rows-i)/100))
	}
	read := func(changes map[int]string) (*Table, error) {
		lines := slices.Clone(lines)
		for n, text := range changes {
			lines[n-1] = text
		}
		return Read(strings.NewReader(strings.Join(lines, "\n")), Spec{Columns: append(slices.Clone(spectrum.Columns), Sample)})
	}

	tab, err := read(map[int]string{rows + 1: fmt.Sprint(rows-1, ";1.500+2i;run 0")})
	if err != nil {
		t.Fatal(err)
	}
	want["re"], want["im"] = slices.Repeat([]float64{1.5}, rows), append(make([]float64, rows-1), 2)
	if diff := cmp.Diff(want, values(tab)); diff != "" || tab.Steps("re")[0] != 0.001 {
		t.Errorf("the step is %v, want that of the last row; %s", tab.Steps("re")[0], diff)
	}
	for want, changes := range map[string]map[int]string{
		"line 300: column re":         {300: "1;x;a", 700: "1;y;a"},
		`line 700: "1,5" has a comma`: {700: "1;1,5;a"},
	} {
		if _, err := read(changes); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got the error %v, want %s", err, want)
		}
	}
}
