package runner

import (
	"strings"

	"pawl/internal/text"
)

// printed is what matters in a command's output.
type printed struct {
	diagnostics map[string]string // by runner, the compiler's first complaints
	built       bool              // Maven or Gradle ran
	crashed     bool              // and lost the process that ran the tests
	uncompiled  bool              // or could not compile
	xml         []string          // the files named
	tap         tap
}

const maxNamedXML = 32

var (
	javaBuild = lazy(`^(\[(INFO|ERROR|WARNING)\] +(BUILD|Tests run:|Failed to execute goal)|BUILD (SUCCESSFUL|FAILED)|> Task :)`)
	javaCrash = lazy(`The forked VM terminated without|Process 'Gradle Test Executor \d+' finished with`)
	javacFail = lazy(`^(\[ERROR\] Failed to execute goal .*|> )Compilation (failure|failed|error)`)
	xmlName   = lazy(`[\w./-]+\.xml\b`)
)

// scan reads the output once. With results set, it also looks for those of
// runners that have no hook.
func (r *reader) scan(results bool) printed {
	p := printed{diagnostics: map[string]string{}}
	if r.Output == nil {
		return p
	}
	unexplained := map[*runner]bool{facts().runner("junit"): true} // Only the output tells of its compiler.
	for _, test := range r.tests {
		if test.Broken && test.Message == "" {
			unexplained[facts().runner(test.Runner)] = true
		}
	}
	for line := range lines(r.Output) {
		start := text.Plain(line[:min(len(line), maxMessage)])
		p.built = p.built || javaBuild.matches(start)
		p.crashed = p.crashed || p.built && javaCrash.matches(start)
		p.uncompiled = p.uncompiled || p.built && javacFail.matches(start)
		for runner := range unexplained {
			if runner.Diagnostic.matches(start) {
				p.diagnostics[runner.Name] = extend(p.diagnostics[runner.Name], start)
			}
		}
		if !results {
			continue
		}
		p.tap.read(start)
		if len(p.xml) < maxNamedXML && strings.Contains(start, ".xml") {
			p.xml = append(p.xml, xmlName().FindString(start))
		}
	}
	return p
}
