// Rclone is rclone with only the command "serve s3" and the local backend, which the tests use as a
// store without conditional writes. The whole program would take minutes longer to build.
package main

import (
	_ "github.com/rclone/rclone/backend/local"
	"github.com/rclone/rclone/cmd"
	_ "github.com/rclone/rclone/cmd/serve"
	_ "github.com/rclone/rclone/cmd/serve/s3"
)

func main() { cmd.Main() }
