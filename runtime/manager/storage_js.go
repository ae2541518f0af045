package manager

import (
	"encoding/base64"
	"fmt"
	"syscall/js"
)

func (game LocalStorage) load(name string) ([]byte, error) {
	item, err := game.call("getItem", name)
	if err != nil || item.IsNull() {
		return nil, err
	}
	return base64.StdEncoding.DecodeString(item.String())
}

// save uses base64, since a browser keeps only text, and would alter other bytes.
func (game LocalStorage) save(name string, contents []byte) error {
	_, err := game.call("setItem", name, base64.StdEncoding.EncodeToString(contents))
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
