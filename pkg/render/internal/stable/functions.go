package stable

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
)

// The template functions whose results vary, by what they cost to call.
var (
	cheapFunctions = []string{"randAlphaNum", "randAlpha", "randAscii", "randNumeric", "randBytes", "randInt", "uuidv4", "shuffle", "encryptAES", "ago"}
	dearFunctions  = []string{
		"bcrypt", "htpasswd", "genPrivateKey", "genCA", "genCAWithKey",
		"genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
	}
)

// Mark wraps a template so that the calls in it are counted from its start. A call then keeps its
// value when other templates change, and gives the same one where its template is included for a checksum.
func Mark(name string, text []byte) []byte {
	return fmt.Appendf(nil, "{{syncdEnter %q}}%s{{syncdLeave}}", name, text)
}

// A position is the nth call of a function in a template.
type position string

// A call is one use of a varying function in a pass.
type call struct {
	position position
	entry
}

// A pass is one run of the templates.
type pass struct {
	now time.Time
	// recall returns the value for a call, or nothing to have a new one made.
	recall func(function string, c call) *entry

	frames   []frame
	calls    []call
	byPlace  map[string]entry
	usedTime bool
	// badIssuer is the certificate of a CA that failed to sign.
	badIssuer []byte
}

type frame struct {
	template string
	counts   map[string]int
}

func (p *pass) functions() template.FuncMap {
	p.frames, p.byPlace = []frame{{counts: map[string]int{}}}, map[string]entry{}
	functions := template.FuncMap{
		"syncdEnter": func(name string) string { p.frames = append(p.frames, frame{name, map[string]int{}}); return "" },
		"syncdLeave": func() string { p.frames = p.frames[:max(len(p.frames)-1, 1)]; return "" },
		"now":        func() time.Time { p.usedTime = true; return p.now },
		"keys":       sortedKeys,
		"values":     sortedValues,
	}
	originals := sprig.TxtFuncMap()
	for _, name := range slices.Concat(cheapFunctions, dearFunctions) {
		original := reflect.ValueOf(originals[name])
		// Sprig's certificate type is not exported, so only reflection can stand in for these.
		functions[name] = reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
			return p.call(name, original, args)
		}).Interface()
	}
	return functions
}

func (p *pass) call(name string, original reflect.Value, args []reflect.Value) []reflect.Value {
	top := p.frames[len(p.frames)-1]
	signature := name
	for _, arg := range args {
		signature += fmt.Sprintf(" %#v", arg.Interface())
	}
	top.counts[name]++
	top.counts[signature+" "]++
	c := call{
		position: position(fmt.Sprint(top.template, " ", name, " ", top.counts[name])),
		entry:    entry{Call: digest(signature), Site: digest(fmt.Sprint(top.template, " ", signature, " ", top.counts[signature+" "]))},
	}
	if earlier, included := p.byPlace[c.Site]; included {
		return results(original.Type(), earlier.Parts)
	}
	if recalled := p.recall(name, c); recalled != nil {
		c.Parts, c.Anchors = recalled.Parts, recalled.Anchors
	} else {
		made := original.Call(args)
		if len(made) == 2 && !made[1].IsNil() {
			if strings.HasPrefix(name, "genSignedCert") {
				p.badIssuer = parts(args[4])[0]
			}
			return made
		}
		c.Parts = parts(made[0])
	}
	c.Public = name == "randInt" || name == "ago"
	p.byPlace[c.Site], p.calls = c.entry, append(p.calls, c)
	return results(original.Type(), c.Parts)
}

// parts returns the text of a string or an integer, or a certificate and its key.
func parts(result reflect.Value) [][]byte {
	if result.Kind() == reflect.Struct {
		return [][]byte{[]byte(result.Field(0).String()), []byte(result.Field(1).String())}
	}
	return [][]byte{fmt.Append(nil, result.Interface())}
}

func results(function reflect.Type, parts [][]byte) []reflect.Value {
	value := reflect.New(function.Out(0)).Elem()
	switch value.Kind() {
	case reflect.Struct:
		value.Field(0).SetString(string(parts[0]))
		value.Field(1).SetString(string(parts[1]))
	case reflect.Int:
		n, _ := strconv.ParseInt(string(parts[0]), 10, 64) // stored from an integer
		value.SetInt(n)
	default:
		value.SetString(string(parts[0]))
	}
	if function.NumOut() == 2 {
		return []reflect.Value{value, reflect.Zero(function.Out(1))}
	}
	return []reflect.Value{value}
}

// Sprig returns a map's keys and values in random order.
func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:10])
}
