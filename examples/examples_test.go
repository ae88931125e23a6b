package examples

import (
	"encoding/binary"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf16"

	"github.com/syncd-dev/syncd/pkg/render"
)

func TestMain(m *testing.M) {
	render.ServeWorker()
	m.Run()
}

func TestD1_TheExamplesRenderTheSameHoweverTheyAreSaved(t *testing.T) {
	const bom = "\ufeff"
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	editors := map[string]func(string) string{
		"CRLF":                 crlf,
		"CRLF with a BOM":      func(text string) string { return bom + crlf(text) },
		"UTF-16 little-endian": func(text string) string { return asUTF16(bom+crlf(text), binary.LittleEndian) },
		"UTF-16 big-endian":    func(text string) string { return asUTF16(bom+text, binary.BigEndian) },
		// The comment keeps the newline that ends a | block, which is data.
		"no final newline": func(text string) string { return text + "# end" },
	}
	renderer := render.New(render.Config{})
	for path, count := range map[string]int{"shop": 5, "blog/staging": 2} {
		clean := objects(t, renderer, os.DirFS("."), path)
		if len(clean) != count {
			t.Errorf("%s has %d objects, want %d", path, len(clean), count)
		}
		for name, save := range editors {
			t.Run(path+" "+name, func(t *testing.T) {
				if got := objects(t, renderer, saved(t, save), path); !slices.Equal(got, clean) {
					t.Errorf("got\n%s\nwant\n%s", got, clean)
				}
			})
		}
	}
}

func objects(t *testing.T, renderer *render.Renderer, files fs.FS, path string) []string {
	t.Helper()
	result, err := renderer.Render(t.Context(), files, render.Options{Path: path}, nil)
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, object := range result.Objects {
		all = append(all, string(object.JSON))
	}
	return all
}

func saved(t *testing.T, save func(string) string) fs.FS {
	files := fstest.MapFS{}
	err := fs.WalkDir(os.DirFS("."), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".yaml") {
			return err
		}
		text, err := os.ReadFile(path)
		files[path] = &fstest.MapFile{Data: []byte(save(string(text)))}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func asUTF16(text string, order binary.AppendByteOrder) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}
