package table

import "testing"

func TestStackMatchesNamesCaseInsensitively(t *testing.T) {
	actual, err := Stack("all", mustRead(t, "rt,id\n1,a\n"), mustRead(t, "ID,RT\nb,2\n"), mustRead(t, "RT,rt\n30,3\n"), mustRead(t, "RT,x\n40,y\n"))
	if expected := "rt,id,RT,x\n1,a,,\n2,b,,\n3,,30,\n,,40,y\n"; err != nil || string(actual.CSV()) != expected {
		t.Errorf("got %v and\n%s", err, actual.CSV())
	}
}
