package runner

import (
	"embed"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"pawl/internal/tree"
)

//go:embed kit/node/*.cjs kit/python/*.py kit/shell
var kitFiles embed.FS

// A File is something for the caller to write.
type File struct {
	Path       tree.Path
	Content    []byte
	Executable bool
}

// Kit returns the hooks and shims through which runners report. They belong in
// a folder outside the workspace, which they never write to.
func Kit() []File {
	var files []File
	add := func(name, source string) {
		content, _ := kitFiles.ReadFile(source) // It is embedded.
		files = append(files, File{Path: tree.Path(name), Content: content, Executable: path.Ext(name) == ""})
	}
	sources, _ := fs.Glob(kitFiles, "kit/*/*") // The pattern is well formed.
	for _, shim := range facts().Shims {
		source := "kit/shell/" + shim.Script
		sources = slices.DeleteFunc(sources, func(s string) bool { return s == source })
		for _, program := range shim.Programs {
			add(path.Join(shimFolder(program), program), source)
		}
	}
	for _, source := range sources {
		add(strings.TrimPrefix(source, "kit/"), source)
	}
	return files
}

// shimFolder holds one shim, so that each can join and leave PATH alone.
func shimFolder(program string) string { return path.Join("bin", program, "shim") }

// Env returns the variables, as NAME=VALUE, that have runners report into the
// folder reports. They replace those of the same name in the environment that the
// command would have had, which getenv reads.
//
// kit is where the files of Kit are, and holds no space or colon. reports is
// empty, and its path is new for each command: Rust builds are tied to it.
func Env(kit, reports string, getenv func(string) string) []string {
	fill := strings.NewReplacer("{kit}", path.Clean(kit), "{arch}", rustArch())
	var added, names []string
	for _, v := range append(shimPath(getenv("PATH")), facts().Variables...) {
		name, value := fill.Replace(v.Name), fill.Replace(v.Value)
		if old := getenv(name); old != "" {
			if v.Separator == "" {
				continue
			}
			value += v.Separator + old
		}
		added, names = append(added, name+"="+value), append(names, name)
	}
	return append(added, "PAWL_HOOKED="+strings.Join(names, " "), "PAWL_REPORTS="+reports)
}

// shimPath returns the addition to PATH, if there is one. Only a program that
// exists gets a shim, since scripts ask whether it does.
func shimPath(search string) []variable {
	var folders []string
	for _, shim := range facts().Shims {
		for _, program := range shim.Programs {
			if slices.ContainsFunc(strings.Split(search, ":"), func(folder string) bool {
				info, err := os.Stat(path.Join(folder, program))
				return err == nil && path.IsAbs(folder) && !info.IsDir()
			}) {
				folders = append(folders, "{kit}/"+shimFolder(program))
			}
		}
	}
	if folders == nil {
		return nil
	}
	return []variable{{Name: "PATH", Value: strings.Join(folders, ":"), Separator: ":"}}
}

func rustArch() string {
	return strings.NewReplacer("amd64", "X86_64", "arm64", "AARCH64", "riscv64", "RISCV64GC", "386", "I686").Replace(runtime.GOARCH)
}
