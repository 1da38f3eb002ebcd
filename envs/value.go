package envs

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A valueType is one of the four types of a field's value, in the order in which they sort.
type valueType int

const (
	nullType valueType = iota
	boolType
	intType
	stringType
	invalidType
)

func (t valueType) String() string {
	return [...]string{"null", "a boolean", "an integer", "a string", "of another type"}[t]
}

func typeOf(value any) valueType {
	switch value.(type) {
	case nil:
		return nullType
	case bool:
		return boolType
	case int:
		return intType
	case string:
		return stringType
	}
	return invalidType
}

// parseValue turns one valid JSON value into a field's value. Its errors continue the field's name.
func parseValue(raw jsontext.Value) (any, error) {
	switch kind := raw.Kind(); kind {
	case 'n':
		return nil, nil
	case 't', 'f':
		return kind == 't', nil
	case '"':
		return string(unquote(raw)), nil
	case '0':
		return parseInteger(string(raw))
	default:
		return nil, fmt.Errorf("is %s, but a value is a string, a boolean, an integer or null", kindName(kind))
	}
}

// parseInteger also takes 3.0, which is how data frames write the integers of a column that has gaps.
func parseInteger(number string) (any, error) {
	if n, err := strconv.Atoi(number); err == nil {
		return n, nil
	}
	f, _ := strconv.ParseFloat(number, 64) // out of range gives an infinity
	switch {
	case math.Abs(f) >= 1<<53:
		return nil, fmt.Errorf("is %.40s, which is too large; write it as a string", number)
	case f != math.Trunc(f):
		return nil, realNumberError(number)
	}
	return int(f), nil
}

func realNumberError(number string) error {
	return fmt.Errorf(`is the real number %.40s; bin it into a few integers or names, such as "low" and "high"`, number)
}

// invalidValueError is for a value that a Go caller put in a state. It continues the field's name.
func invalidValueError(value any) error {
	if f, ok := value.(float64); ok && f != math.Trunc(f) {
		return realNumberError(fmt.Sprint(f))
	}
	return fmt.Errorf("has the Go type %T, but a value is a string, a bool, an int or nil", value)
}

// showValue writes a value for a message.
func showValue(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return fmt.Sprintf("%.60q", value)
	}
	return fmt.Sprint(value)
}

// fieldName names one entity's field in a message.
func fieldName(entity, field string) string {
	return fmt.Sprintf("%.80q", entity+"."+field)
}

func compareValues(a, b any) int {
	if order := cmp.Compare(typeOf(a), typeOf(b)); order != 0 {
		return order
	}
	switch a := a.(type) {
	case int:
		return cmp.Compare(a, b.(int))
	case string:
		return compareNames(a, b.(string))
	}
	return cmp.Compare(showValue(a), showValue(b))
}

const digits = "0123456789"

// compareNames orders runs of digits by their number, so that object2 comes before object10.
func compareNames(a, b string) int {
	x, y := a, b
	for x != "" && y != "" {
		m, restX := cutNumber(x)
		n, restY := cutNumber(y)
		order := cmp.Or(cmp.Compare(len(m), len(n)), cmp.Compare(m, n))
		if restX == x || restY == y {
			order, restX, restY = cmp.Compare(x[0], y[0]), x[1:], y[1:]
		}
		if order != 0 {
			return order
		}
		x, y = restX, restY
	}
	return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(a, b))
}

// cutNumber splits off the digits that s begins with, less their leading zeros.
func cutNumber(s string) (number, rest string) {
	rest = strings.TrimLeft(s, digits)
	return strings.TrimLeft(s[:len(s)-len(rest)], "0"), rest
}
