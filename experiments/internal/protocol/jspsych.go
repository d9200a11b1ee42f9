package protocol

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"html/template"
	"path"

	"xilab/stats/table"
)

var (
	//go:embed page/index.html
	pageTemplate string
	//go:embed page/experiment.js
	script []byte
	// packageJSON pins jsPsych's versions, both for npm and for the page's URLs.
	//go:embed page/package.json
	packageJSON []byte
)

// assets are the files of those versions that the page loads, with their Subresource Integrity hashes.
var assets = []struct{ pkg, file, integrity string }{
	{"jspsych", "css/jspsych.css", "sha384-+gGUkbtw2BJWSroKW2jzIEXGe7KxdycJ0Bo+CqzpIOSBHOYEHHRWETaV+v2mpdWX"},
	{"jspsych", "dist/index.browser.min.js", "sha384-PPMNzYQfqrWFhrOxhpwxXmKK+LDH//fBCLsvA/JIRHOfiuOcZ2j8wJhqo87V4R4B"},
	{"@jspsych/plugin-html-keyboard-response", "dist/index.browser.min.js", "sha384-nazmsslHjLyP2P00IhO151BuH6B/BV+Qtzc3l1h4kFvS9nRP7TuLknK45FN6VzZi"},
	{"@jspsych/plugin-preload", "dist/index.browser.min.js", "sha384-BiUYHx4tdTYToceth936qf4Wkf+Ho2VZti/5bB5/nDiPRuTaZ37hrxkLsANkHGdp"},
}

// A link is the page's reference to an asset.
type link struct {
	URL, Integrity string
	Style          bool
}

// pageSettings is the object that experiment.js reads.
type pageSettings struct {
	Title       string      `json:"title"`
	Question    string      `json:"question"`
	FixationMs  int         `json:"fixationMs"`
	PauseEvery  int         `json:"pauseEvery"` // trials
	ScreenWidth int         `json:"screenWidth"`
	Groups      []pageGroup `json:"groups"`
	Trials      []pageTrial `json:"trials"`
}

type pageGroup struct {
	Prompt string   `json:"prompt"`
	Keys   []string `json:"keys"` // KeyboardEvent.key values
	Blocks [][]int  `json:"blocks"`
}

type pageTrial struct {
	Trial
	Identity map[string]string `json:"identity"`
}

// FormatJsPsychFiles returns the experiment's files, except its images, by path. index.html loads jsPsych from the web, and offline.html from
// node_modules, after npm install.
func (s *Study) FormatJsPsychFiles() (map[string][]byte, error) {
	var pinned struct{ Dependencies map[string]string }
	if err := json.Unmarshal(packageJSON, &pinned); err != nil {
		return nil, err
	}
	var online, offline []link
	for _, asset := range assets {
		style := path.Ext(asset.file) == ".css"
		online = append(online, link{fmt.Sprintf("https://unpkg.com/%s@%s/%s", asset.pkg, pinned.Dependencies[asset.pkg], asset.file), asset.integrity, style})
		// A page opened from a file: URL cannot check integrity hashes.
		offline = append(offline, link{path.Join("node_modules", asset.pkg, asset.file), "", style})
	}
	page := template.Must(template.New("").Parse(pageTemplate))
	var onlinePage, offlinePage bytes.Buffer
	data, err := s.formatSettings()
	err = cmp.Or(err, page.Execute(&onlinePage, online), page.Execute(&offlinePage, offline))
	return map[string][]byte{
		"index.html": onlinePage.Bytes(), "offline.html": offlinePage.Bytes(), "study.js": data, "experiment.js": script, "package.json": packageJSON,
	}, err
}

// formatSettings returns study.js, which contains user-supplied text only as JSON strings.
func (s *Study) formatSettings() ([]byte, error) {
	settings := pageSettings{Title: s.Title, Question: s.Question, FixationMs: 500, PauseEvery: 100, ScreenWidth: s.ScreenWidth}
	for _, g := range s.Groups {
		keys := make([]string, len(g.Keys))
		for i, name := range g.Keys {
			keys[i] = cmp.Or(punctuationCharacters[name], name)
		}
		settings.Groups = append(settings.Groups, pageGroup{s.formatPrompt(g), keys, g.Blocks})
	}
	for _, t := range s.Trials {
		settings.Trials = append(settings.Trials, pageTrial{t, map[string]string{}})
	}
	for _, name := range s.JoinKeys {
		c, err := s.Labels.Column(name)
		if err != nil {
			return nil, err
		}
		for row, t := range settings.Trials {
			t.Identity[name] = table.EscapeFormula(c.Text(row)) // jsPsych writes it to a CSV file unescaped
		}
	}
	text, err := json.MarshalIndent(settings, "", " ")
	return fmt.Appendf(nil, "// What experiment.js shows. The words and times may be edited.\nconst study = %s;\n", text), err
}
