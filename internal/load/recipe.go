package load

import (
	"cmp"
	"encoding/json"

	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

// Recipe is the part of a Sync that decides which objects a commit renders to. Its JSON form is stored.
type Recipe struct {
	URL              string              `json:"url,omitempty"`
	SecretRef        *v1alpha1.Reference `json:"secretRef,omitempty"`
	Path             string              `json:"path,omitempty"`
	Render           v1alpha1.Render     `json:"render,omitzero"`
	DefaultNamespace string              `json:"defaultNamespace"`
}

// RecipeOf fills in a Sync's defaults. A tenant's objects go to its own namespace.
func RecipeOf(sync *v1alpha1.Sync, tenant bool) Recipe {
	spec := sync.Spec
	recipe := Recipe{spec.Source.URL, spec.Source.SecretRef, spec.Source.Path, spec.Render, spec.DefaultNamespace}
	if tenant {
		recipe.DefaultNamespace = cmp.Or(recipe.DefaultNamespace, sync.Namespace)
	}
	recipe.DefaultNamespace = cmp.Or(recipe.DefaultNamespace, "default")
	recipe.Render.Helm.ReleaseName = cmp.Or(recipe.Render.Helm.ReleaseName, sync.Name)
	return recipe
}

// String returns the stored form.
func (r Recipe) String() string {
	data, _ := json.Marshal(r) // its only raw part came from JSON
	return string(data)
}

// ParseRecipe reads the stored form.
func ParseRecipe(stored string) (Recipe, error) {
	var recipe Recipe
	err := json.Unmarshal([]byte(stored), &recipe)
	return recipe, err
}
