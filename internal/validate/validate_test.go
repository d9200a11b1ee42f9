package validate

import (
	"errors"
	"math"
	"testing"

	"xilab/internal/must"
)

func TestErrorsNameKeyAndValue(t *testing.T) {
	must.Succeed(t, errors.Join(Range("size", 1, 1, 9), Range("size", 9, 1, 9), OneOf("init", "fast", "paper", "fast")))
	must.Fail(t, Range("size", 10, 1, 9), "size is 10; it must be from 1 to 9")
	must.Fail(t, Range("rate", math.NaN(), 0, 1), "rate is NaN")
	err := OneOf("init", "fats", "paper", "fast")
	must.Fail(t, err, "init", "fats", "fast")
	if field, ok := errors.AsType[*FieldError](err); !ok || field.Key != "init" || field.Value != "fats" {
		t.Errorf("got %#v, expected a FieldError for init", err)
	}
}
