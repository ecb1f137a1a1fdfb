package main

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/q3mvd/mvd/cmd/mvd/internal/demofile"
	"github.com/q3mvd/mvd/demo"
	"github.com/q3mvd/mvd/demo/public"
	"github.com/q3mvd/mvd/demo/stats"
)

type statsFlags struct {
	json, csv, public bool
	table             string
	part              stats.Range
}

func statsCommand() *cobra.Command {
	var o statsFlags
	var in *fileOrMatch
	tables := strings.Join(stats.TableNames(), ", ")
	cmd := &cobra.Command{
		Use:     "stats FILE|MATCH",
		Short:   "Show games, results, kills, accuracy, damage and chat",
		Example: "  mvd stats final\n  mvd stats final.mvd --game 2 --table kills --csv > kills.csv",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.table != "" && !slices.Contains(stats.TableNames(), o.table) {
				return usagef("table %q is none of %s", o.table, tables)
			}
			if cmd.Flags().Changed("game") && o.part.Game < 1 {
				return usagef("games are numbered from 1")
			}
			// Only text has room for several maps, and a game or a time is within one.
			read, series := in.one, !namesFile(args[0]) && !o.json && !o.csv && o.part == (stats.Range{})
			if series {
				read = in.each
			}
			return read(args[0], func(r demofile.Recording) error {
				s, err := o.collect(r, r.Size())
				if err != nil {
					return err
				}
				if series {
					in.printHeading(r)
				}
				return o.print(consoleOf(cmd), s)
			})
		},
	}
	in = addFileOrMatch(cmd)
	addRange(cmd, &o.part.From, &o.part.To)
	flags := cmd.Flags()
	flags.IntVar(&o.part.Game, "game", 0, "cover only the game with this `number`, and read --from and --to on its clock")
	flags.BoolVar(&o.json, "json", false, "print everything as JSON")
	flags.BoolVar(&o.csv, "csv", false, "print a table as CSV (players, unless --table names another)")
	flags.StringVar(&o.table, "table", "", "print one `table`: "+tables)
	flags.BoolVar(&o.public, "public", false, "leave out team chat, tells, GUIDs and addresses")
	cmd.MarkFlagsMutuallyExclusive("json", "csv")
	cmd.MarkFlagsMutuallyExclusive("json", "table")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("table", cobra.FixedCompletions(stats.TableNames(), cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func (o *statsFlags) collect(file io.ReaderAt, size int64) (*stats.Stats, error) {
	src, err := demo.NewSource(file, size)
	if err != nil {
		return nil, err
	}
	if o.public {
		src = public.Source(src)
	}
	if !o.json && o.table == "" && o.part == (stats.Range{}) {
		return stats.Results(src) // no event will be printed
	}
	return stats.CollectRange(src, o.part)
}

func (o *statsFlags) print(c console, s *stats.Stats) error {
	if o.json {
		return printJSON(c.out, s)
	}
	if o.table == "" && !o.csv {
		return s.WriteText(c.out)
	}
	if len(s.Omitted) > 0 {
		c.notef("Left out, since this mod is unknown: %s", strings.Join(s.Omitted, ", "))
	}
	table, _ := s.Table(cmp.Or(o.table, "players"))
	if o.csv {
		return table.WriteCSV(c.out)
	}
	return table.WriteText(c.out)
}
