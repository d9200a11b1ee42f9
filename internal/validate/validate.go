// Package validate checks the values of settings. Its errors carry the key, so that a decoder can add the key's position in a file.
package validate

import (
	"fmt"
	"slices"

	"xilab/internal/suggest"
)

// FieldError reports an invalid value of a setting.
type FieldError struct {
	Key   string
	Value any
	Err   error
}

func (e *FieldError) Error() string { return e.Err.Error() }
func (e *FieldError) Unwrap() error { return e.Err }

// Errorf returns a FieldError with the message "KEY is VALUE" followed by the formatted text, which starts with its own separator.
func Errorf(key string, value any, format string, args ...any) error {
	return &FieldError{key, value, fmt.Errorf("%s is %v%w", key, value, fmt.Errorf(format, args...))}
}

// Range returns a FieldError unless minimum ≤ value ≤ maximum. NaN is out of every range.
func Range[T ~int | ~int64 | ~float64](key string, value, minimum, maximum T) error {
	if value >= minimum && value <= maximum {
		return nil
	}
	return Errorf(key, value, "; it must be from %v to %v", minimum, maximum)
}

// OneOf returns a FieldError, which lists the choices and suggests the nearest, unless value is one of them.
func OneOf(key, value string, choices ...string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return &FieldError{key, value, suggest.NewUnknownError(key, value, choices)}
}
