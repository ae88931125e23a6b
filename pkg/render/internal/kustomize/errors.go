package kustomize

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/syncd-dev/syncd/pkg/redact"
	"github.com/syncd-dev/syncd/pkg/render/internal/job"
	"github.com/syncd-dev/syncd/pkg/render/internal/manifest"
)

var (
	// innerFolder matches the chain of wrappers up to the innermost kustomization that failed.
	innerFolder = regexp.MustCompile(`(?s)^.*recursed accumulation of path '([^']*)': `)
	// content matches where Kustomize or a parser starts to quote its input. That text may be cut, folded
	// or written as bytes, where redaction would not find it.
	content = regexp.MustCompile("(?s)(\\n|\\\\n|\\{\\\\?\"|\\[\\{|map\\[[^s]|map\\[string\\][^{]*\\{\\}?\\{|\\[\\]byte|\\[\\d+ \\d+ |`|unknown anchor|invalid utf8|literal sources? ).*")
)

// explain words Kustomize's error for the file that it is about.
func (b *build) explain(err error) error {
	message, file := err.Error(), b.root.String()
	if match := innerFolder.FindStringSubmatch(message); match != nil {
		if folder, err := b.placeOf(match[1]); err == nil {
			message, file = message[len(match[0]):], b.kustomizationIn(folder)
		}
	}
	remedy := "correct the kustomization"
	if strings.Contains(message, "external plugins disabled") || strings.Contains(message, "--enable-helm") {
		message, remedy = "it uses a plugin, and syncd runs no program from a repository", "use a built-in field such as helmCharts, or commit the plugin's output"
	}
	b.hideSecrets()
	message = redact.New(slices.Concat(b.Sensitive, b.Hidden)...).Text(message)
	for i := len(b.repos) - 1; i >= 0; i-- {
		prefix := strings.TrimSuffix(job.Place{Repo: b.repos[i]}.String(), ".")
		message = strings.NewReplacer(b.id+strconv.Itoa(i)+"/", prefix, b.id+strconv.Itoa(i), prefix+".").Replace(message)
	}
	return fmt.Errorf("%s: %s; %s", file, withoutContent(message), remedy)
}

func (b *build) kustomizationIn(folder job.Place) string {
	for _, name := range []string{"kustomization.yml", "Kustomization"} {
		if _, _, err := b.Stat(folder.Join(name)); err == nil {
			return folder.Join(name).String()
		}
	}
	return folder.Join("kustomization.yaml").String()
}

// withoutContent cuts out what a message quotes, and keeps the cause that follows it if that is plain words.
func withoutContent(message string) string {
	start := content.FindStringIndex(message)
	if start == nil {
		return message
	}
	kept := strings.TrimRight(message[:start[0]], " :\"") + " …"
	if cause := finalCause.FindStringSubmatch(message[start[0]:]); cause != nil {
		kept += " " + cause[1]
	}
	return kept
}

var finalCause = regexp.MustCompile(`(?:[}\]"]|\n): ([a-z]+(?: [\w/.'=\[\],;:-]+){2,})$`)

// hideGenerated notes the values of a secretGenerator.
func (b *build) hideGenerated(folder job.Place, sources types.KvPairSources) {
	pairs := slices.Clone(sources.LiteralSources)
	for _, name := range sources.EnvSources {
		data, _ := b.Read(folder.Join(name)) // Kustomize reports what it cannot read
		pairs = slices.AppendSeq(pairs, strings.Lines(string(data)))
	}
	for _, pair := range pairs {
		b.hide(strings.Trim(pair[strings.IndexByte(pair, '=')+1:], "\"'\r\n"))
	}
	for _, source := range sources.FileSources {
		data, _ := b.Read(folder.Join(source[strings.IndexByte(source, '=')+1:]))
		b.hide(string(data))
	}
}

// hide also notes the lines that Kustomize folds a value's base64 into.
func (b *build) hide(value string) {
	b.Hidden = append(b.Hidden, value)
	for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString([]byte(value))), 70) {
		b.Hidden = append(b.Hidden, string(line))
	}
}

// hideSecrets notes the values of every Secret, and of every patch to one, in the files that were read.
func (b *build) hideSecrets() {
	for _, data := range b.read {
		b.hideIn(data)
	}
	b.read = nil
}

func (b *build) hideIn(data []byte) {
	text, _ := manifest.Normalize(data) // what is not text is not parsed either
	for _, document := range manifest.Split(text) {
		var root yaml.Node
		if yaml.Unmarshal(document.Text, &root) == nil {
			b.hideNode(&root, false)
		}
	}
}

func (b *build) hideNode(node *yaml.Node, secret bool) {
	switch {
	case node.Kind == yaml.AliasNode && secret:
		b.Hidden = append(b.Hidden, node.Alias.Value)
	case node.Kind == yaml.ScalarNode && secret:
		b.Hidden = append(b.Hidden, redact.SecretValues(map[string]any{"kind": "Secret", "data": node.Value})...)
	case node.Kind == yaml.ScalarNode && strings.Contains(node.Value, "ata") && strings.Contains(node.Value, ": "):
		if node.Style != 0 {
			b.hideIn([]byte(node.Value)) // a patch written in place
		}
	case node.Kind != yaml.MappingNode:
		for _, child := range node.Content {
			b.hideNode(child, secret)
		}
	default:
		keys := secretKeys(node)
		for i := 0; i+1 < len(node.Content); i += 2 {
			b.hideNode(node.Content[i+1], secret || slices.Contains(keys, node.Content[i].Value))
		}
	}
}

// secretKeys returns the keys of a map under which a Secret's values may be.
func secretKeys(node *yaml.Node) []string {
	for i := 0; i+1 < len(node.Content); i += 2 {
		switch key, value := node.Content[i].Value, node.Content[i+1].Value; {
		case key == "kind" && value == "Secret":
			return []string{"data", "stringData"}
		case key == "path" && (strings.HasPrefix(value, "/data") || strings.HasPrefix(value, "/stringData")):
			return []string{"value"}
		}
	}
	return []string{"stringData"}
}
