package manager

import (
	"fmt"
	"syscall/js"
)

func (game LocalStorage) load(name string) ([]byte, error) {
	item, err := game.call("getItem", name)
	if err != nil || item.IsNull() {
		return nil, err
	}
	return []byte(item.String()), nil
}

func (game LocalStorage) save(name string, contents []byte) error {
	_, err := game.call("setItem", name, string(contents))
	return err
}

// call makes an error of what JavaScript throws, as it does when the storage is full or forbidden.
func (game LocalStorage) call(method, name string, args ...any) (_ js.Value, err error) {
	defer func() {
		if thrown := recover(); thrown != nil {
			err = fmt.Errorf("cannot use the browser's storage: %v", thrown)
		}
	}()
	// Go can catch what a call throws, but not what a getter does.
	storage := js.Global().Get("Reflect").Call("get", js.Global(), "localStorage")
	return storage.Call(method, append([]any{string(game) + "/" + name}, args...)...), nil
}
