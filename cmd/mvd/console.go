package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/q3mvd/mvd/demo/text"
)

// console prints what the service says. Names come from players, so none may steer the terminal.
type console struct {
	out, err io.Writer
	json     bool
}

// result prints message with --json, and otherwise rows as a table.
func (c console) result(message proto.Message, rows ...[]string) error {
	if c.json {
		return c.jsonLine(message)
	}
	return c.table(rows...)
}

// jsonLine prints message as the JSON API has it.
func (c console) jsonLine(message proto.Message) error {
	loose, err := protojson.MarshalOptions{EmitUnpopulated: true}.Marshal(message)
	if err != nil {
		return err
	}
	var line bytes.Buffer
	if err := json.Compact(&line, loose); err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.out, "%s\n", text.PrintableJSON(line.Bytes()))
	return err
}

func (c console) table(rows ...[]string) error {
	var padded, out strings.Builder
	w := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = text.Printable(cell)
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	_ = w.Flush() // never fails
	// Empty last cells keep the columns in line, and leave only padding behind.
	for line := range strings.Lines(padded.String()) {
		out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	_, err := io.WriteString(c.out, out.String())
	return err
}

// notef tells the user how things are going.
func (c console) notef(format string, args ...any) {
	if c.terminal() {
		fmt.Fprint(c.err, "\r\x1b[K") // over any progress bar, which draws itself again
	}
	fmt.Fprintln(c.err, text.Printable(fmt.Sprintf(format, args...)))
}

func (c console) terminal() bool {
	file, ok := c.err.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// progress shows how far some work has come, on a terminal only.
type progress struct{ bar *progressbar.ProgressBar }

// progress takes a total of 0 for one that is not known.
func (c console) progress(title string, total int64, inBytes bool) progress {
	if !c.terminal() {
		return progress{}
	}
	if total <= 0 {
		total = -1
	}
	return progress{progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(c.err), progressbar.OptionSetDescription(text.Printable(title)),
		progressbar.OptionShowBytes(inBytes), progressbar.OptionShowCount(), progressbar.OptionSetWidth(20),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish(),
	)}
}

// A bar that cannot be drawn is no reason to fail, so these drop its errors.

func (p progress) add(n int64) {
	if p.bar != nil {
		_ = p.bar.Add64(n)
	}
}

func (p progress) end() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}

func (p progress) Write(data []byte) (int, error) {
	p.add(int64(len(data)))
	return len(data), nil
}

// enumWord turns MATCH_STATE_STORED into "stored", and an unspecified value into "".
func enumWord(value fmt.Stringer, prefix string) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(value.String(), prefix), "UNSPECIFIED"))
}

// enumValue is the way back, for a flag.
func enumValue(flag, word, prefix string, values map[string]int32) (int32, error) {
	if value := values[prefix+strings.TrimPrefix(strings.ToUpper(word), prefix)]; value != 0 {
		return value, nil
	}
	return 0, usagef("--%s is %q, not one of %s", flag, word, strings.Join(enumWords(prefix, values), ", "))
}

func enumWords(prefix string, values map[string]int32) (words []string) {
	names := slices.SortedFunc(maps.Keys(values), func(a, b string) int { return int(values[a] - values[b]) })
	for _, name := range names[1:] {
		words = append(words, strings.ToLower(strings.TrimPrefix(name, prefix)))
	}
	return words
}

func localTime(t *timestamppb.Timestamp) string {
	if t == nil {
		return ""
	}
	return t.AsTime().Local().Format(time.DateTime)
}

func labelText(labels map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, key+"="+labels[key])
	}
	return strings.Join(pairs, " ")
}
