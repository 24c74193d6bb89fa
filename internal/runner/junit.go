package runner

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"pawl/internal/tree"
)

const (
	maxXML         = 64 << 20
	maxModuleDepth = 4
	maxModules     = 5000 // folders looked into
)

// readJUnit reads the fresh results of Maven and Gradle. With others set, it
// also reads those in files that the output names or that have a usual name.
func (r *reader) readJUnit(output printed, others bool) {
	modules := map[string]string{} // by file
	// A quiet build that passes prints nothing.
	if output.built || isFile(r.Workspace, "pom.xml") || anyFile(r.Workspace, gradleFiles...) {
		for _, module := range r.modules() {
			folders := []string{"target/surefire-reports", "target/failsafe-reports"}
			for _, task := range list(r.Workspace, path.Join(module, "build/test-results")) {
				folders = append(folders, "build/test-results/"+task.Name())
			}
			for _, folder := range folders {
				for _, entry := range list(r.Workspace, path.Join(module, folder)) {
					if strings.HasPrefix(entry.Name(), "TEST-") {
						modules[path.Join(module, folder, entry.Name())] = module
					}
				}
			}
		}
	}
	if others {
		for _, name := range append(output.xml, "junit.xml", "report.xml", "test-results.xml") {
			if path.IsAbs(name) {
				name = string(r.relative(name))
			}
			modules[path.Clean(name)] = cmp.Or(modules[path.Clean(name)], ".")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		r.readXML(name, modules[name])
	}
	if output.crashed || output.uncompiled {
		r.begin(facts().runner("junit"))
		if output.uncompiled {
			r.add(Test{ID: "compilation", Status: Failed, Broken: true})
		}
		r.end(!output.crashed)
	}
}

// modules returns the folders that can be modules of a build, nearest the top first.
func (r *reader) modules() []string {
	folders := []string{"."}
	for i := 0; i < len(folders) && len(folders) < maxModules && strings.Count(folders[i], "/") < maxModuleDepth-1; i++ {
		for _, entry := range list(r.Workspace, folders[i]) {
			if name := entry.Name(); entry.IsDir() && name[0] != '.' && !slices.Contains([]string{"src", "target", "build", "node_modules"}, name) {
				folders = append(folders, path.Join(folders[i], name))
			}
		}
	}
	return folders[:min(len(folders), maxModules)]
}

func (r *reader) readXML(name, module string) {
	file, ok := open(r.Workspace, name)
	if !ok {
		return
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.ModTime().Before(r.Since) || path.Ext(name) != ".xml" {
		return
	}
	decoder := xml.NewDecoder(io.LimitReader(file, maxXML))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	if root, _ := nextElement(decoder); root.Name.Local != "testsuite" && root.Name.Local != "testsuites" {
		return
	}
	r.begin(facts().runner("junit"))
	r.end(r.readSuite(decoder, module))
}

func nextElement(decoder *xml.Decoder) (xml.StartElement, error) {
	for {
		token, err := decoder.RawToken()
		if start, ok := token.(xml.StartElement); ok || err != nil {
			return start, err
		}
	}
}

// readSuite reads the test cases that follow, and reports whether the file is whole.
func (r *reader) readSuite(decoder *xml.Decoder, module string) (finished bool) {
	var test Test
	var class string
	for depth := 1; ; {
		token, err := decoder.RawToken()
		if err != nil {
			return errors.Is(err, io.EOF) && depth == 0
		}
		switch element := token.(type) {
		case xml.StartElement:
			depth++
			switch element.Name.Local {
			case "testcase":
				file := test.File
				if next := attribute(element, "classname"); next != class {
					class, file = next, javaSource(r.Workspace, module, next)
				}
				name := strings.TrimSuffix(attribute(element, "name"), "()")
				test = Test{ID: strings.Trim(class+"."+name, "."), Status: Passed, File: file}
			case "failure", "error":
				test.Status = Failed
				test.Message = strings.Trim(attribute(element, "type")+": "+attribute(element, "message"), ": ")
			case "skipped":
				if test.Status == Passed {
					test.Status = Skipped
				}
			}
		case xml.EndElement:
			if depth--; element.Name.Local == "testcase" && test.ID != "" {
				r.add(test)
			}
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

// javaSource returns the file that defines a test class, or "".
func javaSource(ws fs.FS, module, class string) tree.Path {
	class, _, _ = strings.Cut(class, "$")
	for _, place := range [][2]string{{"java", ".java"}, {"kotlin", ".kt"}} {
		if name := path.Join(module, "src/test", place[0], strings.ReplaceAll(class, ".", "/")+place[1]); isFile(ws, name) {
			return tree.Path(name)
		}
	}
	return ""
}
