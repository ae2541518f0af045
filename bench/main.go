// Bench times pfx beside wasmtime, bare wazero, Extism and gopher-lua, and prints
// how they compare. Run it with `task bench`; docs/performance.md has the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/pfx-mod/pfx/internal/testing/browser"
)

//go:generate go -C .. tool pfxgen host --world calls --out bench/api/calls bench/wit
//go:generate go -C .. tool pfxgen host --world events --out bench/api/events bench/guests/events/wit
//go:generate go -C .. tool pfxgen host --world compute --out bench/api/compute bench/wit
//go:generate go -C .. tool pfxgen host --out bench/api/grown bench/api/grown/grown.wit
//go:generate go -C .. tool pfxgen host --out bench/api/entities bench/guests/entities/wit
//go:generate go -C .. tool pfxgen guest --out bench/guests/flock/entities bench/guests/entities/wit
//go:generate go -C .. tool pfxgen host --out bench/api/gopher bench/api/gopher/gopher.wit
//go:generate go -C .. tool pfxgen guest --world compute --out bench/guests/gopher/compute bench/wit

// A row is one kind of work. It adds one or more lines to the table.
type row struct {
	name string
	run  func(*lab)
}

var rows = []row{
	{"entities", entitiesRow},
	{"scalar", scalarRow},
	{"import", importRow},
	{"record", recordRow},
	{"adapted", adaptedRow},
	{"linked", linkedRow},
	{"bulk", bulkRow},
	{"compute", computeRow},
	{"yield", yieldRow},
	{"interpreter", interpreterRow},
	{"start", startRow},
	{"fresh", freshRow},
	{"load", loadRow},
	{"crowd", crowdRow},
	{"parallel", parallelRow},
	{"events", eventsRow},
	{"manager", managerRow},
	{"go", goRow},
	{"lua-compute", luaComputeRow},
	{"lua-calls", luaCallsRow},
	{"lua-load", luaLoadRow},
	{"commands", commandsRow},
	{"node", webRow(browser.Node)},
	{"chromium", webRow(browser.Chromium)},
}

// options are the command's flags.
type options struct {
	rows    []row
	kernels *regexp.Regexp
	peers   *regexp.Regexp
	time    time.Duration
	quick   bool
	profile string
}

func main() {
	if runtime.GOOS == "js" {
		runInPage()
		return
	}
	if err := run(parseFlags()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func defaultOptions() options {
	return options{kernels: regexp.MustCompile(""), peers: regexp.MustCompile("")}
}

func parseFlags() options {
	o := defaultOptions()
	flag.TextVar(o.kernels, "kernels", o.kernels, "run only the kernels whose name or set (tuned, held-out), or the entities whose language, matches this `regexp`")
	flag.TextVar(o.peers, "peers", o.peers, "run only the peers that match this `regexp`")
	flag.DurationVar(&o.time, "time", 1500*time.Millisecond, "how long to spend on each comparison")
	flag.BoolVar(&o.quick, "quick", false, "take one turn each, to check that everything runs and agrees; never builds wasmtime")
	flag.StringVar(&o.profile, "cpuprofile", "", "write a CPU profile to this `file`")
	flag.Usage = func() {
		var names []string
		for _, r := range rows {
			names = append(names, r.name)
		}
		fmt.Fprintf(os.Stderr, "Usage: task bench -- [flags] [ROW...]\n\nRows: %s\n\n", strings.Join(names, " "))
		flag.PrintDefaults()
	}
	flag.Parse()

	for _, name := range flag.Args() {
		i := slices.IndexFunc(rows, func(r row) bool { return r.name == name })
		if i < 0 {
			fmt.Fprintf(os.Stderr, "bench: there is no row %q\n", name)
			flag.Usage()
			os.Exit(2)
		}
		o.rows = append(o.rows, rows[i])
	}
	if o.rows == nil {
		o.rows = rows
	}
	return o
}

// A failure is a panic that ends the run. Nothing here can go on after an error,
// and the code that is timed reads better without returning them.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func run(o options) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.error
		default:
			panic(r)
		}
	}()
	l := newLab(o)
	defer l.close()
	if o.quick {
		fmt.Println("With -quick the answers are checked, but the times mean little.")
	}
	l.table.begin()
	for _, r := range o.rows {
		l.scoped(func() { r.run(l) })
	}
	if l.table.lines == 0 {
		return errors.New("the flags leave nothing to measure")
	}
	return nil
}
