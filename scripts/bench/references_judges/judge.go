// Prints each function and method under a folder, with the lines that go/types says use it.
package main

import (
	"encoding/json"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

type symbol struct {
	File string  `json:"file"`
	Line int     `json:"line"`
	Name string  `json:"name"`
	Uses [][]any `json:"uses"`
}

var (
	root    = os.Args[1]
	fileSet = token.NewFileSet()
	sources = importer.ForCompiler(fileSet, "source", nil)
	symbols = map[string]*symbol{}
	checked = []string{}
)

// An external test imports the package together with its own test files.
type withTests struct {
	folder string
	tested *types.Package
}

func (w withTests) Import(path string) (*types.Package, error) {
	found, err := build.Import(path, w.folder, build.FindOnly)
	if err == nil && found.Dir == w.folder && w.tested != nil {
		return w.tested, nil
	}
	return sources.(types.ImporterFrom).ImportFrom(path, w.folder, 0)
}

func symbolOf(object types.Object) *symbol {
	function, isFunction := object.(*types.Func)
	if !isFunction {
		return nil
	}
	at := fileSet.PositionFor(function.Origin().Pos(), false)
	if !strings.HasPrefix(at.Filename, root+"/") {
		return nil
	}
	if symbols[at.String()] == nil {
		symbols[at.String()] = &symbol{at.Filename, at.Line, function.Name(), [][]any{}}
	}
	return symbols[at.String()]
}

func check(folder string, names []string, tested *types.Package) *types.Package {
	var files []*ast.File
	for _, name := range names {
		path := filepath.Join(folder, name)
		if file, err := parser.ParseFile(fileSet, path, nil, 0); err == nil {
			files = append(files, file)
			checked = append(checked, path)
		}
	}
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
	config := types.Config{Importer: withTests{folder, tested}, Error: func(error) {}}
	result, _ := config.Check(folder, fileSet, files, info)
	for name, object := range info.Uses {
		if used := symbolOf(object); used != nil {
			at := fileSet.PositionFor(name.Pos(), false)
			used.Uses = append(used.Uses, []any{at.Filename, at.Line})
		}
	}
	return result
}

func main() {
	build.Default.CgoEnabled = false
	filepath.WalkDir(root, func(folder string, entry fs.DirEntry, _ error) error {
		if entry.Name() == "testdata" {
			return filepath.SkipDir
		}
		if found, err := build.ImportDir(folder, 0); err == nil {
			tested := check(folder, append(found.GoFiles, found.TestGoFiles...), nil)
			check(folder, found.XTestGoFiles, tested)
		}
		return nil
	})
	used := []*symbol{}
	for _, each := range symbols {
		used = append(used, each)
	}
	json.NewEncoder(os.Stdout).Encode(map[string]any{"files": checked, "symbols": used})
}
