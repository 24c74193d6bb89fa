package runner_test

import (
	"slices"
	"strings"
	"testing"

	"pawl/internal/runner"
	"pawl/internal/tree"
)

func TestClassify(t *testing.T) {
	for want, paths := range map[runner.Class]string{
		runner.Source: `main.go README.md src/lib.rs contest.py latest.js django/test/client.py pkg/test/helper.go src/config.ts
			src/main/java/a/test/A.java src/snapshot/store.go docs/testing.md`,
		runner.TestFile: `a/a_test.go a/testdata/go.mod test_a.py a/tests.py tests/helper.py src/a.test.tsx src/a.spec.js test.js
			packages/a/test/b.js src/__snapshots__/a.snap src/a/tests.rs crates/a/tests/b.rs src/test/java/ATest.java out.golden`,
		runner.Config: `conftest.py tests/conftest.py pytest.ini tox.ini unittest.py pytest/__init__.py src/sitecustomize.py a.pth
			jest.config.js vitest.setup.ts .mocharc.yml .cargo/config.toml .golangci.yml gradlew`,
		runner.Manifest: `Makefile go.mod sub/package.json pyproject.toml requirements-dev.txt Cargo.lock vite.config.ts pom.xml build.gradle.kts`,
	} {
		for p := range strings.FieldsSeq(paths) {
			if got := runner.Classify(tree.Path(p)); got != want {
				t.Errorf("%s is %s, want %s", p, got, want)
			}
		}
	}
}

func TestInline(t *testing.T) {
	for _, c := range []struct {
		path    tree.Path
		content string
		want    bool
	}{
		{"a.rs", "#[cfg(test)]\nmod tests {}", true},
		{"a.rs", "#[tokio::test(flavor = \"x\")]\nasync fn a() {}", true},
		{"a.rs", "/// ```\n/// a()\n/// ```\nfn a() {}", true},
		{"a.rs", "#[cfg(not(test))]\nfn a() {}", false},
		{"a.rs", "// #[test]\nconst A: &str = r#\"\" #[test] \"#;", false},
		{"a.py", "'''\n  >>> a()\n'''", true},
		{"a.py", "a >>> 1", false},
		{"a.ts", "if (import.meta.vitest) {}", true},
		{"a.md", ">>> a()", false},
	} {
		if got := runner.Inline(c.path, []byte(c.content)); got != c.want {
			t.Errorf("%s with %q: got %t", c.path, c.content, got)
		}
	}
}

var grafts = []struct{ name, source, tests, want string }{
	{
		"a module keeps its place",
		"fn new() {}\n#[cfg(test)]\nmod tests { fn weak() {} }\nfn last() {}", "fn old() {}\n#[cfg(test)]\nmod tests { fn strict() {} }",
		"fn new() {}\n#[cfg(test)]\nmod tests { fn strict() {} }\nfn last() {}",
	},
	{"a deleted test returns", "fn new() {}", "#[test]\nfn a() {}", "fn new() {}\n#[test]\nfn a() {}\n"},
	{"attributes go with their test", "#[ignore]\n#[test]\nfn a() {}", "#[test]\nfn a() {}", "#[test]\nfn a() {}"},
	{"no tests", "fn a() {}\n#[cfg(test)]\nuse a::{b, c};\nfn b() {}", "", "fn a() {}\n\nfn b() {}"},
	{
		"braces that are none",
		"#[test]\nfn a<'x>() { '}'; \"\\\"}\"; r##\"\"#}\"##; /* /* } */ } */ }\nfn b() {}", "#[test]\nfn c() {}",
		"\nfn b() {}\n#[test]\nfn c() {}\n",
	},
	{"a whole file of tests", "#![cfg(test)]\nfn new() {}", "#![cfg(test)]\nfn old() {}", "#![cfg(test)]\nfn old() {}"},
	{"tests inside an item differ", "mod m { #[test] fn a() { 1 } }", "mod m { #[test] fn a() { 2 } }", ""},
	{"the file ends in a test", "#[test]\nfn a() {", "", ""},
}

func TestGraft(t *testing.T) {
	for _, c := range grafts {
		got, ok := runner.Graft("a.rs", []byte(c.source), []byte(c.tests))
		if ok != (c.want != "") || ok && string(got) != c.want {
			t.Errorf("%s: got %q, %t; want %q", c.name, got, ok, c.want)
		}
	}
	if _, ok := runner.Graft("a.py", nil, nil); ok {
		t.Error("Python was grafted")
	}
}

func FuzzGraft(f *testing.F) {
	for _, c := range grafts {
		f.Add([]byte(c.source), []byte(c.tests))
	}
	f.Fuzz(func(t *testing.T, source, tests []byte) {
		runner.Graft("a.rs", source, tests)
		if got, ok := runner.Graft("a.rs", source, source); ok && string(got) != string(source) {
			t.Errorf("a file's own tests changed it to %q", got)
		}
	})
}

func TestLiterals(t *testing.T) {
	got := runner.Literals([]byte(`import "some/package"
# It isn't "a comment".
it("names a test", () => {
  check(slug("Hello, World"), 'hello-world', "Hello, World", "ab", "----", "true") // "nor this"
  check(sha256(7, 1000, 255), 86399, 3.14159, "got %d")
`))
	if want := []string{"Hello, World", "hello-world", "86399", "3.14159"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
