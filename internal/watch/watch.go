// Package watch says when files and folders may have changed, whether or not they
// exist yet.
//
// It never says how. The caller reads what is there afterwards, so a file that is
// written in pieces, renamed into place or deleted and made again needs no case of
// its own.
package watch

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

// quiet is how long a path must be left alone before it is reported, so that one
// save or one build is usually one change.
const quiet = 50 * time.Millisecond

// A Tree is a file, or a folder and all beneath it.
type Tree struct {
	Path string
	// Each reports each of the folder's entries by its own path.
	Each bool
	// Skip, if there is one, names what does not count. It gets the elements of a
	// path from within the folder, and must be safe for concurrent use.
	Skip func(path []string) bool
	// Source, if there is one, returns the absolute path of the folder that an entry's files are links
	// into, or "". With Each, a change there is reported as one to the entry.
	Source func(entry string) string
}

// A root is where a Tree lies.
type root struct {
	Tree
	abs string
	top string // the outermost folder whose entries lead to it
	// link is set if abs is only where that link leads. Whatever lies beneath it is
	// watched through the link.
	link string
}

// A Watcher watches trees, for one goroutine.
type Watcher struct {
	notify  *fsnotify.Watcher
	trees   []root
	watched map[string]bool
	wake    chan struct{}
	done    chan struct{}

	mu      sync.Mutex
	roots   []root               // trees, and where their links lead
	changed map[string]time.Time // by the path to report
	moved   map[string]bool      // paths that may now be another folder
	err     error
}

// New returns a Watcher that sees every change from now on.
func New(trees ...Tree) (*Watcher, error) {
	w := &Watcher{
		watched: map[string]bool{}, changed: map[string]time.Time{}, moved: map[string]bool{},
		wake: make(chan struct{}, 1), done: make(chan struct{}),
	}
	for _, t := range trees {
		top := filepath.Clean(t.Path)
		for filepath.Dir(top) != top && filepath.Base(top) != ".." {
			top = filepath.Dir(top)
		}
		abs, absErr := filepath.Abs(t.Path)
		top, topErr := filepath.Abs(top)
		if err := errors.Join(absErr, topErr); err != nil {
			return nil, err
		}
		t.Path = filepath.Clean(t.Path)
		w.trees = append(w.trees, root{Tree: t, abs: abs, top: top})
	}
	var err error
	if w.notify, err = fsnotify.NewWatcher(); err != nil {
		return nil, fmt.Errorf("cannot watch files: %w", err)
	}
	// On Windows, adding a watch waits for earlier events to be taken, so that
	// needs a goroutine of its own.
	go w.collect()
	if err := w.arm(); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Close stops watching.
func (w *Watcher) Close() error {
	err := w.notify.Close()
	<-w.done
	return err
}

// Wait returns the paths that have changed and then been left alone, in order.
// Any later change to them is reported again. An error that comes with paths
// means that some changes may be missed, and one without is the context's.
func (w *Watcher) Wait(ctx context.Context) ([]string, error) {
	for ctx.Err() == nil {
		paths, again, err := w.takeSettled()
		if len(paths) > 0 {
			return paths, errors.Join(err, w.arm())
		}
		select {
		case <-ctx.Done():
		case <-w.wake:
		case <-again:
		}
	}
	return nil, ctx.Err()
}

// takeSettled returns the paths that have been quiet, or else when to ask again.
func (w *Watcher) takeSettled() (paths []string, again <-chan time.Time, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	soonest := quiet
	for path, at := range w.changed {
		if left := quiet - time.Since(at); left > 0 {
			soonest = min(soonest, left)
		} else {
			paths = append(paths, path)
			delete(w.changed, path)
		}
	}
	if len(paths) > 0 {
		slices.Sort(paths)
		err, w.err = w.err, nil
	} else if len(w.changed) > 0 {
		again = time.After(soonest)
	}
	return paths, again, err
}

func (w *Watcher) collect() {
	defer close(w.done)
	for {
		select {
		case e, ok := <-w.notify.Events:
			if !ok {
				return
			}
			w.note(e)
		case err, ok := <-w.notify.Errors:
			if !ok {
				return
			}
			// When a folder is moved, fsnotify removes its watch, and says so if the
			// folder's deletion has done that already.
			if !errors.Is(err, syscall.EINVAL) {
				w.noteLoss(err)
			}
		}
	}
}

func (w *Watcher) note(e fsnotify.Event) {
	name, moved := filepath.Clean(e.Name), e.Has(fsnotify.Create|fsnotify.Remove|fsnotify.Rename)
	// Windows says that a folder was written when anything in it was.
	if !moved && (!e.Has(fsnotify.Write) || isDir(name)) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range w.roots {
		path := r.Path
		switch inner, ok := Beneath(r.abs, name); {
		case !ok:
			if _, above := Beneath(name, r.abs); !above || !moved {
				continue
			}
		case r.skips(inner):
			continue
		case r.Each && len(inner) > 0:
			path = filepath.Join(path, inner[0])
		}
		if moved {
			w.moved[name], w.moved[r.link] = true, true
		}
		w.touch(path)
	}
}

// noteLoss takes everything to have changed, since events have been lost.
func (w *Watcher) noteLoss(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !errors.Is(err, fsnotify.ErrEventOverflow) {
		w.err = err
	}
	for _, r := range w.roots {
		w.moved[r.top] = true
		w.touch(r.Path)
	}
}

func (w *Watcher) touch(path string) {
	w.changed[path] = time.Now()
	select {
	case w.wake <- struct{}{}:
	default:
	}
}
