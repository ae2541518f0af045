package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/internal/tool/build"
	"github.com/pfx-mod/pfx/internal/tool/reference"
	"github.com/pfx-mod/pfx/internal/tool/scaffold"
)

func newDocsCommand() *cobra.Command {
	var flags witFlags
	var out, format string
	var all, chosen []string
	for _, l := range reference.Languages {
		all = append(all, l.ID)
	}
	cmd := &cobra.Command{
		Use:   "docs WIT [--out FILE]",
		Short: "Write the reference that a game gives its modders",
		Long: `Docs writes the reference for a world, as one HTML page that needs no server, or as Markdown. It shows
each type and function as a mod from "pfxgen new" has it in each language, with its doc comment, version,
permission and checks, and then the limits in the game's limits.toml. Leave lua out of --lang if the game
does not turn it on.

A doc comment keeps its paragraphs, lists, code blocks and backquotes; links, images and tags are shown
as text. An item's address, such as #imports.field.damage, has no version, so links outlast a release.`,
		Example: `  pfxgen docs wit --out modding.html
  pfxgen docs wit --out MODDING.md --lang go`,
		Args: exactArgs("WIT"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if extension := strings.ToLower(filepath.Ext(out)); !cmd.Flags().Changed("format") && (extension == ".md" || extension == ".markdown") {
				format = "markdown"
			}
			render := map[string]func(*reference.Page) ([]byte, error){"html": (*reference.Page).HTML, "markdown": (*reference.Page).Markdown}[format]
			if render == nil {
				return usagef("unknown format %q; --format is html or markdown", format)
			}
			var languages []reference.Language
			for n, id := range chosen {
				switch i := slices.Index(all, id); {
				case i < 0:
					return usagef("unknown language %q; --lang takes %s", id, strings.Join(all, ", "))
				case !slices.Contains(chosen[:n], id):
					languages = append(languages, reference.Languages[i])
				}
			}
			if languages == nil {
				return usagef("--lang needs at least one of %s", strings.Join(all, ", "))
			}
			page, err := referenceFor(&flags, args[0], languages)
			if err != nil {
				return err
			}
			text, err := render(page)
			switch {
			case err != nil:
				return err
			case out == "":
				_, err = cmd.OutOrStdout().Write(text)
				return err
			}
			return output{out, "a reference", isReference}.write(text)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "write to this `file`, and not to standard output")
	cmd.Flags().StringVar(&format, "format", "html", "html or markdown; an --out that ends in .md chooses markdown")
	cmd.Flags().StringSliceVar(&chosen, "lang", all, "the `languages` to show; the page opens in the first")
	flags.register(cmd)
	return cmd
}

func referenceFor(flags *witFlags, path string, languages []reference.Language) (*reference.Page, error) {
	game, err := flags.loadGame(path)
	if err != nil {
		return nil, err
	}
	model, err := scaffold.OwnModel(game)
	if err != nil {
		return nil, err
	}
	limits, err := build.ReadLimits(path)
	if err != nil {
		return nil, err
	}
	return reference.New(model, limits, languages)
}

func isReference(path string) bool {
	text, err := os.ReadFile(path)
	return err == nil && reference.Unedited(text)
}
