package architecture

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"
)

// Violations returns each breach of the rules in the module at root, sorted, as
// "FILE:LINE: what and why".
func Violations(root string) ([]string, error) {
	c := checker{fset: token.NewFileSet(), harmless: map[*ast.Ident]bool{}}
	units, err := load(c.fset, root)
	for _, c.unit = range units {
		if testSupport.has(c.name) {
			continue
		}
		if layerOf(c.name) < 0 {
			c.reportf(c.files[0].Name, "%s is in no layer; add it to the table in internal/architecture", c.name)
			continue
		}
		for _, file := range c.files {
			for node := range ast.Preorder(file) {
				c.visit(node)
			}
		}
	}
	slices.Sort(c.found)
	return slices.Compact(c.found), err
}

func layerOf(pkg string) int { return slices.IndexFunc(layers, func(s set) bool { return s.has(pkg) }) }

type checker struct {
	unit
	fset     *token.FileSet
	harmless map[*ast.Ident]bool // names of calls that open a file only to read it
	found    []string
}

func (c *checker) reportf(at ast.Node, format string, args ...any) {
	position := c.fset.Position(at.Pos())
	c.found = append(c.found, fmt.Sprintf("%s:%d: %s", position.Filename, position.Line, fmt.Sprintf(format, args...)))
}

func (c *checker) visit(node ast.Node) {
	switch node := node.(type) {
	case *ast.ImportSpec:
		c.imports(node, strings.Trim(node.Path.Value, "\"`"))
	case *ast.Ident:
		if owner, ok := ownerOf(c.info.Uses[node]); ok {
			c.uses(owner, node)
		}
	case *ast.SelectorExpr:
		// A name that only another system has is known by its package alone.
		qualifier, _ := node.X.(*ast.Ident)
		if pkg, ok := c.info.Uses[qualifier].(*types.PkgName); ok && c.info.Uses[node.Sel] == nil {
			c.uses(pkg.Imported().Path(), node.Sel)
		}
	case *ast.CallExpr:
		if callee, ok := node.Fun.(*ast.SelectorExpr); ok && opens.has(callee.Sel.Name) && len(node.Args) > 2 {
			c.harmless[callee.Sel] = c.readOnly(node.Args[len(node.Args)-2])
		}
		if callee, ok := node.Fun.(*ast.Ident); ok && c.info.Uses[callee] == types.Universe.Lookup("new") && c.info.Types[node.Args[0]].IsType() {
			c.makes(node.Args[0], nil)
		}
	case *ast.CompositeLit:
		c.makes(node, node.Elts)
	}
}

func (c *checker) imports(at ast.Node, path string) {
	dir, ours := strings.CutPrefix(path, "pawl/")
	switch pkg := shortName(dir); {
	case ours && testSupport.has(pkg):
		c.reportf(at, "%s is for tests only", pkg)
	case ours && layerOf(pkg) > layerOf(c.name):
		c.reportf(at, "%s (layer %d) imports %s (layer %d); upward there are only events and interfaces", c.name, layerOf(c.name), pkg, layerOf(pkg))
	}
	for _, b := range bans {
		if b.binds(c.name) && b.imports.has(path) {
			c.reportf(at, "%s %s", path, b.reason)
		}
	}
}

func (c *checker) uses(owner string, name *ast.Ident) {
	for _, b := range bans {
		if b.names[owner].has(name.Name) && b.binds(c.name) && !c.harmless[name] {
			c.reportf(name, "%s.%s %s", owner, name.Name, b.reason)
		}
	}
}

// ownerOf returns the package of a top-level function, variable or type, or the
// type of a method.
func ownerOf(object types.Object) (string, bool) {
	if object == nil || object.Pkg() == nil {
		return "", false
	}
	if method, ok := object.(*types.Func); ok && method.Signature().Recv() != nil {
		return strings.TrimPrefix(method.Signature().Recv().Type().String(), "*"), true
	}
	_, isConstant := object.(*types.Const)
	return object.Pkg().Path(), !isConstant && object.Parent() == object.Pkg().Scope()
}

func (c *checker) readOnly(flags ast.Expr) bool {
	const writing = int64(os.O_WRONLY | os.O_RDWR | os.O_CREATE | os.O_TRUNC | os.O_APPEND)
	value := c.info.Types[flags].Value
	if value == nil {
		return false
	}
	bits, exact := constant.Int64Val(constant.ToInt(value))
	return exact && bits&writing == 0
}

// makes catches the default transport where it is not named: in a client
// that is made without another.
func (c *checker) makes(value ast.Expr, fields []ast.Expr) {
	setsTransport := func(field ast.Expr) bool {
		pair, keyed := field.(*ast.KeyValueExpr)
		return !keyed || types.ExprString(pair.Key) == "Transport"
	}
	made := c.info.TypeOf(value)
	if made != nil && types.Unalias(made).String() == "net/http.Client" && outsideDoors(c.name) && !slices.ContainsFunc(fields, setsTransport) {
		c.reportf(value, "an http.Client with no Transport uses the network; take one from the gate")
	}
}
