package helm

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/syncd-dev/syncd/pkg/render/internal/job"
)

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
