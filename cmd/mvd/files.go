package main

import "github.com/spf13/cobra"

// fileCommands returns the commands that need no service.
func fileCommands() []*cobra.Command {
	return nil
}
