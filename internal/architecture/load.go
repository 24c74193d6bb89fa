package architecture

import (
	"errors"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// A unit is one package as one system builds it.
type unit struct {
	name  string // as the rules write it
	files []*ast.File
	info  *types.Info
}

func shortName(dir string) string { return strings.TrimPrefix(filepath.ToSlash(dir), "internal/") }

// load type-checks each package beneath root once for every set of files that
// a supported system gives it.
//
// Imports always come from this system's build, which the tests have cached:
// compiling every dependency for each system would take minutes. So another
// system's files may name what is not there, and only their errors are let pass.
func load(fset *token.FileSet, root string) ([]unit, error) {
	builds, err := list(root)
	if err != nil {
		return nil, err
	}
	imports, err := compile(fset, root, builds)
	if err != nil {
		return nil, err
	}
	var units []unit
	for _, b := range builds {
		u := unit{name: b.name, info: &types.Info{Uses: map[*ast.Ident]types.Object{}, Types: map[ast.Expr]types.TypeAndValue{}}}
		for _, name := range b.GoFiles {
			file, err := parser.ParseFile(fset, filepath.Join(b.Dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				return nil, err
			}
			u.files = append(u.files, file)
		}
		checker := types.Config{Importer: imports, Error: func(error) {}}
		if _, err := checker.Check(b.name, fset, u.files, u.info); err != nil && b.system == runtime.GOOS {
			return nil, err
		}
		units = append(units, u)
	}
	return units, nil
}

type systemBuild struct {
	*build.Package
	name, system string
}

// list reads the folders itself, not through the go command, so that the test
// cache notices a new file.
func list(root string) (builds []systemBuild, err error) {
	err = fs.WalkDir(os.DirFS(root), ".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if dir != "." && set("testdata node_modules .* _*").has(entry.Name()) {
			return fs.SkipDir
		}
		var seen [][]string
		for _, system := range []string{runtime.GOOS, "linux", "darwin", "windows"} {
			target := build.Default
			target.GOOS = system
			pkg, err := target.ImportDir(filepath.Join(root, dir), 0)
			if _, empty := errors.AsType[*build.NoGoError](err); err != nil && !empty {
				return err
			}
			if len(pkg.GoFiles) > 0 && !slices.ContainsFunc(seen, func(files []string) bool { return slices.Equal(files, pkg.GoFiles) }) {
				builds, seen = append(builds, systemBuild{pkg, shortName(dir), system}), append(seen, pkg.GoFiles)
			}
		}
		return nil
	})
	return builds, err
}

// compile returns an importer of all that builds import.
func compile(fset *token.FileSet, root string, builds []systemBuild) (types.Importer, error) {
	exports := map[string]string{}
	for _, b := range builds {
		for _, path := range b.Imports {
			exports[path] = ""
		}
	}
	config := packages.Config{Dir: root, Mode: packages.NeedName | packages.NeedExportFile}
	compiled, err := packages.Load(&config, slices.Sorted(maps.Keys(exports))...)
	for _, pkg := range compiled {
		exports[pkg.PkgPath] = pkg.ExportFile
	}
	return importer.ForCompiler(fset, "gc", func(path string) (io.ReadCloser, error) {
		if exports[path] == "" {
			return nil, errors.New("it does not compile")
		}
		return os.Open(exports[path])
	}), err
}
