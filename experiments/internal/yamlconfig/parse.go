package yamlconfig

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

// Limits on one file.
const (
	MaxBytes = 1 << 20
	MaxNodes = 200_000 // after aliases are expanded
	MaxDepth = 32
)

// Parse reads one YAML document. Only the File and Dir of origin are used.
func Parse(r io.Reader, origin Position) (*Node, error) {
	return (&converter{origin: origin, hasLineNumbers: true}).parse(r)
}

// Format returns the node as a YAML document.
func Format(n *Node) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(n), encoder.Close())
	return text.Bytes(), err
}

type converter struct {
	origin         Position
	hasLineNumbers bool // false if the text is not from a file; every value then has the position origin
	nodeCount      int
}

func (c *converter) parse(r io.Reader) (*Node, error) {
	text, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxBytes {
		return nil, c.origin.Errorf("the file is larger than the limit of %d bytes", MaxBytes)
	}
	var root *Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, c.newSyntaxError(err, text)
		}
		n, err := c.convert(document.Content[0], 0)
		switch {
		case err != nil:
			return nil, err
		case n.IsNull(): // a stray "---"
		case root != nil:
			return nil, n.Errorf("a second document starts here; a file holds one")
		default:
			root = n
		}
	}
	if root == nil {
		return nil, c.origin.Errorf("nothing is written here")
	}
	return root, nil
}

var syntaxErrorPattern = regexp.MustCompile(`^line (\d+): (.*)`)

func (c *converter) newSyntaxError(err error, text []byte) error {
	position, cause := c.origin, strings.TrimPrefix(err.Error(), "yaml: ")
	if m := syntaxErrorPattern.FindStringSubmatch(cause); m != nil {
		if cause = m[2]; c.hasLineNumbers {
			position.File += ":" + m[1]
		}
	}
	switch before, _, hasNoBreakSpace := bytes.Cut(text, []byte("\u00a0")); {
	case strings.Contains(cause, "exceeded max depth"): // the parser's own limit, which is far above MaxDepth
		return position.Errorf("values are nested deeper than the limit of %d", MaxDepth)
	case strings.Contains(cause, "UTF-8"):
		cause += "; save the file as UTF-8"
	case hasNoBreakSpace:
		cause += fmt.Sprintf("; line %d has a no-break space, as text from a web page may; type a plain one", 1+bytes.Count(before, []byte("\n")))
	case strings.Contains(cause, "cannot start any token"):
		cause += "; indent with spaces, not tabs, and quote text that starts with a symbol"
	case strings.Contains(cause, "mapping values are not allowed"):
		cause += `; check the indentation, and quote text that contains ": "`
	}
	return position.Errorf("not valid YAML: %s", cause)
}

func (c *converter) convert(y *yaml.Node, depth int) (*Node, error) {
	n := &Node{Position: c.origin, flow: y.Style&yaml.FlowStyle != 0}
	if c.hasLineNumbers {
		n.Line, n.Column = y.Line, y.Column
	}
	if c.nodeCount++; c.nodeCount > MaxNodes {
		return nil, n.Errorf("with its aliases expanded, the file has more than the limit of %d values", MaxNodes)
	}
	if depth > MaxDepth {
		return nil, n.Errorf("values are nested deeper than the limit of %d", MaxDepth)
	}
	if y.Style&yaml.TaggedStyle != 0 {
		return nil, n.Errorf("tags such as %s are not supported", y.Tag)
	}
	if y.Kind == yaml.AliasNode {
		return c.convert(y.Alias, depth)
	}
	children := make([]*Node, len(y.Content))
	for i, child := range y.Content {
		var err error
		if children[i], err = c.convert(child, depth+1); err != nil {
			return nil, err
		}
	}
	switch y.Kind {
	case yaml.SequenceNode:
		n.Kind, n.Items = List, children
	case yaml.MappingNode:
		n.Kind = Map
		return n, n.addEntries(children)
	default:
		n.Text, n.quoted, n.singleQuoted = y.Value, y.Style != 0, y.Style == yaml.SingleQuotedStyle
	}
	return n, nil
}

// addEntries fills the map n from alternating keys and values. YAML's merge key, <<, holds a map or a list of maps that supply the keys
// that n lacks.
func (n *Node) addEntries(children []*Node) error {
	seen := map[string]*Node{}
	var merged []*Node
	for i := 0; i < len(children); i += 2 {
		key, value := children[i], children[i+1]
		if key.Kind != Scalar {
			return key.Errorf("a key must be a word, not %s", key.Describe())
		}
		if first, ok := seen[key.Text]; ok {
			return key.Errorf("key %q is given twice; it is also at %s", key.Text, first.Position)
		}
		switch seen[key.Text] = key; {
		case key.Text != "<<" || key.quoted:
			n.Entries = append(n.Entries, Entry{key, value})
		case value.Kind == List:
			merged = value.Items
		default:
			merged = []*Node{value}
		}
	}
	for _, other := range merged {
		if other.Kind != Map {
			return other.Errorf("<< takes a map or a list of maps, not %s", other.Describe())
		}
		for _, e := range other.Entries {
			if seen[e.Key.Text] == nil {
				seen[e.Key.Text], n.Entries = e.Key, append(n.Entries, e)
			}
		}
	}
	return nil
}
