package forge

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"pawl/internal/config"
)

type sarifLog struct {
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name    string      `json:"name"`
			Version string      `json:"version"`
			Rules   []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Results []sarifResult `json:"results"`
}

type sarifRule struct {
	ID string `json:"id"`
}

type sarifResult struct {
	Rule    string `json:"ruleId"`
	Level   Level  `json:"level"`
	Message struct {
		Text string `json:"text"`
	} `json:"message"`
	Locations [1]struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				Line int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	} `json:"locations"`
}

// SARIF returns problems as a SARIF 2.1.0 log of this version of pawl.
func SARIF(problems []Problem, version string) ([]byte, error) {
	run := sarifRun{Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name, driver.Version, driver.Rules = "pawl", version, []sarifRule{}
	literal := strings.NewReplacer("[", `\[`, "]", `\]`) // Brackets would make a link.
	for _, p := range problems {
		if rule := (sarifRule{p.Rule}); !slices.Contains(driver.Rules, rule) {
			driver.Rules = append(driver.Rules, rule)
		}
		result := sarifResult{Rule: p.Rule, Level: p.Level}
		result.Message.Text = literal.Replace(p.Message)
		place := &result.Locations[0].Physical // GitHub refuses a result without one.
		place.Artifact.URI, place.Region.Line = (&url.URL{Path: cmp.Or(p.File, string(config.ProjectFile))}).String(), max(p.Line, 1)
		run.Results = append(run.Results, result)
	}
	encoded, err := json.MarshalIndent(sarifLog{"2.1.0", []sarifRun{run}}, "", "  ")
	return append(encoded, '\n'), err
}
