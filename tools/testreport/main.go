// Command testreport reads the events of go test -json from its standard input.
//
// It prints the output of what fails and nothing else, and exits with status 1 if anything failed.
// With -summary it instead counts the tests, and lists the skipped ones by their reason.
package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

const module = "github.com/q3mvd/mvd/"

func main() {
	log.SetFlags(0)
	summary := flag.Bool("summary", false, "print the counts and the skipped tests, and not the failures")
	flag.Parse()
	var failures io.Writer = os.Stdout
	if *summary {
		failures = io.Discard
	}
	r, err := read(os.Stdin, failures)
	switch {
	case err != nil:
		log.Fatal(err)
	case *summary:
		fmt.Print(r.summary())
	case len(r.failed) > 0:
		os.Exit(1)
	}
}

// test names a test or, without Test, a whole package.
type test struct{ Package, Test string }

func (t test) String() string {
	return strings.TrimSpace(strings.TrimPrefix(t.Package, module) + " " + t.Test)
}

// report has the results. A test that ran twice counts once, and one that passed once is not skipped.
type report struct {
	passed, failed map[test]bool
	skipped        map[test]string // the reason
}

func read(events io.Reader, failures io.Writer) (*report, error) {
	r := &report{passed: map[test]bool{}, failed: map[test]bool{}, skipped: map[test]string{}}
	output := map[test][]string{} // of what has not ended
	lines := bufio.NewScanner(events)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		var e struct {
			test
			Action, Output string
		}
		if err := json.Unmarshal(lines.Bytes(), &e); err != nil {
			return nil, fmt.Errorf("%q is not an event of go test -json: %w", lines.Text(), err)
		}
		switch e.Action {
		case "build-output":
			_, _ = io.WriteString(failures, e.Output)
		case "output":
			if !progress.MatchString(e.Output) {
				output[e.test] = append(output[e.test], e.Output)
			}
		case "pass", "skip", "fail":
			if e.Action == "fail" {
				r.failed[e.test] = true
				printFailure(failures, e.test, output)
			} else if e.Test != "" && e.Action == "pass" {
				r.passed[e.test] = true
			} else if e.Test != "" {
				r.skipped[e.test] = reason(output[e.test])
			}
			delete(output, e.test)
		}
	}
	return r, lines.Err()
}

// progress matches the lines that go test prints only when it is verbose.
var progress = regexp.MustCompile(`^\s*(=== (RUN|PAUSE|CONT|NAME) |--- SKIP: )`)

// printFailure prints a test's output. For a package it also prints the output of the tests that never
// ended, since a crash or a timeout is reported there.
func printFailure(w io.Writer, failed test, output map[test][]string) {
	for t, lines := range output {
		if failed.Test == "" && t.Package == failed.Package && t != failed {
			_, _ = fmt.Fprintf(w, "%s--- %s did not end\n", strings.Join(lines, ""), t)
			delete(output, t)
		}
	}
	_, _ = io.WriteString(w, strings.Join(output[failed], ""))
}

var logged = regexp.MustCompile(`^\s+\S+\.go:\d+: (.*)`)

// reason returns the first line of the last message that a test logged, which is that of its Skip.
func reason(output []string) string {
	for _, line := range slices.Backward(output) {
		if message := logged.FindStringSubmatch(line); message != nil {
			return message[1]
		}
	}
	return "no reason was given"
}

func (r *report) summary() string {
	byReason, skipped := map[string][]string{}, 0
	for t, why := range r.skipped {
		if !r.passed[t] && !r.failed[t] {
			byReason[why], skipped = append(byReason[why], t.String()), skipped+1
		}
	}
	var failed []string
	for t := range r.failed {
		failed = append(failed, t.String())
	}
	out := fmt.Sprintf("Go tests, with their subtests: %d passed, %d skipped.\n", len(r.passed), skipped)
	for _, why := range slices.Sorted(maps.Keys(byReason)) {
		out += list("Skipped: "+why, byReason[why])
	}
	if len(failed) > 0 {
		out += list("FAILED", failed)
	}
	return out
}

func list(title string, names []string) string {
	slices.Sort(names)
	return title + "\n  " + strings.Join(names, "\n  ") + "\n"
}
