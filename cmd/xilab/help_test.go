package main

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

var (
	exampleLine   = regexp.MustCompile(`(?m)^\txilab (.*?)( >>? \S+)?$`)
	shellArgument = regexp.MustCompile(`'[^']*'|\S+`)
)

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for _, command := range newParser(context.Background()).Model.Children {
		examples := exampleLine.FindAllStringSubmatch(command.Detail, -1)
		if len(examples) == 0 && !command.Hidden {
			t.Errorf("the help of %s has no example", command.Name)
		}
		for _, example := range examples {
			arguments := shellArgument.FindAllString(example[1], -1)
			for i, argument := range arguments {
				arguments[i] = strings.Trim(argument, "'")
			}
			if traced, _ := kong.Trace(newParser(context.Background()), arguments); traced.Error != nil {
				t.Errorf("xilab %s: %v", example[1], traced.Error)
			}
		}
	}
}
