// Package charts gives the binary the files that it shares with the Helm chart.
package charts

import "embed"

// CRDs holds the generated CustomResourceDefinitions, one to a file, in syncd/crds.
//
//go:embed syncd/crds/*.yaml
var CRDs embed.FS
