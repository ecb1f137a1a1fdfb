package install

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// baseGames are the folders of the base games. Where one of them lies, the mods' folders lie too.
var baseGames = []string{"baseq3", "baseoa", "q3ut4"}

// ModFolder returns the absolute path of a mod's folder. It refuses the engine's own folder,
// where the tap would never be loaded.
func ModFolder(path string) (string, error) {
	folder, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder; name the mod's, such as ~/.q3a/cpma", path)
	}
	for _, base := range baseGames {
		if inner := filepath.Join(folder, base); exists(inner) {
			return "", fmt.Errorf("%s is the engine's folder; name the mod's, such as %s", path, inner)
		}
	}
	return folder, nil
}

// Configs returns the names of the cfgs in a mod's folder that are named as [Settings.Config] names them.
func Configs(folder string) (names []string) {
	for _, pattern := range []string{"mvd.cfg", "mvd-*.cfg"} {
		found, _ := fs.Glob(os.DirFS(folder), pattern) // only a bad pattern is an error
		names = append(names, found...)
	}
	return names
}

// reachedFrom returns the game's folder that holds a file, or "". That is the one above the mod's,
// since rcon can make any folder in it the mod's. Links are followed on both sides.
func reachedFrom(folder, file string) string {
	for _, root := range []string{filepath.Dir(folder), filepath.Dir(resolve(folder))} {
		for _, path := range []string{file, filepath.Join(resolve(filepath.Dir(file)), filepath.Base(file)), resolve(file)} {
			for _, above := range []string{root, resolve(root)} {
				if rest, err := filepath.Rel(above, path); err == nil && filepath.IsLocal(rest) {
					return root
				}
			}
		}
	}
	return ""
}

func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
