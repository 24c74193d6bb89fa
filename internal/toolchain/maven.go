package toolchain

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// A mavenFile is what a settings.xml or a POM says of repositories.
type mavenFile struct {
	LocalRepository string `xml:"localRepository"`
	Mirrors         []struct {
		URL     string `xml:"url"`
		Of      string `xml:"mirrorOf"`
		Blocked bool   `xml:"blocked"`
	} `xml:"mirrors>mirror"`
	Repositories        []string `xml:"repositories>repository>url"`
	ProfileRepositories []string `xml:"profiles>profile>repositories>repository>url"`
	PluginRepositories  []string `xml:"profiles>profile>pluginRepositories>pluginRepository>url"`
}

func parseMaven(content []byte) (file mavenFile) {
	decoder := xml.NewDecoder(bytes.NewReader(content))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	_ = decoder.Decode(&file) // What comes before a fault still counts.
	return file
}

func (f mavenFile) entries() []entry {
	return []entry{{"localRepository", strings.TrimSpace(f.LocalRepository)}}
}

// mavenRegistries returns the repositories in the settings of the user and of the
// installation that printed version, and Maven's default unless it is mirrored.
func (u *user) mavenRegistries(version string) (addresses []string) {
	paths := []string{u.path("$HOME/.m2/settings.xml")}
	_, installation, installed := strings.Cut(version, "Maven home: ")
	if installation, _, _ = strings.Cut(installation, "\n"); installed {
		installation = strings.TrimSpace(installation)
		paths = append(paths, filepath.Join(installation, "conf", "settings.xml"))
	}
	mirrored := false
	for _, path := range paths {
		settings := parseMaven(readFile(path))
		addresses = slices.Concat(addresses, settings.Repositories, settings.ProfileRepositories, settings.PluginRepositories)
		for _, mirror := range settings.Mirrors {
			if !mirror.Blocked {
				addresses = append(addresses, mirror.URL)
				of := strings.Split(strings.Join(strings.Fields(mirror.Of), ""), ",")
				mirrored = mirrored || !slices.Contains(of, "!central") && slices.ContainsFunc(of, patterns{`\*`, "central", `external:\*`}.match)
			}
		}
	}
	if installed && !mirrored {
		addresses = append(addresses, superPOM(installation).Repositories...)
	}
	return addresses
}

// superPOM returns the POM from which every project inherits.
func superPOM(installation string) (pom mavenFile) {
	jars, _ := filepath.Glob(filepath.Join(installation, "lib", "maven-model-builder*.jar"))
	for _, path := range jars {
		if jar, err := zip.OpenReader(path); err == nil {
			content, _ := fs.ReadFile(jar, "org/apache/maven/model/pom-4.0.0.xml")
			pom = parseMaven(content)
			_ = jar.Close() // It was only read.
		}
	}
	return pom
}
