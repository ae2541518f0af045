(component (import "pfx-test:play/game@0.1.0" (instance (export "cheat" (func)))))
