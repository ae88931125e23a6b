package helm

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/syncd-dev/syncd/pkg/render/internal/job"
	"github.com/syncd-dev/syncd/pkg/render/internal/manifest"
)

// ReadValues reads a values file.
func ReadValues(s *job.Session, place job.Place) (map[string]any, error) {
	data, err := s.Read(place)
	if err != nil {
		return nil, fmt.Errorf("%s: cannot read the values file: %w", place, err)
	}
	return ParseValues(s, place.String(), data)
}

// ParseValues quotes nothing of data in its errors.
func ParseValues(s *job.Session, name string, data []byte) (map[string]any, error) {
	text, err := manifest.Normalize(data)
	if err == nil {
		err = manifest.Check(text, s.Limits.Document)
	}
	if err != nil {
		return nil, manifest.Locate(name, err, "fix it")
	}
	values, err := loader.LoadValues(bytes.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("%s: the values are not a YAML map; make them one", name)
	}
	return values, nil
}

// jobValues merges the values that the job brings, in rising priority.
func jobValues(s *job.Session) (map[string]any, error) {
	merged := map[string]any{}
	for _, name := range s.ValuesFiles {
		place := job.Place{Path: s.Folder}.Join(name)
		if path.IsAbs(name) {
			place.Path = name[1:]
		}
		values, err := ReadValues(s, place)
		if err != nil {
			return nil, err
		}
		merged = loader.MergeMaps(merged, values)
	}
	for _, source := range s.Values {
		if source.TargetPath != "" {
			if source.Sensitive {
				s.Sensitive = append(s.Sensitive, string(source.Data))
			}
			if err := setString(merged, source.TargetPath, string(source.Data)); err != nil {
				return nil, fmt.Errorf("%s: cannot set the targetPath %q; write it as for helm --set, below maps and lists only", source.Source, source.TargetPath)
			}
			continue
		}
		values, err := ParseValues(s, source.Source, source.Data)
		if err != nil {
			return nil, err
		}
		if source.Sensitive {
			s.Sensitive = appendLeaves(s.Sensitive, values)
		}
		merged = loader.MergeMaps(merged, values)
	}
	return merged, nil
}

// setString takes the path in the syntax of --set, and the value as it is.
func setString(values map[string]any, target, value string) error {
	return strvals.ParseIntoFile(target+"=-", values, func([]rune) (any, error) { return value, nil })
}

// appendLeaves leaves out booleans, which tell nothing and are everywhere.
func appendLeaves(leaves []string, value any) []string {
	switch value := value.(type) {
	case string:
		return append(leaves, value)
	case float64:
		return append(leaves, strconv.FormatFloat(value, 'f', -1, 64), fmt.Sprint(value))
	case map[string]any:
		for _, member := range value {
			leaves = appendLeaves(leaves, member)
		}
	case []any:
		for _, item := range value {
			leaves = appendLeaves(leaves, item)
		}
	}
	return leaves
}

const schemaRoot = "file:///chart/"

// A schemaLoader serves $ref from the chart's own files and from allowed URLs. Helm's would read any file or URL.
type schemaLoader struct {
	*job.Session
	chart *chart.Chart
}

func (l schemaLoader) Load(url string) (any, error) {
	if strings.HasPrefix(url, "http://") || strings.HasPrefix(url, "https://") {
		reply, err := l.Call(job.Download, url)
		if err != nil {
			return nil, err
		}
		return jsonschema.UnmarshalJSON(bytes.NewReader(reply.Data))
	}
	for _, file := range l.chart.Raw {
		if schemaRoot+file.Name == url {
			return jsonschema.UnmarshalJSON(bytes.NewReader(file.Data))
		}
	}
	return nil, errors.New("it is not in the chart")
}

// validate checks the values of a chart and its dependencies against their schemas.
func (c *Chart) validate(loaded *chart.Chart, values map[string]any, prefix []string) error {
	for _, dependency := range loaded.Dependencies() {
		if inner, isMap := values[dependency.Name()].(map[string]any); isMap {
			if err := c.validate(dependency, inner, append(prefix, dependency.Name())); err != nil {
				return err
			}
		}
	}
	if len(loaded.Schema) == 0 {
		return nil
	}
	file := c.fileOf(loaded.Schema)
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(schemaLoader{c.Session, loaded})
	schema, err := compiler.Compile(schemaRoot + "values.schema.json")
	if unloaded, is := errors.AsType[*jsonschema.LoadURLError](err); is && unloaded.URL != schemaRoot+"values.schema.json" {
		c.Warn("%s: the values were not checked, because the schema refers to %s: %v", file, unloaded.URL, unloaded.Err)
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s: the schema is invalid: %w; fix it", file, err)
	}
	if invalid, is := errors.AsType[*jsonschema.ValidationError](schema.Validate(values)); is {
		return fmt.Errorf("%s: the values do not fit the schema: %s; correct them", file, strings.Join(violations(invalid, prefix), ", "))
	}
	return nil
}

// violations words the faults without the values, which the library would quote.
func violations(err *jsonschema.ValidationError, prefix []string) (all []string) {
	for _, cause := range err.Causes {
		all = append(all, violations(cause, prefix)...)
	}
	if len(all) > 0 {
		return all
	}
	problem := "breaks the rule " + strings.Join(err.ErrorKind.KeywordPath(), ".")
	switch err.ErrorKind.(type) {
	case *kind.Type, *kind.Required, *kind.AdditionalProperties, *kind.Enum:
		problem = err.ErrorKind.LocalizedString(message.NewPrinter(language.English))
	}
	return []string{fmt.Sprintf("at .%s: %s", strings.Join(append(prefix, err.InstanceLocation...), "."), problem)}
}
