package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/pfx-mod/pfx/internal/bounded"
	"github.com/pfx-mod/pfx/runtime/compute"
)

func newComputeRunCommand(config *compute.Config) *cobra.Command {
	var file string
	var apply bool
	var now time.Time
	cmd := &cobra.Command{
		Use:   "run DIR --input FILE",
		Short: "Call a module, and print its output envelope",
		Long: `Run calls the module in DIR with the input envelope in FILE, and prints the output envelope.
If there is no such folder, DIR is the id of an installed module. It changes no file.`,
		Example: `  pfxgen compute run examples/combat --input examples/combat/input.json
  pfxgen compute run combat --input - --apply --now 2030-01-01T00:00:00Z < turn.json`,
		Args: exactArgs("DIR"),
		PreRun: func(cmd *cobra.Command, _ []string) {
			if cmd.Flags().Changed("now") {
				config.Now = func() time.Time { return now }
			}
		},
		RunE: withComputeHost(config, func(cmd *cobra.Command, host *compute.Host, dir string) error {
			if file == "" {
				return usagef("missing --input, the file with the input envelope")
			}
			input, err := readEnvelope(cmd.InOrStdin(), file)
			if err != nil {
				return err
			}
			module, err := loadModule(cmd, host, dir)
			if err != nil {
				return err
			}
			result, err := module.Run(cmd.Context(), input)
			if err != nil {
				return err
			}
			merged, err := module.Apply(compute.World{KeyBlocks: input.KeyBlocks}, result.Output)
			if !apply {
				if err != nil {
					fmt.Fprintf(cmd.ErrOrStderr(), "warning: --apply would fail with %v\n", err)
				}
				return printEnvelope(cmd.OutOrStdout(), result.Output)
			}
			if err != nil {
				return err
			}
			return printEnvelope(cmd.OutOrStdout(), compute.Receipt{ModuleID: module.Manifest().ModuleID, Result: result, Merged: merged})
		}),
	}
	cmd.Flags().StringVar(&file, "input", "", "the `file` with the input envelope, or - for standard input")
	cmd.Flags().BoolVar(&apply, "apply", false, "print a receipt instead: the output, the fuel, and the key blocks with the output applied")
	cmd.Flags().TimeVar(&now, "now", time.Time{}, []string{time.RFC3339Nano}, "stamp created_at with this `time`, as in 2030-01-01T00:00:00Z")
	return cmd
}

func readEnvelope(stdin io.Reader, name string) (compute.Input, error) {
	source := stdin
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return compute.Input{}, err
		}
		defer file.Close()
		source = file
	}
	// A file may be far larger than the envelope, with its indents and its other blocks.
	limit := 4 * compute.DefaultLimits().InputBytes
	data, err := bounded.Read(source, int64(limit))
	if err != nil {
		return compute.Input{}, err
	}
	if len(data) > limit {
		return compute.Input{}, fmt.Errorf("%s is larger than %d bytes", name, limit)
	}
	input, err := compute.ParseInput(data)
	if err != nil {
		return input, fmt.Errorf("%s: %w", name, err)
	}
	return input, nil
}

// printEnvelope escapes the characters that JSON allows in a string but a terminal would obey.
func printEnvelope(w io.Writer, v any) error {
	var plain, safe strings.Builder
	e := json.NewEncoder(&plain)
	e.SetEscapeHTML(false)
	e.SetIndent("", "  ")
	if err := e.Encode(v); err != nil {
		return err
	}
	for _, r := range plain.String() {
		if r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := io.WriteString(w, safe.String())
	return err
}
