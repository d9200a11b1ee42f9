package yamlconfig

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"

	"xilab/internal/validate"
)

// subjectPatterns extract the subject of an error that has no key: the first quoted word, as in
// `unknown measure "distanse"`, or else the first word, as in "kernel is 4".
var subjectPatterns = []*regexp.Regexp{regexp.MustCompile(`"([^"]+)"`), regexp.MustCompile(`^(\w+)`)}

// WrapWithPosition prefixes err with the position within n that it refers to: that of a validate.FieldError's key,
// or else of the subject of the message, or else of n itself.
func (n *Node) WrapWithPosition(err error) error {
	if err == nil {
		return nil
	}
	if fieldErr, ok := errors.AsType[*validate.FieldError](err); ok {
		if found := n.findField(fieldErr); found != nil {
			return found.Wrap(err)
		}
	}
	for _, pattern := range subjectPatterns {
		if match := pattern.FindStringSubmatch(err.Error()); match != nil {
			if found := n.findText(match[1]); found != nil {
				return found.Wrap(err)
			}
		}
	}
	return n.Wrap(err)
}

// findField returns the node to report for err, or nil. Among the entries with its key, it prefers the shallowest
// that contains its value. For a string value, it returns the scalar itself, which may be one item of a list.
func (n *Node) findField(err *validate.FieldError) (first *Node) {
	for queue := []*Node{n}; len(queue) > 0; queue = queue[1:] {
		queue = append(queue, queue[0].Items...)
		for _, e := range queue[0].Entries {
			queue = append(queue, e.Value)
			if e.Key.Text != err.Key {
				continue
			}
			if value := e.Value.findText(fmt.Sprint(err.Value)); value != nil {
				if _, isString := err.Value.(string); isString {
					return value
				}
				return e.getReportedNode()
			}
			first = cmp.Or(first, e.getReportedNode())
		}
	}
	return first
}

// findText returns the shallowest scalar or key that equals text, or nil.
func (n *Node) findText(text string) *Node {
	for queue := []*Node{n}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if next.Kind == Scalar && next.Text == text {
			return next
		}
		queue = append(queue, next.Items...)
		for _, e := range next.Entries {
			if e.Key.Text == text {
				return e.getReportedNode()
			}
			queue = append(queue, e.Value)
		}
	}
	return nil
}

// getReportedNode returns the key, or the value if it has another source, such as the command line.
func (e Entry) getReportedNode() *Node {
	if e.Value.File != e.Key.File {
		return e.Value
	}
	return e.Key
}
