package settings_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pfx-mod/pfx/internal/testing/must"
	"github.com/pfx-mod/pfx/internal/tomlfile"
	"github.com/pfx-mod/pfx/runtime/internal/settings"
)

// declare reads one setting, whose lines are separated by semicolons.
func declare(lines string) (settings.List, error) {
	return settings.Declared(must.Get(tomlfile.Parse([]byte("[settings.x]\n" + strings.ReplaceAll(lines, ";", "\n")))))
}

func TestDeclarations(t *testing.T) {
	for lines, want := range map[string]string{
		"default = true":                           "boolean true x",
		"default = 3; label = 'Lives'":             "integer 3 Lives",
		"default = 2.0; min = 1; max = 10":         "number 2 x",
		"default = 1; max = 2.5":                   "number 1 x",
		"default = 1; type = 'number'":             "number 1 x",
		"default = 1e21":                           "number 1000000000000000000000 x",
		"default = 'b'; choices = ['a', 'b']":      "choice b x",
		`default = 'hi'; label = "\u001b[2JClear"`: `text hi \x1b[2JClear`,

		"default = '2.5'; min = 1; max = 10":  "the quotes make the default `2.5` text",
		"default = 'True'":                    "remove them",
		"default = '007'; type = 'text'":      "text 007",
		"label = 'Lives'":                     "`default` is missing",
		"default = [1]":                       "must be true, false, a number or text",
		"defalt = 1":                          "did you mean `default`",
		"default = 1; type = 'interger'":      "did you mean `integer`",
		"default = '1'; type = 'integer'":     "those of the type `text`",
		"default = 0; min = 1":                "less than the least allowed, 1",
		"default = 5; min = 9; max = 1":       "the default is not allowed",
		"default = 1; min = '0'":              "with no quotes",
		"default = nan":                       "not a number",
		"default = true; max = 1":             "means nothing for the type `boolean`",
		"default = 'c'; choices = ['a', 'b']": "not one of the choices",
		"default = 1; choices = ['a']":        "the default must be text",
		"default = 'a'; choices = 'a'":        "must be a list",
		"default = ''; max = 5000":            "at most 1024 characters",
	} {
		list, err := declare(lines)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(list[0].Type, " ", list[0].Value, " ", list[0].Label)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", lines, got, want)
		}
	}
}

func TestValues(t *testing.T) {
	for _, c := range []struct{ lines, value, want string }{
		{"default = true", " FALSE ", "false"},
		{"default = true", "maybe", "`maybe` is not `true` or `false`"},
		{"default = 1", "+7.0", "7"},
		{"default = 1", "9223372036854775808", "`9223372036854775808` is not a whole number"},
		{"default = 1.0", "2.50", "2.5"},
		{"default = 1.0", "-0", "0"},
		{"default = 1.0", "inf", "`inf` is not a number, such as 2.5"},
		{"default = 'tr\u00e8s'; choices = ['tr\u00e8s']", "tre\u0300s", "tr\u00e8s"},
		{"default = ''; max = 2", "éé", "éé"},
		{"default = ''; max = 2", "ééé", "the text's length, 3, is more than the most allowed, 2"},
		{"default = ''", "a\nb", "the text must be one line, with no control characters"},
		{"default = ''", "\xff", "the text must be one line, with no control characters"},
	} {
		got, err := must.Get(declare(c.lines))[0].Parse(c.value)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: %q gave %q, want %q", c.lines, c.value, got, c.want)
		}
	}
}
