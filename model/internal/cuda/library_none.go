//go:build !(linux || windows) || !(amd64 || arm64) || nocuda

package cuda

import "errors"

const driverName, compilerName, builtinsName, searchPath = "", "%d", "%d", ""

var errNoLoader = errors.New("this build cannot load it; that requires Linux or Windows, and no nocuda tag")

func openLibrary(string) (uintptr, error) { return 0, errNoLoader }

func bindFunction(any, uintptr, string) error { return errNoLoader }
